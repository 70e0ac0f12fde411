"""Algorithms that need each value before they choose the next string."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import unpack
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.engine.candidate import Candidate
from maxent_eda.engine.recorder import Ledger
from maxent_eda.engine.search import Search, Start
from maxent_eda.problems.incremental import RunningSum


class SequentialSearch(Search):
    """A subclass gives a kernel `step(state, candidate)`, as candidate.py describes, and its first state.

    The trial loop calls the step itself. `ask` and `tell` call it for everyone else.
    """

    step: ClassVar[Callable[[Any, Candidate], None]]

    def __init__(self, start: Start) -> None:
        self.n = start.n
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)

    @abstractmethod
    def new_state(self, stream: Words) -> Any:
        """A NamedTuple of arrays and numbers for one trial. `stream` holds that trial's one random state."""

    def begin(self, row: int, total: RunningSum, ledger: Ledger) -> tuple[Any, Candidate]:
        """The state and the candidate of a trial, before its first step."""
        return self.new_state(self.streams[row : row + 1].copy()), Candidate.zeros(self.n, total, ledger, row)

    @cached_property
    def waiting(self) -> list[tuple[Any, Candidate]]:
        """Each trial, stepped to where it needs a value from outside."""
        trials = [self.begin(row, RunningSum.absent(), Ledger.absent()) for row in range(len(self.streams))]
        for state, candidate in trials:
            type(self).step(state, candidate)
        return trials

    def ask(self) -> Words:
        return np.array([candidate.genome for _, candidate in self.waiting])[:, :, np.newaxis]

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """A string that was not asked for takes the place of the one that was."""
        for (state, candidate), told, values in zip(self.waiting, genomes, fitness.tolist(), strict=True):
            for genome, bits, value in zip(told.T, unpack(told, self.n), values, strict=True):
                candidate.genome[:], candidate.bits[:], candidate.supplied[0] = genome, bits, value
                type(self).step(state, candidate)

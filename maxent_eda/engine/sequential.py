"""Algorithms that need each value before they choose the next string."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.kernel import bound
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.engine.candidate import Candidate
from maxent_eda.engine.ledger import Ledger
from maxent_eda.engine.search import Search, Start
from maxent_eda.problems.evaluation.formula import Formula
from maxent_eda.problems.evaluation.incremental import RunningSum


class SequentialSearch(Search):
    """A subclass gives a kernel `step(state, candidate)`, as candidate.py describes, and its first state.

    The trial loop calls the step itself. `ask` and `tell` call it for everyone else.
    """

    step: ClassVar[Callable[[Any, Candidate], bool | None]]

    def __init__(self, start: Start) -> None:
        self.n, self.space = start.n, start.space
        self._repair_streams = new_streams(start.seed, Purpose.REPAIR, start.trials)
        self._best_told = [-np.inf] * len(start.trials)
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)
        self._latest_step: partial[bool | None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest_step": None}  # Machine code cannot be pickled.

    @abstractmethod
    def new_state(self, stream: Words) -> Any:
        """A NamedTuple of arrays and numbers for one trial. `stream` holds that trial's one random state."""

    def renew(self, row: int, state: Any) -> Any:
        """Called when a step returns True, for work that needs Python, such as allocating arrays.

        Returns the state to go on with, or None to end the trial.
        """
        raise NotImplementedError

    def begin(self, row: int, tracker: RunningSum | Formula, ledger: Ledger) -> tuple[Any, Candidate]:
        """The state and the candidate of a trial, before its first step."""
        state = self.new_state(self.streams[row : row + 1].copy())
        repairs = self._repair_streams[row : row + 1]
        return state, Candidate.zeros(self.space, repairs, tracker, ledger, row)

    @cached_property
    def waiting(self) -> list[tuple[Any, Candidate]]:
        """Each trial, stepped to where it needs a value from outside."""
        trials = [self.begin(row, RunningSum.absent(), Ledger.absent()) for row in range(len(self.streams))]
        return [(self._stepped(row, *trial), trial[1]) for row, trial in enumerate(trials)]

    def has_converged(self) -> Array:
        """Whether `renew` has ended each trial."""
        return np.array([state is None for state, _ in self.waiting])

    def counting_step(self, ledger: Ledger) -> tuple[Callable[[], bool | None], Candidate]:
        """The step of the first of `waiting`, but counting in this ledger, and its candidate."""
        state, candidate = self.waiting[0]
        counted = self._latest_step.args[1] if self._latest_step else candidate
        if counted.ledger is not ledger or counted.genome is not candidate.genome:
            counted = candidate._replace(ledger=ledger)
        return self._step_of(state, counted), counted

    def renew_until_waiting(self, row: int) -> None:
        """After a step of one of `waiting` has returned True."""
        state, candidate = self.waiting[row]
        self.waiting[row] = self._stepped(row, self.renew(row, state), candidate), candidate

    def ask(self) -> Words:
        return np.array([candidate.genome for _, candidate in self.waiting])[:, :, np.newaxis]

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """A string that was not asked for takes the place of the one that was, if it is the best so far.

        If the asked one then has no value, it gets that of the first string, which is taken to be its repair.
        """
        for row, values in enumerate(fitness.tolist()):
            candidate, is_answered = self.waiting[row][1], False
            for column, value in enumerate(values):
                if (genome := genomes[row, :, column]).tobytes() != candidate.genome.tobytes():
                    letters = self.space.unpack(genome[:, np.newaxis])[0]
                    if value <= self._best_told[row] or not self.space.allows(letters):
                        continue
                    candidate.replace(genome, letters)
                self._supply(row, value)
                is_answered = True
            if not is_answered:
                self._supply(row, values[0])

    def _supply(self, row: int, value: float) -> None:
        state, candidate = self.waiting[row]
        candidate.supplied[0], self._best_told[row] = value, max(value, self._best_told[row])
        self.waiting[row] = self._stepped(row, state, candidate), candidate

    def _stepped(self, row: int, state: Any, candidate: Candidate) -> Any:
        while state is not None and self._step_of(state, candidate)():
            state = self.renew(row, state)
        return state

    def _step_of(self, state: Any, candidate: Candidate) -> Callable[[], bool | None]:
        step = self._latest_step
        if not step or step.args[0] is not state or step.args[1] is not candidate:
            step = self._latest_step = bound(type(self).step, state, candidate)
        return step

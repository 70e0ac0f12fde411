"""A sequential search needs each value before it chooses the next string."""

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
        self.n = start.n
        self.space = start.space
        self._repair_streams = new_streams(start.seed, Purpose.REPAIR, start.trials)
        self._best_told = [-np.inf] * len(start.trials)
        self._is_answered = [False] * len(start.trials)  # A value has come since the last `ask`.
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)
        self._latest_step: partial[bool | None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest_step": None}  # Machine code cannot be pickled.

    @abstractmethod
    def new_state(self, stream: Words) -> Any:
        """Return one trial's first state: a NamedTuple of arrays and numbers.

        `stream` holds that trial's one random state.
        """

    def renew(self, row: int, state: Any) -> Any:
        """Return the state with which trial `row` goes on after its step returned True, or None to end it.

        This is for work that needs Python, such as allocating arrays.
        """
        raise NotImplementedError

    def begin(self, row: int, tracker: RunningSum | Formula, ledger: Ledger) -> tuple[Any, Candidate]:
        """Return the state and the candidate of trial `row`, before its first step."""
        state = self.new_state(self.streams[row : row + 1].copy())
        repairs = self._repair_streams[row : row + 1]
        return state, Candidate.zeros(self.space, repairs, tracker, ledger, row)

    @cached_property
    def waiting(self) -> list[tuple[Any, Candidate]]:
        """The state and candidate of each trial, stepped to where it needs a value from Python."""
        trials = [self.begin(row, RunningSum.absent(), Ledger.absent()) for row in range(len(self.streams))]
        return [(self._stepped(row, *trial), trial[1]) for row, trial in enumerate(trials)]

    def has_converged(self) -> Array:
        """Return for each trial whether `renew` has ended it."""
        return np.array([state is None for state, _ in self.waiting])

    def counting_step(self, ledger: Ledger) -> tuple[Callable[[], bool | None], Candidate]:
        """Return a function that steps the first trial and counts in `ledger`, and that trial's candidate.

        The candidate holds the string that awaits its value. Write that value into `candidate.supplied[0]`
        before each call of the function, which counts it and changes the candidate to the next string. If the
        function returns True, call `renew_until_waiting(0)` and get a new function.
        """
        state, candidate = self.waiting[0]
        counted = self._latest_step.args[1] if self._latest_step else candidate
        if counted.ledger is not ledger or counted.genome is not candidate.genome:
            counted = candidate._replace(ledger=ledger)
        return self._step_of(state, counted), counted

    def renew_until_waiting(self, row: int) -> None:
        """Renew trial `row`, whose step has returned True, and step it until it needs a value again."""
        state, candidate = self.waiting[row]
        self.waiting[row] = self._stepped(row, self.renew(row, state), candidate), candidate

    def ask(self) -> Words:
        self._is_answered = [False] * len(self.streams)
        return np.array([candidate.genome for _, candidate in self.waiting])[:, :, np.newaxis]

    def ask_key(self) -> bytes:
        """Do as `ask` does in a single trial, but return the bytes of the packed genome, which is faster."""
        self._is_answered[0] = False
        return self.waiting[0][1].genome.tobytes()

    def answer(self, key: bytes, value: float) -> bool:
        """Tell a single trial this value if `ask_key` would give this key, and return whether it would."""
        is_awaited = key == self.waiting[0][1].genome.tobytes()
        if is_awaited:
            self._supply(0, value)
        return is_awaited

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Give each trial the value of the string that it asked for, and step it to its next string.

        `genomes` is (trials, words, individuals), and `fitness` is (trials, individuals). Another allowed
        string takes the place of the asked one if it is the best so far. If the asked one is left without a
        value, it gets that of the first string, which is taken to be its repair.
        """
        for row, values in enumerate(fitness.tolist()):
            candidate = self.waiting[row][1]
            for column, value in enumerate(values):
                genome = genomes[row, :, column]
                if genome.tobytes() != candidate.genome.tobytes():
                    letters = self.space.unpack(genome[:, np.newaxis])[0]
                    if value <= self._best_told[row] or not self.space.allows_one(letters):
                        continue
                    candidate.replace(genome, letters)
                self._supply(row, value)
            if not self._is_answered[row]:
                self._supply(row, values[0])

    def _supply(self, row: int, value: float) -> None:
        """Give trial `row` the value of its candidate, and step it until it needs the next value."""
        state, candidate = self.waiting[row]
        candidate.supplied[0] = value
        self._is_answered[row] = True
        if value > self._best_told[row]:
            self._best_told[row] = value
        if state is not None and self._step_of(state, candidate)():
            self.renew_until_waiting(row)

    def _stepped(self, row: int, state: Any, candidate: Candidate) -> Any:
        """Step trial `row` until it needs a value. Return its state, or None if `renew` has ended it."""
        while state is not None and self._step_of(state, candidate)():
            state = self.renew(row, state)
        return state

    def _step_of(self, state: Any, candidate: Candidate) -> Callable[[], bool | None]:
        """Return the step kernel bound to these arguments. The latest is reused, since binding is slow."""
        step = self._latest_step
        if not step or step.args[0] is not state or step.args[1] is not candidate:
            step = self._latest_step = bound(type(self).step, state, candidate)
        return step

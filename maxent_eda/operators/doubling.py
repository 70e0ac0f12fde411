"""Interleaved runs of doubling population size (Harik and Lobo, A Parameter-less Genetic Algorithm)."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from maxent_eda.compute.arrays import Floats

FIRST_POPULATION = 10
LARGEST_POPULATION = 10 * 2**16  # Later runs keep this size.
_GENERATIONS_PER_TURN = 4  # of a run, for each of the next larger one


class Population(Protocol):
    @property
    def fitness(self) -> Floats: ...

    @property
    def has_converged(self) -> bool: ...


Run = TypeVar("Run", bound=Population)


class Doubling(Generic[Run]):
    """Says which run has the next generation. A run's first generation is its random population."""

    def __init__(self, new_run: Callable[[int], Run], population: int | None, restart: bool) -> None:
        """With a `population` there is one run. It is replaced on converging only if it may `restart`."""
        self._new_run, self._is_fixed, self._may_restart = new_run, population is not None, restart
        self._next_size = population or FIRST_POPULATION
        self._runs: list[Run] = []  # smallest first
        self._generations: list[int] = []  # of each, since the next one's last
        self._last: int | None = None

    def next_run(self) -> Run | None:
        """Call it when the last run has finished its generation. None: the only run has converged."""
        if self._last is not None:
            self._drop_losers(self._last)
            if self._is_fixed and not self._runs and not self._may_restart:
                return None
        turn = 0
        if not self._is_fixed and _GENERATIONS_PER_TURN in self._generations:
            turn = self._generations.index(_GENERATIONS_PER_TURN) + 1
            self._generations[turn - 1] = 0
        if turn == len(self._runs):
            self._runs.append(self._new_run(self._next_size))
            self._generations.append(0)
            if not self._is_fixed:
                self._next_size = min(2 * self._next_size, LARGEST_POPULATION)
        self._generations[turn] += 1
        self._last = turn
        return self._runs[turn]

    def _drop_losers(self, last: int) -> None:
        """A run that a larger one has overtaken goes, and takes the smaller ones with it."""
        means = [_mean(run.fitness) for run in self._runs[: last + 1]] if last else []
        overtaken = [index for index, mean in enumerate(means) if mean < means[-1]]
        if self._runs[last].has_converged:
            del self._runs[last], self._generations[last]
        if overtaken:
            del self._runs[: overtaken[-1] + 1], self._generations[: overtaken[-1] + 1]


@np.errstate(invalid="ignore")
def _mean(fitness: Floats) -> float:
    """In units that keep the sum finite. Dividing last lets equal means of whole numbers tie."""
    return float((fitness / 2**32).sum() / len(fitness))

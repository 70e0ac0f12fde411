"""Runs of doubling population size take turns (Harik and Lobo, A Parameter-less Genetic Algorithm)."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from maxent_eda.compute.arrays import Floats

FIRST_POPULATION = 10
LARGEST_POPULATION = 10 * 2**16  # Later runs keep this size.
_GENERATIONS_PER_TURN = 4  # A run makes so many generations while the next larger makes one.


class Population(Protocol):
    @property
    def fitness(self) -> Floats: ...

    @property
    def has_converged(self) -> bool: ...


Run = TypeVar("Run", bound=Population)


class Doubling(Generic[Run]):
    """Say which run makes the next generation. A run's first generation is its random population."""

    def __init__(self, new_run: Callable[[int], Run], population: int | None) -> None:
        """`new_run(size)` makes a run. With a `population`, there is one run of that size at a time."""
        self._new_run = new_run
        self._fixed_size = population
        self._next_size = FIRST_POPULATION
        self._runs: list[Run] = []  # smallest first
        self._generations: list[int] = []  # how many each has made since the next larger made one
        self._turn = 0  # the index of the run that `next_run` gave last

    @property
    def has_converged(self) -> bool:
        """Whether the run that `next_run` gave last has converged."""
        return bool(self._runs) and self._runs[self._turn].has_converged

    def next_run(self) -> Run:
        """Return the run, which is one population, that must make the next generation. It may be a new one.

        Call it at the start, and whenever the last run has finished its generation. That run is first dropped
        if it has converged, and so are smaller runs that it has overtaken in mean fitness. Unless the size is
        fixed, a run makes four generations for each one of the next larger run, and a new run has twice the
        size of the last, up to LARGEST_POPULATION.
        """
        self._drop_losers()
        self._turn = 0
        if not self._fixed_size and _GENERATIONS_PER_TURN in self._generations:
            self._turn = self._generations.index(_GENERATIONS_PER_TURN) + 1
            self._generations[self._turn - 1] = 0
        if self._turn == len(self._runs):
            self._runs.append(self._new_run(self._fixed_size or self._next_size))
            self._generations.append(0)
            self._next_size = min(2 * self._next_size, LARGEST_POPULATION)
        self._generations[self._turn] += 1
        return self._runs[self._turn]

    def _drop_losers(self) -> None:
        """Drop the run that had the last turn if it has converged.

        Also drop each smaller run whose mean fitness is below that run's, and all runs smaller still.
        """
        means = [_mean(run.fitness) for run in self._runs[: self._turn + 1]] if self._turn else []
        overtaken = [index for index, mean in enumerate(means) if mean < means[-1]]
        if self.has_converged:
            del self._runs[self._turn], self._generations[self._turn]
        if overtaken:
            del self._runs[: overtaken[-1] + 1], self._generations[: overtaken[-1] + 1]


@np.errstate(invalid="ignore")
def _mean(fitness: Floats) -> float:
    """Return the mean in units of 2^32, which keep the sum finite."""
    return float((fitness / 2**32).sum() / len(fitness))  # Dividing last lets equal means of integers tie.

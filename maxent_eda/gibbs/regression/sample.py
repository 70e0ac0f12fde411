"""The evaluations that the regression is fitted to."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, grown
from maxent_eda.gibbs.limits import MAX_SAMPLE


class Sample:
    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self._genomes = np.empty((0, n), np.uint8)
        self._fitness = np.empty(0)
        self._scattered = np.empty(0, bool)
        self.size = 0

    @property
    def genomes(self) -> Array:
        return self._genomes[: self.size]

    @property
    def fitness(self) -> Floats:
        return self._fitness[: self.size]

    @property
    def scattered(self) -> Array:
        """Which genomes were drawn far from the others, so that their errors are nearly independent."""
        return self._scattered[: self.size]

    def add(self, genomes: Array, fitness: Floats, scattered: list[bool]) -> None:
        """Append one or more `genomes`, (strings, n) letters, and a value in `fitness` for each.

        Once the sample has `MAX_SAMPLE` rows, each new one replaces an earlier one at random. `scattered`
        says for each row whether it was drawn far from the other genomes.
        """
        rows = np.arange(self.size, self.size + len(fitness))
        self.size = min(self.size + len(fitness), MAX_SAMPLE)
        if self.size > len(self._fitness):
            self._genomes, self._fitness, self._scattered = (
                grown(part, min(2 * self.size, MAX_SAMPLE))
                for part in (self._genomes, self._fitness, self._scattered)
            )
        if rows[-1] >= self.size:
            rows[rows >= self.size] = self.rng.integers(self.size, size=np.count_nonzero(rows >= self.size))
        self._genomes[rows] = genomes
        self._fitness[rows] = fitness
        self._scattered[rows] = scattered

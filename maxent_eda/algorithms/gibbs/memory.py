"""What is remembered of past evaluations, in bounded space."""

import numpy as np

from maxent_eda.algorithms.gibbs.limits import MAX_SAMPLE, MAX_SEEN
from maxent_eda.compute.arrays import Array, Floats


class Seen:
    """Hashes of the latest genomes, so that none is evaluated twice while others remain."""

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self.n, self.rng = n, rng
        self.keys = rng.integers(0, 2**64, n, np.uint64)
        self.recent: set[int] = set()
        self.older: set[int] = set()

    def add(self, genomes: Array) -> None:
        self.recent.update((genomes @ self.keys).tolist())
        if len(self.recent) > MAX_SEEN:
            self.recent, self.older = set(), self.recent

    def are_new(self, genomes: Array) -> Array:
        """Whether each row differs from those seen and from the rows above it."""
        above: set[int] = set()
        new = np.empty(len(genomes), bool)
        for row, key in enumerate((genomes @ self.keys).tolist()):
            new[row] = key not in self.recent and key not in above and key not in self.older
            above.add(key)
        return new

    def make_new(self, genomes: Array) -> Array:
        """Walk each repeated row at random until it is new. Drop those that stay old, unless all do."""
        for _ in range(12):
            new = self.are_new(genomes)
            if new.all():
                return genomes
            rows = np.flatnonzero(~new)
            genomes[rows, self.rng.integers(self.n, size=len(rows))] ^= 1
        new = self.are_new(genomes)
        return genomes[new] if new.any() else genomes


class Sample:
    """The evaluations that the model is fitted to. Once it is full, a new one replaces one at random."""

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self._genomes = np.empty((0, n), np.uint8)
        self._fitness = np.empty(0)
        self._scattered = np.empty(0, bool)
        self.size = 0

    @property
    def is_full(self) -> bool:
        return self.size == MAX_SAMPLE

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

    def add(self, genomes: Array, fitness: Floats, scattered: Array) -> None:
        size = min(self.size + len(fitness), MAX_SAMPLE)
        if size > len(self._fitness):
            capacity = min(2 * size, MAX_SAMPLE)
            self._genomes = np.resize(self._genomes, (capacity, genomes.shape[1]))
            self._fitness = np.resize(self._fitness, capacity)
            self._scattered = np.resize(self._scattered, capacity)
        rows = np.arange(self.size, self.size + len(fitness))
        if rows[-1] >= size:
            rows[rows >= size] = self.rng.integers(size, size=len(rows) - (size - self.size))
        self._genomes[rows], self._fitness[rows], self._scattered[rows] = genomes, fitness, scattered
        self.size = size

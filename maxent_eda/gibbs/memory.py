"""What is remembered of past evaluations, in bounded space."""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.limits import MAX_BATCH, MAX_HISTORY_LOCI, MAX_SAMPLE, MAX_SEEN
from maxent_eda.gibbs.moves import Moves

_DRAWS_PER_KNOWN = 25  # so many uniform draws miss the last new genome with a chance of exp(−25)
# A genome is taken as lost once so many later ones have been told. Probing would wait for it for ever.
_PATIENCE, _PATIENCE_PER_WAITING = 100, 10


class Seen:
    """The best genome, and the values of the latest by their hashes, so that none is paid for twice."""

    def __init__(self, moves: Moves) -> None:
        self.moves = moves
        self.keys = moves.rng.integers(0, 2**64, moves.space.n, np.uint64)
        # Genomes that count as seen until their values come, and the `count` at which they are given up.
        self.waiting: dict[bytes, int] = {}
        self.count = self.lost = 0  # of the distinct genomes that were told, and of those given up
        self.recent: dict[int, float] = {}
        self.older: dict[int, float] = {}
        self.size = moves.space.count(2 * MAX_SEEN) or math.inf  # of the space
        self.best: Array = moves.uniform(1)[0]
        self.best_fitness, self.worst_fitness = -math.inf, math.inf
        self.is_noisy = False  # The engine has said so.
        self.has_whole_history = True
        self._told_letters = bytearray()
        self._told_values: list[float] = []

    @property
    def is_flat(self) -> bool:
        return self.worst_fitness >= self.best_fitness

    @property
    def is_exhausted(self) -> bool:
        return len(self.recent) + len(self.waiting) >= self.size

    def add(self, genomes: Array, fitness: Floats) -> list[bool]:
        """Returns whether each is new."""
        values, new = fitness.tolist(), []
        for key, value in zip((genomes @ self.keys).tolist(), values, strict=True):
            new.append(key not in self.recent and key not in self.older)
            self.recent[key] = value
        self.count += sum(new)
        self.has_whole_history &= len(self._told_letters) + genomes.size <= MAX_HISTORY_LOCI
        if self.has_whole_history:
            self._told_letters += genomes.tobytes()
            self._told_values += values
        if len(self.recent) > MAX_SEEN:
            self.recent, self.older = {}, self.recent
        self.worst_fitness = min(self.worst_fitness, *values)
        if (top := max(values)) > self.best_fitness:
            self.best, self.best_fitness = genomes[values.index(top)].copy(), top
        return new

    def history(self) -> tuple[Array, Floats]:
        """Return the genomes that were told, as rows, and their values. Past a limit, only the first ones."""
        genomes = np.array(self._told_letters, np.uint8).reshape(-1, len(self.keys))
        return genomes, np.array(self._told_values)

    def values(self, genomes: Array) -> Floats:
        """NaN where unknown."""
        keys = (genomes @ self.keys).tolist()
        return np.array([self.recent.get(key, self.older.get(key, math.nan)) for key in keys])

    def wait_for(self, keys: list[bytes]) -> None:
        due = self.count + _PATIENCE + _PATIENCE_PER_WAITING * (len(self.waiting) + len(keys))
        self.waiting.update(dict.fromkeys(keys, due))

    def stop_waiting(self, genomes: Array) -> None:
        for genome in genomes if self.waiting else ():
            self.waiting.pop(genome.tobytes(), None)
        while self.waiting and self.waiting[oldest := next(iter(self.waiting))] < self.count:
            del self.waiting[oldest]
            self.lost += 1

    def waiting_genomes(self) -> Array:
        return np.frombuffer(b"".join(self.waiting), np.uint8).reshape(-1, len(self.keys))

    def are_new(self, genomes: Array) -> Array:
        """Whether each row differs from those seen and from the rows above it."""
        above: set[int] = set()
        new = np.empty(len(genomes), bool)
        for row, key in enumerate((genomes @ self.keys).tolist()):
            new[row] = key not in self.recent and key not in above and key not in self.older
            above.add(key)
        if self.waiting:
            new &= np.array([genome.tobytes() not in self.waiting for genome in genomes], bool)
        return new

    def any_new(self, count: int) -> Array:
        """From one to `count` uniform genomes, which are new unless the space has no new one left."""
        known = len({*self.recent, *self.older, *(self.waiting_genomes() @ self.keys).tolist()})
        is_exhausted = self.moves.space.count(known) is not None
        draws = 0 if is_exhausted else _DRAWS_PER_KNOWN * (known + 1)
        for _ in range(0, draws, MAX_BATCH):
            genomes = self.moves.uniform(MAX_BATCH)
            if (new := self.are_new(genomes)).any():
                return np.asarray(genomes[new][:count])
        return self.moves.uniform(count)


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

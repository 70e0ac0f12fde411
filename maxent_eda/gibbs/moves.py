"""Random strings and changes that stay within a space, on rows of letters."""

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.limit import repaired
from maxent_eda.operators.uniform import random_genomes


class Moves:
    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space, self.rng = space, rng
        self.is_limited = space.is_limited
        self.is_plain = space.is_binary and not self.is_limited  # any string of bits is allowed
        self._ends = np.cumsum(space.sizes - 1)
        self.count = int(self._ends[-1])  # of ways to change one letter

    def uniform(self, count: int) -> Array:
        if self.is_plain:
            return self.rng.integers(0, 2, (count, self.space.n), np.uint8)
        return self.space.unpack(random_genomes(self._stream(), self.space, count)[0])

    def balanced(self, count: int) -> Array:
        """Uniform too, but each locus has its letters equally often, so that a first round misses none."""
        if self.is_limited:
            return self.uniform(count)
        sizes = self.space.sizes
        letters = self.rng.random((self.space.n, sizes.max()))
        letters[np.arange(sizes.max()) >= sizes[:, None]] = np.inf
        in_turn = np.take_along_axis(letters.argsort(axis=1), np.arange(count) % sizes[:, None], axis=1)
        return np.ascontiguousarray(self.rng.permuted(in_turn, axis=1).T, np.uint8)

    def changed(self, genomes: Array, where: Array) -> Array:
        """With another letter, any alike, wherever `where` is true. One genome serves for all its rows."""
        if self.space.is_binary:
            return self.allowed(genomes ^ where, genomes)
        children = np.broadcast_to(genomes, where.shape).copy()
        sizes = np.broadcast_to(self.space.sizes, where.shape)[where]
        children[where] = (children[where] + self.rng.integers(1, np.maximum(sizes, 2))) % sizes
        return children

    def neighbours(self, genomes: Array) -> Array:
        """One for each row: a letter is changed or, at a limit on the ones, two are swapped."""
        loci = np.searchsorted(self._ends, self.rng.integers(self.count, size=len(genomes)), "right")
        return self.changed(genomes, loci[:, None] == np.arange(self.space.n))

    def allowed(self, genomes: Array, parents: Array) -> Array:
        if not self.is_limited:
            return genomes
        own, theirs = (self.space.pack(rows[None]) for rows in np.broadcast_arrays(genomes, parents))
        return self.space.unpack(repaired(own, self.space, self._stream(), theirs)[0])

    def _stream(self) -> Words:
        return self.rng.integers(0, 2**64, 1, np.uint64)

"""Random strings and changes that stay within a space. Strings are rows of letters."""

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.limit import repaired
from maxent_eda.operators.uniform import random_genomes


class Moves:
    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space = space
        self.rng = rng

    def uniform(self, count: int) -> Array:
        """Return `count` uniformly random allowed strings."""
        if self.space.is_plain:
            return self.rng.integers(0, 2, (count, self.space.n), np.uint8)
        return self.space.unpack(random_genomes(self._stream(), self.space, count)[0])

    def balanced(self, count: int) -> Array:
        """Return `count` random rows of n letters, in which each locus has its letters about equally often.

        If the space limits the number of ones, the strings are simply uniform among those allowed.
        """
        if self.space.is_limited:
            return self.uniform(count)
        sizes = self.space.sizes
        letters = self.rng.random((self.space.n, sizes.max()))
        letters[np.arange(sizes.max()) >= sizes[:, None]] = np.inf
        in_turn = np.take_along_axis(letters.argsort(axis=1), np.arange(count) % sizes[:, None], axis=1)
        return np.ascontiguousarray(self.rng.permuted(in_turn, axis=1).T, np.uint8)

    def neighbours(self, genomes: Array) -> Array:
        """Return a copy of `genomes`, (strings, n) letters, with one random letter changed in each row.

        Where that would break the space's limit on the number of ones, a one and a zero are swapped instead.
        """
        sizes = self.space.sizes
        changes = self.rng.integers(self.space.neighbours, size=len(genomes))
        loci = np.searchsorted(np.cumsum(sizes - 1), changes, "right")
        rows = np.arange(len(genomes))
        children = genomes.copy()
        children[rows, loci] = (genomes[rows, loci] + self.rng.integers(1, sizes[loci])) % sizes[loci]
        return self.repaired(children, genomes)

    def repaired(self, genomes: Array, parents: Array) -> Array:
        """Return `genomes`, (strings, n) letters, brought within the space's limit on the ones, if any.

        `parents` has the string that each row came from, or is one string for them all.
        """
        if not self.space.is_limited:
            return genomes
        own, theirs = (self.space.pack(rows[None]) for rows in np.broadcast_arrays(genomes, parents))
        return self.space.unpack(repaired(own, self.space, self._stream(), theirs)[0])

    def _stream(self) -> Words:
        return self.rng.integers(0, 2**64, 1, np.uint64)

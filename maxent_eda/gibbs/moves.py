"""Random strings and changes that stay within a space. Strings are rows of letters."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.limit import repaired
from maxent_eda.operators.uniform import random_genomes


class Moves:
    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space = space
        self.rng = rng

    def uniform(self, count: int) -> Array:
        """Return `count` uniformly random strings within the limit on the ones."""
        if self.space.is_plain:
            return self.rng.integers(0, 2, (count, self.space.n), np.uint8)
        return self.space.unpack(random_genomes(self._stream(), self.space, count)[0])

    def uses(self, genomes: Array) -> Floats:
        """Return how often `genomes` have each letter at each locus, as (n, letters).

        A letter that a locus lacks has ∞.
        """
        sizes = self.space.sizes
        cells = genomes + sizes.max() * np.arange(len(sizes))
        counts = np.bincount(cells.ravel(), minlength=sizes.max() * len(sizes)).reshape(len(sizes), -1)
        return np.where(np.arange(sizes.max()) < sizes[:, np.newaxis], counts, np.inf)

    def least_used(self, earlier: Array, count: int) -> Array:
        """Return `count` strings, each of which has at every locus a letter that was used least before it.

        The strings `earlier` count as used. If the space limits the ones, the strings are simply uniform.
        """
        if self.space.is_limited:
            return self.uniform(count)
        uses = self.uses(earlier)
        genomes = np.empty((count, self.space.n), np.uint8)
        for genome in genomes:
            genome[:] = (uses + self.rng.random(uses.shape)).argmin(axis=1)
            uses[np.arange(self.space.n), genome] += 1
        return genomes

    def neighbours(self, genomes: Array, changes: Array | None = None) -> Array:
        """Return a copy of `genomes`, (strings, n) letters, with one letter changed in each row.

        `changes` numbers the change of each row, from 0 to below `space.neighbours`, and is by default
        random. Where one would break the space's limit on the ones, a one and a zero are swapped instead.
        """
        sizes = self.space.sizes
        if changes is None:
            changes = self.rng.integers(self.space.neighbours, size=len(genomes))
        ends = np.cumsum(sizes - 1)
        loci = np.searchsorted(ends, changes, "right")
        rows = np.arange(len(genomes))
        children = genomes.copy()
        children[rows, loci] = (genomes[rows, loci] + ends[loci] - changes) % sizes[loci]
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

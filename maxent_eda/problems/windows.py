"""Evaluates adjacent blocks of up to 4 loci with their tables in vector registers. It needs AVX-512.

It adds in another order than `Lookups`, so it may stand in for that only where sums are exact.
"""

import numpy as np

from maxent_eda.core.arrays import Floats, Words, u64
from maxent_eda.core.kernel import kernel
from maxent_eda.core.simd import WINDOW_LANES, WINDOWS, add_windows

MAX_WINDOW_LOCI = 4
_CACHE_LINE = 64


class Windows:
    def __init__(self, n: int, tables: Floats) -> None:
        """`tables` is (trials, blocks, entries). Block i reads from locus i on, around the ring."""
        trials, blocks, entries = tables.shape
        width = entries.bit_length() - 1
        # A window has its first locus lowest, and is 4 bits wide whatever the block reads of it.
        entry = sum((np.arange(16) >> place & 1) << (width - 1 - place) for place in range(width))
        self.n = n
        self.tables = _aligned((trials, -(-blocks // WINDOWS) * WINDOWS, 16))
        self.tables[:, :blocks] = tables.take(entry, axis=2)
        self.tables[:, blocks:] = 0

    def __call__(self, genomes: Words) -> Floats:
        trials, _, count = genomes.shape
        fitness, padded = np.empty((trials, count)), count + WINDOW_LANES
        _evaluate(genomes, self.n, self.tables, np.zeros(padded, np.uint64), np.zeros(padded), fitness)
        return fitness


def _aligned(shape: tuple[int, int, int]) -> Floats:
    """A table that straddles cache lines takes twice as long to load."""
    size = shape[0] * shape[1] * shape[2]
    space = np.empty(size + _CACHE_LINE // 8)
    return space[-space.ctypes.data % _CACHE_LINE // 8 :][:size].reshape(shape)


@kernel
def _evaluate(genomes: Words, n: int, tables: Floats, keys: Words, sums: Floats, fitness: Floats) -> None:
    trials, words, count = genomes.shape
    for trial in range(trials):
        for first in range(0, tables.shape[1], WINDOWS):
            # A key holds the loci from `first` on: from this word, then the next, then the ring's start.
            word, shift = u64(first >> 6), u64(first & 63)
            following, from_following = u64(min(word + u64(1), u64(words - 1))), u64(0)
            if shift and following > word:
                from_following = ~u64(0)
            ring_shift, from_start = u64(min(n - first, 63)), ~u64(0) if n - first < 64 else u64(0)
            for i in range(count):
                keys[i] = (
                    genomes[trial, word, i] >> shift
                    | genomes[trial, following, i] << u64(WINDOWS) & from_following
                    | genomes[trial, 0, i] << ring_shift & from_start
                )
            for i in range(0, count, WINDOW_LANES):
                add_windows(sums, keys, i, tables, 16 * (trial * tables.shape[1] + first))
        for i in range(count):
            fitness[trial, i], sums[i] = sums[i], 0.0

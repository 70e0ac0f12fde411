"""With AVX-512, adjacent blocks of up to 4 loci are evaluated with their tables in vector registers.

Two blocks share a window of 5 loci. Values are summed as integers, so this can stand in for `Lookups` only
where they are multiples of 2^-53 that sum to less than 1.
"""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.simd import LOW_BITS, add_windows
from maxent_eda.compute.tape import Do

MAX_WINDOW_LOCI = 4
_LANES = 16
_BLOCKS_AT_ONCE = 32
_CACHE_LINE = 64


class WindowEvaluator:
    def __init__(self, n: int, tables: Floats) -> None:
        """Take `tables` of shape (trials, blocks, entries). Block i reads from locus i on, in a ring."""
        trials, blocks, entries = tables.shape
        width = entries.bit_length() - 1
        # A window has its first locus lowest, and a block's table has it highest.
        entry = sum((np.arange(32) >> place & 1) << (width - 1 - place) for place in range(width))
        self.n = n
        self.windows = _aligned_zeros(trials, -(-blocks // _BLOCKS_AT_ONCE) * _BLOCKS_AT_ONCE // 2)
        _merge(tables, np.asarray(entry, np.uint64), self.windows)

    def __call__(self, genomes: Words, do: Do) -> Floats:
        trials, _, count = genomes.shape
        scratch = np.zeros(count + _LANES, np.uint64), np.zeros(count + _LANES, np.int64)
        fitness = np.empty((trials, count))
        do(_evaluate, genomes, self.n, self.windows, *scratch, fitness)
        return fitness


def _aligned_zeros(trials: int, windows: int) -> Array:
    """Return int32 zeros of shape (trials, windows, 64) that begin on a cache line, and so load faster."""
    size = trials * windows * 64
    space = np.zeros(size + _CACHE_LINE // 4, np.int32)
    return space[-space.ctypes.data % _CACHE_LINE // 4 :][:size].reshape(trials, windows, 64)


@kernel
def _merge(tables: Floats, entry: Words, windows: Array) -> None:
    """Add the tables of blocks 2w and 2w + 1 into `windows[trial, w]`, a table on the 5 bits from locus 2w.

    `tables` is (trials, blocks, entries), and block i reads up to 4 bits from locus i on. `entry`, (32,), has
    the index into a block's table for each pattern of the 5 bits from its first locus on, that one lowest.
    `windows` is int32, (trials, at least half the blocks, 64), and windows past the last block are left
    alone. Each of a window's 32 sums, which must be in [0, 1), is stored as a whole number of 2^-53: the 32
    high parts come first, and then the 32 parts that hold the low 26 bits.
    """
    trials, blocks, _ = tables.shape
    for trial in range(trials):
        for first in range(0, blocks, 2):
            for bits in range(32):
                value = tables[trial, u64(first), entry[bits]]
                if first + 1 < blocks:
                    value += tables[trial, u64(first + 1), entry[bits >> 1]]
                whole = np.int64(value * 2.0**53)
                windows[trial, u64(first >> 1), bits] = whole >> LOW_BITS
                windows[trial, u64(first >> 1), 32 + bits] = whole & (2**LOW_BITS - 1)


@kernel
def _evaluate(genomes: Words, n: int, windows: Array, keys: Words, sums: Ints, fitness: Floats) -> None:
    """Fill `fitness` (trials, individuals) for packed `genomes` (trials, words, individuals) of n bits.

    The fitness is the sum of one entry from each window, and window w is a table on the 5 bits from locus 2w
    on, wrapping around. `windows` is int32, (trials, a multiple of 16, 64), as `_merge` fills it, with zeros
    in unused windows. `keys` and `sums` are flat working space of length individuals + 16. `sums` must be
    zero for each individual, as it is again afterwards. It needs AVX-512.
    """
    trials, words, count = genomes.shape
    for trial in range(trials):
        for first in range(0, 2 * windows.shape[1], _BLOCKS_AT_ONCE):
            # A key holds the loci from `first` on: from this word, then the next, then the ring's start.
            word = u64(first >> 6)
            shift = u64(first & 63)
            following = min(word + u64(1), u64(words - 1))
            from_following = ~u64(0) if shift and following > word else u64(0)
            ring_shift = u64(min(n - first, 63))
            from_start = ~u64(0) if n - first < 64 else u64(0)
            for i in range(count):
                keys[i] = (
                    genomes[trial, word, i] >> shift
                    | genomes[trial, following, i] << u64(_BLOCKS_AT_ONCE) & from_following
                    | genomes[trial, 0, i] << ring_shift & from_start
                )
            for i in range(0, count, _LANES):
                add_windows(sums, keys, i, windows, 64 * (trial * windows.shape[1] + first // 2))
        for i in range(count):
            fitness[trial, i] = sums[i] * 2.0**-53
            sums[i] = 0

"""The paper's two models, open chains of order 1 and 2, sampled 64 loci at a time.

For each locus a child gets two tentative bits: one for a 0 before it, and one for a 1. Each comes from
comparing a random byte with the first 8 binary digits of its probability; the rare tie is settled by 53
more. A prefix scan then picks, for a whole word at once, the bits that the chain would have picked in turn.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.simd import add_where, bytes_below, lowest_bit
from maxent_eda.compute.streams import draw, skip, unit

_TOTAL_WEIGHT = 2.0**52  # Weights become integers, whose sums are exact in any order.
_CHILDREN_AT_ONCE = 128  # so that their random bytes stay in the fastest cache
_DIGITS, _CERTAIN, _MORE_DIGITS, _ZEROS = range(4)  # the rows of a word's byte tables


class PairChain:
    def __init__(self, n: int, order: int, smoothing: float) -> None:
        self.n, self.order, self.smoothing = n, order, float(smoothing)

    def fit(self, pool: Pool) -> None:
        # [trial, word, b, i] is the probability of a 1 at the word's locus i after the value b.
        self.chances: Floats = np.empty((len(pool.sizes), word_count(self.n), 2, 64))
        scratch = np.empty(pool.weights.shape[1], np.int64), np.empty(129, np.int64)
        _fit(pool, self.n, self.order == 2, self.smoothing, scratch, self.chances)

    def sample(self, streams: Words, count: int) -> Words:
        children = np.empty((len(streams), word_count(self.n), count), np.uint64)
        noise, tentative = np.empty(8 * _CHILDREN_AT_ONCE, np.uint64), np.empty((2, count), np.uint64)
        _sample(self.chances, streams, np.zeros((4, 128), np.uint8), noise, tentative, children)
        return children


@kernel
def _fit(
    pool: Pool, n: int, pairs: bool, smoothing: float, scratch: tuple[Ints, Ints], chances: Floats
) -> None:
    """sums[i + 1] is the weight with a 1 at locus i, and sums[i + 65] that with a 1 before it too."""
    (genomes, weights, sizes), (whole, sums) = pool, scratch
    for trial in range(len(genomes)):
        size, weight_sum, total = sizes[trial], 0.0, 0
        for member in range(size):
            weight_sum += weights[trial, member]
        for member in range(size):
            whole[member] = np.int64(weights[trial, member] / weight_sum * _TOTAL_WEIGHT)
            total += whole[member]
        kept, spread = 1 - smoothing, smoothing * total / 4
        for word in range(genomes.shape[1]):
            sums[0] = sums[64] if word else 0
            for i in range(1, 129):
                sums[i] = 0
            for member in range(size):
                bits = genomes[trial, word, member]
                before = bits << u64(1) | (genomes[trial, word - 1, member] >> u64(63) if word else u64(0))
                add_where(sums, 1, bits, whole[member])
                add_where(sums, 65, bits & before, whole[member])
            for i in range(64):
                ones, ones_before, both = sums[i + 1], sums[i], sums[i + 65]
                if pairs and (word or i):
                    # The 0/0 of a value that cannot occur becomes 0.
                    after_0 = (kept * (ones - both) + spread) / max(
                        kept * (total - ones_before) + 2 * spread, 1e-9
                    )
                    after_1 = (kept * both + spread) / max(kept * ones_before + 2 * spread, 1e-9)
                else:
                    after_0 = after_1 = (kept * ones + 2 * spread) / total
                chances[trial, word, 0, i] = after_0 if 64 * word + i < n else 0.0
                chances[trial, word, 1, i] = after_1 if 64 * word + i < n else 0.0


@subroutine
def _settle(ties: Any, chances: Floats, at: int, state: Any) -> tuple[Any, Any]:
    """Which of the tied loci become 1, and the stream's state afterwards."""
    ones = u64(0)
    while ties:
        i = lowest_bit(ties)
        scaled = 256 * chances[at + i]
        ones |= u64(unit(draw(state, 0)) < scaled - np.int64(scaled)) << u64(i)
        ties, state = ties & (ties - u64(1)), skip(state, 1)
    return ones, state


@kernel
def _sample(
    chances: Floats, streams: Words, rows: Array, noise: Words, tentative: Words, children: Words
) -> None:
    trials, words, count = children.shape
    all_chances, zeros = chances.reshape(-1), 128 * _ZEROS
    for trial in range(trials):
        state = streams[trial]
        for word in range(words):
            at = 128 * (trial * words + word)
            for i in range(128):
                scaled = 256 * all_chances[u64(at + i)]
                digits = np.int32(scaled)
                rows[_DIGITS, i] = digits & 255
                rows[_CERTAIN, i] = digits >> 8
                rows[_MORE_DIGITS, i] = scaled > digits
            for first in range(0, count, _CHILDREN_AT_ONCE):
                some = min(_CHILDREN_AT_ONCE, count - first)
                for i in range(8 * some):
                    noise[i] = draw(state, i)
                state = skip(state, 8 * some)
                for before in range(2):
                    digits_at = 128 * _DIGITS + 64 * before
                    certain = bytes_below(rows, zeros, rows, 128 * _CERTAIN + 64 * before)
                    may_tie = bytes_below(rows, zeros, rows, 128 * _MORE_DIGITS + 64 * before)
                    for child in range(some):
                        ones = bytes_below(noise, 8 * child, rows, digits_at)
                        ties = may_tie & ~(ones | bytes_below(rows, digits_at, noise, 8 * child))
                        if ties:
                            more, state = _settle(ties, all_chances, at + 64 * before, state)
                            ones |= more
                        tentative[before, u64(first + child)] = ones | certain
            for child in range(count):
                # Bit i is bits[i] ^ (bit i-1 & follows[i]). Each step doubles how far back `follows` refers.
                bits = tentative[0, child]
                follows = bits ^ tentative[1, child]
                if word:
                    bits ^= follows & (children[trial, u64(word - 1), child] >> u64(63))
                for step in range(6):
                    bits ^= follows & (bits << u64(1 << step))
                    follows &= follows << u64(1 << step)
                children[trial, word, child] = bits
        streams[trial] = state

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
from maxent_eda.compute.lanes import bits_of, load, repeat, store, where
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.streams import draw, draw_many, skip, unit

_TOTAL_WEIGHT = 2.0**52  # Weights become whole numbers, whose sums are exact in any order.
_SUMS_AT_ONCE = 16
_BITS = u64(1) << np.arange(64, dtype=np.uint64)
_CHILDREN_AT_ONCE = 128  # so that their random bytes stay in the fastest cache


class PairChain:
    def __init__(self, n: int, order: int, smoothing: float) -> None:
        self.n, self.order, self.smoothing = n, order, float(smoothing)

    def fit(self, pool: Pool) -> None:
        # [trial, word, b, i] is the probability of a 1 at the word's locus i after the value b.
        self.chances: Floats = np.zeros((len(pool.sizes), word_count(self.n), 2, 64))
        whole, merged = np.empty((2, pool.weights.shape[1]))
        patterns = np.empty((2, len(whole)), np.uint64)
        _fit(*pool, self.n, self.order, self.smoothing, whole, merged, patterns, np.empty(129), self.chances)

    def sample(self, streams: Words, count: int) -> Words:
        children = np.empty((len(streams), word_count(self.n), count), np.uint64)
        noise, tentative = np.empty(8 * _CHILDREN_AT_ONCE, np.uint64), np.empty((2, count), np.uint64)
        _sample(self.chances, streams, np.empty(128, np.uint8), noise, tentative, children)
        return children


@kernel
def _fit(
    genomes: Words,
    weights: Floats,
    sizes: Ints,
    n: int,
    order: int,
    smoothing: float,
    whole: Floats,
    merged: Floats,
    patterns: Words,
    sums: Floats,
    chances: Floats,
) -> None:
    """sums[i + 1] is the weight with a 1 at locus i, and sums[i + 65] that with a 1 before it too."""
    for trial in range(len(genomes)):
        size, weight_sum, total = u64(sizes[trial]), 0.0, 0.0
        for member in range(size):
            weight_sum += weights[trial, member]
        for member in range(size):
            whole[member] = np.floor(weights[trial, member] / weight_sum * _TOTAL_WEIGHT)
        kept = 1 - smoothing
        for word in range(genomes.shape[1]):
            # Neighbours in the pool are often clones, and are then counted as one.
            distinct, total, last, last_pairs, start = u64(0), 0.0, u64(0), u64(1), 0.0
            for member in range(size):
                bits = genomes[trial, word, member]
                pairs = bits & (
                    bits << u64(1) | (genomes[trial, u64(word - 1), member] >> u64(63) if word else u64(0))
                )
                is_new = (bits ^ last) | (pairs ^ last_pairs) != 0
                distinct, start, last, last_pairs = (
                    distinct + u64(is_new),
                    total if is_new else start,
                    bits,
                    pairs,
                )
                total += whole[member]
                at = distinct - u64(1)
                patterns[0, at], patterns[1, at], merged[at] = bits, pairs, total - start
            sums[0] = sums[64] if word else 0.0
            for first in range(0, 64 * order, _SUMS_AT_ONCE):
                found, own, row = (
                    repeat(0.0, _SUMS_AT_ONCE),
                    load(_BITS, first & 63, _SUMS_AT_ONCE),
                    u64(first >> 6),
                )
                for member in range(distinct):
                    found = found + where(
                        own & patterns[row, member] == own, repeat(merged[member], _SUMS_AT_ONCE), 0.0
                    )
                store(sums, first + 1, found)
            loci, spread = u64(min(64, n - 64 * word)), smoothing * total / 4
            for i in range(loci if order == 2 else u64(0)):
                # The 0/0 of a value that cannot occur becomes 0.
                ones, ones_before, both = sums[i + u64(1)], sums[i], sums[i + u64(65)]
                after_0, after_1 = kept * (total - ones_before) + 2 * spread, kept * ones_before + 2 * spread
                chances[trial, word, 0, i] = (kept * (ones - both) + spread) / max(after_0, 1e-9)
                chances[trial, word, 1, i] = (kept * both + spread) / max(after_1, 1e-9)
            for i in range(loci if order == 1 else u64(word == 0)):
                chances[trial, word, 0, i] = chances[trial, word, 1, i] = (
                    kept * sums[i + u64(1)] + 2 * spread
                ) / total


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
    chances: Floats, streams: Words, digits: Array, noise: Words, tentative: Words, children: Words
) -> None:
    trials, words, count = children.shape
    all_chances, random_bytes = chances.reshape(-1), noise.view(np.uint8)
    for trial in range(trials):
        state = streams[trial]
        for word in range(words):
            for first in range(0, count, _CHILDREN_AT_ONCE):
                some = min(_CHILDREN_AT_ONCE, count - first)
                draw_many(state, 8 * some, noise)
                state = skip(state, 8 * some)
                for before in range(2):
                    at, certain, may_tie = 128 * (trial * words + word) + 64 * before, u64(0), u64(0)
                    for i in range(u64(64)):
                        scaled = 256 * all_chances[u64(at) + i]
                        digits[i] = np.int32(scaled)
                        certain |= u64(scaled >= 256) << i
                        may_tie |= u64(scaled > np.int32(scaled)) << i
                    limits = load(digits, 0, 64)
                    for child in range(some):
                        own = load(random_bytes, 64 * child, 64)
                        ones, ties = bits_of(own < limits), bits_of(own == limits) & may_tie
                        if ties:
                            more, state = _settle(ties, all_chances, at, state)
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

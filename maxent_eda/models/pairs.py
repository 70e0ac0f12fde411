"""Fit and sample the two models of Jiang et al., open chains of order 1 and 2 on bits, 64 loci at a time.

For each locus a child gets two tentative bits: one for a 0 before it, and one for a 1. Each comes from
comparing a random byte with the first 8 binary digits of its probability; the rare tie is settled by 53
more. A prefix scan then picks, for a whole word at once, the bits that the chain would have picked in turn.
"""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import bits_of, convert, load, repeat, store, where
from maxent_eda.compute.pool import Pool, TapeBreeder
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.streams import draw, draw_many, skip, unit
from maxent_eda.compute.tape import Do, now

_TOTAL_WEIGHT = 2.0**52  # Weights become whole numbers, whose sums are exact in any order.
_LOCI_AT_ONCE = 16
_LOCI = np.arange(64)
_BITS = u64(1) << np.arange(64, dtype=np.uint64)
_CHILDREN_AT_ONCE = 128  # The random bytes of so many stay in the fastest cache.


class PairChain(TapeBreeder):
    def __init__(self, n: int, order: int, smoothing: float) -> None:
        self.n = n
        self.words = word_count(n)
        self.order = order
        self.smoothing = float(smoothing)

    def fit(self, pool: Pool, do: Do = now) -> None:
        self.chances: Floats = np.empty((len(pool.sizes), self.words, 2, 64))
        size = pool.weights.shape[1]
        scratch = np.empty(size), np.empty(size), np.empty(2 * size, np.uint64), np.zeros(129)
        do(_fit, pool, self.n, self.order, self.smoothing, scratch, self.chances)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        noise = np.empty(8 * _CHILDREN_AT_ONCE, np.uint64)
        tentative = np.zeros(2 * _CHILDREN_AT_ONCE, np.uint64)
        scratch = noise, noise.view(np.uint8), np.empty(128, np.uint8), np.empty(4, np.uint64), tentative
        do(_sample, self.chances.reshape(-1), streams, scratch, children)


@kernel
def _fit(
    pool: Pool, n: int, order: int, smoothing: float, scratch: tuple[Array, ...], chances: Floats
) -> None:
    """Fill `chances`, (trials, words, 2, 64), with the chain of order 1 or 2 that fits each trial's pool.

    In order 1 the n loci are independent, and in order 2 each depends on the one before. The entry
    [trial, word, b, i] is the probability of a 1 at locus 64 · word + i if the locus before it has the bit b.
    Both b get the same value at locus 0 and in order 1. It is 0 from locus n on, and after a bit that has no
    weight. `smoothing` is the share of the uniform distribution that is mixed in.

    `scratch` is four arrays that all trials share. With m = pool.weights.shape[1], they are m floats, m
    floats, 2m uint64s, and 129 floats that start as zeros.
    """
    genomes, weights, sizes = pool
    # `whole` has the members' weights as whole numbers. For each run of clones, `merged` has its weight, and
    # `patterns` its bits and its pairs of 1s. sums[i + 1] is the weight with a 1 at the word's locus i, and
    # sums[i + 65] that with a 1 before it too.
    whole, merged, patterns, sums = scratch
    kept = 1 - smoothing
    words = genomes.shape[1]
    for trial in range(len(genomes)):
        size = sizes[trial]
        weight_sum = 0.0
        for member in range(size):
            weight_sum += weights[trial, member]
        for member in range(size):
            whole[member] = np.floor(weights[trial, member] / weight_sum * _TOTAL_WEIGHT)
        for word in range(words):
            # Neighbours in the pool are often clones, and are then counted as one.
            at = -1
            total = start = 0.0
            last = u64(0)
            last_pairs = u64(1)  # No string has this with those bits, so the first member starts a run.
            for member in range(size):
                bits = genomes[trial, word, member]
                carry = genomes[trial, word - 1, member] >> u64(63) if word else u64(0)
                pairs = bits & (bits << u64(1) | carry)
                if (bits ^ last) | (pairs ^ last_pairs):
                    at += 1
                    start = total
                total += whole[member]
                patterns[u64(2 * at)] = last = bits
                patterns[u64(2 * at + 1)] = last_pairs = pairs
                merged[u64(at)] = total - start
            sums[0] = sums[64]
            for first in range(0, 64 * order, _LOCI_AT_ONCE):
                found = repeat(0.0, _LOCI_AT_ONCE)
                own = load(_BITS, first & 63, _LOCI_AT_ONCE)
                for member in range(at + 1):
                    has_it = (own & patterns[u64(2 * member + (first >> 6))]) == own
                    found = found + where(has_it, repeat(merged[member], _LOCI_AT_ONCE), 0.0)
                store(sums, first + 1, found)
            spread = smoothing * total / 4
            for first in range(0, 64, 4):
                loci = load(_LOCI, first, 4) + 64 * word
                ones = load(sums, first + 1, 4)
                before = load(sums, first, 4)
                both = load(sums, first + 65, 4)
                # A locus that stands alone has all the weight before it, for either value.
                is_alone = loci < (1 if order == 2 else n)
                place = 128 * (trial * words + word) + first
                for value in range(2):
                    after = where(
                        is_alone, ones * kept + 2 * spread, (both if value else ones - both) * kept + spread
                    )
                    given = (before if value else repeat(total, 4) - before) * kept + 2 * spread
                    # The floor makes 0/0 come out as 0.
                    given = where(is_alone, repeat(total, 4), where(given > 1e-9, given, 1e-9))
                    store(chances, place + 64 * value, where(loci < n, after / given, 0.0))


@kernel
def _sample(chances: Floats, streams: Words, scratch: tuple[Array, ...], children: Words) -> None:
    """Overwrite `children`, (trials, words, count), with draws from the chains, and advance `streams`.

    `chances` is flat from (trials, words, 2, 64): the probability of a 1 at each locus of a word, after a 0
    and after a 1. `streams` has a random state for each trial. `scratch` is five arrays that all trials
    share: 8 · _CHILDREN_AT_ONCE uint64s, a view of those as bytes, 128 bytes, 4 uint64s, and
    2 · _CHILDREN_AT_ONCE uint64s.
    """
    # `octets` is the noise as bytes. The others have two halves: for after a 0, and for after a 1.
    noise, octets, all_digits, masks, tentative = scratch
    trials, words, count = children.shape
    for trial in range(trials):
        state = streams[trial]
        for word in range(words):
            for before in range(2):
                scaled = load(chances, 128 * (trial * words + word) + 64 * before, 64) * 256
                whole = convert(scaled, np.int32)
                store(all_digits, 64 * before, convert(whole, np.uint8))
                masks[2 * before] = bits_of(whole == 256)
                masks[2 * before + 1] = bits_of(scaled > convert(whole, np.float64))
            for first in range(0, count, _CHILDREN_AT_ONCE):
                some = min(_CHILDREN_AT_ONCE, count - first)
                draw_many(state, 8 * some, noise)
                state = skip(state, 8 * some)
                for before in range(2):
                    at = 128 * (trial * words + word) + 64 * before
                    digits = load(all_digits, 64 * before, 64)
                    certain = masks[2 * before]
                    may_tie = masks[2 * before + 1]
                    for child in range(some):
                        own = load(octets, 64 * child, 64)
                        ones = bits_of(own < digits) | certain
                        ties = bits_of(own == digits) & may_tie
                        while ties:
                            locus = lowest_bit(ties)
                            rest = 256 * chances[u64(at + locus)]
                            ones |= u64(unit(draw(state, 0)) < rest - np.int64(rest)) << u64(locus)
                            ties &= ties - u64(1)
                            state = skip(state, 1)
                        tentative[u64(_CHILDREN_AT_ONCE * before + child)] = ones
                if word:  # The word's first locus follows the last locus of the word before.
                    for child in range(some):
                        carry = children[trial, u64(word - 1), u64(first + child)] >> u64(63)
                        tentative[child] ^= (tentative[child] ^ tentative[_CHILDREN_AT_ONCE + child]) & carry
                for child in range(0, some, 8):
                    # Bit i is bits[i] ^ (bit i-1 & follows[i]). Each step doubles how far back that refers.
                    bits = load(tentative, child, 8)
                    follows = bits ^ load(tentative, _CHILDREN_AT_ONCE + child, 8)
                    for step in range(6):
                        bits = bits ^ (follows & (bits << (1 << step)))
                        follows = follows & (follows << (1 << step))
                    store(tentative, child, bits)
                for child in range(some):
                    children[trial, word, u64(first + child)] = tentative[child]
        streams[trial] = state

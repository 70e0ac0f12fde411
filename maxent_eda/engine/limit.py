"""These functions draw strings within the limit on the number of ones, and repair those outside it.

The repair flips as few loci as reach the limit, drawn uniformly. Given the string's parent, it first takes
loci where the two agree, so that a mutation becomes a swap and is not undone.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.simd import count_ones
from maxent_eda.compute.space import Limit, Space, letter_at
from maxent_eda.compute.streams import below, next_bits, outcome


def repaired(genomes: Words, space: Space, streams: Words, parents: Words | None = None) -> Words:
    """Return `genomes`, (trials, words, individuals), with those outside the limit on the ones repaired.

    A repair flips as few random loci as possible. It avoids those where a genome differs from the one in the
    same place in `parents`, which has the same shape. `streams` has a random state for each trial, which only
    a repair advances. The result is a copy, or `genomes` itself if the space has no limit.
    """
    if not space.is_limited:
        return genomes
    genomes = genomes.copy()
    repair_batch(genomes, genomes if parents is None else parents, space.limit, streams[:, np.newaxis])
    return genomes


@kernel
def repair_batch(genomes: Words, parents: Words, limit: Limit, streams: Words) -> None:
    """Do in place what `repaired` does. `streams` is a column."""
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            repair(genomes[trial, :, i], parents[trial, :, i], limit, streams[trial])


@subroutine
def repair(genome: Words, parent: Words, limit: Limit, stream: Words) -> None:
    """Flip random loci of the packed `genome`, in place, until its number of ones is within `limit`.

    `genome` and `parent` are binary, and (words,). As few loci as possible are flipped, first those where the
    two agree. Without a parent, pass the genome itself or zeros. `stream` holds one random state, and
    advances.
    """
    ones = both = either = 0
    for word in range(len(genome)):
        ones += count_ones(genome[word])
        both += count_ones(genome[word] & parent[word])
        either += count_ones(genome[word] | parent[word])
    wrong = 1 if ones > limit.high else 0  # the letter of which there are too many
    agreeing = both if ones > limit.high else limit.n - either
    for done in range(max(ones - limit.high, limit.low - ones)):
        while True:
            locus = below(next_bits(stream), limit.n)
            if letter_at(genome, locus, 1) == wrong and (
                done >= agreeing or letter_at(parent, locus, 1) == wrong
            ):
                break
        genome[locus >> u64(6)] ^= u64(1) << (locus & u64(63))


@subroutine
def ones_in(genome: Words) -> Any:
    ones = 0
    for word in range(len(genome)):
        ones += count_ones(genome[word])
    return ones


@subroutine
def draw_allowed(genome: Words, sizes: Ints, width: Any, limit: Limit, stream: Words) -> None:
    """Overwrite the packed `genome` with a uniformly random allowed string, drawn from `stream`.

    `genome` is (words,), and `stream` holds one random state, which advances. `sizes`, (n,), has the number
    of letters of each locus, and `width` is the bits of a locus. With a `width` of 1, the number of ones
    keeps within `limit`, which must then rule some strings out. With a greater one, `limit` is ignored.
    """
    for word in range(len(genome)):
        genome[word] = 0
    if width > 1:
        for locus in range(len(sizes)):
            genome[u64(locus * width >> 6)] |= below(next_bits(stream), sizes[locus]) << u64(
                locus * width & 63
            )
    else:
        ones = limit.low + outcome(next_bits(stream), limit.cumulative)
        repair(genome, genome, Limit(limit.n, ones, ones, limit.cumulative), stream)

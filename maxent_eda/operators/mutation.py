"""Mutation of a batch: each locus changes independently with one probability, to any other letter alike."""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, draw, other_letter, outcome, skip
from maxent_eda.compute.tape import Do, now
from maxent_eda.operators.flips import Rates, mutate_each
from maxent_eda.operators.uniform import random_bits

_SPARSE_RATES = 0.25  # above this, drawing every bit is cheaper than drawing the places of flips
_HITS_AT_ONCE = 256


class Mutation:
    """Mutates batches of `count` genomes in place. It does not heed `ones`.

    At low rates it hits a Poisson number of uniformly drawn loci, so each is hit an independent Poisson(m)
    number of times. Every hit toggles a bit, which changes with probability (1 − exp(−2m)) / 2. With more
    letters the last hit decides, and the probability is 1 − exp(−m). Either way, m makes that the rate.
    """

    def __init__(self, space: Space, count: int, rate: float) -> None:
        self.space, self.rate, self.is_sparse = space, rate, 0 < rate <= _SPARSE_RATES
        if self.is_sparse:
            hits = -math.log1p(-2 * rate) / 2 if space.is_binary else -math.log1p(-rate)
            self.fewest, self.cumulative = _poisson_table(hits * space.n * count)

    def apply(self, genomes: Words, streams: Words, do: Do = now) -> None:
        space = self.space
        if self.is_sparse:
            places = np.empty((2, _HITS_AT_ONCE), np.uint32)
            if (before := None if space.is_binary else np.empty_like(genomes)) is not None:
                do(np.copyto, before, genomes)
            do(_hit, genomes, before, space.sizes, space.width, self.fewest, self.cumulative, streams, places)
        elif self.rate and space.is_binary:
            do(self._draw_every_bit, genomes, streams)
        elif self.rate:
            do(mutate_each, genomes, space, Rates.fixed(self.rate), streams)

    def _draw_every_bit(self, genomes: Words, streams: Words) -> None:
        genomes ^= random_bits(streams, self.space.n, genomes.shape[2], self.rate)


def _poisson_table(mean: float) -> tuple[int, Floats]:
    """The first count listed, and the cumulative probabilities from it. The tails are under 2^-64."""
    mode, reach = int(mean), int(10 * math.sqrt(mean)) + 25
    fewest = max(0, mode - reach)
    falling = np.cumprod(np.arange(mode, fewest, -1) / mean)[::-1]
    rising = np.cumprod(mean / np.arange(mode + 1, mode + reach))
    cumulative = np.cumsum(np.concatenate([falling, [1.0], rising]))
    return fewest, cumulative / cumulative[-1]


@kernel
def _hit(
    genomes: Words,
    before: Words | None,
    sizes: Ints,
    width: int,
    fewest: int,
    cumulative: Floats,
    streams: Words,
    places: Array,
) -> None:
    """`before` is None for bits, and then the code for letters is not compiled."""
    for trial in range(len(genomes)):
        state = streams[trial]
        hits = fewest + outcome(draw(state, np.int64(0)), cumulative)
        # Drawing the places vectorises if it is kept apart from changing them.
        for first in range(0, hits, _HITS_AT_ONCE):
            some = hits - first if hits - first < _HITS_AT_ONCE else _HITS_AT_ONCE
            for i in range(some):
                bits = draw(state, 1 + first + i)
                places[0, i], places[1, i] = below(bits, len(sizes)), below(bits >> u64(32), genomes.shape[2])
            for i in range(some):
                locus, child = places[0, i], places[1, i]
                if before is None:
                    genomes[trial, locus >> u64(6), child] ^= u64(1) << (locus & u64(63))
                else:
                    word, place = u64(locus * width >> 6), u64(locus * width & 63)
                    mask = u64((1 << width) - 1)
                    old = np.int64(before[trial, word, child] >> place & mask)
                    new = u64(other_letter(draw(state, 1 + hits + first + i), old, sizes[locus]))
                    genomes[trial, word, child] = (
                        genomes[trial, word, child] & ~(mask << place) | new << place
                    )
        streams[trial] = skip(state, 1 + hits + hits * (width > 1))

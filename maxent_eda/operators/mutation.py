"""Mutate a batch: each locus changes independently with one probability, to any other letter alike."""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space, letter_at
from maxent_eda.compute.streams import below, draw, other_letter, outcome, skip
from maxent_eda.compute.tape import Do, now
from maxent_eda.operators.flips import Rates, mutate_each
from maxent_eda.operators.uniform import random_bits

_SPARSE_RATES = 0.25  # Above this rate, drawing every bit is cheaper than drawing the places of flips.
_HITS_AT_ONCE = 256


class Mutation:
    """Mutate batches of `count` genomes in place. It does not heed `ones`.

    At low rates it hits a Poisson number of uniformly drawn loci, so each is hit an independent Poisson(m)
    number of times. Every hit toggles a bit, which changes with probability (1 − exp(−2m)) / 2. With more
    letters the last hit decides, and the probability is 1 − exp(−m). Either way, m makes that the rate.
    """

    def __init__(self, space: Space, count: int, rate: float) -> None:
        self.space = space
        self.rate = rate
        self.is_sparse = 0 < rate <= _SPARSE_RATES
        if self.is_sparse:
            hits = -math.log1p(-2 * rate) / 2 if space.is_binary else -math.log1p(-rate)
            self.fewest, self.cumulative = _poisson_table(hits * space.n * count)

    def apply(self, genomes: Words, streams: Words, do: Do = now) -> None:
        """Mutate `genomes`, (trials, words, count), in place, and advance each trial's state in `streams`.

        Each locus gets another letter with the chance `self.rate`, and any limit on the ones is ignored.
        `count` must be the one that the constructor got. The work is handed to `do`, which does it at once or
        records it to be replayed.
        """
        space = self.space
        if self.is_sparse:
            places = np.empty((2, _HITS_AT_ONCE), np.uint32)
            before = None if space.is_binary else np.empty_like(genomes)
            if before is not None:
                do(np.copyto, before, genomes)
            do(_hit, genomes, before, space.sizes, space.width, self.fewest, self.cumulative, streams, places)
        elif self.rate and space.is_binary:
            do(self._draw_every_bit, genomes, streams)
        elif self.rate:
            do(mutate_each, genomes, space, Rates.fixed(self.rate), streams)

    def _draw_every_bit(self, genomes: Words, streams: Words) -> None:
        genomes ^= random_bits(streams, self.space.n, genomes.shape[2], self.rate)


def _poisson_table(mean: float) -> tuple[int, Floats]:
    """Return the least count worth listing of a Poisson distribution, and the cumulative chances from there.

    Entry i of the array is the chance of at most that count plus i, and the last is 1. `mean` must be
    positive. The tails that are left out have a probability under 2^-64.
    """
    mode = int(mean)
    reach = int(10 * math.sqrt(mean)) + 25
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
    """Change a Poisson number of random loci among each trial's `genomes`, (trials, words, count), in place.

    The number of hits is for a trial's whole batch, and is drawn from `fewest` and `cumulative`, which
    `_poisson_table` gives. A locus may be hit twice. For bits, `before` is None and a hit flips its locus.
    Otherwise `before` is a copy of the genomes, and a hit gives any letter but the one in `before`. `sizes`,
    (n,), has each locus's number of letters, and `width` is the bits of a locus. `streams` has a random state
    for each trial, and advances. `places` is uint32 scratch, (2, _HITS_AT_ONCE).
    """
    for trial in range(len(genomes)):
        state = streams[trial]
        hits = fewest + outcome(draw(state, np.int64(0)), cumulative)
        # Drawing the places vectorises if it is kept apart from changing them.
        for first in range(0, hits, _HITS_AT_ONCE):
            some = hits - first if hits - first < _HITS_AT_ONCE else _HITS_AT_ONCE
            for i in range(some):
                bits = draw(state, 1 + first + i)
                places[0, i] = below(bits, len(sizes))
                places[1, i] = below(bits >> u64(32), genomes.shape[2])
            for i in range(some):
                locus = places[0, i]
                child = places[1, i]
                if before is None:  # Numba then leaves out the code for letters.
                    genomes[trial, locus >> u64(6), child] ^= u64(1) << (locus & u64(63))
                else:
                    old = letter_at(before[trial, :, child], locus, width)
                    new = other_letter(draw(state, 1 + hits + first + i), old, sizes[locus])
                    change = new ^ letter_at(genomes[trial, :, child], locus, width)
                    genomes[trial, u64(locus * width >> 6), child] ^= u64(change) << u64(locus * width & 63)
        streams[trial] = skip(state, 1 + (2 * hits if width > 1 else hits))

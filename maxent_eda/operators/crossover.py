"""Crossover: two parents drawn by weight make one child."""

from typing import Any, Literal, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool, TapeBreeder
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, draw, skip, unit
from maxent_eda.compute.tape import Do, now
from maxent_eda.operators.parents import alias_tables, draw_parents
from maxent_eda.operators.uniform import random_bits

CrossoverKind = Literal["one-point", "two-point", "uniform"]
_CUTS = {"uniform": 0, "one-point": 1, "two-point": 2}


class _Mating(NamedTuple):
    n: int
    width: int  # the bits of a letter
    cuts: int
    rate: float


class Crossover(TapeBreeder):
    def __init__(
        self, space: Space, kind: CrossoverKind, rate: float, bias: float, is_truncated: bool
    ) -> None:
        """`is_truncated` says that all pools come from truncation selection."""
        self.mating = _Mating(space.n, space.width, _CUTS[kind], float(rate))
        self.words, self.bias, self.is_truncated = space.words, bias, is_truncated
        self._tables: tuple[Floats, Array] = np.empty((0, 0)), np.empty((0, 0, 2), np.uint32)

    def fit(self, pool: Pool, do: Do = now) -> None:
        self.pool = pool
        if not self.is_truncated:
            self._tables = alias_tables(pool, do)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        # The array starts as masks of the loci that come from the second parent, and ends as the children.
        if not self.mating.cuts:
            do(self._draw_masks, children, streams)
        scratch = np.empty((2, 2, children.shape[2]), np.uint32)
        do(_mate, self.pool, self._tables, self.mating, streams, scratch, children)

    def _draw_masks(self, masks: Words, streams: Words) -> None:
        n, width = self.mating[:2]
        masks[:] = random_bits(streams, n * width, masks.shape[2], 1 - self.bias)
        if width > 1:  # A letter's lowest bit decides for all its bits.
            masks &= np.uint64((2**64 - 1) // (2**width - 1))
            masks *= np.uint64(2**width - 1)


@subroutine
def _bits_from(position: Any) -> Any:
    """A word whose bits from `position` up are set; the position may lie outside the word."""
    return (~u64(0) << u64(position & ~(position >> 63) & 63)) & u64(position - 64 >> 63)


@kernel
def _mate(
    pool: Pool, tables: tuple[Floats, Array], mating: _Mating, streams: Words, scratch: Array, children: Words
) -> None:
    (genomes, weights, sizes), (stay, alias), (n, width, cuts, rate) = pool, tables, mating
    ends, parents = scratch[0], scratch[1]
    trials, words, count = children.shape
    segments, shift = count * (cuts > 0), u64(lowest_bit(u64(width)))
    for trial in range(trials):
        state = streams[trial]
        for child in range(segments):
            bits = draw(state, child)
            # Two distinct points of the ring. One-point crossover fixes the first before locus 0.
            first, second = below(bits >> u64(32), n * (cuts - 1)), below(bits, n - 1)
            ends[0, child], ends[1, child] = first << shift, second + u64(second >= first) << shift
        state = skip(state, segments)
        draw_parents(weights, trial, sizes[trial], state, stay, alias, parents)
        for child in range(count * (rate < 1)):
            if unit(draw(state, 2 * count + child)) >= rate:
                parents[1, child] = parents[0, child]
        streams[trial] = skip(state, 3 * count)
        for word in range(words):
            for child in range(segments):
                start, end = ends[0, child] - 64 * word, ends[1, child] - 64 * word
                children[trial, word, child] = _bits_from(start) ^ _bits_from(end)
            for child in range(count):
                one, other = genomes[trial, word, parents[0, child]], genomes[trial, word, parents[1, child]]
                children[trial, word, child] = one ^ (one ^ other) & children[trial, word, child]

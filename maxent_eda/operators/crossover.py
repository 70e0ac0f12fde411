"""In crossover, two parents that are drawn by weight make one child."""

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
    cuts: int  # 0 for uniform crossover
    rate: float  # the chance that a child is crossed rather than copied


class Crossover(TapeBreeder):
    def __init__(
        self, space: Space, kind: CrossoverKind, rate: float, bias: float, is_truncated: bool
    ) -> None:
        """`is_truncated` says that all pools come from truncation selection, so need no alias tables."""
        self.mating = _Mating(space.n, space.width, _CUTS[kind], float(rate))
        self.words = space.words
        self.bias = bias
        self.is_truncated = is_truncated
        self._tables: tuple[Floats, Array] = np.empty((0, 0)), np.empty((0, 0, 2), np.uint32)

    def fit(self, pool: Pool, do: Do = now) -> None:
        self.pool = pool
        if not self.is_truncated:
            self._tables = alias_tables(pool, do)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        """Overwrite `children`, (trials, words, count), with crosses of the last pool that `fit` got."""
        if not self.mating.cuts:
            do(self._draw_masks, children, streams)
        scratch = np.empty((2, 2, children.shape[2]), np.uint32)
        do(_mate, self.pool, self._tables, self.mating, streams, scratch, children)

    def _draw_masks(self, masks: Words, streams: Words) -> None:
        """Fill `masks`, (trials, words, count), with 1s at the loci that come from the second parent.

        Each locus does so with the chance 1 − `self.bias`, and then has all its bits set. Each trial's state
        in `streams` advances.
        """
        width = self.mating.width
        masks[:] = random_bits(streams, self.mating.n * width, masks.shape[2], 1 - self.bias)
        if width > 1:  # A letter's lowest bit decides for all its bits.
            masks &= np.uint64((2**64 - 1) // (2**width - 1))
            masks *= np.uint64(2**width - 1)


@subroutine
def _bits_from(position: Any) -> Any:
    """Return a word whose bits from `position` up are set. The position may lie outside the word."""
    return (~u64(0) << u64(position & ~(position >> 63) & 63)) & u64(position - 64 >> 63)


@kernel
def _mate(
    pool: Pool, tables: tuple[Floats, Array], mating: _Mating, streams: Words, scratch: Array, children: Words
) -> None:
    """Overwrite `children`, (trials, words, count), with crosses of two parents drawn from each trial's pool.

    `mating` has the number of cuts, and the chance that a child is crossed and not copied from its first
    parent. With 0 cuts the crossover is uniform, and `children` must come in as masks of the loci that the
    second parent gives. Parents are drawn by weight with `tables`, from `alias_tables`; those may be empty
    for a pool from truncation. `scratch` is uint32, (2, 2, count). Each trial's state in `streams` advances.
    """
    ends = scratch[0]
    parents = scratch[1]
    trials, words, count = children.shape
    segments = count if mating.cuts else 0  # Cuts give each child one segment of its second parent.
    shift = u64(lowest_bit(u64(mating.width)))
    for trial in range(trials):
        state = streams[trial]
        for child in range(segments):
            bits = draw(state, child)
            # The cuts are two distinct points of a ring. One-point crossover puts the first before locus 0.
            first = below(bits >> u64(32), mating.n * (mating.cuts - 1))
            second = below(bits, mating.n - 1)
            ends[0, child] = first << shift
            ends[1, child] = (second + u64(1) if second >= first else second) << shift
        state = skip(state, segments)
        draw_parents(pool.weights, trial, pool.sizes[trial], state, tables[0], tables[1], parents)
        if mating.rate < 1:
            for child in range(count):
                if unit(draw(state, 2 * count + child)) >= mating.rate:
                    parents[1, child] = parents[0, child]
        streams[trial] = skip(state, 3 * count)
        for word in range(words):
            for child in range(segments):
                from_first_cut = _bits_from(ends[0, child] - 64 * word)
                children[trial, word, child] = from_first_cut ^ _bits_from(ends[1, child] - 64 * word)
            for child in range(count):
                one = pool.genomes[trial, word, parents[0, child]]
                other = pool.genomes[trial, word, parents[1, child]]
                children[trial, word, child] = one ^ ((one ^ other) & children[trial, word, child])

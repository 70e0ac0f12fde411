"""Mutate one string at a time, at a cost that follows the number of flips and not the length."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import Limit, Space, letter_at
from maxent_eda.compute.streams import below, exponential, next_bits, other_letter, outcome
from maxent_eda.engine.limit import repair


class Rates(NamedTuple):
    """Each child draws one of these mutation rates."""

    spacings: Floats  # −1/ln(1 − rate). Times an exponential number, rounded down, it is a gap between flips.
    cumulative: Floats  # the cumulative probabilities of the rates

    @classmethod
    def of(cls, rates: Floats, weights: Floats) -> Self:
        with np.errstate(divide="ignore", over="ignore"):
            return cls(-1 / np.log1p(-rates), np.cumsum(weights) / np.sum(weights))

    @classmethod
    def fixed(cls, rate: float) -> Self:
        return cls.of(np.array([rate], float), np.ones(1))

    @classmethod
    def heavy_tailed(cls, n: int, power: float) -> Self:
        """Return the rates α/n, with α drawn from 1 to n/2 in proportion to α^−power."""
        multiples = np.arange(1.0, max(1, n // 2) + 1)
        return cls.of(multiples / n, multiples**-power)


class Flips(NamedTuple):
    loci: Ints  # room for n loci; those that were drawn last come first
    ahead: Floats  # one value: where the next string's first flip falls, or NaN if that is yet to be drawn

    @classmethod
    def new(cls, n: int) -> Self:
        return cls(np.zeros(n, np.int64), np.array([np.nan]))


@subroutine
def draw_flips(flips: Flips, rates: Rates, stream: Words) -> Any:
    """Draw one of the mutation rates, and then the loci that one child flips. Return their number.

    Each locus flips independently at that rate, so there may be none. The loci go to the start of
    `flips.loci`, in rising order. `flips` is from `Flips.new(n)`, and carries the gap to the next flip from
    call to call, so always use it with the same `rates`. No genome is changed. `stream` holds one random
    state, and advances.
    """
    spacing = rates.spacings[0]
    if len(rates.spacings) > 1:
        spacing = rates.spacings[outcome(next_bits(stream), rates.cumulative)]
        flips.ahead[0] = np.nan
    return _draw_spaced(flips, spacing, stream)


@subroutine
def draw_flips_at(flips: Flips, rate: Any, stream: Words) -> Any:
    """Do as `draw_flips` does, at a rate that may change from call to call."""
    flips.ahead[0] = np.nan
    return _draw_spaced(flips, -1 / np.log1p(-rate), stream)


@subroutine
def _draw_spaced(flips: Flips, spacing: Any, stream: Words) -> Any:
    """Put one string's flipped loci in `flips.loci`, in rising order, and return their number.

    The string has `len(flips.loci)` loci, and each flips independently at a rate for which `spacing` is
    −1/ln(1 − rate). The gaps between flips are geometric and have no memory, so the last one runs on into the
    next string through `flips.ahead[0]`. Set that to NaN at first, and when the rate changes. `stream` holds
    one random state, and advances.
    """
    place = flips.ahead[0]
    if np.isnan(place):
        place = spacing * exponential(next_bits(stream))
    count = 0
    while place < len(flips.loci):
        locus = flips.loci[u64(count)] = np.int64(place)
        place = locus + 1 + spacing * exponential(next_bits(stream))
        count += 1
    flips.ahead[0] = place - len(flips.loci)
    return count


def mutated_copies(parents: Words, space: Space, count: int, rates: Rates, streams: Words) -> Words:
    """Return `count` mutated and repaired copies of uniformly drawn parents, as (trials, words, count)."""
    children = np.empty((*parents.shape[:2], count), np.uint64)
    _mutate(parents, children, space.sizes, space.width, space.limit, Flips.new(space.n), rates, streams)
    return children


def mutate_each(genomes: Words, space: Space, rates: Rates, streams: Words) -> None:
    """Mutate a batch in place, without repair."""
    no_parents = np.empty((0, 0, 0), np.uint64)
    _mutate(no_parents, genomes, space.sizes, space.width, space.limit, Flips.new(space.n), rates, streams)


@kernel
def _mutate(
    parents: Words,
    children: Words,
    sizes: Ints,
    width: int,
    limit: Limit,
    flips: Flips,
    rates: Rates,
    streams: Words,
) -> None:
    """Overwrite each child with a copy of a random parent, mutated and then repaired to be within `limit`.

    Both arrays are (trials, words, individuals), and may differ in the last axis. If `parents` has no trials,
    mutate the children as they are, without repair. Each child draws one of the `rates`, at which each locus
    gets another letter. `sizes`, (n,), has each locus's number of letters, `width` is the bits of a locus,
    and `limit` bounds the ones. `flips` is scratch from `Flips.new(n)`. `streams` has a random state for each
    trial, and advances.
    """
    for trial in range(len(children)):
        stream = streams[trial : trial + 1]
        flips.ahead[0] = np.nan
        for column in range(children.shape[2]):
            parent = child = children[trial, :, column]
            if len(parents):
                parent = parents[trial, :, below(next_bits(stream), parents.shape[2])]
                copy_genome(parent, child)
            for i in range(draw_flips(flips, rates, stream)):
                locus = flips.loci[u64(i)]
                change = 1
                if width > 1:
                    letter = letter_at(child, locus, width)
                    change = letter ^ other_letter(next_bits(stream), letter, sizes[u64(locus)])
                child[u64(locus * width >> 6)] ^= u64(change) << u64(locus * width & 63)
            if len(parents) and len(limit.cumulative):
                repair(child, parent, limit, stream)

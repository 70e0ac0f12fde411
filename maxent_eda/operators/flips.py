"""Mutation of one string at a time, at a cost that follows its flips and not its length."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import Limit, Space, letter_at
from maxent_eda.compute.streams import below, exponential, next_bits, other_letter, outcome
from maxent_eda.engine.limit import repair


class Rates(NamedTuple):
    """The mutation rates of which each child draws one."""

    spacings: Floats  # −1/ln(1 − rate). Times an exponential number, rounded down, it is a gap between flips.
    cumulative: Floats

    @classmethod
    def of(cls, rates: Floats, weights: Floats) -> Self:
        with np.errstate(divide="ignore", over="ignore"):
            return cls(-1 / np.log1p(-rates), np.cumsum(weights) / np.sum(weights))

    @classmethod
    def fixed(cls, rate: float) -> Self:
        return cls.of(np.array([rate], float), np.ones(1))

    @classmethod
    def heavy_tailed(cls, n: int, power: float) -> Self:
        """α/n, with α from 1 to n/2 in proportion to α^−power."""
        multiples = np.arange(1.0, max(1, n // 2) + 1)
        return cls.of(multiples / n, multiples**-power)


class Flips(NamedTuple):
    loci: Ints  # room for n; it starts with those that were drawn last
    ahead: Floats  # one value: where the next string's first flip falls, or NaN if that is yet to be drawn

    @classmethod
    def new(cls, n: int) -> Self:
        return cls(np.zeros(n, np.int64), np.array([np.nan]))


@subroutine
def draw_flips(flips: Flips, rates: Rates, stream: Words) -> Any:
    """Put the loci that one child flips in `flips.loci`, and return their number."""
    spacing = rates.spacings[0]
    if len(rates.spacings) > 1:
        spacing, flips.ahead[0] = rates.spacings[outcome(next_bits(stream), rates.cumulative)], np.nan
    return _draw_spaced(flips, spacing, stream)


@subroutine
def draw_flips_at(flips: Flips, rate: Any, stream: Words) -> Any:
    """As `draw_flips`, for a rate that the caller adapts."""
    flips.ahead[0] = np.nan
    return _draw_spaced(flips, -1 / np.log1p(-rate), stream)


@subroutine
def _draw_spaced(flips: Flips, spacing: Any, stream: Words) -> Any:
    """The gaps between flips have no memory, so at one rate the last gap runs on into the next string."""
    n, place, count = len(flips.loci), flips.ahead[0], 0
    if np.isnan(place):
        place = spacing * exponential(next_bits(stream))
    while place < n:
        locus = flips.loci[u64(count)] = np.int64(place)
        place, count = locus + 1 + spacing * exponential(next_bits(stream)), count + 1
    flips.ahead[0] = place - n
    return count


def mutated_copies(parents: Words, space: Space, count: int, rates: Rates, streams: Words) -> Words:
    """For each trial of a batch, `count` children of parents that are drawn uniformly."""
    children = np.empty((*parents.shape[:2], count), np.uint64)
    strings = space.sizes, space.width, space.limit
    _mutate(parents, children, strings, Flips.new(space.n), rates, streams[:, np.newaxis])
    return children


def mutate_each(genomes: Words, space: Space, rates: Rates, streams: Words) -> None:
    """In place, and without repair."""
    nobody, strings = np.empty((0, 0, 0), np.uint64), (space.sizes, space.width, space.limit)
    _mutate(nobody, genomes, strings, Flips.new(space.n), rates, streams[:, np.newaxis])


@kernel
def _mutate(
    parents: Words,
    children: Words,
    strings: tuple[Ints, int, Limit],
    flips: Flips,
    rates: Rates,
    streams: Words,
) -> None:
    sizes, width, limit = strings
    for trial in range(len(children)):
        stream, flips.ahead[0] = streams[trial], np.nan
        for column in range(children.shape[2]):
            parent = child = children[trial, :, column]
            if len(parents):
                parent = parents[trial, :, below(next_bits(stream), parents.shape[2])]
                copy_genome(parent, child)
            for i in range(draw_flips(flips, rates, stream)):
                locus, change = flips.loci[u64(i)], 1
                if width > 1:
                    letter = letter_at(child, locus, width)
                    change = letter ^ other_letter(next_bits(stream), letter, sizes[u64(locus)])
                child[u64(locus * width >> 6)] ^= u64(change) << u64(locus * width & 63)
            if len(parents) and len(limit.cumulative):
                repair(child, parent, limit, stream)

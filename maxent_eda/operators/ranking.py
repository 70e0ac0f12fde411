"""Find the best of a population without sorting it.

These loops work on vectors, and use comparisons as numbers, since branches could not be predicted.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.lanes import bits_of, gather, load, repeat, store
from maxent_eda.compute.simd import count_ones

LANES = 8  # A comparison of so many values gives one byte.
_BITS_OF_BYTE = np.arange(256)[:, np.newaxis] >> np.arange(8) & 1
# Row b begins with the places of the 1s in the byte b.
_ONES_OF_BYTE = np.argsort(_BITS_OF_BYTE == 0, kind="stable").astype(np.uint32)


class RankScratch(NamedTuple):
    """These are the arrays in which one trial at a time is ranked. Each has spare places for a vector."""

    fitness: Floats  # The spare places hold NaN, which fails every comparison.
    undecided: Floats  # the values among which `threshold` is still searching
    members: Array  # numbers of individuals

    @classmethod
    def of(cls, count: int) -> Self:
        """Return the arrays for `count` individuals."""
        places = count + LANES
        return cls(np.full(places, np.nan), np.empty(places), np.empty(places, np.uint32))


@subroutine
def threshold(fitness: Floats, wanted: int, scratch: RankScratch) -> tuple[Any, int, int]:
    """Return the `wanted`-th greatest of `fitness`, how many are greater, and how many equal it.

    `fitness` is (individuals,), has no NaN, and is copied to `scratch.fitness`. `wanted` is from 1 to the
    number of individuals, and equal values each take a place. The method is quickselect.
    """
    undecided = scratch.undecided
    size = len(fitness)
    better = 0
    for i in range(size):
        scratch.fitness[i] = undecided[i] = fitness[i]
    while True:
        store(undecided, size, repeat(np.nan, LANES))
        pivot = _pivot(undecided, size, wanted - better)
        above = tied = 0
        for first in range(0, size, LANES):
            values = load(undecided, first, LANES)
            above += count_ones(bits_of(values > pivot))
            tied += count_ones(bits_of(values == pivot))
        if better + above < wanted <= better + above + tied:
            return pivot, better + above, tied
        upwards = better + above >= wanted
        sign = 1.0 if upwards else -1.0
        kept = 0
        for first in range(0, size, LANES):
            lanes, count = _true_lanes(load(undecided, first, LANES) * sign > sign * pivot)
            store(undecided, kept, gather(undecided, first, lanes))
            kept += count
        size = kept
        better += 0 if upwards else above + tied


@subroutine
def add_members(scratch: RankScratch, size: Any, first: Any, mask: Any) -> Any:
    """Append `first` + i to `scratch.members[:size]` for each true lane i of `mask`. Return the new size."""
    lanes, count = _true_lanes(mask)
    store(scratch.members, size, lanes + first)
    return size + count


@subroutine
def copy_members(genomes: Words, trial: int, members: Array, size: Any, kept: Words) -> None:
    """Copy the trial's genomes with the numbers `members[:size]` to its first columns in `kept`."""
    for word in range(genomes.shape[1]):
        for i in range(size):
            kept[trial, word, i] = genomes[trial, word, members[i]]


@subroutine
def _true_lanes(mask: Any) -> tuple[Any, int]:
    """Return a vector that begins with the numbers of the mask's true lanes, and how many those are."""
    byte = bits_of(mask)
    return load(_ONES_OF_BYTE, u64(LANES) * byte, LANES), count_ones(byte)


@subroutine
def _pivot(values: Floats, size: int, wanted: int) -> Any:
    """Of three of `values[:size]`, return the one that is likely to be nearest the `wanted`-th greatest."""
    first = values[u64(size >> 2)]
    second = values[u64(size >> 1)]
    third = values[u64(3 * size >> 2)]
    low = min(first, second)
    high = max(first, second)
    if 3 * wanted <= size:
        return max(high, third)
    return min(low, third) if 3 * wanted > 2 * size else max(low, min(high, third))

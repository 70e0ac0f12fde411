"""A sum of tables that follows one string as it changes. A flip costs only the blocks that read its locus."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine


class Links(NamedTuple):
    """Which blocks read each locus: those in `links[starts[locus] : starts[locus + 1]]`."""

    starts: Array
    links: Array  # a row is a block, and how far the locus moves its entry
    table_starts: Ints  # of each block, when all tables lie end to end

    @classmethod
    def of(cls, n: int, loci: Ints, sizes: Ints) -> Self:
        """`loci` has the blocks' scopes end to end, and `sizes` their lengths."""
        starts, links = np.zeros(n + 2, np.uint32), np.empty((len(loci), 2), np.uint32)
        _sort_by_locus(loci, sizes, starts, links)
        return cls(starts[:-1], links, np.cumsum(1 << sizes) - (1 << sizes))

    def entries(self, bits: Array) -> Ints:
        """Where each block's value for this string lies."""
        moves = np.repeat(bits, np.diff(self.starts)) * self.links[:, 1]
        return self.table_starts + np.bincount(self.links[:, 0], moves, len(self.table_starts)).astype(
            np.int64
        )


class RunningSum(NamedTuple):
    """Each limb's sum is exact, so it never drifts from a fresh evaluation."""

    starts: Array
    links: Array
    limbs: Floats  # see `split_into_limbs`
    entries: Ints
    sums: Floats  # of each limb

    @classmethod
    def at_zeros(cls, links: Links, limbs: Floats) -> Self:
        sums = limbs.take(links.table_starts, axis=1).sum(axis=1)
        return cls(links.starts, links.links, limbs, links.table_starts.copy(), sums)

    @classmethod
    def absent(cls) -> Self:
        """For a string whose values come from outside."""
        nothing = np.empty(0, np.int64)
        return cls.at_zeros(
            Links(np.empty(0, np.uint32), np.empty((0, 2), np.uint32), nothing), np.empty((0, 0))
        )


@subroutine
def change_locus(total: RunningSum, locus: Any, change: Any) -> None:
    """The locus's value has risen by `change`."""
    first, end = u64(total.starts[u64(locus)]), u64(total.starts[u64(locus + 1)])
    gain = 0.0
    for link in range(first, end):
        block = total.links[link, 0]
        old = total.entries[block]
        new = total.entries[block] = old + change * total.links[link, 1]
        gain += total.limbs[0, u64(new)] - total.limbs[0, u64(old)]
    total.sums[0] += gain
    for limb in range(u64(1), u64(len(total.sums))):
        gain = 0.0
        for link in range(first, end):
            new = total.entries[total.links[link, 0]]
            gain += total.limbs[limb, u64(new)] - total.limbs[limb, u64(new - change * total.links[link, 1])]
        total.sums[limb] += gain


@subroutine
def current_value(total: RunningSum) -> Any:
    value = total.sums[0]
    for limb in range(u64(1), u64(len(total.sums))):
        value += total.sums[limb]
    return value


@kernel
def _sort_by_locus(loci: Ints, sizes: Ints, starts: Array, links: Array) -> None:
    """A counting sort. Filling a locus's links moves `starts[locus + 1]` from their start to their end."""
    for locus in loci:
        starts[locus + 2] += 1
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    member = 0
    for block in range(len(sizes)):
        for later in range(sizes[block] - 1, -1, -1):
            link = starts[loci[member] + 1]
            links[link, 0], links[link, 1] = block, 1 << later
            starts[loci[member] + 1] += 1
            member += 1

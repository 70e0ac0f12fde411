"""A sum of tables that follows one string as it changes. Only the blocks that read a locus cost time."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.simd import lowest_bit


class Links(NamedTuple):
    """Which blocks read each locus: those in `links[starts[locus] : starts[locus + 1]]`."""

    starts: Array
    links: Array  # a row is a block, and how far the locus moves its entry on rising by 1
    at_zeros: Ints  # each block's entry for the string of zeros, when all tables lie end to end

    @classmethod
    def of(cls, sizes: Ints, loci: Ints, lengths: Ints, signs: Ints | None = None) -> Self:
        """`sizes` has each locus's letters, `loci` the blocks' scopes end to end, and `lengths` theirs.

        `signs` has 0 for each locus of a full table, and in a count 1, or -1 if the locus is negated.
        """
        starts, links = np.zeros(len(sizes) + 2, np.uint32), np.empty((len(loci), 2), np.int32)
        at_zeros, signs = np.empty(len(lengths), np.int64), np.zeros_like(loci) if signs is None else signs
        _sort_by_locus(sizes, loci, lengths, signs, starts, links, at_zeros)
        return cls(starts[:-1], links, at_zeros)

    def entries(self, letters: Array) -> Ints:
        """Where each block's value for this string lies."""
        moves = np.repeat(letters, np.diff(self.starts)) * self.links[:, 1]
        return self.at_zeros + np.bincount(self.links[:, 0], moves, len(self.at_zeros)).astype(np.int64)


class RunningSum(NamedTuple):
    """Each limb's sum is exact, so it never drifts from a fresh evaluation."""

    starts: Array
    links: Array
    limbs: Floats  # see `split_into_limbs`
    entries: Ints
    sums: Floats  # of each limb

    @classmethod
    def at_zeros(cls, links: Links, limbs: Floats) -> Self:
        sums = limbs.take(links.at_zeros, axis=1).sum(axis=1)
        return cls(links.starts, links.links, limbs, links.at_zeros.copy(), sums)

    @classmethod
    def absent(cls) -> Self:
        """For a string whose values come from elsewhere."""
        nothing = np.empty(0, np.int64)
        return cls.at_zeros(
            Links(np.empty(0, np.uint32), np.empty((0, 2), np.int32), nothing), np.empty((0, 0))
        )

    def disguised(self, places: Ints, inverted: Ints) -> Self:
        """Locus i stands for `places[i]`, and the string of zeros for `inverted`. This sum is at zeros."""
        counts = np.diff(self.starts).astype(np.int64)[places]
        starts = np.append(0, np.cumsum(counts))
        links = self.links[np.repeat(self.starts[places] - starts[:-1], counts) + np.arange(starts[-1])]
        links[np.repeat(inverted[places] == 1, counts), 1] *= -1
        entries = Links(self.starts, self.links, self.entries).entries(inverted)
        return self.at_zeros(Links(starts.astype(np.uint32), links, entries), self.limbs)


@subroutine
def change_locus(total: RunningSum, locus: Any, change: Any) -> None:
    """The locus's value has risen by `change`."""
    first, end = u64(total.starts[u64(locus)]), u64(total.starts[u64(locus + 1)])
    gain = 0.0
    for link in range(first, end):
        block = u64(total.links[link, 0])
        old = total.entries[block]
        new = total.entries[block] = old + change * total.links[link, 1]
        gain += total.limbs[0, u64(new)] - total.limbs[0, u64(old)]
    total.sums[0] += gain
    for limb in range(u64(1), u64(len(total.sums))):
        gain = 0.0
        for link in range(first, end):
            new = total.entries[u64(total.links[link, 0])]
            gain += total.limbs[limb, u64(new)] - total.limbs[limb, u64(new - change * total.links[link, 1])]
        total.sums[limb] += gain


@subroutine
def current_value(total: RunningSum) -> Any:
    value = total.sums[0]
    for limb in range(u64(1), u64(len(total.sums))):
        value += total.sums[limb]
    return value


@kernel
def visit(total: RunningSum, current: Words, genomes: Words, fitness: Floats) -> None:
    """Evaluate a batch by changing `current`, the string that `total` follows, into each genome in turn."""
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            for word in range(len(current)):
                wanted = genomes[trial, word, i]
                differing, current[word] = current[word] ^ wanted, wanted
                while differing:
                    bit = lowest_bit(differing)
                    change_locus(total, 64 * word + bit, 2 * np.int64(wanted >> u64(bit) & u64(1)) - 1)
                    differing &= differing - u64(1)
            fitness[trial, i] = current_value(total)


@kernel
def _sort_by_locus(
    sizes: Ints, loci: Ints, lengths: Ints, signs: Ints, starts: Array, links: Array, at_zeros: Ints
) -> None:
    """A counting sort. Filling a locus's links moves `starts[locus + 1]` from their start to their end."""
    for locus in loci:
        starts[locus + 2] += 1
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    end = table_start = 0
    for block in range(len(lengths)):
        at_zeros[block], cells = table_start, 1
        end += lengths[block]
        for member in range(end - 1, end - 1 - lengths[block], -1):
            locus = loci[member]
            link, stride = starts[locus + 1], signs[member] if signs[member] else cells
            links[link, 0], links[link, 1] = block, stride
            at_zeros[block] += stride < 0
            cells += abs(stride) * (sizes[locus] - 1)
            starts[locus + 1] += 1
        table_start += cells

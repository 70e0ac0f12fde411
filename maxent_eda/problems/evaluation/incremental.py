"""A running sum follows one string as it changes. Only the blocks that read a changed locus cost time."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.simd import lowest_bit


class Links(NamedTuple):
    """The blocks that read a locus are those in `links[starts[locus] : starts[locus + 1]]`."""

    starts: Array
    links: Array  # a row is a block, and how far the locus moves its entry on rising by 1
    at_zeros: Ints  # each block's entry for the string of zeros, when all tables lie end to end

    @classmethod
    def of(cls, sizes: Ints, loci: Ints, lengths: Ints, signs: Ints | None = None) -> Self:
        """Return the index from each locus to the blocks that read it.

        `sizes` has the number of letters of each locus, `loci` the blocks' scopes end to end, and `lengths`
        the length of each scope. `signs` goes with `loci`: it is 0 in a full table (the default), and in a
        table that is indexed by a count of ones it is 1, or -1 for a locus that counts when it is 0.
        """
        starts = np.zeros(len(sizes) + 2, np.uint32)
        links = np.empty((len(loci), 2), np.int32)
        at_zeros = np.empty(len(lengths), np.int64)
        signs = np.zeros_like(loci) if signs is None else signs
        _sort_by_locus(sizes, loci, lengths, signs, starts, links, at_zeros)
        return cls(starts[:-1], links, at_zeros)

    def entries(self, letters: Array) -> Ints:
        """Return where each block's value for a string of letters lies, when all tables lie end to end."""
        moves = np.repeat(letters, np.diff(self.starts)) * self.links[:, 1]
        return self.at_zeros + np.bincount(self.links[:, 0], moves, len(self.at_zeros)).astype(np.int64)


class RunningSum(NamedTuple):
    """It holds the fitness of one string. Each limb's sum is exact, so it never drifts."""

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
        """Return an empty sum, to pass to a kernel whose string gets its values from elsewhere."""
        nothing = np.empty(0, np.int64)
        return cls.at_zeros(
            Links(np.empty(0, np.uint32), np.empty((0, 2), np.int32), nothing), np.empty((0, 0))
        )

    def disguised(self, places: Ints, inverted: Ints) -> Self:
        """Return a new sum that follows a string whose loci are renumbered and partly inverted.

        Locus i of that string stands for the original locus `places[i]`. `inverted` has, for each of the n
        original loci, 1 if it is inverted and otherwise 0. The new sum's string starts as all zeros. This sum
        is not changed, and its own string must still be all zeros.
        """
        counts = np.diff(self.starts).astype(np.int64)[places]
        starts = np.append(0, np.cumsum(counts))
        links = self.links[np.repeat(self.starts[places] - starts[:-1], counts) + np.arange(starts[-1])]
        links[np.repeat(inverted[places] == 1, counts), 1] *= -1
        entries = Links(self.starts, self.links, self.entries).entries(inverted)
        return self.at_zeros(Links(starts.astype(np.uint32), links, entries), self.limbs)


@subroutine
def change_locus(total: RunningSum, locus: Any, change: Any) -> None:
    """Update `total`, the running fitness of one string, in place after the letter at `locus` has changed.

    `change` is the new letter minus the old one, so 1 or -1 for a bit. The caller changes the string itself.
    """
    first = u64(total.starts[u64(locus)])
    end = u64(total.starts[u64(locus + 1)])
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
    """Return the fitness of the string that the running sum follows."""
    value = total.sums[0]
    for limb in range(u64(1), u64(len(total.sums))):
        value += total.sums[limb]
    return value


@kernel
def visit(total: RunningSum, current: Words, genomes: Words, fitness: Floats) -> None:
    """Fill `fitness` (trials, individuals) for packed binary `genomes` (trials, words, individuals).

    `current`, of shape (words,), must hold the packed string whose fitness `total` holds. Both are changed in
    place into each genome in turn, and end at the last. All trials share that one fitness function.
    """
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            for word in range(len(current)):
                wanted = genomes[trial, word, i]
                differing = current[word] ^ wanted
                current[word] = wanted
                while differing:
                    bit = lowest_bit(differing)
                    change_locus(total, 64 * word + bit, 2 * np.int64(wanted >> u64(bit) & u64(1)) - 1)
                    differing &= differing - u64(1)
            fitness[trial, i] = current_value(total)


@kernel
def _sort_by_locus(
    sizes: Ints, loci: Ints, lengths: Ints, signs: Ints, starts: Array, links: Array, at_zeros: Ints
) -> None:
    """Build the index from each locus to the blocks that read it, in `starts`, `links` and `at_zeros`.

    `sizes` has the number of letters of each of the n loci, `loci` the blocks' scopes end to end, and
    `lengths` the length of each scope. `signs` goes with `loci`: it is 0 in a full table, and in a table that
    is indexed by a count of ones it is 1, or -1 for a locus that counts when it is 0.

    `starts` must come as n + 2 zeros. Afterwards, rows `starts[i]` up to `starts[i + 1]` of `links`,
    (len(loci), 2), belong to locus i. A row is a block, and how far its table entry moves when the letter
    rises by 1. `at_zeros`, (blocks,), gets each block's entry for the string of zeros, with all tables end to
    end.
    """
    # In this counting sort, filling a locus's links moves `starts[locus + 1]` to their end.
    for locus in loci:
        starts[locus + 2] += 1
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    end = table_start = 0
    for block in range(len(lengths)):
        at_zeros[block] = table_start
        cells = 1
        end += lengths[block]
        for member in range(end - 1, end - 1 - lengths[block], -1):
            locus = loci[member]
            link = starts[locus + 1]
            stride = signs[member] if signs[member] else cells
            links[link, 0] = block
            links[link, 1] = stride
            if stride < 0:  # A negated locus counts in the string of zeros.
                at_zeros[block] += 1
            cells += abs(stride) * (sizes[locus] - 1)
            starts[locus + 1] += 1
        table_start += cells

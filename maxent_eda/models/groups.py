"""ECGA's model is a product of marginals on disjoint groups of loci, merged greedily by description length.

For N strings, that length is N·Σ H(group) + log₂(N + 1)·Σ(2^size − 1) bits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import unpack
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import random_order
from maxent_eda.compute.turns import Poll, steps_per_turn, turns
from maxent_eda.graphical.layout import Layout
from maxent_eda.graphical.network import count_marginals, sample
from maxent_eda.models.linkage import ENTROPY_UNIT, entropy_terms


class _Merging(NamedTuple):
    """A slot holds one locus at first, and later a group that has it, or nothing. Lengths are in nats."""

    cells: Array  # [slot, string]: the string's values on the group, as a number
    copies: Ints  # the number of each string
    terms: Floats  # see `entropy_terms`
    parameter_length: float
    slot_of: Ints  # for each slot, the one that now holds the locus that it began with
    sizes: Ints  # the number of loci in each slot
    lengths: Floats  # N·H of each slot
    savings: Floats  # the length that merging two slots saves
    bounds: Floats  # No pair saves more than the larger of its two bounds.
    tally: Ints  # zeros, between uses
    begun: Ints  # one value: how many slots have been compared with those before them


@dataclass(eq=False)
class GroupProduct:
    """This is a breeder for one trial. The pool's weights must be whole numbers of copies."""

    space: Space
    stream: Words
    poll: Poll

    def fit(self, pool: Pool) -> None:
        self.group_of = self._learn(pool.genomes[0], pool.weights[0].astype(np.int64))
        self.nodes = _nodes(self.space, self.group_of)
        self.marginals = count_marginals(self.nodes, pool, 0.0)

    def sample(self, streams: Words, count: int) -> Words:
        counts = (min(some.stop, count) - some.start for some in turns(count, 4 * self.space.n, self.poll))
        return np.concatenate([sample(self.nodes, self.marginals, streams, some) for some in counts], 2)

    def _learn(self, strings: Words, copies: Ints) -> Ints:
        """Merge groups of loci while that shortens the description, and return each locus's group number.

        `strings` is packed, (words, individuals), and `copies` says how many times each of them counts. The
        result has the shape (n,). Loci of one group share a number, but the numbers are not consecutive. Ties
        are broken at random, which advances `self.stream`.
        """
        n = self.space.n
        size = int(copies.sum())
        loci = random_order(self.stream, n)  # Ties then owe nothing to positions.
        merging = _Merging(
            cells=unpack(strings, n).T[loci].astype(np.uint32, order="C"),
            copies=copies,
            terms=entropy_terms(size),
            parameter_length=float(round(np.log(size + 1) * ENTROPY_UNIT)),
            slot_of=np.arange(n),
            sizes=np.ones(n, np.int64),
            lengths=np.empty(n),
            savings=np.zeros((n, n)),
            bounds=np.zeros(n),
            tally=np.zeros(4 * size + 4, np.int64),  # A larger table costs more than any merger can save.
            begun=np.zeros(1, np.int64),
        )
        while not _merge(merging, steps_per_turn(2 * merging.cells.size + 32 * n)):
            self.poll()
        return merging.slot_of[np.argsort(loci)]


def _nodes(space: Space, group_of: Ints) -> Layout:
    """Return a layout with a table for each locus, over that locus and the lower loci of its group.

    `group_of` has a number for each locus, which the loci of a group share.
    """
    loci = np.argsort(group_of, kind="stable")[::-1]
    places = np.arange(len(loci))
    rising = -group_of[loci]
    sizes = np.searchsorted(rising, rising, side="right") - places
    starts = np.append(0, np.cumsum(sizes))
    members = loci[np.arange(starts[-1]) + np.repeat(places - starts[:-1], sizes)]
    return Layout(space, members[np.newaxis], starts[np.newaxis])


@subroutine
def _joint_length(merging: _Merging, a: int, b: int, size: int) -> float:
    """Return the number of strings times the joint entropy of the groups in slots a and b, in ENTROPY_UNITs.

    A slot is an index into the arrays of `merging`, and ENTROPY_UNIT units make a nat. `size` is the two
    groups' number of loci together. For one group alone, pass its slot twice, and its own size.
    """
    cells = merging.cells
    shift = u64(size - merging.sizes[b])
    for string in range(u64(cells.shape[1])):
        merging.tally[u64(cells[u64(a), string]) | u64(cells[u64(b), string]) << shift] += merging.copies[
            string
        ]
    length = merging.terms[-1]
    for cell in range(u64(1 << size)):
        length -= merging.terms[u64(merging.tally[cell])]
        merging.tally[cell] = 0
    return float(length)


@subroutine
def _compare(merging: _Merging, a: int, others: int) -> None:
    """Record what merging the new group in slot a with each of the first `others` slots would save.

    A slot is an index into the arrays of `merging`. A saving is the fall in description length, and goes to
    `merging.savings`, both ways. It is 0 for slot a itself, for an empty slot, and where the added parameters
    cost too much for any gain. This also sets `merging.lengths[a]`, and sets `merging.bounds[a]` to the
    greatest of these savings, or 0.
    """
    sizes = merging.sizes
    lengths = merging.lengths
    lengths[a] = _joint_length(merging, a, a, sizes[a])
    merging.bounds[a] = 0.0
    for b in range(others):
        saving = 0.0
        if b != a and sizes[b]:
            cost = merging.parameter_length * ((1 << sizes[a]) - 1) * ((1 << sizes[b]) - 1)
            if cost < min(lengths[a], lengths[b]):  # Two groups share no more than either holds.
                saving = lengths[a] + lengths[b] - _joint_length(merging, a, b, sizes[a] + sizes[b]) - cost
        merging.savings[a, b] = merging.savings[b, a] = saving
        merging.bounds[a] = max(merging.bounds[a], saving)


@kernel
def _merge(merging: _Merging, steps: int) -> bool:
    """Merge, in place and for up to `steps` steps, the two groups whose merger shortens the description most.

    The first n steps, counted over all calls, each rate one of the n loci, and a later step may only renew a
    stale bound. Return True when no merger saves anything, and False when the steps have run out; the next
    call then goes on. `merging.slot_of` tells which loci have been grouped.
    """
    sizes = merging.sizes
    bounds = merging.bounds
    n = len(sizes)
    for _ in range(steps):
        a = others = merging.begun[0]
        if a < n:
            merging.begun[0] += 1
        else:
            a = b = 0
            for slot in range(n):
                a = slot if bounds[slot] > bounds[a] else a
            if bounds[a] == 0:
                return True
            saving = 0.0
            for slot in range(n):
                if sizes[slot] and merging.savings[a, slot] > saving:
                    b = slot
                    saving = merging.savings[a, slot]
            if saving < bounds[a]:  # Its best partner has gone since the bound was set.
                bounds[a] = saving
                continue
            for string in range(merging.cells.shape[1]):
                merging.cells[a, string] |= merging.cells[b, string] << sizes[a]
            for slot in range(n):
                if merging.slot_of[slot] == b:
                    merging.slot_of[slot] = a
            sizes[a] += sizes[b]
            sizes[b] = bounds[b] = 0
        _compare(merging, a, others)
    return False

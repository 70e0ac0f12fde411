"""A product of marginals on disjoint groups of loci, which are merged greedily by description length.

For N strings that is N·Σ H(group) + log₂(N + 1)·Σ(2^size − 1) bits.
"""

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
    copies: Ints  # of each string
    terms: Floats
    parameter_length: float
    slot_of: Ints  # the locus that each slot began with
    sizes: Ints
    lengths: Floats  # N·H
    savings: Floats  # of merging two slots
    bounds: Floats  # No pair saves more than the larger of its two bounds.
    tally: Ints  # zeros
    begun: Ints  # one value: how many slots have been compared with those before them


class GroupProduct:
    """A breeder for one trial. The pool's weights are numbers of copies."""

    def __init__(self, space: Space, stream: Words, poll: Poll) -> None:
        self.space, self.n, self.stream, self.poll = space, space.n, stream, poll

    def fit(self, pool: Pool) -> None:
        self.group_of = self._learn(pool.genomes[0], pool.weights[0].astype(np.int64))
        self.nodes = _nodes(self.space, self.group_of)
        self.marginals = count_marginals(self.nodes, pool, 0.0)

    def sample(self, streams: Words, count: int) -> Words:
        counts = (len(range(count)[some]) for some in turns(count, 4 * self.n, self.poll))
        return np.concatenate([sample(self.nodes, self.marginals, streams, some) for some in counts], 2)

    def _learn(self, strings: Words, copies: Ints) -> Ints:
        """A number for each locus, which the loci of a group share."""
        n, size = self.n, int(copies.sum())
        loci = random_order(self.stream, n)  # so that ties owe nothing to positions
        merging = _Merging(
            unpack(strings, n).T[loci].astype(np.uint32, order="C"),
            copies,
            entropy_terms(size),
            float(round(np.log(size + 1) * ENTROPY_UNIT)),
            np.arange(n),
            np.ones(n, np.int64),
            np.empty(n),
            np.zeros((n, n)),
            np.zeros(n),
            np.zeros(4 * size + 4, np.int64),  # A larger table costs more than any merger can save.
            np.zeros(1, np.int64),
        )
        while not _merge(merging, steps_per_turn(2 * merging.cells.size + 32 * n)):
            self.poll()
        return merging.slot_of[np.argsort(loci)]


def _nodes(space: Space, group_of: Ints) -> Layout:
    """Each locus depends on the lower ones of its group."""
    loci = np.argsort(group_of, kind="stable")[::-1]
    places, rising = np.arange(len(loci)), -group_of[loci]
    sizes = np.searchsorted(rising, rising, side="right") - places
    starts = np.append(0, np.cumsum(sizes))
    members = loci[np.arange(starts[-1]) + np.repeat(places - starts[:-1], sizes)]
    return Layout(space, members[np.newaxis], starts[np.newaxis])


@subroutine
def _joint_length(merging: _Merging, a: int, b: int, size: int) -> float:
    """N·H of two groups with so many loci in all. One group twice, with its own size, gives its own."""
    cells, tally, terms = merging.cells, merging.tally, merging.terms
    shift, length = u64(size - merging.sizes[b]), terms[-1]
    for string in range(u64(cells.shape[1])):
        tally[u64(cells[u64(a), string]) | u64(cells[u64(b), string]) << shift] += merging.copies[string]
    for cell in range(u64(1 << size)):
        length -= terms[u64(tally[cell])]
        tally[cell] = 0
    return float(length)


@subroutine
def _compare(merging: _Merging, a: int, others: int) -> None:
    """Rate the mergers of a new group with those in the first slots."""
    sizes, lengths = merging.sizes, merging.lengths
    lengths[a], merging.bounds[a] = _joint_length(merging, a, a, sizes[a]), 0.0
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
    """True when no merger saves anything. False when the steps have run out."""
    sizes, bounds, cells, n = merging.sizes, merging.bounds, merging.cells, len(merging.sizes)
    for _ in range(steps):
        a = others = merging.begun[0]
        if a < n:
            merging.begun[0] += 1
        else:
            a, b, saving = 0, 0, 0.0
            for slot in range(n):
                a = slot if bounds[slot] > bounds[a] else a
            if bounds[a] == 0:
                return True
            for slot in range(n):
                if sizes[slot] and merging.savings[a, slot] > saving:
                    b, saving = slot, merging.savings[a, slot]
            if saving < bounds[a]:
                bounds[a] = saving
                continue
            for string in range(cells.shape[1]):
                cells[a, string] |= cells[b, string] << sizes[a]
            for slot in range(n):
                if merging.slot_of[slot] == b:
                    merging.slot_of[slot] = a
            sizes[a], sizes[b], bounds[b] = sizes[a] + sizes[b], 0, 0.0
        _compare(merging, a, others)
    return False

"""hBOA's model is a Bayesian network with a decision tree for each locus, grown greedily from a sample.

See Chickering, Heckerman and Meek, A Bayesian Approach to Learning Bayesian Networks with Local Structure.
A leaf with a zeros and b ones scores ln(a! b! / (a + b + 1)!) − ½ ln N. Each step makes the split that gains
most, of those that leave the network without a cycle. Sets of strings and of loci are held as bits.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import copy_genome, pack, unpack, word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.simd import count_ones
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import draw, random_order, skip, unit
from maxent_eda.compute.turns import Poll, steps_per_turn, turns

_SCORE_UNIT = 2.0**24  # Scores are whole numbers, so that equal ones tie exactly.
_NONE = -1
_FIRST_NODES = 8  # room for each locus, which small populations do not outgrow
_MADE, _RATED = range(2)  # the entries of `counts`


class Nodes(NamedTuple):
    """Each array has an entry for each node. Node i < n is the root of locus i's tree."""

    locus: Ints  # the one that its tree predicts
    parent: Ints
    test: Ints  # the locus that it splits on; for a leaf, the best to split on
    child: Ints  # the node for a 0 at `test`, and the next node is for a 1; 0 for a leaf
    gain: Ints  # the gain of splitting a leaf, when it was last rated
    chance: Floats  # the share of 1s among the strings that reach it


class _Growth(NamedTuple):
    having: Words  # for each locus, the strings with a 1 there; in the last row, all strings
    descendants: Words  # for each locus, itself and those that depend on it
    order: Ints  # the loci in a random order, so that ties owe nothing to positions
    log_factorials: Ints
    penalty: int
    counts: Ints  # how many nodes have been made, and how many rated
    reaching: Words  # the strings that reach a leaf, and those of them with a 1 at its locus


class DecisionTrees:
    """This is a breeder for one trial."""

    def __init__(self, space: Space, stream: Words, poll: Poll) -> None:
        self.n = space.n
        self.stream = stream
        self.poll = poll

    def fit(self, pool: Pool) -> None:
        """Grow the trees from one trial's pool, whose weights must be whole numbers of copies.

        It sets `nodes`, and the `order` in which the loci can be sampled.
        """
        strings = np.repeat(pool.genomes[0], pool.weights[0].astype(np.int64), axis=1)
        size = strings.shape[1]
        loci = np.arange(self.n)
        descendants = np.zeros((self.n, word_count(self.n)), np.uint64)
        descendants[loci, loci >> 6] = u64(1) << (loci & 63).astype(np.uint64)
        growth = _Growth(
            having=self._by_locus(strings),
            descendants=descendants,
            order=random_order(self.stream, self.n),
            log_factorials=_log_factorials(size + 1),
            penalty=round(np.log(size) / 2 * _SCORE_UNIT),
            counts=np.array([self.n, 0]),
            reaching=np.empty((2, word_count(size)), np.uint64),
        )
        locus, test, child, gain = np.zeros((4, _FIRST_NODES * self.n), np.int64)
        locus[: self.n] = loci
        nodes = Nodes(locus, np.full(len(locus), _NONE), test, child, gain, np.zeros(len(locus)))
        while not _grow(nodes, growth, steps_per_turn(growth.having.size + 4 * len(nodes.locus))):
            self.poll()
            if growth.counts[_MADE] + 2 > len(nodes.locus):
                nodes = Nodes._make(grown(column, 4 * len(column)) for column in nodes)
        self.nodes = Nodes._make(column[: growth.counts[_MADE]] for column in nodes)
        # A locus has more descendants than any that depends on it.
        self.order = np.argsort(-unpack(descendants.T, self.n).sum(axis=1, dtype=np.int64), kind="stable")

    def sample(self, streams: Words, count: int) -> Words:
        children = np.zeros((1, word_count(self.n), count), np.uint64)
        for some in turns(self.n, 8 * count, self.poll):
            _sample(self.nodes, self.order[some], streams, children[0])
        return children

    def _by_locus(self, strings: Words) -> Words:
        """Transpose packed strings, (words, individuals), to a row for each locus with a bit for each string.

        The result has one more row, with a 1 for every string.
        """
        having = np.empty((self.n + 1, word_count(strings.shape[1])), np.uint64)
        for word in range(len(strings)):
            self.poll()
            rows = having[64 * word : min(64 * word + 64, self.n)]
            rows[:] = pack(unpack(strings[word : word + 1], len(rows)).T).T
        having[-1] = pack(np.ones((1, strings.shape[1]), bool))[:, 0]
        return having


@lru_cache(maxsize=32)
def _log_factorials(most: int) -> Ints:
    logs = np.log(np.maximum(np.arange(most + 1), 1))
    return np.cumsum(np.round(logs * _SCORE_UNIT).astype(np.int64))


@subroutine
def _score(log_factorials: Ints, size: int, ones: int) -> Any:
    return log_factorials[u64(ones)] + log_factorials[u64(size - ones)] - log_factorials[u64(size + 1)]


@subroutine
def _descends(descendants: Words, locus: int, ancestor: int) -> bool:
    return bool(descendants[ancestor, locus >> 6] >> u64(locus & 63) & u64(1))


@subroutine
def _rate(nodes: Nodes, growth: _Growth, leaf: int) -> None:
    """Set the leaf's `chance` of a 1 in `nodes`, and the `test` and `gain` of its best split without a cycle.

    `leaf` is an index into `nodes`, and `growth` holds the strings that are learned from. If no split raises
    the score, the gain is 0 and `test` is left as it was. `growth.reaching` is overwritten.
    """
    having = growth.having
    reaching = growth.reaching
    logs = growth.log_factorials
    locus = nodes.locus[leaf]
    words = u64(having.shape[1])
    copy_genome(having[-1], reaching[0])
    node = leaf
    while nodes.parent[node] != _NONE:
        parent = nodes.parent[node]
        inverted = ~u64(0) if node == nodes.child[parent] else u64(0)
        tested = u64(nodes.test[parent])
        for word in range(words):
            reaching[0, word] &= having[tested, word] ^ inverted
        node = parent
    size = ones = 0
    for word in range(words):
        reaching[1, word] = reaching[0, word] & having[u64(locus), word]
        size += count_ones(reaching[0, word])
        ones += count_ones(reaching[1, word])
    nodes.chance[leaf] = ones / size
    nodes.gain[leaf] = 0
    if ones == 0 or ones == size:
        return
    unsplit = _score(logs, size, ones) + growth.penalty
    for test in growth.order:
        if not _descends(growth.descendants, test, locus):
            part = both = 0
            for word in range(words):
                part += count_ones(reaching[0, word] & having[u64(test), word])
                both += count_ones(reaching[1, word] & having[u64(test), word])
            gain = _score(logs, part, both) + _score(logs, size - part, ones - both) - unsplit
            if gain > nodes.gain[leaf]:
                nodes.gain[leaf] = gain
                nodes.test[leaf] = test


@subroutine
def _split(nodes: Nodes, growth: _Growth, leaf: int) -> None:
    """Split the leaf on the locus `nodes.test[leaf]`, by giving it two new leaves that are not rated yet.

    `leaf` is an index into `nodes`, which must have room for two more. They are counted in `growth.counts`.
    The leaf's locus now depends on the tested one, so `growth.descendants` is updated too.
    """
    locus = nodes.locus[leaf]
    test = nodes.test[leaf]
    descendants = growth.descendants
    first = nodes.child[leaf] = growth.counts[_MADE]
    nodes.gain[leaf] = 0
    growth.counts[_MADE] += 2
    nodes.locus[first] = nodes.locus[first + 1] = locus
    nodes.parent[first] = nodes.parent[first + 1] = leaf
    for ancestor in range(len(descendants)):
        if _descends(descendants, test, ancestor) and not _descends(descendants, locus, ancestor):
            for word in range(descendants.shape[1]):
                descendants[ancestor, word] |= descendants[locus, word]


@kernel
def _grow(nodes: Nodes, growth: _Growth, steps: int) -> bool:
    """Grow the trees in place for up to `steps` steps, each of which rates a leaf or makes the best split.

    `nodes` must start with a root for each locus, and `growth` holds the strings and the progress so far.
    Return True when no split gains. Return False when the steps or the room in `nodes` have run out; the next
    call then goes on, if `nodes` has room for two more.
    """
    counts = growth.counts
    for _ in range(steps):
        leaf = counts[_RATED]
        if leaf < counts[_MADE]:
            counts[_RATED] += 1
        else:
            best = 0
            for place in range(counts[_MADE]):
                node = growth.order[place] if place < len(growth.order) else place
                if nodes.gain[u64(node)] > best:
                    leaf = node
                    best = nodes.gain[u64(node)]
            if best == 0 or counts[_MADE] + 2 > len(nodes.locus):
                return best == 0
            # A split made since the leaf was rated may have ruled its best one out.
            if not _descends(growth.descendants, nodes.test[leaf], nodes.locus[leaf]):
                _split(nodes, growth, leaf)
                continue
        _rate(nodes, growth, leaf)
    return False


@kernel
def _sample(nodes: Nodes, loci: Ints, stream: Words, children: Words) -> None:
    """Draw these loci, in turn, of all packed `children`, (words, count), from each locus's tree.

    The children's bits at these loci must be 0 at first. A locus that a tree tests must have been drawn
    already, in this call or an earlier one. `stream` holds one random state, which advances by one number for
    each child and locus.
    """
    for locus in loci:
        state = stream[0]
        for child in range(children.shape[1]):
            node = u64(locus)
            while nodes.child[node]:
                test = u64(nodes.test[node])
                node = u64(nodes.child[node]) + (children[test >> u64(6), child] >> (test & u64(63)) & u64(1))
            is_one = unit(draw(state, child)) < nodes.chance[node]
            children[u64(locus >> 6), child] |= u64(is_one) << u64(locus & 63)
        stream[0] = skip(state, children.shape[1])

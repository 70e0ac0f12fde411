"""The junction tree of a set of scopes: its structure, without any numbers in the tables.

A scope is a tuple of loci and has a table with a cell for each of their values, in mixed radix, the first
locus being the most significant. The tree has a node per locus. A node's clique is that locus followed by
its separator, the loci that it shares with its parent. Each subtree's nodes are consecutive, root last.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.graphical.elimination import Elimination, Sizes, eliminate


class JunctionTree(NamedTuple):
    """Tables 0 to n − 1 are the nodes' cliques, and table n + i is scope i."""

    loci: Ints  # table t is over loci[starts[t] : starts[t + 1]]
    starts: Ints
    offsets: Ints  # where each table begins when all lie end to end
    parents: Ints  # of each node, or −1
    inputs: Ints  # node i has the scopes and children inputs[input_starts[i] : input_starts[i + 1]]
    input_starts: Ints
    sizes: Ints  # the number of letters of each locus

    @property
    def n(self) -> int:
        return len(self.parents)

    @property
    def cells(self) -> int:
        """The size of all the nodes' tables together. Time and memory are proportional to it."""
        return int(self.offsets[self.n])

    @property
    def scope_cells(self) -> int:
        return int(self.offsets[-1]) - self.cells

    @property
    def width(self) -> int:
        """The number of loci in the largest clique, less one."""
        return int(np.diff(self.starts[: self.n + 1]).max()) - 1

    @property
    def largest(self) -> int:
        """The number of cells in the largest table."""
        return int(np.diff(self.offsets[: self.n + 1]).max())

    @property
    def node_loci(self) -> Ints:
        return self.loci[self.starts[: self.n]]


def plan(n: int, scopes: Sequence[Sequence[int]], max_cells: int, sizes: Sizes = 2) -> JunctionTree | None:
    """A tree in which each scope lies inside a clique, or None if it would pass `max_cells`.

    If the scopes' graph is chordal, the tree adds no edge to it.
    """
    elimination = eliminate(n, scopes, max_cells, sizes)
    if elimination is None:
        return None
    order = _subtree_by_subtree(elimination)
    node_of = {locus: node for node, locus in enumerate(order)}.__getitem__
    cliques = [(locus, *_arranged(elimination[locus], node_of)) for locus in order]
    parents = [min(map(node_of, clique[1:]), default=-1) for clique in cliques]
    homes = [min(map(node_of, scope), default=n - 1) for scope in scopes]

    loci = np.fromiter(chain(*cliques, *scopes), np.int64)
    starts = np.cumsum([0, *map(len, cliques), *map(len, scopes)])
    letters = np.full(n, sizes, np.int64)
    # Sorting the tables by the node that receives them puts the roots, which have none, first.
    receivers = np.array(parents + homes, np.int64)
    inputs = np.argsort(receivers, kind="stable")
    return JunctionTree(
        loci=loci,
        starts=starts,
        offsets=np.append(0, np.cumsum(cells_of_tables(loci, starts, letters))),
        parents=receivers[:n],
        inputs=inputs,
        input_starts=np.searchsorted(receivers[inputs], np.arange(n + 1)),
        sizes=letters,
    )


def _arranged(separator: set[int], node_of: Callable[[int], int]) -> list[int]:
    """Falling runs of loci can be read from a packed genome with one shift.

    A wide separator ends with the two loci that go furthest up the tree. Neighbouring tables then tend to
    end alike, and messages can pass four cells at a time.
    """
    last = sorted(separator, key=node_of)[-2:] if len(separator) > 3 else []
    return sorted(separator.difference(last), reverse=True) + sorted(last, reverse=True)


def cells_of_tables(loci: Ints, starts: Ints, sizes: Ints) -> Ints:
    """The size of each table t, which is over loci[starts[t] : starts[t + 1]]."""
    products = np.multiply.reduceat(np.append(sizes[loci], 1), starts)[:-1]
    return np.where(np.diff(starts) > 0, products, 1)


def _subtree_by_subtree(elimination: Elimination) -> list[int]:
    """An order with the same cliques in which every subtree is consecutive."""
    position = {locus: step for step, locus in enumerate(elimination)}
    children: dict[int, list[int]] = {locus: [] for locus in elimination}
    pending: list[int] = []
    for locus, separator in elimination.items():
        siblings = children[min(separator, key=position.__getitem__)] if separator else pending
        siblings.append(locus)
    order = []
    while pending:
        order.append(pending.pop())
        pending += children[order[-1]]
    return order[::-1]


@subroutine
def letters_of(tree: JunctionTree, node: int) -> int:
    """The number of letters of the node's own locus."""
    return tree.sizes[u64(tree.loci[u64(tree.starts[u64(node)])])]  # type: ignore[no-any-return]


@subroutine
def map_cells(tree: JunctionTree, node: int, table: int, index: Array) -> None:
    """Set index[c] to the cell that agrees with cell c of `node`, in a scope or in a child's separator."""
    loci, starts, sizes = tree.loci, tree.starts, tree.sizes
    index[0] = 0
    filled = u64(1)
    first, end = starts[table] + (table < len(sizes)), starts[table + 1]
    for member in range(starts[node + 1] - 1, starts[node] - 1, -1):
        locus, stride = loci[u64(member)], 0
        for place in range(first, end):
            other = loci[u64(place)]
            stride = stride * sizes[u64(other)] + (other == locus)
        done = filled
        for letter in range(1, sizes[u64(locus)]):
            for cell in range(done):
                index[filled + cell] = index[cell] + letter * stride
            filled += done

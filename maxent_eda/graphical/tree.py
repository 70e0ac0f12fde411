"""This module plans the junction tree of a set of scopes: its structure, without any numbers in the tables.

A scope is a tuple of loci and has a table with a cell for each of their values, in mixed radix, the first
locus being the most significant. The tree has a node per locus. A node's clique is that locus followed by its
separator, the loci that it shares with its parent. Each subtree's nodes are consecutive, root last.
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
    def separator_cells(self) -> Ints:
        """The number of cells in a table over each node's separator."""
        return np.diff(self.offsets[: self.n + 1]) // self.sizes[self.node_loci]

    @property
    def node_loci(self) -> Ints:
        """The locus that each node stands for."""
        return self.loci[self.starts[: self.n]]


def plan(n: int, scopes: Sequence[Sequence[int]], max_cells: int, sizes: Sizes = 2) -> JunctionTree | None:
    """Return a junction tree on `n` loci in which each scope (a list of loci) lies inside a clique.

    `sizes` is the number of letters of every locus, or of each. The result is None if the nodes' tables would
    have more than `max_cells` cells in all. If the scopes' graph is chordal, the tree adds no edge to it.
    """
    elimination = eliminate(n, scopes, max_cells, sizes)
    if elimination is None:
        return None
    order = _subtree_by_subtree(elimination)
    node_of = {locus: node for node, locus in enumerate(order)}.__getitem__
    cliques = [(locus, *_arranged(elimination[locus], node_of)) for locus in order]
    parents = [min(map(node_of, clique[1:]), default=-1) for clique in cliques]
    scope_nodes = [min(map(node_of, scope), default=n - 1) for scope in scopes]

    loci = np.fromiter(chain(*cliques, *scopes), np.int64)
    starts = np.cumsum([0, *map(len, cliques), *map(len, scopes)])
    letters = np.full(n, sizes, np.int64)
    # Sorting the tables by the node that receives them puts the roots, which have none, first.
    receivers = np.array(parents + scope_nodes, np.int64)
    inputs = np.argsort(receivers, kind="stable")
    return JunctionTree(
        loci=loci,
        starts=starts,
        offsets=np.append(0, np.cumsum(_cells_of_tables(loci, starts, letters))),
        parents=receivers[:n],
        inputs=inputs,
        input_starts=np.searchsorted(receivers[inputs], np.arange(n + 1)),
        sizes=letters,
    )


def _arranged(separator: set[int], node_of: Callable[[int], int]) -> list[int]:
    """Return the loci of a separator in the order that its table uses. `node_of` gives a locus's node.

    The order is falling, since a falling run of loci can be read from a packed genome with one shift. But a
    separator of over three loci ends with the two that go furthest up the tree. Neighbouring tables then tend
    to end alike, and messages can pass four cells at a time.
    """
    last = sorted(separator, key=node_of)[-2:] if len(separator) > 3 else []
    return sorted(separator.difference(last), reverse=True) + sorted(last, reverse=True)


def _cells_of_tables(loci: Ints, starts: Ints, sizes: Ints) -> Ints:
    """Return the number of cells of each table t, which is over loci[starts[t] : starts[t + 1]]."""
    products = np.multiply.reduceat(np.append(sizes[loci], 1), starts)[:-1]
    return np.where(np.diff(starts) > 0, products, 1)


def _subtree_by_subtree(elimination: Elimination) -> list[int]:
    """Return the loci in an order of elimination that gives the same cliques as `elimination` does.

    In that order the loci of every subtree are consecutive, with its root last.
    """
    position = {locus: step for step, locus in enumerate(elimination)}
    children: dict[int, list[int]] = {locus: [] for locus in elimination}
    pending: list[int] = []
    for locus, separator in elimination.items():
        # A locus without a separator is a root, and the walk below starts from the roots.
        siblings = children[min(separator, key=position.__getitem__)] if separator else pending
        siblings.append(locus)
    order = []
    while pending:
        order.append(pending.pop())
        pending += children[order[-1]]
    return order[::-1]


@subroutine
def letters_of(tree: JunctionTree, node: int) -> int:
    """Return the number of letters of the node's own locus."""
    return tree.sizes[u64(tree.loci[u64(tree.starts[u64(node)])])]  # type: ignore[no-any-return]


@subroutine
def first_shared(tree: JunctionTree, table: int) -> int:
    """Return where in `tree.loci` a scope begins or, if `table` is a node, where its separator begins."""
    return int(tree.starts[table]) + (1 if table < len(tree.parents) else 0)


@subroutine
def map_cells(tree: JunctionTree, node: int, table: int, index: Array) -> None:
    """Set index[c], for each cell c of the node's table, to the cell of a smaller table that agrees with it.

    `table` is one of the node's inputs: n plus the number of one of its scopes, or a child's node. The
    smaller table is that scope's, or the one over the child's separator. `index` needs room for all the
    node's cells.
    """
    index[0] = 0
    filled = u64(1)
    first = first_shared(tree, table)
    end = tree.starts[table + 1]
    for member in range(tree.starts[node + 1] - 1, tree.starts[node] - 1, -1):
        locus = tree.loci[u64(member)]
        stride = 0  # It stays 0 if the table does not have this locus.
        for place in range(first, end):
            other = tree.loci[u64(place)]
            stride = stride * tree.sizes[u64(other)] + (1 if other == locus else 0)
        done = filled
        for letter in range(1, tree.sizes[u64(locus)]):
            for cell in range(done):
                index[filled + cell] = index[cell] + letter * stride
            filled += done

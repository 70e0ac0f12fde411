"""Sum-product on a junction tree: the partition function, conditionals and marginals."""

import math

import numpy as np

from maxent_eda.core.arrays import Array, Floats, u64
from maxent_eda.core.kernel import kernel, subroutine
from maxent_eda.graphical.tree import JunctionTree, map_cells


def normalise(
    tree: JunctionTree, on_nodes: Floats | float, on_scopes: Floats | float
) -> tuple[Floats, float]:
    """The conditionals and log Z of p(x) = exp(the sum of x's cells in all the tables) / Z.

    The conditionals are the nodes' tables end to end, each holding p(locus | separator).
    Cells may be −inf; if that rules out every genome, log Z is −inf.
    """
    tables = np.empty(tree.cells + tree.scope_cells)
    tables[: tree.cells], tables[tree.cells :] = on_nodes, on_scopes
    scales = np.empty(tree.n)
    _sum_upwards(tree, tables, np.empty(tree.cells // 2), new_index(tree), scales)
    return tables[: tree.cells], math.fsum(scales)


def node_marginals(tree: JunctionTree, conditionals: Floats) -> Floats:
    """The distribution of each node's clique."""
    marginals = np.empty(tree.cells)
    _multiply_downwards(tree, conditionals, marginals, np.empty(tree.cells // 2), new_index(tree))
    return marginals


def new_index(tree: JunctionTree) -> Array:
    """Room for `map_cells` to work in."""
    return np.empty(2 << tree.width, np.uint32)


@kernel
def _sum_upwards(tree: JunctionTree, tables: Floats, messages: Floats, index: Array, scales: Floats) -> None:
    n = len(tree.parents)
    for node in range(n):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
            table = tree.inputs[link]
            map_cells(tree.loci, tree.starts, node, table, table < n, index)
            source = messages if table < n else tables
            place = tree.offsets[table] // 2 if table < n else tree.offsets[table]
            for cell in range(cells):
                tables[offset + cell] += source[place + index[cell]]
        half, scale = cells // 2, -math.inf
        for cell in range(half):
            zero, one = tables[offset + cell], tables[offset + half + cell]
            top = max(zero, one)
            zero, one = (math.exp(zero - top), math.exp(one - top)) if top > -math.inf else (0.0, 0.0)
            total = max(zero + one, 1.0)
            tables[offset + cell], tables[offset + half + cell] = zero / total, one / total
            messages[offset // 2 + cell] = top + math.log(total)
            scale = max(scale, messages[offset // 2 + cell])
        # Messages that grew along the tree would lose digits.
        scales[node] = scale
        if scale > -math.inf:
            for cell in range(half):
                messages[offset // 2 + cell] -= scale


@subroutine
def descend(
    tree: JunctionTree, node: int, conditionals: Floats, marginals: Floats, separators: Floats, index: Array
) -> None:
    """Compute the marginals of a node's separator and clique from that of its parent's clique."""
    parent, zero = tree.parents[node], u64(tree.offsets[node])
    half, place = (u64(tree.offsets[node + 1]) - zero) >> u64(1), zero >> u64(1)
    for cell in range(half):
        separators[place + cell] = 0.0 if parent >= 0 else 1.0
    if parent >= 0:
        map_cells(tree.loci, tree.starts, parent, node, True, index)
        above = u64(tree.offsets[parent])
        for cell in range(u64(tree.offsets[parent + 1]) - above):
            separators[place + index[cell]] += marginals[above + cell]
    for offset in (zero, zero + half):
        for cell in range(half):
            marginals[offset + cell] = conditionals[offset + cell] * separators[place + cell]


@kernel
def _multiply_downwards(
    tree: JunctionTree, conditionals: Floats, marginals: Floats, separators: Floats, index: Array
) -> None:
    for node in range(len(tree.parents) - 1, -1, -1):
        descend(tree, node, conditionals, marginals, separators, index)

"""Sum-product on a junction tree: the partition function, conditionals and marginals."""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.graphical.tree import JunctionTree, map_cells


def normalise(
    tree: JunctionTree, on_nodes: Floats | float, on_scopes: Floats | float
) -> tuple[Floats, float]:
    """The conditionals and log Z of p(x) = exp(the sum of x's cells in all the tables) / Z.

    The conditionals are the nodes' tables end to end, each holding p(locus | separator).
    Cells may be −inf; if that rules out every genome, log Z is −inf.
    """
    tables, scales = np.full(tree.cells, on_nodes, np.float64), np.empty(tree.n)
    on_scopes = np.full(tree.scope_cells, on_scopes, np.float64)
    _sum_upwards(tree, on_scopes, tables, np.empty(tree.cells // 2), new_index(tree), scales)
    return tables, math.fsum(scales)


def node_marginals(tree: JunctionTree, conditionals: Floats) -> Floats:
    """The distribution of each node's clique."""
    marginals = np.empty(tree.cells)
    _multiply_downwards(tree, conditionals, marginals, np.empty(tree.cells // 2), new_index(tree))
    return marginals


def scope_moments(
    tree: JunctionTree, conditionals: Floats, marginals: Floats, on_scopes: Floats, mean: float
) -> Floats:
    """For each cell of each scope, E[f(x) · (x is in the cell)], where f sums `on_scopes`, shifted to `mean`.

    With f = 1 these are the scopes' marginals; with mean 0, their derivative in the direction `on_scopes`.
    """
    terms, halves, index = np.zeros(tree.cells), np.empty(tree.cells // 2), new_index(tree)
    _centre_upwards(tree, conditionals, on_scopes, terms, halves, index)
    moments = np.zeros(tree.scope_cells)
    _moments_downwards(tree, conditionals, terms * marginals, mean, terms, halves, index, moments)
    return moments


def new_index(tree: JunctionTree) -> Array:
    """Room for `map_cells` to work in."""
    return np.empty(2 << tree.width, np.uint32)


@subroutine
def _add_inputs(
    tree: JunctionTree, node: int, messages: Floats, on_scopes: Floats, tables: Floats, index: Array
) -> None:
    """Add a node's scopes, and its children's messages, to its table."""
    n, offset = len(tree.parents), u64(tree.offsets[node])
    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
        table = tree.inputs[link]
        map_cells(tree.loci, tree.starts, node, table, table < n, index)
        source = messages if table < n else on_scopes
        place = u64(tree.offsets[table] // 2 if table < n else tree.offsets[table] - tree.offsets[n])
        for cell in range(u64(tree.offsets[node + 1]) - offset):
            tables[offset + cell] += source[place + index[cell]]


@kernel
def _sum_upwards(
    tree: JunctionTree, on_scopes: Floats, tables: Floats, messages: Floats, index: Array, scales: Floats
) -> None:
    for node in range(len(tree.parents)):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        _add_inputs(tree, node, messages, on_scopes, tables, index)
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
    tree: JunctionTree,
    node: int,
    mass: float,
    conditionals: Floats,
    marginals: Floats,
    separators: Floats,
    index: Array,
) -> None:
    """Compute the marginals of a node's separator and clique from its parent's; a root starts with `mass`."""
    parent, zero = tree.parents[node], u64(tree.offsets[node])
    half, place = (u64(tree.offsets[node + 1]) - zero) >> u64(1), zero >> u64(1)
    for cell in range(half):
        separators[place + cell] = 0.0 if parent >= 0 else mass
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
        descend(tree, node, 1.0, conditionals, marginals, separators, index)


@kernel
def _centre_upwards(
    tree: JunctionTree, conditionals: Floats, on_scopes: Floats, terms: Floats, means: Floats, index: Array
) -> None:
    """Rewrite a sum of scope tables as one of node tables that each have mean 0 given their separator."""
    n = len(tree.parents)
    for node in range(n):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        _add_inputs(tree, node, means, on_scopes, terms, index)
        for zero in range(offset, offset + cells // 2):
            one = zero + cells // 2
            means[zero - offset // 2] = conditionals[zero] * terms[zero] + conditionals[one] * terms[one]
            rise = terms[one] - terms[zero]
            terms[zero], terms[one] = -rise * conditionals[one], rise * conditionals[zero]


@kernel
def _moments_downwards(
    tree: JunctionTree,
    conditionals: Floats,
    own: Floats,
    mean: float,
    on_nodes: Floats,
    separators: Floats,
    index: Array,
    moments: Floats,
) -> None:
    n = len(tree.parents)
    for node in range(n - 1, -1, -1):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        descend(tree, node, mean, conditionals, on_nodes, separators, index)
        for cell in range(offset, offset + cells):
            on_nodes[cell] += own[cell]
        for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
            table = tree.inputs[link]
            if table >= n:
                map_cells(tree.loci, tree.starts, node, table, False, index)
                for cell in range(cells):
                    moments[tree.offsets[table] - tree.offsets[n] + index[cell]] += on_nodes[offset + cell]

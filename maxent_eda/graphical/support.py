"""This module finds cells that no target forbids, but that are empty wherever all targets are met."""

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.kernel import kernel
from maxent_eda.graphical.proportional import Targets
from maxent_eda.graphical.tree import JunctionTree, map_cells


def possible_cells(tree: JunctionTree, targets: Targets, candidates: Array) -> Array:
    """Return a mask of the candidate cells that some distribution meeting the targets can make positive.

    `candidates` and the result are boolean masks over the nodes' tables, end to end. No cell is possible if
    the targets contradict each other. If the solver fails, all candidates are returned.
    """
    from scipy import optimize, sparse

    # On a junction tree, tables that agree on separators are the marginals of a distribution, so this is a
    # linear programme. Any multiple of a solution is allowed, and each cell scores up to 1: the best score
    # then counts every cell that can be positive.
    rows, columns, values = _equations(tree, targets, candidates)
    matrix = sparse.csc_array((values, (np.unique(rows, return_inverse=True)[1], columns)))
    cells = matrix[:, np.flatnonzero(candidates)]
    count = cells.shape[1]
    # The unknowns are each cell's mass up to 1, its mass beyond that, and the multiple.
    solution = optimize.linprog(  # type: ignore[call-overload]  # The stubs omit sparse matrices.
        c=np.repeat([-1.0, 0.0], [count, count + 1]),
        A_eq=sparse.hstack([cells, cells, matrix[:, [tree.cells]]]),
        b_eq=np.zeros(matrix.shape[0]),
        bounds=[(0, 1)] * count + [(0, None)] * (count + 1),
    )
    possible = candidates.copy()
    if solution.x is not None:
        possible[candidates] = solution.x[:count] > 0.5
    return possible


def _equations(tree: JunctionTree, targets: Targets, candidates: Array) -> list[Array]:
    """Return the equations A·x = 0 that say that node tables agree with each other and with the targets.

    The result is the rows, columns and values of A's entries. x has a place for each cell of the nodes, of
    which only those in the mask `candidates` are used, and a last one for the total mass.
    """
    entries = []

    def add(rows: Array, columns: Array | int, values: Array | float) -> None:
        entries.append(np.broadcast_arrays(rows, columns, values))

    index = np.empty(tree.largest, np.uint32)
    is_equation = np.concatenate([np.ones(tree.cells, bool), ~targets.lumped])
    for node, locus in enumerate(tree.node_loci):
        offset, end = tree.offsets[node : node + 2]
        cells = np.flatnonzero(candidates[offset:end])
        add(offset + cells % ((end - offset) // tree.sizes[locus]), offset + cells, -1.0)
        for table in tree.inputs[tree.input_starts[node] : tree.input_starts[node + 1]]:
            _map_input(tree, node, table, index)
            rows = tree.offsets[table] + index[cells]
            add(rows[is_equation[rows]], offset + cells[is_equation[rows]], 1.0)
    add(tree.offsets[: tree.n][tree.parents < 0], tree.cells, 1.0)
    fixed = np.flatnonzero(~targets.lumped & (targets.frequencies > 0))
    add(tree.cells + fixed, tree.cells, -targets.frequencies[fixed])
    return [np.concatenate(part) for part in zip(*entries, strict=True)]


@kernel
def _map_input(tree: JunctionTree, node: int, table: int, index: Array) -> None:
    """Call `map_cells`, which Python cannot call directly."""
    map_cells(tree, node, table, index)

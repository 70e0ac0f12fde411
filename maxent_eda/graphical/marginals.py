"""This module runs sum-product on a junction tree, for the partition function, conditionals and marginals.

A node's table has a *part* for each letter of its locus, and each part has a cell for each value of the
separator.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load, repeat, store
from maxent_eda.graphical.tree import JunctionTree, letters_of, map_cells

# A map's pattern says where each four cells of a node go: to one cell, to four in a row, or anywhere.
# The first two numbers equal the step from one cell's entry to the next.
_SAME, _RISING, _ANY, _UNKNOWN = range(4)


class Workspace(NamedTuple):
    """A workspace holds the arrays of one pass over the tree."""

    tables: Floats  # the nodes' tables, end to end
    messages: Floats  # a table over each node's separator, end to end
    message_starts: Ints  # of each node
    totals: Floats  # over one separator
    maps: Array  # what `map_cells` fills. The first is shared by the tables whose own would not fit.
    map_starts: Ints  # of each table
    patterns: Ints  # of each table's map

    @classmethod
    def of(cls, tree: JunctionTree, tables: Floats, kept: int = 0) -> "Workspace":
        """Return a workspace for the tree around `tables`, the nodes' tables end to end, which is not copied.

        Maps between tables are remembered as far as they fit in `kept` cells, which pays over many passes.
        """
        receivers = np.repeat(np.arange(tree.n), np.diff(tree.input_starts))
        ends = np.append(0, np.cumsum(np.diff(tree.offsets)[receivers])) + tree.largest
        count = np.count_nonzero(ends[1:] <= kept)
        starts = np.zeros(len(tree.inputs), np.int64)
        starts[tree.inputs[tree.input_starts[0] :][:count]] = ends[:count]
        maps = np.zeros(ends[count], np.uint32)
        separators = tree.separator_cells
        return cls(
            tables,
            np.empty(separators.sum()),
            np.cumsum(separators) - separators,
            np.empty(separators.max()),
            maps,
            starts,
            np.full(len(starts), _UNKNOWN),
        )


def normalise(
    tree: JunctionTree, on_nodes: Floats | float, on_scopes: Floats | float
) -> tuple[Floats, float]:
    """Return the conditionals and log Z of p(x) = exp(the sum of x's cells in all the tables) / Z.

    `on_nodes` and `on_scopes` are the nodes' and the scopes' tables end to end, or one number for all their
    cells. The conditionals are the nodes' tables end to end, each holding p(locus | separator). Cells may be
    −inf; if that rules out every genome, log Z is −inf.
    """
    work = Workspace.of(tree, np.full(tree.cells, on_nodes, np.float64))
    scales = np.empty(tree.n)
    _sum_upwards(tree, np.full(tree.scope_cells, on_scopes, np.float64), work, scales)
    return work.tables, math.fsum(scales)


def uniform(tree: JunctionTree) -> Floats:
    """Return the conditionals of the uniform distribution, as the nodes' tables end to end."""
    return np.repeat(1 / tree.sizes[tree.node_loci], np.diff(tree.offsets[: tree.n + 1]))


def conditionals_of(tree: JunctionTree, tables: Floats) -> Floats:
    """Return p(locus | separator) for each node, from the nodes' marginals end to end, with 0/0 = 0."""
    conditionals = tables.copy()
    _divide_by_separators(tree, conditionals)
    return conditionals


def node_marginals(tree: JunctionTree, conditionals: Floats) -> Floats:
    """Return the marginal of each node's clique, from the nodes' conditionals. Both lie end to end."""
    work = Workspace.of(tree, np.empty(tree.cells))
    _multiply_downwards(tree, conditionals, work)
    return work.tables


def scope_moments(
    tree: JunctionTree, conditionals: Floats, marginals: Floats, on_scopes: Floats, mean: float
) -> Floats:
    """Return E[f(x) · (x is in the cell)] for each cell of each scope, end to end.

    `conditionals` and `marginals` give the distribution of x, as the nodes' tables end to end. f is the sum
    of the scope tables `on_scopes`, shifted so that its mean is `mean`. With f = 1 the result is the scopes'
    marginals; with mean 0, it is their derivative in the direction `on_scopes`.
    """
    work = Workspace.of(tree, np.zeros(tree.cells))
    moments = np.zeros(tree.scope_cells)
    _centre_upwards(tree, conditionals, on_scopes, work)
    _moments_downwards(tree, conditionals, work.tables * marginals, mean, work, moments)
    return moments


@subroutine
def find_map(tree: JunctionTree, node: int, table: int, work: Workspace) -> Any:
    """Return where in `work.maps` the map from a node to its input `table` begins, making it if need be.

    An input is a child, given by its node, or a scope, given as n plus its number. For each cell of the node,
    the map has the agreeing cell of that scope, or of that child's separator. A map that begins at 0 shares
    its place with others, and lasts only until the next call.
    """
    start = u64(work.map_starts[u64(table)])
    if not start or work.patterns[u64(table)] == _UNKNOWN:
        _make_map(tree, node, table, work.maps[start:], work.patterns)
    return start


@kernel
def _make_map(tree: JunctionTree, node: int, table: int, index: Array, patterns: Ints) -> None:
    """Fill `index` with the map from a node's cells to those of its input `table`, as `map_cells` does.

    `index` needs room for all the node's cells. Also set patterns[table] to say where each four cells in a
    row go: _SAME for one cell, _RISING for four in a row, and _ANY if neither is sure.
    """
    map_cells(tree, node, table, index)
    # The lowest loci decide, if four cells are all their values or a whole share of them.
    lowest = tree.sizes[tree.loci[tree.starts[node + 1] - 1]]
    cells = tree.offsets[node + 1] - tree.offsets[node]
    step = np.int64(index[min(1, cells - 1)])
    are_fours = lowest % 4 == 0 or (
        lowest == 2 and cells > 2 and tree.sizes[tree.loci[tree.starts[node + 1] - 2]] % 2 == 0
    )
    is_regular = are_fours and step <= _RISING and index[2] == 2 * step
    patterns[table] = step if is_regular else _ANY


@subroutine
def _mapped_cells(tree: JunctionTree, node: int, table: int, work: Workspace) -> tuple[Floats, Array, Any]:
    """Return the node's table in `work`, the map from it to its input `table`, and the map's pattern."""
    index = work.maps[find_map(tree, node, table, work) :]
    cells = work.tables[u64(tree.offsets[u64(node)]) : u64(tree.offsets[u64(node + 1)])]
    return cells, index, work.patterns[u64(table)]


@subroutine
def add_up(tree: JunctionTree, node: int, table: int, work: Workspace, sums: Floats, place: Any) -> None:
    """Sum the node's table in `work.tables` onto its input `table`: a scope, or a child's separator.

    `table` is n plus the scope's number, or the child's node. The result is added to the flat `sums`, in
    which the smaller table begins at the unsigned index `place`.
    """
    cells, index, pattern = _mapped_cells(tree, node, table, work)
    if pattern == _ANY:
        for cell in range(u64(len(cells))):
            sums[place + index[cell]] += cells[cell]
        return
    for cell in range(u64(0), u64(len(cells)), u64(4)):
        at = place + index[cell]
        four = load(cells, cell, 4)
        if pattern == _RISING:
            store(sums, at, load(sums, at, 4) + four)
        else:
            sums[at] += (cells[cell] + cells[cell + u64(2)]) + (cells[cell + u64(1)] + cells[cell + u64(3)])


@subroutine
def multiply_in(
    tree: JunctionTree, node: int, table: int, work: Workspace, factors: Floats, place: Any
) -> None:
    """Multiply the node's table in `work.tables`, in place, by a table over a scope or a child's separator.

    `table` is n plus the number of one of the node's scopes, or the child's node. Its values begin in the
    flat `factors` at the unsigned index `place`.
    """
    cells, index, pattern = _mapped_cells(tree, node, table, work)
    if pattern == _ANY:
        for cell in range(u64(len(cells))):
            cells[cell] *= factors[place + index[cell]]
        return
    for cell in range(u64(0), u64(len(cells)), u64(4)):
        at = place + index[cell]
        four = load(factors, at, 4) if pattern == _RISING else repeat(factors[at], 4)
        store(cells, cell, load(cells, cell, 4) * four)


@subroutine
def _add_inputs(tree: JunctionTree, node: int, on_scopes: Floats, work: Workspace) -> None:
    """Add the node's scopes' tables and its children's messages to its own table in `work.tables`.

    `on_scopes` holds all the scopes' tables end to end, and the children's messages must be in
    `work.messages` already.
    """
    n = len(tree.parents)
    offset = u64(tree.offsets[node])
    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
        table = tree.inputs[link]
        index = work.maps[find_map(tree, node, table, work) :]
        source = work.messages if table < n else on_scopes
        place = u64(work.message_starts[table] if table < n else tree.offsets[table] - tree.offsets[n])
        for cell in range(u64(tree.offsets[node + 1]) - offset):
            work.tables[offset + cell] += source[place + index[cell]]


@kernel
def _sum_upwards(tree: JunctionTree, on_scopes: Floats, work: Workspace, scales: Floats) -> None:
    """Turn `work.tables` from log-potentials into conditionals, by sum-product from the leaves up.

    The caller must load `work.tables` with only the nodes' own log-potentials, end to end, or zeros for none.
    This adds those of the scopes, which `on_scopes` holds end to end. Each table ends as p(locus |
    separator), not its logarithm, and `work.messages` is overwritten. `scales`, of shape (n,), needs no
    values at first. It gets a number for each node, and these add up to the logarithm of the partition
    function.
    """
    for node in range(len(tree.parents)):
        offset = tree.offsets[node]
        end = tree.offsets[node + 1]
        _add_inputs(tree, node, on_scopes, work)
        part = (end - offset) // letters_of(tree, node)
        scale = -math.inf
        for cell in range(part):
            top = -math.inf
            total = 0.0
            for at in range(offset + cell, end, part):
                top = max(top, work.tables[at])
            for at in range(offset + cell, end, part):
                work.tables[at] = math.exp(work.tables[at] - top) if top > -math.inf else 0.0
                total += work.tables[at]
            total = max(total, 1.0)
            for at in range(offset + cell, end, part):
                work.tables[at] /= total
            work.messages[work.message_starts[node] + cell] = top + math.log(total)
            scale = max(scale, work.messages[work.message_starts[node] + cell])
        # Shift each message to a maximum of 0, or the logarithms would grow along the tree and lose digits.
        scales[node] = scale
        if scale > -math.inf:
            for cell in range(part):
                work.messages[work.message_starts[node] + cell] -= scale


@subroutine
def _descend(tree: JunctionTree, node: int, mass: float, conditionals: Floats, work: Workspace) -> None:
    """Compute a node's marginal from its parent's in `work.tables`, and from the nodes' `conditionals`.

    Both arrays hold the nodes' tables end to end. The clique's marginal goes to `work.tables`, and the
    separator's to `work.messages`. A root has no parent, and gets its conditional times `mass`; other nodes
    ignore `mass`.
    """
    parent = tree.parents[node]
    first = u64(tree.offsets[node])
    letters = u64(letters_of(tree, node))
    part = (u64(tree.offsets[node + 1]) - first) // letters
    place = u64(work.message_starts[node])
    for cell in range(part):
        work.messages[place + cell] = 0.0 if parent >= 0 else mass
    if parent >= 0:
        add_up(tree, parent, node, work, work.messages, place)
    for letter in range(letters):
        offset = first + letter * part
        for cell in range(part):
            work.tables[offset + cell] = conditionals[offset + cell] * work.messages[place + cell]


@kernel
def _divide_by_separators(tree: JunctionTree, tables: Floats) -> None:
    """Turn the nodes' marginals in `tables` into conditionals p(locus | separator), in place; 0/0 is 0."""
    for node in range(len(tree.parents)):
        first = u64(tree.offsets[node])
        end = u64(tree.offsets[node + 1])
        part = (end - first) // u64(letters_of(tree, node))
        for start in range(first, first + part):
            cell = start
            total = 0.0
            while cell < end:
                total += tables[cell]
                cell += part
            while cell > start and total > 0.0:
                cell -= part
                tables[cell] /= total


@kernel
def _multiply_downwards(tree: JunctionTree, conditionals: Floats, work: Workspace) -> None:
    """Fill `work.tables` with the nodes' marginals, from their conditionals."""
    for node in range(len(tree.parents) - 1, -1, -1):
        _descend(tree, node, 1.0, conditionals, work)


@kernel
def _centre_upwards(tree: JunctionTree, conditionals: Floats, on_scopes: Floats, work: Workspace) -> None:
    """Rewrite the sum of the scope tables `on_scopes`, less its mean, as a sum of node tables.

    These go to `work.tables`, which must start as zeros. Each has mean 0 given its separator, under the
    distribution that has the nodes' `conditionals`. All three arrays hold their tables end to end.
    `work.messages` is overwritten.
    """
    terms = work.tables
    for node in range(len(tree.parents)):
        offset = tree.offsets[node]
        end = tree.offsets[node + 1]
        _add_inputs(tree, node, on_scopes, work)
        part = (end - offset) // letters_of(tree, node)
        for cell in range(part):
            # Measured from the likeliest letter, a term that is nearly its own mean keeps its digits.
            likeliest = offset + cell
            rise = 0.0
            for at in range(offset + cell, end, part):
                likeliest = at if conditionals[at] > conditionals[likeliest] else likeliest
            base = terms[likeliest]
            for at in range(offset + cell, end, part):
                rise += conditionals[at] * (terms[at] - base)
            for at in range(offset + cell, end, part):
                terms[at] = terms[at] - base - rise
            work.messages[work.message_starts[node] + cell] = base + rise


@kernel
def _moments_downwards(
    tree: JunctionTree, conditionals: Floats, own: Floats, mean: float, work: Workspace, moments: Floats
) -> None:
    """Add E[f(x) · (x is in the cell)] to `moments`, for each cell of each scope, from the roots down.

    `moments` has the scopes' cells end to end. The genome x follows the nodes' `conditionals`, and f is
    `mean` plus the node tables that `_centre_upwards` made. `own` is those tables times the nodes' marginals,
    cell by cell, with the nodes end to end as in `conditionals`. `work` needs no values at first, and is
    overwritten.
    """
    n = len(tree.parents)
    for node in range(n - 1, -1, -1):
        _descend(tree, node, mean, conditionals, work)
        for cell in range(tree.offsets[node], tree.offsets[node + 1]):
            work.tables[cell] += own[cell]
        for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
            table = tree.inputs[link]
            if table >= n:
                add_up(tree, node, table, work, moments, u64(tree.offsets[table] - tree.offsets[n]))

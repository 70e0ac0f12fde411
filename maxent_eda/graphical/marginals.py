"""Sum-product on a junction tree: the partition function, conditionals and marginals."""

import math
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load, repeat, store
from maxent_eda.graphical.tree import JunctionTree, letters_of, map_cells

# Each four cells of a node map to one cell, to four in a row, or to any. The first two equal the step.
_SAME, _RISING, _ANY, _UNKNOWN = range(4)


class Workspace(NamedTuple):
    """The arrays of one pass over the tree."""

    tables: Floats  # the nodes' tables, end to end
    messages: Floats  # a table over each node's separator, end to end
    message_starts: Ints  # of each node
    totals: Floats  # over one separator
    maps: Array  # what `map_cells` fills. The first is shared by the tables whose own would not fit.
    map_starts: Ints  # of each table
    patterns: Ints  # of each table's map

    @classmethod
    def of(cls, tree: JunctionTree, tables: Floats, kept: int = 0) -> "Workspace":
        """For many passes, it pays to keep some cells of maps."""
        receivers = np.repeat(np.arange(tree.n), np.diff(tree.input_starts))
        ends = np.append(0, np.cumsum(np.diff(tree.offsets)[receivers])) + tree.largest
        count = np.count_nonzero(ends[1:] <= kept)
        starts = np.zeros(len(tree.inputs), np.int64)
        starts[tree.inputs[tree.input_starts[0] :][:count]] = ends[:count]
        maps = np.zeros(ends[count], np.uint32)
        separators = np.diff(tree.offsets[: tree.n + 1]) // tree.sizes[tree.node_loci]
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
    """The conditionals and log Z of p(x) = exp(the sum of x's cells in all the tables) / Z.

    The conditionals are the nodes' tables end to end, each holding p(locus | separator).
    Cells may be −inf; if that rules out every genome, log Z is −inf.
    """
    work, scales = Workspace.of(tree, np.full(tree.cells, on_nodes, np.float64)), np.empty(tree.n)
    _sum_upwards(tree, np.full(tree.scope_cells, on_scopes, np.float64), work, scales)
    return work.tables, math.fsum(scales)


def uniform(tree: JunctionTree) -> Floats:
    """The conditionals of the uniform distribution."""
    return np.repeat(1 / tree.sizes[tree.node_loci], np.diff(tree.offsets[: tree.n + 1]))


def conditionals_of(tree: JunctionTree, tables: Floats) -> Floats:
    """The nodes' marginals as conditionals, with 0/0 = 0."""
    conditionals = tables.copy()
    _divide_by_separators(tree, conditionals)
    return conditionals


def node_marginals(tree: JunctionTree, conditionals: Floats) -> Floats:
    """The distribution of each node's clique."""
    work = Workspace.of(tree, np.empty(tree.cells))
    _multiply_downwards(tree, conditionals, work)
    return work.tables


def scope_moments(
    tree: JunctionTree, conditionals: Floats, marginals: Floats, on_scopes: Floats, mean: float
) -> Floats:
    """For each cell of each scope, E[f(x) · (x is in the cell)], where f sums `on_scopes`, shifted to `mean`.

    With f = 1 these are the scopes' marginals; with mean 0, their derivative in the direction `on_scopes`.
    """
    work, moments = Workspace.of(tree, np.zeros(tree.cells)), np.zeros(tree.scope_cells)
    _centre_upwards(tree, conditionals, on_scopes, work)
    _moments_downwards(tree, conditionals, work.tables * marginals, mean, work, moments)
    return moments


def new_index(tree: JunctionTree) -> Array:
    """An array that `map_cells` can fill for any node."""
    return np.empty(tree.largest, np.uint32)


@subroutine
def find_map(tree: JunctionTree, node: int, table: int, work: Workspace) -> Any:
    """Where `work.maps` has, for each cell of the node, the agreeing one of a scope or of a separator."""
    start = u64(work.map_starts[u64(table)])
    if not start or work.patterns[u64(table)] == _UNKNOWN:
        _make_map(tree, node, table, work.maps[start:], work.patterns)
    return start


@kernel
def _make_map(tree: JunctionTree, node: int, table: int, index: Array, patterns: Ints) -> None:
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
    index = work.maps[find_map(tree, node, table, work) :]
    cells = work.tables[u64(tree.offsets[u64(node)]) : u64(tree.offsets[u64(node + 1)])]
    return cells, index, work.patterns[u64(table)]


@subroutine
def add_up(tree: JunctionTree, node: int, table: int, work: Workspace, sums: Floats, place: Any) -> None:
    """Add the node's cells to the sums from `place`, which are over that scope or separator."""
    cells, index, pattern = _mapped_cells(tree, node, table, work)
    if pattern == _ANY:
        for cell in range(u64(len(cells))):
            sums[place + index[cell]] += cells[cell]
        return
    for cell in range(u64(0), u64(len(cells)), u64(4)):
        at, four = place + index[cell], load(cells, cell, 4)
        if pattern == _RISING:
            store(sums, at, load(sums, at, 4) + four)
        else:
            sums[at] += (cells[cell] + cells[cell + u64(2)]) + (cells[cell + u64(1)] + cells[cell + u64(3)])


@subroutine
def multiply_in(
    tree: JunctionTree, node: int, table: int, work: Workspace, factors: Floats, place: Any
) -> None:
    """Multiply the node's cells by the factors from `place`, which are over that scope or separator."""
    cells, index, pattern = _mapped_cells(tree, node, table, work)
    if pattern == _ANY:
        for cell in range(u64(len(cells))):
            cells[cell] *= factors[place + index[cell]]
        return
    for cell in range(u64(0), u64(len(cells)), u64(4)):
        at = place + index[cell]
        by = load(factors, at, 4) if pattern == _RISING else repeat(factors[at], 4)
        store(cells, cell, load(cells, cell, 4) * by)


@subroutine
def _add_inputs(tree: JunctionTree, node: int, on_scopes: Floats, work: Workspace) -> None:
    """Add a node's scopes, and its children's messages, to its table."""
    tables, messages = work.tables, work.messages
    n, offset = len(tree.parents), u64(tree.offsets[node])
    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
        table = tree.inputs[link]
        index = work.maps[find_map(tree, node, table, work) :]
        source = messages if table < n else on_scopes
        place = u64(work.message_starts[table] if table < n else tree.offsets[table] - tree.offsets[n])
        for cell in range(u64(tree.offsets[node + 1]) - offset):
            tables[offset + cell] += source[place + index[cell]]


@kernel
def _sum_upwards(tree: JunctionTree, on_scopes: Floats, work: Workspace, scales: Floats) -> None:
    tables, messages = work.tables, work.messages
    for node in range(len(tree.parents)):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        _add_inputs(tree, node, on_scopes, work)
        part, scale = cells // letters_of(tree, node), -math.inf
        for cell in range(part):
            top, total = -math.inf, 0.0
            for at in range(offset + cell, offset + cells, part):
                top = max(top, tables[at])
            for at in range(offset + cell, offset + cells, part):
                tables[at] = math.exp(tables[at] - top) if top > -math.inf else 0.0
                total += tables[at]
            total = max(total, 1.0)
            for at in range(offset + cell, offset + cells, part):
                tables[at] /= total
            messages[work.message_starts[node] + cell] = top + math.log(total)
            scale = max(scale, messages[work.message_starts[node] + cell])
        # Shift each message to a maximum of 0, or the logarithms would grow along the tree and lose digits.
        scales[node] = scale
        if scale > -math.inf:
            for cell in range(part):
                messages[work.message_starts[node] + cell] -= scale


@subroutine
def _descend(tree: JunctionTree, node: int, mass: float, conditionals: Floats, work: Workspace) -> None:
    """Compute the marginals of a node's separator and clique from its parent's; a root starts with `mass`."""
    marginals, separators = work.tables, work.messages
    parent, zero = tree.parents[node], u64(tree.offsets[node])
    letters = u64(letters_of(tree, node))
    part, place = (u64(tree.offsets[node + 1]) - zero) // letters, u64(work.message_starts[node])
    for cell in range(part):
        separators[place + cell] = 0.0 if parent >= 0 else mass
    if parent >= 0:
        add_up(tree, parent, node, work, separators, place)
    for letter in range(letters):
        offset = zero + letter * part
        for cell in range(part):
            marginals[offset + cell] = conditionals[offset + cell] * separators[place + cell]


@kernel
def _divide_by_separators(tree: JunctionTree, tables: Floats) -> None:
    for node in range(len(tree.parents)):
        first, end = u64(tree.offsets[node]), u64(tree.offsets[node + 1])
        part = (end - first) // u64(letters_of(tree, node))
        for zero in range(first, first + part):
            cell, total = zero, 0.0
            while cell < end:
                cell, total = cell + part, total + tables[cell]
            while cell > zero and total > 0.0:
                cell -= part
                tables[cell] /= total


@kernel
def _multiply_downwards(tree: JunctionTree, conditionals: Floats, work: Workspace) -> None:
    for node in range(len(tree.parents) - 1, -1, -1):
        _descend(tree, node, 1.0, conditionals, work)


@kernel
def _centre_upwards(tree: JunctionTree, conditionals: Floats, on_scopes: Floats, work: Workspace) -> None:
    """Rewrite a sum of scope tables as one of node tables that each have mean 0 given their separator."""
    terms, means = work.tables, work.messages
    n = len(tree.parents)
    for node in range(n):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        _add_inputs(tree, node, on_scopes, work)
        part = cells // letters_of(tree, node)
        for cell in range(part):
            # Measured from the likeliest letter, a term that is nearly its own mean keeps its digits.
            likeliest, rise = offset + cell, 0.0
            for at in range(offset + cell, offset + cells, part):
                likeliest = at if conditionals[at] > conditionals[likeliest] else likeliest
            base = terms[likeliest]
            for at in range(offset + cell, offset + cells, part):
                rise += conditionals[at] * (terms[at] - base)
            for at in range(offset + cell, offset + cells, part):
                terms[at] = terms[at] - base - rise
            means[work.message_starts[node] + cell] = base + rise


@kernel
def _moments_downwards(
    tree: JunctionTree, conditionals: Floats, own: Floats, mean: float, work: Workspace, moments: Floats
) -> None:
    on_nodes = work.tables
    n = len(tree.parents)
    for node in range(n - 1, -1, -1):
        offset, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
        _descend(tree, node, mean, conditionals, work)
        for cell in range(offset, offset + cells):
            on_nodes[cell] += own[cell]
        for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
            table = tree.inputs[link]
            if table >= n:
                add_up(tree, node, table, work, moments, u64(tree.offsets[table] - tree.offsets[n]))

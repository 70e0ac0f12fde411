"""The exact maximum of a sum of tables, by dynamic programming on their junction tree."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load, store
from maxent_eda.graphical.tree import JunctionTree, letters_of, map_cells

# Instances are solved side by side, in vector lanes, as long as their tables stay small together.
_LANES = 32
_VECTOR = 16
_CELLS_AT_ONCE = 2**21


def maximise(tree: JunctionTree, tables: Floats, trace: bool = True) -> tuple[Floats, Array]:
    """For each row of `tables`, the scopes' tables end to end, the greatest sum and a genome that has it.

    Without `trace`, the genomes are left as zeros.
    """
    batch, n = len(tables), tree.n
    values, genomes = np.zeros(batch), np.zeros((batch, n), np.uint8)
    index = np.empty(tree.largest, np.uint32)
    # A node passes on a message: a table over its separator.
    sizes = np.diff(tree.offsets[: n + 1]) // tree.sizes[tree.node_loci]
    # Only tracing needs a message after its parent has read it. Otherwise they form a stack.
    freed = 0 if trace else np.bincount(tree.parents + 1, sizes, n + 1)[1:].astype(np.int64)
    ends = np.cumsum(sizes - freed)
    messages = int(ends.max())
    places = np.concatenate([ends - sizes, tree.offsets[n:] - tree.cells + messages])
    fit = min(batch, _CELLS_AT_ONCE // (len(index) + messages + tree.scope_cells))
    step = 1 if fit < _VECTOR // 4 else _LANES if fit >= _LANES else _VECTOR
    for first in range(0, batch, step):
        rows = slice(first, first + step)
        used = len(values[rows])
        lanes = 1 if used == 1 else used + -used % _VECTOR
        terms = np.zeros((messages + tree.scope_cells, lanes))
        terms[messages:, :used] = tables[rows].T
        _pass_maxima(tree, places, terms.ravel(), np.zeros((len(index) + 1) * lanes), index, u64(lanes))
        if trace:
            _trace_back(tree, places, terms, genomes[rows])
        for root in places[:n][tree.parents < 0]:
            values[rows] += terms[root, :used]
    return values, genomes


@kernel
def _pass_maxima(
    tree: JunctionTree, places: Ints, terms: Floats, sums: Floats, index: Array, lanes: int
) -> None:
    """From the leaves up, give each value of a separator the best sum over the loci below it."""
    inputs, input_starts = tree.inputs, tree.input_starts
    n, zeros_at = len(input_starts) - 1, len(sums) - np.int64(lanes)  # The last cell stays 0.
    for node in range(n):
        cells = u64(tree.offsets[node + 1] - tree.offsets[node])
        for cell in range(cells * lanes if input_starts[node] == input_starts[node + 1] else 0):
            sums[cell] = 0.0
        for link in range(input_starts[node], input_starts[node + 1]):
            table = inputs[link]
            map_cells(tree, node, table, index)
            place, is_first = u64(places[table]), link == input_starts[node]
            if lanes == 1:
                for cell in range(cells):
                    sums[cell] = (0.0 if is_first else sums[cell]) + terms[place + index[cell]]
                continue
            for lane in range(0, lanes, _VECTOR):
                for cell in range(cells):
                    at, source = np.int64(cell * lanes) + lane, np.int64((place + index[cell]) * lanes) + lane
                    store(
                        sums,
                        at,
                        load(sums, zeros_at if is_first else at, _VECTOR) + load(terms, source, _VECTOR),
                    )
        letters = u64(letters_of(tree, node))
        part, message = cells // letters * lanes, u64(places[node]) * lanes
        for cell in range(part):
            zero = sums[cell]
            one = sums[part + cell] if letters > 1 else zero
            terms[message + cell] = one if one > zero else zero
        for letter in range(u64(2), letters):
            for cell in range(part):
                best, other = terms[message + cell], sums[letter * part + cell]
                terms[message + cell] = other if other > best else best


@kernel
def _trace_back(tree: JunctionTree, places: Ints, terms: Floats, genomes: Array) -> None:
    """From the roots down, give each locus its best letter; a tie goes to the lowest."""
    loci, starts, inputs, input_starts = tree.loci, tree.starts, tree.inputs, tree.input_starts
    n = len(input_starts) - 1
    for node in range(n - 1, -1, -1):
        locus = loci[starts[node]]
        for lane in range(u64(len(genomes))):
            best, chosen = -np.inf, 0
            for letter in range(tree.sizes[locus]):
                genomes[lane, locus], total = letter, 0.0
                for link in range(input_starts[node], input_starts[node + 1]):
                    table, cell = inputs[u64(link)], 0
                    for member in range(starts[table] + (table < n), starts[table + 1]):
                        other = u64(loci[u64(member)])
                        cell = tree.sizes[other] * cell + genomes[lane, other]
                    total += terms[u64(places[table] + cell), lane]
                if total > best:
                    best, chosen = total, letter
            genomes[lane, locus] = chosen

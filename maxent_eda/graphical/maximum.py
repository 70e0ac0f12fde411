"""This module finds the exact maximum of a sum of tables, by dynamic programming on their junction tree."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load, store
from maxent_eda.graphical.tree import JunctionTree, first_shared, letters_of, map_cells

# Instances are solved side by side, in vector lanes, as long as their tables stay small together.
_LANES = 32
_VECTOR = 16
_CELLS_AT_ONCE = 2**21


def maximise(tree: JunctionTree, tables: Floats, trace: bool = True) -> tuple[Floats, Array]:
    """Return the greatest sum of the scopes' tables for each instance, and a genome that has that sum.

    `tables` has a row for each instance, with its scopes' tables end to end. The results have the shapes
    (instances,) and (instances, n). Without `trace`, the genomes are left as zeros.
    """
    batch = len(tables)
    n = tree.n
    values = np.zeros(batch)
    genomes = np.zeros((batch, n), np.uint8)
    index = np.empty(tree.largest, np.uint32)
    # A node passes on a message: a table over its separator.
    sizes = tree.separator_cells
    # Only tracing needs a message after its parent has read it. Otherwise they form a stack.
    freed = 0 if trace else np.bincount(tree.parents + 1, sizes, n + 1)[1:].astype(np.int64)
    ends = np.cumsum(sizes - freed)
    messages = int(ends.max())
    places = np.concatenate([ends - sizes, tree.offsets[n:] - tree.cells + messages])
    room = min(batch, _CELLS_AT_ONCE // (len(index) + messages + tree.scope_cells))
    step = _LANES if room >= _LANES else _VECTOR
    if room < _VECTOR // 4:
        step = 1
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
    """Write each node's message into `terms`: for each value of its separator, the best sum below it.

    `terms` is a flattened (cells, lanes) array with a lane for each instance, and the caller must load the
    scopes' tables into it. Node t's message begins at its cell places[t], and scope i's table at
    places[n + i]. `lanes` is unsigned, and is 1 or a multiple of _VECTOR. The rest is scratch: `index` has
    `tree.largest` integers, and `sums` is (tree.largest + 1) · lanes zeros.
    """
    zeros_at = len(sums) - np.int64(lanes)  # The last cell stays 0.
    for node in range(len(tree.parents)):
        cells = u64(tree.offsets[node + 1] - tree.offsets[node])
        if tree.input_starts[node] == tree.input_starts[node + 1]:
            for cell in range(cells * lanes):
                sums[cell] = 0.0
        for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
            table = tree.inputs[link]
            map_cells(tree, node, table, index)
            place = u64(places[table])
            is_first = link == tree.input_starts[node]
            if lanes == 1:
                for cell in range(cells):
                    sums[cell] = (0.0 if is_first else sums[cell]) + terms[place + index[cell]]
                continue
            for lane in range(0, lanes, _VECTOR):
                for cell in range(cells):
                    at = np.int64(cell * lanes) + lane
                    source = np.int64((place + index[cell]) * lanes) + lane
                    store(
                        sums,
                        at,
                        load(sums, zeros_at if is_first else at, _VECTOR) + load(terms, source, _VECTOR),
                    )
        letters = u64(letters_of(tree, node))
        part = cells // letters * lanes
        message = u64(places[node]) * lanes
        for cell in range(part):
            zero = sums[cell]
            one = sums[part + cell] if letters > 1 else zero
            terms[message + cell] = one if one > zero else zero
        for letter in range(u64(2), letters):
            for cell in range(part):
                best = terms[message + cell]
                other = sums[letter * part + cell]
                terms[message + cell] = other if other > best else best


@kernel
def _trace_back(tree: JunctionTree, places: Ints, terms: Floats, genomes: Array) -> None:
    """Fill `genomes`, of shape (instances, n), with a best genome of each instance. Ties go to low letters.

    `terms` is as `_pass_maxima` left it, with no message overwritten, but in the shape (cells, lanes). Lane i
    is instance i. Node t's message begins at the cell places[t], and scope i's table at places[n + i].
    """
    for node in range(len(tree.parents) - 1, -1, -1):
        locus = tree.loci[tree.starts[node]]
        for lane in range(u64(len(genomes))):
            best = -np.inf
            chosen = 0
            for letter in range(tree.sizes[locus]):
                genomes[lane, locus] = letter
                total = 0.0
                for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
                    table = tree.inputs[u64(link)]
                    cell = 0
                    for member in range(first_shared(tree, table), tree.starts[table + 1]):
                        other = u64(tree.loci[u64(member)])
                        cell = tree.sizes[other] * cell + genomes[lane, other]
                    total += terms[u64(places[table] + cell), lane]
                if total > best:
                    best = total
                    chosen = letter
            genomes[lane, locus] = chosen

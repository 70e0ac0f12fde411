"""The exact maximum of a sum of tables, by dynamic programming on their junction tree."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.graphical.tree import JunctionTree, map_cells

# Instances are solved side by side, in vector lanes, as long as their tables stay small together.
_LANES = 32
_CELLS_AT_ONCE = 2**21


def maximise(tree: JunctionTree, tables: Floats, trace: bool = True) -> tuple[Floats, Array]:
    """For each row of `tables`, the scopes' tables end to end, the greatest sum and a genome that has it.

    Without `trace`, the genomes are left as zeros.
    """
    batch, messages = len(tables), tree.cells // 2
    values = np.zeros(batch)
    genomes = np.zeros((batch, tree.n), np.uint8)
    index = np.empty(2 << tree.width, np.uint32)
    # A node passes on a table over its separator, of half its own size.
    places = np.where(tree.offsets < tree.cells, tree.offsets // 2, tree.offsets - messages)
    step = max(1, min(_LANES, _CELLS_AT_ONCE // tree.cells))
    for first in range(0, batch, step):
        rows = slice(first, first + step)
        lanes = len(values[rows])
        terms = np.empty((messages + tree.scope_cells, lanes))
        terms[messages:] = tables[rows].T
        structure = (tree.loci, tree.starts, tree.inputs, tree.input_starts, places)
        _pass_maxima(*structure, terms.ravel(), np.empty(len(index) * lanes), index, u64(lanes))
        if trace:
            _trace_back(*structure, terms, genomes[rows])
        for root in places[: tree.n][tree.parents < 0]:
            values[rows] += terms[root]
    return values, genomes


@kernel
def _pass_maxima(
    loci: Ints,
    starts: Ints,
    inputs: Ints,
    input_starts: Ints,
    places: Ints,
    terms: Floats,
    sums: Floats,
    index: Array,
    lanes: int,
) -> None:
    """From the leaves up, give each value of a separator the best sum over the loci below it."""
    n = len(input_starts) - 1
    for node in range(n):
        cells = u64(1 << (starts[node + 1] - starts[node]))
        for cell in range(cells * lanes):
            sums[cell] = 0.0
        for link in range(input_starts[node], input_starts[node + 1]):
            table = inputs[link]
            map_cells(loci, starts, node, table, table < n, index)
            place = u64(places[table])
            if lanes == 1:
                for cell in range(cells):
                    sums[cell] += terms[place + index[cell]]
                continue
            for cell in range(cells):
                source = (place + index[cell]) * lanes
                for lane in range(lanes):
                    sums[cell * lanes + lane] += terms[source + lane]
        half = (cells >> u64(1)) * lanes
        message = u64(places[node]) * lanes
        for cell in range(half):
            zero, one = sums[cell], sums[half + cell]
            terms[message + cell] = one if one > zero else zero


@kernel
def _trace_back(
    loci: Ints, starts: Ints, inputs: Ints, input_starts: Ints, places: Ints, terms: Floats, genomes: Array
) -> None:
    """From the roots down, give each locus its better value; a tie goes to 0."""
    n = len(input_starts) - 1
    for node in range(n - 1, -1, -1):
        locus = loci[starts[node]]
        for lane in range(u64(len(genomes))):
            zero = one = 0.0
            for link in range(input_starts[node], input_starts[node + 1]):
                table = inputs[u64(link)]
                cell = own_bit = 0
                for member in range(starts[table] + (table < n), starts[table + 1]):
                    other = loci[u64(member)]
                    cell = 2 * cell + genomes[lane, u64(other)]
                    own_bit = 2 * own_bit + (other == locus)
                zero += terms[u64(places[table] + cell), lane]
                one += terms[u64(places[table] + cell + own_bit), lane]
            genomes[lane, locus] = one > zero

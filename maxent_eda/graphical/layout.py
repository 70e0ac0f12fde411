"""Tables that lie end to end, and how to find a packed genome's cell in each.

Genomes are read as *planes*: a row for each 32-bit half of a word, and a column for each individual.
"""

from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load, repeat
from maxent_eda.compute.space import Space
from maxent_eda.graphical.tree import JunctionTree

LANES = 8  # individuals that are read at once
PLANE, SHIFT, MASK, RADIX = range(4)  # the fields of a run


class Runs(NamedTuple):
    """A run is some loci of a table that one shift and mask can read. A table's first locus is one alone."""

    fields: Array  # [row, run, field]
    starts: Ints  # table t has the runs from starts[row, t] to starts[row, t + 1]
    offsets: Ints  # and likewise the cells


class Layout:
    """A row for each trial, or one for all. Table t is over the row's loci[starts[t] : starts[t + 1]]."""

    def __init__(self, space: Space, loci: Ints, starts: Ints) -> None:
        self.loci, self.starts, self.words = loci, starts, space.words
        self.runs = Runs(np.empty((*loci.shape, 4), np.uint32), *np.zeros((2, *starts.shape), np.int64))
        # The cells that suffice for any row, and for any table.
        self.cells, self.largest = _find_runs(loci, starts, space.sizes, space.width, self.runs)

    def new_planes(self, count: int) -> Array:
        return np.zeros((2 * self.words, count + -count % LANES), np.uint32)


def node_layout(tree: JunctionTree, space: Space) -> Layout:
    return Layout(space, tree.loci[None], tree.starts[None, : tree.n + 1])


def scope_layout(tree: JunctionTree, space: Space) -> Layout:
    return Layout(space, tree.loci[None], tree.starts[None, tree.n :])


@kernel
def _find_runs(loci: Ints, starts: Ints, sizes: Ints, width: int, runs: Runs) -> tuple[int, int]:
    fields, run_starts, offsets = runs
    most = largest = 0
    for row in range(len(loci)):
        run = -1
        for table in range(starts.shape[1] - 1):
            cells, first = 1, starts[row, table]
            for member in range(first, starts[row, table + 1]):
                locus = loci[row, member]
                bit, mask, radix = locus * width, (1 << width) - 1, sizes[locus]
                cells *= radix
                # A locus joins the run above it in its plane, if its letters use all their bits.
                is_next = member > first + 1 and loci[row, member - 1] == locus + 1
                if is_next and (bit + width) & 31 and radix == mask + 1:
                    mask, radix = fields[row, run, MASK] << width | mask, fields[row, run, RADIX] * radix
                else:
                    run += 1
                fields[row, run, PLANE], fields[row, run, SHIFT] = bit >> 5, bit & 31
                fields[row, run, MASK], fields[row, run, RADIX] = mask, radix
            run_starts[row, table + 1], offsets[row, table + 1] = run + 1, offsets[row, table] + cells
            largest = max(largest, cells)
        most = max(most, offsets[row, -1])
    return most, largest


@subroutine
def read_cells(fields: Array, first: int, end: int, planes: Array, column: int) -> Any:
    """For LANES individuals from `column`, their cells in a table over these runs of one row."""
    cells = repeat(np.uint32(0), LANES)
    for run in range(u64(first), u64(end)):
        bits = load(planes, fields[run, PLANE] * planes.shape[1] + column, LANES)
        cells = cells * fields[run, RADIX] + (bits >> fields[run, SHIFT] & fields[run, MASK])
    return cells

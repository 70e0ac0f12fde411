"""This module finds a packed genome's cell in each of many tables that lie end to end.

Genomes are read as *planes*: a row for each 32-bit half of a word, and a column for each individual.

This serves models, whose tables and loci may change in every generation. problems/evaluation/lookups.py finds
cells too, but for fitness, whose tables are fixed and so are worth merging into fewer look-ups.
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
    """A run is some loci of a table that one shift and mask can read. A first locus is a run by itself."""

    fields: Array  # [row, run, field]
    starts: Ints  # table t has the runs from starts[row, t] to starts[row, t + 1]
    offsets: Ints  # and likewise the cells


class Layout:
    """A layout says how to read a genome's cell in each table. It has a row per trial, or one for all."""

    def __init__(self, space: Space, loci: Ints, starts: Ints) -> None:
        """Lay out the tables. In row r, table t is over loci[r, starts[r, t] : starts[r, t + 1]]."""
        self.loci = loci
        self.starts = starts
        self.words = space.words
        self.runs = Runs(np.empty((*loci.shape, 4), np.uint32), *np.zeros((2, *starts.shape), np.int64))
        # These are the most cells that a row has, and the most that a table has.
        self.cells, self.largest = _find_runs(loci, starts, space.sizes, space.width, self.runs)

    def new_planes(self, count: int) -> Array:
        """Return zeroed planes for `count` individuals, with the columns padded to a multiple of LANES."""
        return np.zeros((2 * self.words, count + -count % LANES), np.uint32)


def node_layout(tree: JunctionTree, space: Space) -> Layout:
    """Return the layout of the nodes' tables."""
    return Layout(space, tree.loci[None], tree.starts[None, : tree.n + 1])


def scope_layout(tree: JunctionTree, space: Space) -> Layout:
    """Return the layout of the scopes' tables."""
    return Layout(space, tree.loci[None], tree.starts[None, tree.n :])


@kernel
def _find_runs(loci: Ints, starts: Ints, sizes: Ints, width: int, runs: Runs) -> tuple[int, int]:
    """Fill `runs` for tables in which row r's table t is over loci[r, starts[r, t] : starts[r, t + 1]].

    A run is some loci that one shift and mask can read from a packed genome. Locus i has sizes[i] letters,
    and takes `width` bits. `runs.fields` must have the shape (*loci.shape, 4). `runs.starts` and
    `runs.offsets` must be zeros in the shape of `starts`, and get where each table's runs and cells begin.
    Return the most cells that a row has, and the most that a table has.
    """
    most = largest = 0
    for row in range(len(loci)):
        run = -1
        for table in range(starts.shape[1] - 1):
            cells = 1
            first = starts[row, table]
            for member in range(first, starts[row, table + 1]):
                locus = loci[row, member]
                bit = locus * width
                mask = (1 << width) - 1
                radix = sizes[locus]
                cells *= radix
                # A locus joins the run above it in its plane, if its letters use all their bits.
                is_next = member > first + 1 and loci[row, member - 1] == locus + 1
                if is_next and (bit + width) & 31 and radix == mask + 1:
                    mask |= runs.fields[row, run, MASK] << width
                    radix *= runs.fields[row, run, RADIX]
                else:
                    run += 1
                runs.fields[row, run, PLANE] = bit >> 5
                runs.fields[row, run, SHIFT] = bit & 31
                runs.fields[row, run, MASK] = mask
                runs.fields[row, run, RADIX] = radix
            runs.starts[row, table + 1] = run + 1
            runs.offsets[row, table + 1] = runs.offsets[row, table] + cells
            largest = max(largest, cells)
        most = max(most, runs.offsets[row, -1])
    return most, largest


@subroutine
def read_cells(fields: Array, first: int, end: int, planes: Array, column: int) -> Any:
    """Return a vector of the cells that LANES individuals, from `column` of `planes` on, have in one table.

    `fields` is one row of `Runs.fields`, in which the table has the runs from `first` to `end` − 1. `planes`
    holds packed genomes, with a row for each 32-bit half of a word and a column for each individual. A run is
    some loci that one shift and mask can read.
    """
    cells = repeat(np.uint32(0), LANES)
    for run in range(u64(first), u64(end)):
        bits = load(planes, fields[run, PLANE] * planes.shape[1] + column, LANES)
        cells = cells * fields[run, RADIX] + (bits >> fields[run, SHIFT] & fields[run, MASK])
    return cells

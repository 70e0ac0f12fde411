"""Sums of random tables, one on each window of a ring of loci: their covariance and their maxima."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.gibbs.limits import MAX_TREE_CELLS
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan

# The mean of all strings is unknown, and that of a search's strings is too high an estimate of it.
MEAN_VARIANCE = 1.0


@dataclass(frozen=True)
class Windows:
    """A window is a run of `width` adjacent loci. Each cell of each table has the prior variance 1/n."""

    sizes: Ints  # the number of letters of each locus
    width: int

    @cached_property
    def scopes(self) -> Ints:
        """The loci of each window, in an array (n, width)."""
        n = len(self.sizes)
        return (np.arange(n)[:, None] + np.arange(self.width)) % n

    @cached_property
    def table_sizes(self) -> Ints:
        return np.asarray(self.sizes[self.scopes].prod(axis=1))

    def between(self, rows: Array, columns: Array) -> Floats:
        """Return the covariance matrix of two sets of strings, each given as `cells` returns it."""
        result = np.full((len(rows), len(columns)), MEAN_VARIANCE)
        _add_shared(rows, np.ascontiguousarray(columns.T), result)
        return result

    def tables_of(self, cells: Array, loads: Floats) -> Floats:
        """Return the windows' tables that sum, on any string, to its weighted covariances with some strings.

        `cells` is `self.cells` of those strings, (strings, n). Each column of `loads`, (strings, columns), is
        one set of weights for them. The result has the shape (cells of all tables end to end, columns).
        """
        tables = np.zeros((self.table_sizes.sum(), loads.shape[1])) + MEAN_VARIANCE * loads.sum(axis=0)
        _add_loads(cells, np.ascontiguousarray(loads), tables)
        return np.asarray(tables / len(self.sizes))

    def maxima(self, tables: Floats, held: Array, cut: int) -> Array:
        """Return, as (sums, n) letters, the string that maximises each sum while a few loci are fixed.

        `tables` is (sums, cells), and a row has all the flattened tables end to end. The `width` − 1 adjacent
        loci from locus `cut` on keep their letters in the string `held`. That opens the ring into a chain,
        whose junction tree is no larger than the tables.
        """
        n = len(held)
        is_held = (np.arange(n) - cut) % n < self.width - 1
        parts = np.hsplit(tables, np.cumsum(self.table_sizes)[:-1])
        for window in np.flatnonzero(is_held[self.scopes].any(axis=1)):
            scope = self.scopes[window]
            index = [held[locus] if is_held[locus] else slice(None) for locus in scope]
            table = parts[window].reshape(-1, *self.sizes[scope])
            parts[window] = table[(slice(None), *index)].reshape(len(tables), -1)
        tree = plan(n, [scope[~is_held[scope]].tolist() for scope in self.scopes], MAX_TREE_CELLS, self.sizes)
        assert tree is not None
        return np.where(is_held, held, maximise(tree, np.hstack(parts))[1])

    def cells(self, genomes: Array) -> Array:
        """Return each row's cell in each table, as (strings, n) indices into all the tables end to end."""
        cells = np.zeros(genomes.shape, np.int64)
        for loci in self.scopes.T:
            cells = cells * self.sizes[loci] + genomes[:, loci]
        return np.ascontiguousarray(cells + np.cumsum(self.table_sizes) - self.table_sizes, np.int32)


@kernel
def _add_shared(rows: Array, by_table: Array, totals: Floats) -> None:
    """Add to totals[i, j] the share of tables in which rows[i] and by_table[:, j] have the same cell.

    `rows`, (strings, tables), and `by_table`, (tables, other strings), hold each string's cell in each table.
    """
    share = 1 / len(by_table)
    for row in range(len(rows)):
        for table in range(len(by_table)):
            cell = rows[row, table]
            cells = by_table[table]
            own = totals[row]
            for column in range(u64(len(own))):
                own[column] += share if cells[column] == cell else 0.0


@kernel
def _add_loads(cells: Array, loads: Floats, tables: Floats) -> None:
    """Add loads[i] to each row of `tables` that cells[i] lists."""
    for row in range(len(cells)):
        for cell in cells[row]:
            for column in range(u64(loads.shape[1])):
                tables[u64(cell), column] += loads[row, column]

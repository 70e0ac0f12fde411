"""The Gaussian process of a sum of random tables, one on each window of a ring of loci."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.models.process import MEAN_VARIANCE, Process


@dataclass(frozen=True)
class Windows:
    """It is the covariance of such a sum, in which each cell of each table has variance 1/n."""

    sizes: Ints  # the number of letters of each locus
    width: int
    noise: float

    @cached_property
    def scopes(self) -> Ints:
        """The loci of each window, in an array (n, width)."""
        n = len(self.sizes)
        return (np.arange(n)[:, None] + np.arange(self.width)) % n

    @cached_property
    def table_sizes(self) -> Ints:
        return np.asarray(self.sizes[self.scopes].prod(axis=1))

    def between(self, rows: Array, columns: Array) -> Floats:
        return self.between_cells(self.cells(rows), self.cells(columns))

    def between_cells(self, rows: Array, columns: Array) -> Floats:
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

    def draw_tables(self, process: Process, count: int, spread: float, rng: np.random.Generator) -> Floats:
        """Return `count` draws of the windows' tables from the posterior `process`, as (count, cells).

        A row has all the tables end to end. `process` must have this object as its covariance. `spread`
        multiplies the draws' deviations from the mean, so 1 gives the posterior itself.
        """
        # A draw is the mean plus a prior draw, less the estimate of that from its own noisy values.
        cells = self.cells(process.genomes)
        deviation = spread * np.sqrt(process.scale)
        drawn = rng.normal(0, deviation / np.sqrt(len(self.sizes)), (self.table_sizes.sum(), count))
        errors = rng.normal(0, deviation * np.sqrt(self.noise), (len(cells), count))
        errors += rng.normal(0, deviation * np.sqrt(MEAN_VARIANCE), count)
        values = sum(drawn[column] for column in cells.T) + errors
        loads = process.loads[:, None] - process.solve(values)
        return (drawn + self.tables_of(cells, loads)).T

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

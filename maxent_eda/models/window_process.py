"""The Gaussian process of a sum of random tables, one on each window of a ring of loci."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.models.process import MEAN_VARIANCE, Process


@dataclass(frozen=True)
class Windows:
    """Each cell of each table has variance 1/n."""

    sizes: Ints  # of each locus's alphabet
    width: int
    noise: float

    @cached_property
    def scopes(self) -> Ints:
        n = len(self.sizes)
        return (np.arange(n)[:, None] + np.arange(self.width)) % n

    @cached_property
    def table_sizes(self) -> Ints:
        return np.asarray(self.sizes[self.scopes].prod(axis=1))

    def between(self, rows: Array, columns: Array) -> Floats:
        return self.between_cells(self.cells(rows), self.cells(columns))

    def between_cells(self, rows: Array, columns: Array) -> Floats:
        result = np.full((len(rows), len(columns)), MEAN_VARIANCE)
        _add_shared(rows, np.ascontiguousarray(columns.T), result)
        return result

    def tables_of(self, cells: Array, loads: Floats) -> Floats:
        """For each column of `loads`, tables whose sum is the weighted covariance with these strings."""
        tables = np.zeros((self.table_sizes.sum(), loads.shape[1])) + MEAN_VARIANCE * loads.sum(axis=0)
        _add_loads(cells, np.ascontiguousarray(loads), tables)
        return np.asarray(tables / len(self.sizes))

    def draw_tables(self, process: Process, count: int, heat: float, rng: np.random.Generator) -> Floats:
        """A row for each posterior draw: the tables end to end, with the spread multiplied by `heat`.

        A draw is the mean plus a prior draw, less the estimate of that from its own noisy values.
        """
        cells, n = self.cells(process.genomes), len(self.sizes)
        spread = heat * np.sqrt(process.scale)
        drawn = rng.normal(0, spread / np.sqrt(n), (self.table_sizes.sum(), count))
        errors = rng.normal(0, spread * np.sqrt(self.noise), (len(cells), count))
        errors += rng.normal(0, spread * np.sqrt(MEAN_VARIANCE), count)
        values = sum(drawn[column] for column in cells.T) + errors
        loads = process.loads[:, None] - process.solve(values)
        return (drawn + self.tables_of(cells, loads)).T

    def cells(self, genomes: Array) -> Array:
        """For each string, its place in each table, counted from the start of the first."""
        cells = np.zeros(genomes.shape, np.int64)
        for loci in self.scopes.T:
            cells = cells * self.sizes[loci] + genomes[:, loci]
        return np.ascontiguousarray(cells + np.cumsum(self.table_sizes) - self.table_sizes, np.int32)


@kernel
def _add_shared(rows: Array, by_table: Array, totals: Floats) -> None:
    share = 1 / len(by_table)
    for row in range(len(rows)):
        for table in range(len(by_table)):
            cell = rows[row, table]
            cells, own = by_table[table], totals[row]
            for column in range(u64(len(own))):
                own[column] += share if cells[column] == cell else 0.0


@kernel
def _add_loads(cells: Array, loads: Floats, tables: Floats) -> None:
    for row in range(len(cells)):
        for cell in cells[row]:
            for column in range(u64(loads.shape[1])):
                tables[u64(cell), column] += loads[row, column]

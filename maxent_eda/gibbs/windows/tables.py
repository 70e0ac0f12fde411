"""The posterior of a sum of tables on the windows of a ring of loci.

The maxima of its draws reach the optimum before every table is known. Each value adds one row to a Cholesky
factor, so the draws are updated instead of being fitted again.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import hadamard, lapack

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.rounding import float_error
from maxent_eda.gibbs.walsh.model import DRAWS, Model, Unseen
from maxent_eda.gibbs.windows.ring import MEAN_VARIANCE, Windows

_DETERMINED = 1e-8  # A string with less of the prior's variance left is only a test of the model.
# These are errors, in standard deviations of the values.
_CONTRADICTION = 1e-3  # on a determined string; it is ten times the deviation that is left
_EXACT = 1e-9  # of the finished model
_REFINEMENTS = 2  # The finished tables are refined, against the rounding that the updates have gathered.
_BAND = 256  # rows of the inverse in one product: enough for BLAS, and few beside the thousands in all
_ROWS_AT_ONCE = 64  # An update needs a copy of the tables for each of its rows.


class WindowTables:
    def __init__(
        self, windows: Windows, noise: float, capacity: int, fitness: Floats, rng: np.random.Generator
    ) -> None:
        """Start from the prior of these windows. `noise` is a variance, as a share of that of the tables.

        It can learn from `capacity` values, which are those passed to `note`. Without noise, a value that the
        others determine does not count. The values in `fitness` only set the scale, and must vary.
        """
        self.windows = windows
        self.noise = noise
        self.capacity = capacity
        self.rng = rng
        n = len(windows.sizes)
        self.largest = float(np.abs(fitness).max())
        self.middle = self.largest * float((fitness / self.largest).mean())
        self.unit = self.largest * float((fitness / self.largest).std())
        # Each cell of each table has a row. The first column is the mean, and the others are draws less it.
        self.tables = np.zeros((windows.table_sizes.sum(), 1 + DRAWS))
        self.tables[:, 1:] = rng.normal(0, n**-0.5, (len(self.tables), DRAWS))
        self.tables[:, 1:] += rng.normal(0, MEAN_VARIANCE**0.5 / n, DRAWS)
        # These describe the strings that it has learned from.
        self.cells = np.empty((0, n), np.int32)
        self.values = np.empty(0)
        self.inverse = np.zeros((capacity, capacity))  # of their covariance's Cholesky factor
        self.misfit = 0.0
        self.unseen = Unseen()
        self.queued: list[tuple[Array, Floats]] = []
        self.is_refuted = False

    @property
    def is_complete(self) -> bool:
        return len(self.values) == self.capacity

    @property
    def tolerance(self) -> float:
        """The largest error that the finished model may make, in the fitness's units."""
        return _EXACT * self.unit + float_error(self.largest, self.capacity)

    def note(self, genomes: Array, fitness: Floats) -> None:
        """Queue `genomes`, (strings, n) letters, and their values, to be learned at the next `catch_up`."""
        for first in range(0, len(fitness), _ROWS_AT_ONCE):
            self.queued.append((genomes[first:][:_ROWS_AT_ONCE], fitness[first:][:_ROWS_AT_ONCE]))

    @one_blas_thread
    def catch_up(self) -> bool:
        """Learn from the queued values, and return whether it is neither complete nor refuted by them."""
        while self.queued and not self.is_refuted:
            self._condition_on(*self.queued.pop())
        return not (self.is_refuted or self.is_complete)

    @one_blas_thread
    def draws(self, count: int, spread: float = 1.0) -> Floats:
        """Return `count` posterior draws, as rows that have all the flattened tables end to end.

        `spread` multiplies their deviations from the mean. It must have learned some values.
        """
        deviation = spread * (self.misfit / len(self.values) / DRAWS) ** 0.5
        mixtures = np.column_stack([np.ones(count), self.rng.normal(0, deviation, (count, DRAWS))])
        return np.asarray(mixtures @ self.tables.T)

    @one_blas_thread
    def model(self, evaluations: int) -> Model:
        """Return the posterior as a noise-free model of Walsh terms, dated at `evaluations` of the run.

        The loci must be bits, and it must have learned some values. Those still queued are not in it.
        """
        n, width = self.windows.scopes.shape
        tables = self.tables.copy()
        if self.is_complete:
            for _ in range(_REFINEMENTS):
                errors = self.values - tables[self.cells, 0].sum(axis=1)
                loads = self.inverse.T @ (self.inverse @ errors[:, None])
                tables[:, :1] += self.windows.tables_of(self.cells, loads)
        # A term's weight has a part in each window that holds its loci.
        inside = np.arange(2**width)[:, None] >> np.arange(width)[::-1] & 1
        listed = np.sort(np.where(inside, self.windows.scopes[:, None], n).reshape(-1, width), axis=1)
        terms, rows = np.unique(listed, axis=0, return_inverse=True)
        columns = np.zeros((len(terms), 1 + DRAWS))
        spectra = hadamard(2**width) @ tables.reshape(n, 2**width, -1) * (self.unit / 2**width)
        np.add.at(columns, rows.ravel(), spectra.reshape(len(listed), -1))
        columns[-1, 0] += self.middle
        deviations = columns[::-1, 1:] * (self.misfit / len(self.values)) ** 0.5
        return Model.noise_free("windows", terms[::-1], columns[::-1, 0], deviations, n, evaluations)

    def _condition_on(self, genomes: Array, fitness: Floats) -> None:
        """Update the posterior's mean and draws with the `fitness` of `genomes`, (strings, n) letters.

        `fitness` has an unscaled value for each row. The predictions made before the update are added to
        `unseen`. It sets `is_refuted` if a value contradicts the others. It does so too, and updates nothing,
        if one is so large that it would swamp them.
        """
        if np.abs(fitness).max() > self.largest / _EXACT:
            self.is_refuted = True
            return
        values = (fitness - self.middle) / self.unit
        cells = self.windows.cells(genomes)
        known = len(self.values)
        # The mean must come to fit the values, and each draw less the mean to fit 0.
        errors = -self.tables[cells].sum(axis=1)
        if known:
            self.unseen.add(fitness, self.middle - self.unit * errors[:, 0])
        errors[:, 0] += values
        if self.noise:
            errors[:, 1:] += self.rng.normal(0, self.noise**0.5, (len(values), DRAWS))
        covariance = self.windows.between(cells, np.vstack([self.cells, cells]))
        # Products with bands of the inverse's rows leave out most of the zeros above its diagonal.
        bands = list(pairwise([*range(0, known, _BAND), known]))
        explained = np.empty((len(cells), known))
        for start, end in bands:
            explained[:, start:end] = covariance[:, :end] @ self.inverse[start:end, :end].T
        left = covariance[:, known:] - explained @ explained.T + self.noise * np.eye(len(values))
        factor, pivots, rank, _ = lapack.dpstrf(left, tol=_DETERMINED, lower=1)
        rank = min(rank, self.capacity - known) if left.diagonal().max() > _DETERMINED else 0
        if rank:
            taken = pivots[:rank] - 1
            whiten = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=1)[0])
            added = self.inverse[known : known + rank, : known + rank]
            added[:, known:] = whiten
            mixed = whiten @ explained[taken]
            for start, end in bands:
                added[:, :end] -= mixed[:, start:end] @ self.inverse[start:end, :end]
            self.cells = np.vstack([self.cells, cells[taken]])
            self.values = np.append(self.values, values[taken])
            innovations = whiten @ errors[taken]
            self.tables += self.windows.tables_of(self.cells, added.T) @ innovations
            self.misfit += float(innovations[:, 0] @ innovations[:, 0])
        if rank < len(values):
            self.is_refuted = np.abs(values - self.tables[cells, 0].sum(axis=1)).max() > _CONTRADICTION

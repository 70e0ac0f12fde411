"""Search where exact tests have shown that the fitness is a sum of tables on windows of a ring of loci.

It evaluates the maxima of posterior draws, and so finds the optimum before it knows every table. Without
noise each value takes away one degree of freedom, and the draws can be updated instead of fitted again.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import hadamard, lapack

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.rounding import float_error
from maxent_eda.gibbs.walsh.model import Model, Unseen
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree
from maxent_eda.models.process import MEAN_VARIANCE
from maxent_eda.models.window_process import Windows

_DRAWS = 32  # Their mixtures give further draws.
_DETERMINED = 1e-8  # A string with less of the prior's variance left is only a test of the model.
# These are errors, in standard deviations of the values.
_CONTRADICTION = 1e-3  # on a determined string; it is ten times the deviation that is left
_EXACT = 1e-9  # of the finished model
_REFINEMENTS = 2  # The finished tables are refined, against the rounding that the updates have gathered.
_BAND = 256  # rows of the inverse in one product: enough for BLAS, and few beside the thousands in all
_LEAST_BATCH = 8
_BATCHES = 128  # It knows every table after so many. More would take longer, and save few evaluations.


class ExactWindows:
    def __init__(self, windows: Windows, tree: JunctionTree, archive: Archive, fitness: Floats) -> None:
        """Start from the prior of these windows, whose junction tree is `tree`.

        The values in `fitness` only set the scale. It learns from those that are passed to `note`.
        """
        self.windows = windows
        self.tree = tree
        self.archive = archive
        n = len(windows.sizes)
        self.freedom = 1 + (n << (windows.width - 1))  # the number of Walsh terms
        self.batch = max(_LEAST_BATCH, self.freedom // _BATCHES)
        self.largest = float(np.abs(fitness).max())
        self.middle = self.largest * float((fitness / self.largest).mean())
        self.unit = self.largest * float((fitness / self.largest).std())
        # Each cell of each table has a row. The first column is the mean, and the others are draws less it.
        self.tables = np.zeros((n * 2**windows.width, 1 + _DRAWS))
        self.tables[:, 1:] = archive.moves.rng.normal(0, n**-0.5, (len(self.tables), _DRAWS))
        self.tables[:, 1:] += archive.moves.rng.normal(0, MEAN_VARIANCE**0.5 / n, _DRAWS)
        # These describe the strings that each took a degree of freedom.
        self.cells = np.empty((0, n), np.int32)
        self.values = np.empty(0)
        self.inverse = np.zeros((self.freedom, self.freedom))  # of their covariance's Cholesky factor
        self.misfit = 0.0
        self.unseen = Unseen()
        self.queued: list[tuple[Array, Floats]] = []
        self.is_refuted = False

    @property
    def is_complete(self) -> bool:
        return len(self.values) == self.freedom

    @property
    def tolerance(self) -> float:
        """The largest error that the finished model may make, in the fitness's units."""
        return _EXACT * self.unit + float_error(self.largest, self.freedom)

    @one_blas_thread
    def ask(self, count: int) -> Array:
        """Return the maxima of `count` posterior draws as rows, with uniform strings in place of known ones.

        Each row has n bits. It first learns from the values that `note` has queued, so `note` must come
        before the first call. There are no rows once a value has contradicted the model, or the values have
        determined all its tables.
        """
        moves = self.archive.moves
        while self.queued and not self.is_refuted:
            self._condition_on(*self.queued.pop())
        if self.is_refuted or self.is_complete:
            return moves.uniform(0)
        spread = (self.misfit / len(self.values) / _DRAWS) ** 0.5
        mixtures = np.column_stack([np.ones(count), moves.rng.normal(0, spread, (count, _DRAWS))])
        peaks = maximise(self.tree, mixtures @ self.tables.T)[1]
        return np.where(self.archive.are_new(peaks)[:, None], peaks, moves.uniform(count))

    def note(self, genomes: Array, fitness: Floats) -> None:
        """Queue `genomes`, (strings, n) bits, and their values, to be learned at the next `ask`."""
        self.queued.append((genomes, fitness))

    @one_blas_thread
    def model(self, evaluations: int) -> Model:
        """Return the posterior as a noise-free model of Walsh terms, dated at `evaluations` of the run.

        It needs an earlier `ask` that learned some values. Those that `note` has queued since the last `ask`
        are not in it.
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
        columns = np.zeros((len(terms), 1 + _DRAWS))
        spectra = hadamard(2**width) @ tables.reshape(n, 2**width, -1) * (self.unit / 2**width)
        np.add.at(columns, rows.ravel(), spectra.reshape(len(listed), -1))
        columns[-1, 0] += self.middle
        deviations = columns[::-1, 1:] * (self.misfit / len(self.values)) ** 0.5
        return Model.noise_free("windows", terms[::-1], columns[::-1, 0], deviations, n, evaluations)

    def _condition_on(self, genomes: Array, fitness: Floats) -> None:
        """Update the posterior's mean and draws with the `fitness` of `genomes`, (strings, n) bits.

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
        covariance = self.windows.between_cells(cells, np.vstack([self.cells, cells]))
        # Products with bands of the inverse's rows leave out most of the zeros above its diagonal.
        bands = list(pairwise([*range(0, known, _BAND), known]))
        explained = np.empty((len(cells), known))
        for start, end in bands:
            explained[:, start:end] = covariance[:, :end] @ self.inverse[start:end, :end].T
        left = covariance[:, known:] - explained @ explained.T
        factor, pivots, rank, _ = lapack.dpstrf(left, tol=_DETERMINED, lower=1)
        rank = min(rank, self.freedom - known) if left.diagonal().max() > _DETERMINED else 0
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

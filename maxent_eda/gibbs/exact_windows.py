"""Search where exact tests have shown that the fitness is a sum of tables on windows of a ring of loci.

It evaluates the maxima of posterior draws, and so finds the optimum before it knows every table. Without
noise each value takes away one degree of freedom, and the draws can be updated instead of fitted again.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import hadamard, lapack

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.model import Model, Unseen
from maxent_eda.gibbs.polynomial import rounding
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree
from maxent_eda.models.process import MEAN_VARIANCE
from maxent_eda.models.window_process import Windows

_DRAWS = 32  # their mixtures give further draws
_DETERMINED = 1e-8  # a string with less of the prior's variance left is only a test of the model
_CONTRADICTION = 1e-3  # an error on such a string, in deviations of the values: ten times what is left
_EXACT = 1e-9  # an error of the finished model, likewise
_REFINEMENTS = 2  # of the finished tables, against the rounding that the updates have gathered
_BAND = 256  # rows of the inverse in one product: enough for BLAS, and few beside the thousands in all
_LEAST_BATCH, _BATCHES = 8, 128  # to know every table; more would take longer, and save few evaluations


class ExactWindows:
    def __init__(self, windows: Windows, tree: JunctionTree, seen: Seen, values: Floats) -> None:
        """`values` give the fitness's scale."""
        self.windows, self.tree, self.seen, self.rng = windows, tree, seen, seen.moves.rng
        self.n = n = len(windows.sizes)
        self.freedom = 1 + (n << windows.width - 1)
        self.batch = max(_LEAST_BATCH, self.freedom // _BATCHES)
        self.largest = float(np.abs(values).max())
        self.middle = self.largest * float((values / self.largest).mean())
        self.unit = self.largest * float((values / self.largest).std())
        # All cells of all tables. The first column is the mean, and the others are draws less the mean.
        self.tables = np.zeros((n * 2**windows.width, 1 + _DRAWS))
        self.tables[:, 1:] = self.rng.normal(0, n**-0.5, (len(self.tables), _DRAWS))
        self.tables[:, 1:] += self.rng.normal(0, MEAN_VARIANCE**0.5 / n, _DRAWS)
        # Of the strings that each took a degree of freedom. `inverse` is that of their Cholesky factor.
        self.cells = np.empty((0, n), np.int32)
        self.values = np.empty(0)
        self.inverse = np.zeros((self.freedom, self.freedom))
        self.misfit = 0.0
        self.unseen = Unseen()
        self.untaken: list[tuple[Array, Floats]] = []
        self.is_refuted = False

    @property
    def is_complete(self) -> bool:
        return len(self.values) == self.freedom

    @one_blas_thread
    def ask(self, count: int) -> Array:
        """Uniform strings stand in for peaks that are known. No strings once it is refuted, or complete."""
        while self.untaken and not self.is_refuted:
            self._take(*self.untaken.pop())
        if self.is_refuted or self.is_complete:
            return self.seen.moves.uniform(0)
        spread = (self.misfit / len(self.values) / _DRAWS) ** 0.5
        mixtures = np.column_stack([np.ones(count), self.rng.normal(0, spread, (count, _DRAWS))])
        peaks = maximise(self.tree, mixtures @ self.tables.T)[1]
        return np.where(self.seen.are_new(peaks)[:, None], peaks, self.seen.moves.uniform(count))

    def note(self, genomes: Array, fitness: Floats) -> None:
        self.untaken.append((genomes, fitness))

    @one_blas_thread
    def model(self, evaluations: int) -> Model:
        tables, width, n = self.tables.copy(), self.windows.width, self.n
        inverse = self.inverse[: len(self.values), : len(self.values)]
        for _ in range(_REFINEMENTS if self.is_complete else 0):
            errors = self.values - tables[self.cells, 0].sum(axis=1)
            tables[:, :1] += self.windows.tables_of(self.cells, inverse.T @ (inverse @ errors[:, None]))
        # From tables to Walsh terms. A term's weight has a part in each window that holds its loci.
        inside = np.arange(2**width)[:, None] >> np.arange(width)[::-1] & 1
        listed = np.sort(np.where(inside, self.windows.scopes[:, None], n).reshape(-1, width), axis=1)
        terms, rows = np.unique(listed, axis=0, return_inverse=True)
        columns = np.zeros((len(terms), 1 + _DRAWS))
        spectra = hadamard(2**width) @ tables.reshape(n, 2**width, -1) * (self.unit / 2**width)
        np.add.at(columns, rows.ravel(), spectra.reshape(len(listed), -1))
        columns[-1, 0] += self.middle
        deviations = columns[::-1, 1:] * (self.misfit / len(self.values)) ** 0.5
        return Model.plain("windows", terms[::-1], columns[::-1, 0], deviations, n, evaluations)

    @property
    def tolerance(self) -> float:
        return _EXACT * self.unit + rounding(self.largest, self.freedom)

    def _bands(self) -> list[tuple[slice, Floats]]:
        """The inverse in bands of rows, which leave out most of the zeros above its diagonal."""
        edges = [*range(0, len(self.values), _BAND), len(self.values)]
        return [(slice(start, end), self.inverse[start:end, :end]) for start, end in pairwise(edges)]

    def _take(self, genomes: Array, fitness: Floats) -> None:
        """Condition the mean on these values, and each draw less the mean on 0."""
        if np.abs(fitness).max() > self.largest / _EXACT:  # Such a value would swamp all others.
            self.is_refuted = True
            return
        values, cells, known = (
            (fitness - self.middle) / self.unit,
            self.windows.cells(genomes),
            len(self.values),
        )
        errors = -self.tables[cells].sum(axis=1)
        if known:
            self.unseen.add(fitness, self.middle - self.unit * errors[:, 0])
        errors[:, 0] += values
        covariance = self.windows.between_cells(cells, np.vstack([self.cells, cells]))
        bands, explained = self._bands(), np.empty((len(cells), known))
        for rows, band in bands:
            explained[:, rows] = covariance[:, : rows.stop] @ band.T
        left = covariance[:, known:] - explained @ explained.T
        factor, pivots, rank, _ = lapack.dpstrf(left, tol=_DETERMINED, lower=1)
        if rank := min(rank, self.freedom - known) * (left.diagonal().max() > _DETERMINED):
            taken, whiten = pivots[:rank] - 1, np.tril(lapack.dtrtri(factor[:rank, :rank], lower=1)[0])
            added, mixed = self.inverse[known : known + rank, : known + rank], whiten @ explained[taken]
            added[:, known:] = whiten
            for rows, band in bands:
                added[:, : rows.stop] -= mixed[:, rows] @ band
            self.cells, self.values = (
                np.vstack([self.cells, cells[taken]]),
                np.append(self.values, values[taken]),
            )
            news = whiten @ errors[taken]
            self.tables += self.windows.tables_of(self.cells, added.T) @ news
            self.misfit += float(news[:, 0] @ news[:, 0])
        if rank < len(values):
            self.is_refuted = np.abs(values - self.tables[cells, 0].sum(axis=1)).max() > _CONTRADICTION

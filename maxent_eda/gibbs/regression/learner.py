"""One fit of the model: choose between the window and sparse hypotheses by evidence, then fit the link."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.limits import MAX_SPARSE_LOCI, WORK_PER_EVALUATION
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.regression.link_fitting import best_link
from maxent_eda.gibbs.regression.posterior import Posterior, Regression
from maxent_eda.gibbs.regression.sparse import SparseHypothesis
from maxent_eda.gibbs.regression.windows import WindowHypothesis
from maxent_eda.gibbs.walsh.link import Link
from maxent_eda.gibbs.walsh.model import DRAWS, Model
from maxent_eda.gibbs.walsh.peaks import Peaks
from maxent_eda.gibbs.walsh.terms import Design

_WORTH_SHARPENING = 0.1  # A sparse model with less noise gets its weights from all genomes.
_NOISELESS = 1e-5  # If windows leave less noise than this, no sparse model is tried.


class Learner:
    """The hypothesis with more evidence is refitted every time, the other less often as it falls behind.

    Neighbouring genomes share their errors, which would pass for evidence of sparse terms. So the
    choice of those, and the contest, use the scattered genomes alone.
    """

    def __init__(self, n: int, rng: np.random.Generator, without: Part | None) -> None:
        """Set up both hypotheses for strings of n bits. `without` may leave out "link" or "sparse"."""
        self.rng = rng
        self.has_link = without != "link"
        self.windows = WindowHypothesis(n)
        self.sparse = SparseHypothesis(n) if n <= MAX_SPARSE_LOCI and without != "sparse" else None
        self.sparse_leads = False
        self.contest_at = 2 * n + 16  # evaluations

    def work_left(self, evaluations: int) -> float:
        """Return the arithmetic operations that fits may still take when the run has made `evaluations`.

        Each evaluation earns a fixed amount, and the result is negative if past fits took more. Work is
        counted, not timed, so that runs can be repeated exactly.
        """
        spent = self.windows.work + (self.sparse.work if self.sparse else 0)
        return WORK_PER_EVALUATION * evaluations - spent

    def fit(
        self, last: Model | None, genomes: Array, fitness: Floats, scattered: Array, evaluations: int
    ) -> Model:
        """Return a new model of these rows and values, going on from the `last` one, if there is any.

        `genomes` is (strings, n) bits, and `fitness` and the bool array `scattered` have an entry for each.
        That marks the rows that were drawn far from the others. `fitness` is unscaled, must be finite, and
        must vary on those rows. `evaluations` is the total of the run so far, which limits the work.
        """
        link = last.link.standardised(fitness) if last and last.link.is_bent else Link.straight(fitness)
        posterior = self._fit_leader(genomes, link(fitness), scattered, evaluations)
        fitted = fitness[scattered] if self.sparse_leads else fitness
        if self.has_link:
            link = best_link(posterior, fitted)
        noise = float(posterior.noise * posterior.misfit(link(fitted)) / len(fitted))
        terms = posterior.design.terms
        if self.sparse_leads and noise < _WORTH_SHARPENING:
            regression = Regression(Design(terms, genomes), posterior.variances, by_terms=True)
            posterior = Posterior(regression, posterior.noise)
            fitted = fitness
        values = link(fitted)
        return Model(
            structure="sparse" if self.sparse_leads else "windows",
            terms=terms,
            weights=posterior.weights(values),
            deviations=posterior.deviations(values, DRAWS, self.rng),
            noise=noise,
            link=link,
            peaks=last.peaks
            if last and np.array_equal(terms, last.terms)
            else Peaks(terms, genomes.shape[1]),
            evaluations=evaluations,
        )

    def _fit_leader(self, genomes: Array, values: Floats, scattered: Array, evaluations: int) -> Posterior:
        """Fit the hypothesis with more evidence, windows or sparse terms, and return its posterior.

        It refits the last winner. When the run's `evaluations` reach `contest_at`, it fits both if it can
        afford to, compares them, and sets `sparse_leads` and the next `contest_at`. Windows win outright if
        they leave no noise or no sparse fit is possible. `genomes` is (strings, n) bits, and `values` are
        their standardised fitness. A sparse posterior is of only those rows that the bool array `scattered`
        marks.
        """
        # Wide windows may take more work than is left.
        is_too_costly = self.sparse_leads and self.work_left(evaluations) < 4 * len(values) ** 3
        is_due = evaluations >= self.contest_at and not is_too_costly
        apart = values[scattered] - values[scattered].mean()
        if self.sparse is None or not (is_due or self.sparse_leads) or not apart.std():
            self.sparse_leads = False
            return self.windows.fit(genomes, values, evaluations)
        windows = self.windows.fit(genomes, values, evaluations) if is_due else None
        if windows is not None and windows.noise < _NOISELESS:
            self.sparse_leads = False
            return windows
        apart /= apart.std()
        sparse = self.sparse.fit(genomes[scattered], apart, self.work_left(evaluations))
        if windows is None:
            return sparse
        rival = Regression(Design(windows.design.terms, genomes[scattered]), windows.variances)
        lead = sparse.log_evidence(apart) - self.sparse.penalty
        lead -= Posterior(rival, windows.noise).log_evidence(apart)
        self.sparse_leads = lead > 0
        self.contest_at = int(evaluations * (1 + np.clip(abs(lead) / 100 - 0.1, 0, 0.8)))
        return sparse if self.sparse_leads else windows

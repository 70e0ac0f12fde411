"""One fit of the model: choose between the window and sparse hypotheses by evidence, then fit the link."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.limits import MAX_SPARSE_LOCI, WORK_PER_EVALUATION
from maxent_eda.gibbs.link import best_link, carried_over, straight_link
from maxent_eda.gibbs.model import Model
from maxent_eda.gibbs.peaks import Peaks
from maxent_eda.gibbs.posterior import Posterior, Regression
from maxent_eda.gibbs.settings import Part
from maxent_eda.gibbs.sparse import SparseHypothesis
from maxent_eda.gibbs.walsh import Design
from maxent_eda.gibbs.windows import WindowHypothesis

_DEVIATIONS = 32
_WORTH_SHARPENING = 0.1  # a sparse model with less noise gets its weights from all genomes
_NOISELESS = 1e-5  # if windows leave less noise than this, no sparse model is tried


class Learner:
    """The hypothesis with more evidence is refitted every time, the other less often as it falls behind.

    Neighbouring genomes share their errors, which would pass for evidence of sparse terms. So the
    choice of those, and the contest, use the scattered genomes alone.
    """

    def __init__(self, n: int, rng: np.random.Generator, without: Part | None) -> None:
        self.n, self.rng, self.has_link = n, rng, without != "link"
        self.windows = WindowHypothesis(n)
        self.sparse = SparseHypothesis(n) if n <= MAX_SPARSE_LOCI and without != "sparse" else None
        self.sparse_leads = False
        self.contest_at = 2 * n + 16
        self.model: Model | None = None

    def work_left(self, evaluations: int) -> float:
        """Work is counted in arithmetic operations, not timed, so that runs can be repeated exactly."""
        spent = self.windows.work + (self.sparse.work if self.sparse else 0)
        return WORK_PER_EVALUATION * evaluations - spent

    def fit(self, genomes: Array, fitness: Floats, scattered: Array, evaluations: int) -> Model:
        """`fitness` is finite, and not constant on the scattered genomes."""
        link = carried_over(self.model.link, fitness) if self.model else straight_link(fitness)
        posterior = self._leader(genomes, link(fitness), scattered, evaluations)
        fitted = fitness[scattered] if self.sparse_leads else fitness
        link = best_link(posterior, fitted) if self.has_link else link
        noise = float(posterior.noise * posterior.misfit(link(fitted)) / len(fitted))
        if self.sparse_leads and noise < _WORTH_SHARPENING:
            regression = Regression(Design(posterior.design.terms, genomes), posterior.variances, True)
            posterior, fitted = Posterior(regression, posterior.noise), fitness
        values, terms = link(fitted), posterior.design.terms
        has_same_terms = self.model is not None and np.array_equal(terms, self.model.terms)
        self.model = Model(
            structure="sparse" if self.sparse_leads else "windows",
            terms=terms,
            weights=posterior.weights(values),
            deviations=posterior.deviations(values, _DEVIATIONS, self.rng),
            noise=noise,
            link=link,
            peaks=self.model.peaks if self.model and has_same_terms else Peaks(terms, self.n),
            evaluations=evaluations,
        )
        return self.model

    def _leader(self, genomes: Array, values: Floats, scattered: Array, evaluations: int) -> Posterior:
        is_due = evaluations >= self.contest_at
        if self.sparse_leads and self.work_left(evaluations) < 4 * len(values) ** 3:
            is_due = False  # Wide windows would take more work than is left.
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

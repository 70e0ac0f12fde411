"""The model of the fitness: it weighs the hypotheses, fits the link, and proposes genomes."""

from dataclasses import dataclass

import numpy as np

from maxent_eda.algorithms.gibbs.limits import MAX_SPARSE_LOCI
from maxent_eda.algorithms.gibbs.link import Link, best_link, carried_over, straight_link
from maxent_eda.algorithms.gibbs.peaks import Peaks
from maxent_eda.algorithms.gibbs.posterior import Posterior, Regression
from maxent_eda.algorithms.gibbs.sparse import Sparse
from maxent_eda.algorithms.gibbs.walsh import Design
from maxent_eda.algorithms.gibbs.windows import Windows
from maxent_eda.core.arrays import Array, Floats, Ints

_DEVIATIONS = 32  # posterior draws kept from a fit; mixtures of them give as many more as are needed


@dataclass(frozen=True)
class Model:
    structure: str
    terms: Ints
    weights: Floats
    deviations: Floats
    noise: float  # the share of the variance that the terms leave unexplained
    link: Link
    peaks: Peaks
    evaluations: int

    def predict(self, genomes: Array) -> Floats:
        return self.link.inverse(Design(self.terms, genomes).predict(self.weights))

    def reproduces(self, genomes: Array, fitness: Floats) -> bool:
        if self.noise > 1e-6 or self.link.is_bent:
            return False
        errors = Design(self.terms, genomes).predict(self.weights) - self.link(fitness)
        return bool(np.abs(errors).max() < 1e-4)

    def draw_peaks(self, count: int, heat: float, start: Array, rng: np.random.Generator) -> Array:
        """The maxima of posterior draws whose spread is multiplied by `heat`."""
        mixtures = rng.standard_normal((_DEVIATIONS, count)) * (heat / np.sqrt(_DEVIATIONS))
        return self.peaks.find(self.weights[:, None] + self.deviations @ mixtures, start, rng)


class Learner:
    """The hypothesis with more evidence is refitted every time, the other less often as it falls behind.

    Neighbouring genomes share their errors, which would pass for evidence of sparse terms. So that
    hypothesis, and the contest, use the scattered genomes alone.
    """

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self.n, self.rng = n, rng
        self.windows = Windows(n)
        self.sparse = Sparse(n) if n <= MAX_SPARSE_LOCI else None
        self.sparse_leads = False
        self.contest_at = 2 * n + 16
        self.model: Model | None = None

    def fit(self, genomes: Array, fitness: Floats, scattered: Array, evaluations: int) -> Model:
        """`fitness` is finite, and not constant on the scattered genomes."""
        link = carried_over(self.model.link, fitness) if self.model else straight_link(fitness)
        posterior = self._leader(genomes, link(fitness), scattered, evaluations)
        if self.sparse_leads:
            fitness = fitness[scattered]
        link = best_link(posterior, fitness)
        values = link(fitness)
        terms = posterior.design.terms
        noise = float(posterior.noise * posterior.misfit(values) / len(values))
        self.model = Model(
            structure="sparse" if self.sparse_leads else "windows",
            terms=terms,
            weights=posterior.weights(values),
            deviations=posterior.deviations(values, _DEVIATIONS, self.rng),
            noise=noise,
            link=link,
            peaks=self._peaks(terms, noise),
            evaluations=evaluations,
        )
        return self.model

    def _leader(self, genomes: Array, values: Floats, scattered: Array, evaluations: int) -> Posterior:
        if self.sparse is None or (evaluations < self.contest_at and not self.sparse_leads):
            return self.windows.fit(genomes, values, evaluations)
        apart = (values[scattered] - values[scattered].mean()) / values[scattered].std()
        sparse = self.sparse.fit(genomes[scattered], apart)
        if evaluations < self.contest_at:
            return sparse
        windows = self.windows.fit(genomes, values, evaluations)
        rival = Regression(Design(windows.design.terms, genomes[scattered]), windows.variances)
        lead = sparse.log_evidence(apart) + self.sparse.log_prior
        lead -= Posterior(rival, windows.noise).log_evidence(apart)
        self.sparse_leads = lead > 0
        self.contest_at = int(evaluations * (1.5 if abs(lead) > 30 else 1))
        return sparse if self.sparse_leads else windows

    def _peaks(self, terms: Ints, noise: float) -> Peaks:
        if self.model and np.array_equal(terms, self.model.terms):
            return self.model.peaks
        # Planning a tree takes longer than searching, which is good enough for a rough model.
        return Peaks(terms, self.n, try_exact=not self.sparse_leads or noise < 0.01)

"""Search by the model: when to refit it, what to evaluate next, and how much of the budget it deserves."""

import numpy as np

from maxent_eda.algorithms.gibbs.limits import MAX_MODELLED_LOCI
from maxent_eda.algorithms.gibbs.memory import Sample, Seen
from maxent_eda.algorithms.gibbs.model import Learner, Model
from maxent_eda.algorithms.gibbs.tune import T
from maxent_eda.core.arrays import Array, Floats

_UNSEEN_KEPT = 100


class Modeller:
    """It evaluates peaks, the maxima of posterior draws, and scouts, scattered genomes to learn from."""

    def __init__(self, n: int, seen: Seen, rng: np.random.Generator) -> None:
        self.n, self.seen, self.rng = n, seen, rng
        self.sample = Sample(n, rng)
        self.learner = Learner(n, rng)
        self.model: Model | None = None
        self.evaluations = 0
        self.refit_at = 16 + min(n // 2, 100)
        self.patience = 22 * n + 200  # evaluations until its share begins to fall; progress extends it
        self.least_noise = 1.0
        self.heat = 1.0
        self.novelty = 1.0  # the recent share of peaks that had not been evaluated
        self.is_exact = self.just_fitted = False
        self.since_fit: list[tuple[Array, Floats]] = []  # the latest batches, which the model has not seen
        self.unseen_before = np.empty((0, 2))

    @property
    def share(self) -> float:
        if self.n > MAX_MODELLED_LOCI:
            return 0.0
        if self.is_exact and self.novelty < 0.05:
            return 0.05
        useful = self.model is not None and self.model.noise < 0.1 and self.model.structure == "windows"
        floor = 0.1 + 0.6 * self.novelty * useful
        return max(floor, min(1.0, (self.patience / max(self.evaluations, 1)) ** 2))

    def ask(self, count: int, best: Array) -> Array:
        if self.evaluations >= self.refit_at:
            self._refit()
        if self.model is None:
            return self.rng.integers(0, 2, (count, self.n), np.uint8)
        wanted = max(int(self.just_fitted), self.rng.binomial(count, self._peak_share(self.model)))
        self.just_fitted = False
        peaks = self._new_peaks(self.model, wanted, best) if wanted else np.empty((0, self.n), np.uint8)
        return np.vstack([peaks, self._scouts(self.model, count - len(peaks), best)])

    def _peak_share(self, model: Model) -> float:
        """A posterior knows what it does not know only if its terms are right, as a low noise suggests."""
        if model.noise < 1e-4:
            return max(self.novelty, 0.1)
        if model.structure == "windows" and self.sample.size > len(model.terms):
            return 0.6
        return 0.05 if self.evaluations < self.patience else 0.3

    def _new_peaks(self, model: Model, count: int, best: Array) -> Array:
        peaks = model.draw_peaks(count, self.heat, best, self.rng)
        new = self.seen.are_new(peaks)
        weight = min(count / 30, 0.5)
        self.novelty += weight * (new.mean() - self.novelty)
        self.heat = float(np.clip(self.heat * np.exp(weight * (0.5 - new.mean())), 1, 3))
        return np.asarray(peaks[new])

    def _scouts(self, model: Model, count: int, best: Array) -> Array:
        """Near one genome, large terms act as pairs, which are easier to find. Far from it they show."""
        rate = (
            T("rate", 0.17)
            * max(1, (T("funnel", 0.1) / model.noise) ** 0.5, self.evaluations / (T("late", 18) * self.n))
            ** 1
        )
        if model.structure == "windows" and self.evaluations > T("wuni", 4) * self.n:
            rate = 0.5
        if rate >= T("uniform", 0.3):
            return self.rng.integers(0, 2, (count, self.n), np.uint8)
        flips = np.tile(np.arange(self.n) < max(2, round(rate * self.n)), (count, 1))
        return np.asarray(best ^ self.rng.permuted(flips, axis=1))

    def tell(self, genomes: Array, fitness: Floats, own: bool, improved: bool) -> None:
        self.evaluations += len(fitness)
        if self.n > MAX_MODELLED_LOCI:
            return
        if own or self.evaluations < self.patience:
            self.sample.add(genomes, fitness, scattered=own)
        if own and improved:
            self._be_patient()
        self.since_fit = [*self.since_fit[-24:], (genomes[-_UNSEEN_KEPT:], fitness[-_UNSEEN_KEPT:])]

    def unseen(self) -> Floats:
        """A row for each of the latest genomes: its fitness, and what a model that had not seen it said."""
        if self.model is None or not self.since_fit:
            return self.unseen_before
        genomes, fitness = (
            np.concatenate(parts)[-_UNSEEN_KEPT:] for parts in zip(*self.since_fit, strict=True)
        )
        pairs = np.column_stack([fitness, self.model.predict(genomes)])
        return np.vstack([self.unseen_before, pairs[np.isfinite(pairs).all(axis=1)]])[-_UNSEEN_KEPT:]

    def _be_patient(self) -> None:
        self.patience = max(self.patience, int(1.3 * self.evaluations))

    def _refit(self) -> None:
        """Fits grow rarer as the run goes on, which bounds their cost per evaluation."""
        growth = T("growth", 0.07) if self.evaluations < self.patience else 0.3
        self.refit_at = self.evaluations + max(8, int(growth * self.evaluations))
        genomes, fitness, scattered = self.sample.genomes, self.sample.fitness, self.sample.scattered
        finite = fitness[np.isfinite(fitness)]
        if len(finite):
            fitness = np.clip(fitness, finite.min(), finite.max())
        if not len(finite) or len(np.unique(fitness[scattered])) < 2:
            return
        self.is_exact = self.model is not None and self.model.reproduces(genomes, fitness)
        if self.is_exact:
            return
        self.unseen_before, self.since_fit = self.unseen(), []
        self.model = self.learner.fit(genomes, fitness, scattered, self.evaluations)
        self.just_fitted = True
        if self.model.noise < 0.7 * self.least_noise:
            self.least_noise = self.model.noise
            self._be_patient()
        if self.model.noise < 1e-4:
            self.patience = max(self.patience, len(self.model.terms))

"""Search by regression: when to refit it, what to evaluate next, and how much of the budget it deserves."""

from collections import deque
from copy import copy

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.learner import Learner
from maxent_eda.gibbs.limits import MAX_MODELLED_LOCI
from maxent_eda.gibbs.memory import Sample, Seen
from maxent_eda.gibbs.model import UNSEEN_KEPT, Model, Unseen
from maxent_eda.gibbs.settings import Part

# Shares of the variance that a model leaves unexplained.
_TRUSTED, _GOOD, _PROMISING, _USELESS = 1e-4, 0.1, 0.75, 0.9

# How many evaluations it gets.
_SPARE = 16  # beyond one for each locus: fewer cannot show whether single loci matter
_TRIAL_SHARE, _TRIAL_PER_LOCUS = 0.1, 6  # the most, of the budget and of n, before there is any evidence
_PACE = 2.0  # It goes on while it learns fast enough to explain everything in 1 / this of the budget.
_FAVOURED = 0.5, 1.2  # that share and that pace, where nothing else could look for a model
_PATIENCE_PER_LOCUS = 50  # After so many, it must be a good model to go on.
IDLE_SHARE = 0.03  # enough to see a trend in the end, and too little to be missed
_NOISY_SHARE = 0.8

# When it fits. A fit takes longer than hundreds of cheap evaluations.
_LEAST_BATCH, _BATCH_SHARE = 8, 0.04  # of its evaluations so far
_GROWTH, _SLOW_GROWTH = 0.08, 0.3  # of the sample between fits: for a promising model, and for any other
_LATEST_FIRST_FIT = 100  # evaluations beyond the spare ones; before that, one for every second locus

# What it evaluates.
_ROUGH_PEAKS, _FAIR_PEAKS = 0.05, 0.9  # the share of peaks while it learns, and once it is good or idle
_MOST_HEAT = 3.0  # times the posterior's spread. It rises from 1 while most peaks repeat.
_NOVELTY_MEMORY, _LEAST_NOVELTY = 30, 0.05  # in peaks; and a share of them that keeps it informed
_SCOUT_FLIPS = 0.17  # the share of loci in which a near scout differs from the best genome
_NEAR_UNTIL = 20  # evaluations per locus; by then it has the pairs, if it ever will


class Modeller:
    """It evaluates peaks, the maxima of posterior draws, and scouts, scattered strings to learn from."""

    def __init__(self, seen: Seen, budget: int, without: Part | None) -> None:
        n, rng = seen.moves.space.n, seen.moves.rng
        self.n, self.seen, self.rng, self.budget = n, seen, rng, budget
        self.sample = Sample(n, rng)
        self.learner = Learner(n, rng, without)
        self.evaluations = self.own = 0  # of all sources; and its own, with those that the user gave
        self.least_sample, self.is_favoured = n + _SPARE, False
        self.refit_at = _SPARE + min(n // 2, _LATEST_FIRST_FIT)  # of its own evaluations
        self.improved_at = 0
        self.error = 1.0  # the share of the variance that the model is expected to miss
        self.heat = 1.0
        self.novelty = 1.0  # the recent share of peaks that had not been evaluated
        self.just_fitted = False
        self.clustered: set[bytes] = set()  # peaks not yet told, of a rough model: their errors are alike
        self.since_fit: deque[tuple[Array, Floats]] = deque(maxlen=UNSEEN_KEPT)  # unseen by the model
        self.unseen_before = Unseen()

    @property
    def model(self) -> Model | None:
        return self.learner.model

    @property
    def batch(self) -> int:
        return max(_LEAST_BATCH, int(_BATCH_SHARE * self.own))

    @property
    def has_data(self) -> bool:
        return self.own >= self.least_sample

    @property
    def share(self) -> float:
        if self.n > MAX_MODELLED_LOCI:
            return 0.0
        trial_share, pace = _FAVOURED if self.is_favoured or self.seen.is_noisy else (_TRIAL_SHARE, _PACE)
        trial = min(trial_share * self.budget, _TRIAL_PER_LOCUS * self.n + self.least_sample)
        if self.seen.is_noisy:
            trial = max(trial, 2 * self.least_sample)
        if self.model is None:
            return float(trial >= self.least_sample or self.has_data)
        if self.own < max(trial, min((1 - self.error) * self.budget / pace, _PATIENCE_PER_LOCUS * self.n)):
            return max(IDLE_SHARE, min(2 * self.novelty, 1.0))
        # Under noise a comparison of two values misleads, and a model averages them all.
        if self.seen.is_noisy and self.error < _USELESS:
            return max(IDLE_SHARE, _NOISY_SHARE * self.novelty)
        if self.error < _GOOD:
            return max(IDLE_SHARE, self.novelty * (self.improved_at / self.own) ** 2)
        return IDLE_SHARE

    @one_blas_thread
    def ask(self, count: int) -> Array:
        if self.own >= self.refit_at:
            self._refit()
        if self.model is None:
            return self._scouts(count)
        wanted = max(int(self.just_fitted), self.rng.binomial(count, self._peak_share(self.model)))
        self.just_fitted = False
        peaks = self._new_peaks(self.model, wanted) if wanted else self._scouts(0)
        if self.model.noise >= _TRUSTED:
            self.clustered.update(peak.tobytes() for peak in peaks)
        return np.vstack([peaks, self._scouts(count - len(peaks))])

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """It learns by `note`."""

    def note(self, genomes: Array, fitness: Floats, own: bool, improved: bool) -> None:
        """New strings. Others' lie close together, and are worth their cost in a fit only at first."""
        self.evaluations += len(fitness)
        if self.n > MAX_MODELLED_LOCI or not (own or self.evaluations < 2 * self.least_sample):
            return
        scattered = [own and genome.tobytes() not in self.clustered for genome in genomes]
        self.sample.add(genomes, fitness, np.array(scattered))
        if own:
            self.own += len(fitness)
            self.improved_at = self.own if improved else self.improved_at
            self.clustered.difference_update(genome.tobytes() for genome in genomes)
            self.since_fit.append((genomes[-UNSEEN_KEPT:], fitness[-UNSEEN_KEPT:]))

    def unseen(self) -> Unseen:
        unseen = copy(self.unseen_before)
        if self.model and self.since_fit:
            genomes, fitness = (
                np.concatenate(part)[-UNSEEN_KEPT:] for part in zip(*self.since_fit, strict=True)
            )
            unseen.add(fitness, self.model.predict(genomes))
        return unseen

    def recommendation(self) -> Array | None:
        return self.model.peak(1, self.seen.best, self.rng)[None] if self.model else None

    def _peak_share(self, model: Model) -> float:
        """Posterior draws explore well only if the model has the right terms, as a low noise suggests."""
        if model.noise < _TRUSTED:
            return max(self.novelty, _LEAST_NOVELTY)
        if model.noise < _GOOD or self.share < 1:
            return _FAIR_PEAKS * max(self.novelty, 2 * _LEAST_NOVELTY)
        return _ROUGH_PEAKS

    def _new_peaks(self, model: Model, count: int) -> Array:
        peaks = model.draw_peaks(count, self.heat, self.rng)
        new = self.seen.are_new(peaks)
        weight = min(count / _NOVELTY_MEMORY, 0.5)
        self.novelty += weight * (new.mean() - self.novelty)
        self.heat = min(max(self.heat * np.exp(weight * (0.5 - new.mean())), 1.0), _MOST_HEAT)
        return np.asarray(peaks[new])

    def _scouts(self, count: int) -> Array:
        """Near one genome, terms of many loci act as pairs, which are easier to find.

        Only uniform genomes tell those terms apart, and show what a deceptive problem hides.
        """
        model = self.model
        is_early = self.own <= _NEAR_UNTIL * self.n
        if model and model.structure == "sparse" and model.noise > _GOOD and is_early:
            flips = np.tile(np.arange(self.n) < max(2, round(_SCOUT_FLIPS * self.n)), (count, 1))
            return np.asarray(self.seen.best ^ self.rng.permuted(flips, axis=1))
        return self.seen.moves.uniform(count)

    def _refit(self) -> None:
        learner = self.learner
        if learner.work_left(self.evaluations) < 0:
            return
        self.refit_at = self.own + max(_LEAST_BATCH, int(_SLOW_GROWTH * self.sample.size))
        genomes, fitness, scattered = self.sample.genomes, self.sample.fitness, self.sample.scattered
        finite = fitness[np.isfinite(fitness)]
        if not len(finite):
            return
        fitness = np.clip(fitness, finite.min(), finite.max())
        if len(np.unique(fitness[scattered])) < 2:
            return
        self.unseen_before, self.just_fitted = self.unseen(), True
        self.since_fit.clear()
        model = learner.fit(genomes, fitness, scattered, self.evaluations)
        # The first climb inflates the sample's variance, and near scouts have too little. This lies between.
        self.error = min(model.error / (model.link(fitness[scattered]).std() or model.error), 1.0)
        if self.share > 0.5 and self.error < _PROMISING:
            self.refit_at = self.own + max(_LEAST_BATCH, int(_GROWTH * self.sample.size))

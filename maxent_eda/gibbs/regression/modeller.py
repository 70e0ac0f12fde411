"""Search by regression: when to refit it, what to evaluate next, and how much of the budget it deserves."""

from collections import deque
from copy import copy

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import IDLE_SHARE, MAX_MODELLED_LOCI
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.regression.learner import Learner
from maxent_eda.gibbs.rounding import step_of
from maxent_eda.gibbs.sample import Sample
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.gibbs.walsh.model import UNSEEN_KEPT, Model, Unseen
from maxent_eda.gibbs.walsh.summary import summarise
from maxent_eda.models.learned import Learned

# These are shares of the variance that a model leaves unexplained.
_TRUSTED = 1e-4
_GOOD = 0.1
_PROMISING = 0.75
_USELESS = 0.9

# These decide how many evaluations it gets.
_SPARE = 16  # It needs so many beyond one for each locus, to see whether single loci matter.
# Before there is any evidence, it gets at most this share of the budget, and so many for each locus.
_TRIAL_SHARE = 0.1
_TRIAL_PER_LOCUS = 6
_PACE = 2.0  # It goes on while it learns fast enough to explain everything in 1 / this of the budget.
_FAVOURED = 0.5, 1.2  # that share and that pace, where nothing else could look for a model
_PATIENCE_PER_LOCUS = 50  # After so many, it must be a good model to go on.
_NOISY_SHARE = 0.8

# These decide when it fits. A fit takes longer than hundreds of cheap evaluations.
_LEAST_BATCH = 8
_BATCH_SHARE = 0.04  # of its evaluations so far
_GROWTH = 0.08  # of the sample between fits of a promising model
_SLOW_GROWTH = 0.3  # of the sample between fits of any other
_LATEST_FIRST_FIT = 100  # The first fit waits for n / 2 evaluations beyond the spare ones, or so many.

# These decide what it evaluates.
_ROUGH_PEAKS = 0.05  # the share of peaks while it learns
_FAIR_PEAKS = 0.9  # the share of peaks once it is good or idle
_MOST_SPREAD = 3.0  # While most peaks repeat, the draws widen up to so many times the posterior's spread.
_NOVELTY_MEMORY = 30  # peaks
_LEAST_NOVELTY = 0.05  # At least this share of peaks keeps the novelty up to date.
_SCOUT_FLIPS = 0.17  # the share of loci in which a near scout differs from the best genome
_NEAR_UNTIL = 20  # evaluations per locus; by then it has the pairs, if it ever will


class RegressionModeller(Strategy):
    """It evaluates peaks, the maxima of posterior draws, and scouts, scattered strings to learn from."""

    name = "regression"

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        self.n = archive.moves.space.n
        self.rng = archive.moves.rng
        self.sample = Sample(self.n, self.rng)
        self.learner = Learner(self.n, self.rng, without)
        self.model: Model | None = None
        self.own = 0  # its own evaluations, with those that the user gave
        self.least_sample = self.n + _SPARE
        self.refit_at = _SPARE + min(self.n // 2, _LATEST_FIRST_FIT)  # in its own evaluations
        self.improved_at = 0
        self.error = 1.0  # the share of the variance that the model is expected to miss
        self.spread = 1.0
        self.novelty = 1.0  # the recent share of peaks that had not been evaluated
        self.clustered: set[bytes] = set()  # peaks not yet told, of a rough model: their errors are alike
        self.since_fit: deque[tuple[Array, Floats]] = deque(maxlen=UNSEEN_KEPT)  # unseen by the model
        self.unseen_before = Unseen()

    @classmethod
    def suits(cls, space: Space) -> bool:
        return space.is_plain and space.n <= MAX_MODELLED_LOCI

    @property
    def batch(self) -> int:
        return max(_LEAST_BATCH, int(_BATCH_SHARE * self.own))

    @property
    def has_data(self) -> bool:
        return self.own >= self.least_sample

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        return diagnosis._replace(regression_merit=self._merit(diagnosis), has_data=self.has_data)

    def _merit(self, diagnosis: Diagnosis) -> float:
        """Return the share of the next evaluations that regression deserves, from 0 to 1.

        It gets up to all of them in a first trial period and while it learns fast. After that it gets more
        than the small `IDLE_SHARE` only if it predicts well enough and its maxima are new strings. The share
        is 0 if it has no model, too little data, and too small a budget to gather more.
        """
        budget = diagnosis.budget
        is_favoured = diagnosis.needs_regression or diagnosis.is_noisy
        trial_share, pace = _FAVOURED if is_favoured else (_TRIAL_SHARE, _PACE)
        trial = min(trial_share * budget, _TRIAL_PER_LOCUS * self.n + self.least_sample)
        if diagnosis.is_noisy:
            trial = max(trial, 2 * self.least_sample)
        if self.model is None:
            return 1.0 if trial >= self.least_sample or self.has_data else 0.0
        if self.own < max(trial, min((1 - self.error) * budget / pace, _PATIENCE_PER_LOCUS * self.n)):
            return max(IDLE_SHARE, min(2 * self.novelty, 1.0))
        # Under noise a comparison of two values misleads, and a model averages them all.
        if diagnosis.is_noisy and self.error < _USELESS:
            return max(IDLE_SHARE, _NOISY_SHARE * self.novelty)
        if self.error < _GOOD:
            return max(IDLE_SHARE, self.novelty * (self.improved_at / self.own) ** 2)
        return IDLE_SHARE

    @one_blas_thread
    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Refit the model if that is due, and return `count` strings of n bits, as rows.

        Unevaluated maxima of posterior draws come first, if there is a model. Random strings fill the rest.
        """
        earlier = self.model
        if self.own >= self.refit_at and self.learner.work_left(self.archive.count) >= 0:
            self._refit(diagnosis)
        if self.model is None:
            return self._scouts(count)
        least = 0 if self.model is earlier else 1
        wanted = max(least, self.rng.binomial(count, self._peak_share(self.model, diagnosis)))
        peaks = self._new_peaks(self.model, wanted) if wanted else self._scouts(0)
        if self.model.noise >= _TRUSTED:
            self.clustered.update(peak.tobytes() for peak in peaks)
        return np.vstack([peaks, self._scouts(count - len(peaks))])

    def observe(self, evaluated: Evaluated) -> None:
        """Add new values to the sample.

        Only its own strings, the user's and uniform ones count towards the next fit, and test the model's
        predictions. Other strategies' strings lie close together, and are added only early in the run.
        """
        is_own = evaluated.proposer in (None, self)
        if not evaluated.is_new or not (is_own or self.archive.count < 2 * self.least_sample):
            return
        genomes = evaluated.genomes
        fitness = evaluated.fitness
        scattered = [is_own and genome.tobytes() not in self.clustered for genome in genomes]
        self.sample.add(genomes, fitness, scattered)
        if is_own:
            self.own += len(fitness)
            self.improved_at = self.own if evaluated.is_best else self.improved_at
            self.clustered.difference_update(genome.tobytes() for genome in genomes)
            self.since_fit.append((genomes[-UNSEEN_KEPT:], fitness[-UNSEEN_KEPT:]))

    def learned(self, diagnosis: Diagnosis) -> Learned | None:
        """Return the user's summary of the latest model, unless exact learning has or may find a better."""
        if not self.model or diagnosis.may_be_local or diagnosis.may_be_sparse or diagnosis.sparse_at:
            return None
        return summarise(self.model, self._unseen(), step_of(self.archive.history()[1]))

    def recommendation(self) -> Array | None:
        """Return the model's best string as one row, or None if there is no model."""
        return self.model.peak(1, self.archive.best, self.rng)[None] if self.model else None

    def _unseen(self) -> Unseen:
        """Return the latest of its own strings' values, each paired with a prediction that had not seen it.

        Each prediction is by the model that was current when the value came. Nothing is changed.
        """
        unseen = copy(self.unseen_before)
        if self.model and self.since_fit:
            genomes, fitness = (
                np.concatenate(part)[-UNSEEN_KEPT:] for part in zip(*self.since_fit, strict=True)
            )
            unseen.add(fitness, self.model.predict(genomes))
        return unseen

    def _peak_share(self, model: Model, diagnosis: Diagnosis) -> float:
        """Return the share of a batch, from 0 to 1, that should be maxima of posterior draws of `model`.

        The rest are random strings to learn from. The share is small while the model is noisy and regression
        has every evaluation, since draws explore well only with the right terms. Otherwise it rises with the
        recent share of maxima that were new.
        """
        if model.noise < _TRUSTED:
            return max(self.novelty, _LEAST_NOVELTY)
        if model.noise < _GOOD or self._merit(diagnosis) < 1:
            return _FAIR_PEAKS * max(self.novelty, 2 * _LEAST_NOVELTY)
        return _ROUGH_PEAKS

    def _new_peaks(self, model: Model, count: int) -> Array:
        """Return, as rows of bits, the new strings among the maxima of `count` posterior draws of `model`.

        `count` must be at least 1, but there may be no rows. It updates `novelty`, the recent share of maxima
        that were new, and `spread`, which widens later draws while that share is low.
        """
        peaks = model.draw_peaks(count, self.spread, self.rng)
        new = self.archive.are_new(peaks)
        weight = min(count / _NOVELTY_MEMORY, 0.5)
        self.novelty += weight * (new.mean() - self.novelty)
        self.spread = min(max(self.spread * np.exp(weight * (0.5 - new.mean())), 1.0), _MOST_SPREAD)
        return np.asarray(peaks[new])

    def _scouts(self, count: int) -> Array:
        """Return `count` random strings to learn from, as rows of bits.

        They are uniform, except that early in the run a poor sparse model gets strings near the best one.
        Near one genome, terms of many loci act as pairs, which a sparse model finds more easily. Only uniform
        genomes tell those terms apart, and show what a deceptive problem hides.
        """
        is_early = self.own <= _NEAR_UNTIL * self.n
        if self.model and self.model.structure == "sparse" and self.model.noise > _GOOD and is_early:
            flips = np.tile(np.arange(self.n) < max(2, round(_SCOUT_FLIPS * self.n)), (count, 1))
            return np.asarray(self.archive.best ^ self.rng.permuted(flips, axis=1))
        return self.archive.moves.uniform(count)

    def _refit(self, diagnosis: Diagnosis) -> None:
        """Fit `model` to the sample, update `error`, and set `refit_at`, when the next fit is due.

        That time is counted in its own evaluations. Infinite values are clipped to the range of the others.
        If the values of the randomly scattered strings do not vary, only `refit_at` changes.
        """
        sample = self.sample
        self.refit_at = self.own + max(_LEAST_BATCH, int(_SLOW_GROWTH * sample.size))
        finite = sample.fitness[np.isfinite(sample.fitness)]
        if not len(finite):
            return
        fitness = np.clip(sample.fitness, finite.min(), finite.max())
        if len(np.unique(fitness[sample.scattered])) < 2:
            return
        self.unseen_before = self._unseen()
        self.since_fit.clear()
        self.model = self.learner.fit(
            self.model, sample.genomes, fitness, sample.scattered, self.archive.count
        )
        # The first climb inflates the sample's variance, and near scouts have too little. This lies between.
        deviation = self.model.link(fitness[sample.scattered]).std()
        self.error = min(self.model.error / deviation, 1.0) if deviation else 1.0
        if self._merit(diagnosis) > 0.5 and self.error < _PROMISING:
            self.refit_at = self.own + max(_LEAST_BATCH, int(_GROWTH * sample.size))

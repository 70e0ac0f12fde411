"""Search by regression: when to refit it, what to evaluate next, and how much of the budget it deserves."""

from collections import deque
from copy import copy
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import IDLE_SHARE, MAX_MODELLED_LOCI
from maxent_eda.gibbs.novelty import Novelty
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.regression.learner import Learner
from maxent_eda.gibbs.regression.sample import Sample
from maxent_eda.gibbs.rounding import step_of
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.gibbs.walsh.model import UNSEEN_KEPT, Model, Unseen
from maxent_eda.gibbs.walsh.summary import summarise
from maxent_eda.models.learned import Learned

# These are shares of the variance that a model leaves unexplained.
_TRUSTED = 1e-4  # With less it has the right terms, and its errors are only those of their weights.
_GOOD = 0.1  # With less its peaks are better than what the searches without a model find.
_PROMISING = 0.75  # With more, a few new values will not change its peaks for the better.
_USELESS = 0.9  # Chance alone can explain the rest.

# These decide how many evaluations it gets.
_SPARE = 16  # It needs so many beyond one for each locus, to see whether single loci matter.
_TRIAL_PER_LOCUS = 6  # Pairs and short windows show within so many, if it will ever find any.
_PATIENCE_PER_LOCUS = 50  # Only a good model is worth more.
_NOISY_SHARE = 0.8  # The rest lets the searches without a model find what its terms cannot express.


class _Allowance(NamedTuple):
    """The shares of the budget that it may spend on learning."""

    trial: float  # before it has shown anything
    earned: float  # by a model that explains everything; any other earns in proportion


_USUAL = _Allowance(trial=0.1, earned=0.5)
_FAVOURED = _Allowance(trial=0.5, earned=0.83)  # where nothing else could look for a model

# These decide when it fits. A fit takes longer than hundreds of cheap evaluations.
_LEAST_BATCH = 8
_BATCH_SHARE = 0.04  # of its evaluations so far
_GROWTH = 0.08  # of the sample between fits of a promising model
_SLOW_GROWTH = 0.3  # of the sample between fits of any other

# These decide what it evaluates.
_FEWEST_PEAKS = 0.05  # a share of the strings, which keeps the novelty up to date
_MOST_PEAKS = 0.9  # Sparse terms are chosen on scouts alone, so a model that may lack terms needs some.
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
        self.refit_at = 2 * _SPARE  # in its own evaluations
        self.improved_at = 0
        self.error = 1.0  # the share of the variance that the model is expected to miss
        self.novelty = Novelty(archive, 1.0)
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
        """Return the share of the next evaluations that regression deserves, from 0 to 1."""
        allowance = self._allowance(diagnosis)
        novelty = self.novelty.share
        if self.model is None:
            return 1.0 if allowance >= self.least_sample or self.has_data else 0.0
        if self.own < allowance:
            merit = min(2 * novelty, 1.0)
        elif diagnosis.is_noisy and self.error < _USELESS:
            merit = _NOISY_SHARE * novelty  # A comparison of two values misleads, and a model averages all.
        elif self.error < _GOOD:
            merit = novelty * (self.improved_at / self.own) ** 2  # It fades once its peaks stop improving.
        else:
            merit = 0.0
        return max(merit, IDLE_SHARE)

    def _allowance(self, diagnosis: Diagnosis) -> float:
        """Return how many evaluations it may spend on learning: a trial, or more if it predicts well."""
        shares = _FAVOURED if diagnosis.needs_regression or diagnosis.is_noisy else _USUAL
        trial = min(shares.trial * diagnosis.budget, _TRIAL_PER_LOCUS * self.n + self.least_sample)
        earned = min(shares.earned * (1 - self.error) * diagnosis.budget, _PATIENCE_PER_LOCUS * self.n)
        return max(trial, earned, 2 * self.least_sample if diagnosis.is_noisy else 0)

    @one_blas_thread
    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Refit the model if that is due, and return `count` strings of n bits, as rows.

        Unevaluated maxima of posterior draws come first, if there is a model. Random strings fill the rest.
        """
        earlier = self.model
        if self.own >= self.refit_at and self.learner.work_left(self.archive.count) >= 0:
            self._refit()
            is_promising = self.error < _PROMISING and self._merit(diagnosis) > 0.5
            growth = _GROWTH if is_promising else _SLOW_GROWTH
            self.refit_at = self.own + max(_LEAST_BATCH, int(growth * self.sample.size))
        if self.model is None:
            return self._scouts(count)
        least = 0 if self.model is earlier else 1
        wanted = max(least, self.rng.binomial(count, self._peak_share(self.model, diagnosis)))
        if not wanted:
            return self._scouts(count)
        peaks = self.novelty.new_among(self.model.draw_peaks(wanted, self.novelty.spread, self.rng))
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
        return summarise(self.model, self._unseen(), step_of(self.archive.told_values()))

    @one_blas_thread
    def recommendation(self) -> Array | None:
        """Fit the latest values too, and return the model's best string as one row, or None without one."""
        if self.model and self.since_fit:
            self._refit()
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
            return max(self.novelty.share, _FEWEST_PEAKS)
        if model.noise < _GOOD or self._merit(diagnosis) < 1:
            return max(_MOST_PEAKS * self.novelty.share, _FEWEST_PEAKS)
        return _FEWEST_PEAKS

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

    def _refit(self) -> None:
        """Fit `model` to the sample and update `error`, unless the scattered strings' values are all equal.

        Infinite values are clipped to the range of the others.
        """
        sample = self.sample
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

"""Tests a model that may be exact: first its maximum, and then strings that it has never seen."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.model import UNSEEN_KEPT, Model, Unseen
from maxent_eda.gibbs.untried import Untried

_CHECKS_TO_TRUST = UNSEEN_KEPT  # a fault that shows on one string in 20 passes 100 of them once in 170 times
_SHARE = 0.9  # of the evaluations after that; with the rest the searches look where it might be wrong
_NEAR = 8  # It checks every smaller distance from an extreme string, and then each double of this one.
_MOST_SEARCHES = 64  # Where a model is too wide for a junction tree, each check earns it a longer search.


class Checker:
    def __init__(self, model: Model, rounding: float, tolerance: float, unseen: Unseen, seen: Seen) -> None:
        """A prediction within `rounding` is exact. With errors up to `tolerance`, it is still of use."""
        self.model, self.unseen, self.seen = model, unseen, seen
        self.rounding, self.tolerance = rounding, tolerance
        self.rng = seen.moves.rng
        self.peak = model.peak(1, seen.best, self.rng)
        self.searches = 1
        self.extremes = _near_extremes(self.peak, self.rng)  # those that have no value yet
        self.passed = self.others = 0  # its own strings, and those of other sources
        self.is_exact = True
        self.untried = Untried(model.peaks.tables[0], model.peaks.n)

    @property
    def is_trusted(self) -> bool:
        return self.passed >= _CHECKS_TO_TRUST and not self.untried.count and not len(self.extremes)

    @property
    def optimum(self) -> float | None:
        """The value of the peak, if that is the model's exact maximum and nothing is known to beat it."""
        if not self.model.peaks.tree:
            return None
        value, predicted = self.seen.values(self.peak[None])[0], self.model.predict(self.peak[None])[0]
        is_right = abs(value - predicted) <= self.rounding and self.seen.best_fitness - value <= self.rounding
        return self.seen.best_fitness if is_right else None

    @property
    def is_due(self) -> bool:
        return not self.is_trusted or self.passed < _SHARE * (self.passed + self.others)

    @property
    def batch(self) -> int:
        """Small at first, when a failure is likely."""
        return 2 + self.passed // 4

    def ask(self, count: int) -> Array:
        """Return the next strings to check, as rows: the peak, then the extremes, and then random strings.

        Half of the random ones are uniform. The rest lie at any distance from the peak or the empty string.
        """
        if len(untold := self.extremes[self.seen.are_new(self.extremes)]):
            return np.asarray(untold[: count if self.passed else 1])
        if not self.model.peaks.tree and self.searches <= min(self.passed, _MOST_SEARCHES - 1):
            self.peak = self.model.peak(self.searches, self.peak, self.rng)
            self.searches *= 2
            return self.peak[None].copy()
        if self.passed >= _CHECKS_TO_TRUST and self.untried.count:
            return self.untried.placed_in(self.seen.moves.uniform(count), self.rng)
        rates = np.where(self.rng.random((count, 1)) < 0.5, 0.5, self.rng.random((count, 1)))
        centres = self.peak * self.rng.integers(0, 2, (count, 1), np.uint8)
        return np.asarray(centres ^ (self.rng.random((count, len(self.peak))) < rates))

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Only new strings count, and those come to `passes`."""

    def passes(self, genomes: Array, fitness: Floats, own: bool) -> bool:
        predicted = self.model.predict(genomes)
        self.unseen.add(fitness, predicted)
        self.passed += own * len(fitness)
        self.others += (not own) * len(fitness)
        self.extremes = self.extremes[np.isnan(self.seen.values(self.extremes))]
        if own and self.untried.count:
            self.untried.note(genomes)
        error = np.abs(fitness / 2 - predicted / 2).max()
        self.is_exact &= bool(error <= self.rounding / 2)
        return bool(error <= self.tolerance / 2)


def _near_extremes(peak: Array, rng: np.random.Generator) -> Array:
    """Return rows at and near the peak, its opposite, all zeros and all ones, with the peak first.

    Uniform strings never come near these, so they would miss a bonus or a penalty past a threshold.
    """
    n = len(peak)
    distances = np.append(np.arange(_NEAR), _NEAR << np.arange(n.bit_length()))
    flips = np.arange(n) < distances[2 * distances < n, None]
    centres = np.array([peak, 1 - peak, np.zeros(n), np.ones(n)], np.uint8)
    return np.vstack([centres ^ rng.permuted(np.tile(row, (len(centres), 1)), axis=1) for row in flips])

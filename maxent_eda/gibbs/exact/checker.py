"""Tests a model that may be exact: first its maximum, and then strings that it has never seen."""

from dataclasses import replace

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.exact.untried import Untried
from maxent_eda.gibbs.walsh.model import UNSEEN_KEPT, Model, Unseen
from maxent_eda.models.learned import Learned

_CHECKS_TO_TRUST = UNSEEN_KEPT  # A fault that shows on one string in 20 passes 100 once in 170 times.
_SHARE = 0.9  # After that it gets this share. With the rest, the searches look where it might be wrong.
_NEAR = 8  # It checks every smaller distance from an extreme string, and then each double of this one.
_MOST_SEARCHES = 64  # Where a model is too wide for a junction tree, each check earns it a longer search.


class Checker:
    def __init__(
        self, model: Model, rounding: float, tolerance: float, unseen: Unseen, archive: Archive
    ) -> None:
        """Find the model's peak and plan its checks, whose predictions will be added to `unseen`.

        A prediction within `rounding` is exact. With errors up to `tolerance`, the model is still of use.
        """
        self.model = model
        self.unseen = unseen
        self.archive = archive
        self.rounding = rounding
        self.tolerance = tolerance
        self.peak = model.peak(1, archive.best, archive.moves.rng)
        self.searches = 1
        self.extremes = _near_extremes(self.peak, archive.moves.rng)  # those that have no value yet
        self.passed = 0  # its own strings
        self.others = 0  # the strings of other strategies
        self.is_exact = True
        self.untried = Untried(model.peaks.tables[0], model.peaks.n)

    @property
    def is_trusted(self) -> bool:
        """Whether enough of its own checks have been made, on all extreme strings and all table cells."""
        return self.passed >= _CHECKS_TO_TRUST and not self.untried.count and not len(self.extremes)

    @property
    def is_due(self) -> bool:
        """Whether it should have a turn: it is not yet trusted, or is behind its share of evaluations."""
        return not self.is_trusted or self.passed < _SHARE * (self.passed + self.others)

    @property
    def batch(self) -> int:
        return 2 + self.passed // 4  # It is small at first, when a failure is likely.

    def ask(self, count: int) -> Array:
        """Return up to `count` strings of n bits, as rows, on which to test the model's predictions.

        The model's maximum, `peak`, comes first and alone, and then strings at or near it, its complement,
        all zeros and all ones. Random strings follow. Once enough have passed, they are changed to include
        settings of interacting loci that no check has had. If the model has no junction tree, some calls
        search for `peak` again and return only it.
        """
        rng = self.archive.moves.rng
        untold = self.extremes[self.archive.are_new(self.extremes)]
        if len(untold):
            return np.asarray(untold[: count if self.passed else 1])
        if not self.model.peaks.tree and self.searches <= min(self.passed, _MOST_SEARCHES - 1):
            self.peak = self.model.peak(self.searches, self.peak, rng)
            self.searches *= 2
            return self.peak[None].copy()
        if self.passed >= _CHECKS_TO_TRUST and self.untried.count:
            return self.untried.placed_in(self.archive.moves.uniform(count), rng)
        rates = np.where(rng.random((count, 1)) < 0.5, 0.5, rng.random((count, 1)))
        centres = self.peak * rng.integers(0, 2, (count, 1), np.uint8)
        return np.asarray(centres ^ (rng.random((count, len(self.peak))) < rates))

    def passes(self, genomes: Array, fitness: Floats, is_own: bool) -> bool:
        """Record a check on newly evaluated rows, and return whether all predictions are within `tolerance`.

        `genomes` is (strings, n) bits, and `fitness` has a value for each. `is_own` says that the checker
        proposed them all. Only its own count towards trusting the model. An error above the stricter bound
        `rounding` clears `is_exact`, even if the check passes.
        """
        predicted = self.model.predict(genomes)
        self.unseen.add(fitness, predicted)
        if is_own:
            self.passed += len(fitness)
        else:
            self.others += len(fitness)
        self.extremes = self.extremes[np.isnan(self.archive.values(self.extremes))]
        if is_own and self.untried.count:
            self.untried.note(genomes)
        half_error = np.abs(fitness / 2 - predicted / 2).max()  # The whole could overflow.
        self.is_exact &= bool(half_error <= self.rounding / 2)
        return bool(half_error <= self.tolerance / 2)

    def with_claim(self, learned: Learned) -> Learned:
        """Return a copy of `learned`, the model's summary, marked as exact if the model has earned it.

        The model must have finished its checks, and agree with every value told. Otherwise `learned` itself
        is returned. The copy also has the Walsh terms and, if it is proved, the optimal value.
        """
        if not (self.is_trusted and self.is_exact and self.archive.has_whole_history):
            return learned
        weights = (self.model.weights * self.model.link.unit).tolist()
        loci = [[locus for locus in term if locus < learned.n] for term in self.model.terms.tolist()]
        least = self.rounding / len(loci)
        claim = replace(
            learned,
            exact=True,
            tolerance=2 * self.rounding,  # The terms left out can add as much again.
            optimum=self._optimum(),
            walsh=[
                (own, weight)
                for own, weight in zip(loci, weights, strict=True)
                if not own or abs(weight) > least
            ],
            evaluations=self.archive.count,
        )
        return claim if claim.checked(*self.archive.history()).exact else learned

    def _optimum(self) -> float | None:
        """Return the best value if the peak is the model's exact maximum and has that value, else None."""
        value = self.archive.values(self.peak[None])[0]
        error = abs(value - self.model.predict(self.peak[None])[0])
        is_best = error <= self.rounding and self.archive.best_fitness - value <= self.rounding
        return self.archive.best_fitness if self.model.peaks.tree and is_best else None


def _near_extremes(peak: Array, rng: np.random.Generator) -> Array:
    """Return strings at and near `peak`, its complement, all zeros and all ones, as (strings, n) bits.

    `peak` is a string of n bits, and is the first row. The rows are those four strings with ever more random
    loci flipped, always fewer than half. Uniform strings never come near these, so they would miss a bonus or
    a penalty past a threshold.
    """
    n = len(peak)
    distances = np.append(np.arange(_NEAR), _NEAR << np.arange(n.bit_length()))
    flips = np.arange(n) < distances[2 * distances < n, None]
    centres = np.array([peak, 1 - peak, np.zeros(n), np.ones(n)], np.uint8)
    return np.vstack([centres ^ rng.permuted(np.tile(row, (len(centres), 1)), axis=1) for row in flips])

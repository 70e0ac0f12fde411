"""The attempt to know the fitness exactly: a test for windows, then windows or probing, and then checks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.checker import Checker
from maxent_eda.gibbs.exact_windows import ExactWindows
from maxent_eda.gibbs.limits import (
    MAX_PROBED_LOCI,
    MAX_PROBED_ORDER,
    MAX_TREE_CELLS,
    MAX_WINDOW_SAMPLE,
)
from maxent_eda.gibbs.locality import Locality
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.model import Model, Unseen
from maxent_eda.gibbs.polynomial import LARGEST_VALUE, Polynomial, rounding, step_of
from maxent_eda.gibbs.probing import Prober
from maxent_eda.gibbs.settings import Part
from maxent_eda.gibbs.summary import summarise
from maxent_eda.graphical.tree import plan
from maxent_eda.models.learned import Learned
from maxent_eda.models.window_process import Windows

LEAST_BUDGET = 4  # evaluations per locus; with fewer, no model of interactions could be finished
# Each step of a bisection takes a round, however many strings that could hold. With fewer rounds than these,
# regression does better.
_LEAST_ROUNDS, _ROUNDS_PER_LOCUS = 250, 4
_TERMS_PER_EVALUATION = 1.5  # the optimum of windows is found before all their terms are known
_ROWS_AT_ONCE = 256  # in one update of the windows, whose cost is cubic in this
# A model must tell apart values that differ by this share of the small gaps among those seen. Beside a huge
# offset or penalty its rounding could hide whole terms, and it would pass every check without being exact.
_RESOLUTION, _SMALL_GAP = 0.01, 0.1
# Of the typical change between the first strings. Values with a step below the first share are taken to be
# rounded. Below the second, they are if rounding can explain most terms. Whole numbers are often exact, and
# must be below the third for that.
_FINE_STEP, _COARSE_STEP, _COARSE_WHOLE_STEP = 2e-5, 0.3, 0.05
_ENOUGH_TERMS, _SURE_OF_STEP = 6, 200  # to judge that; and so many that it would have shown


class Pace(NamedTuple):
    spent: int
    budget: int
    round: int  # the strings that the caller evaluates side by side


class ExactLearning:
    def __init__(self, seen: Seen, pace: Pace, without: Part | None) -> None:
        """It begins at the best string so far, and also learns from all earlier strings."""
        self.seen, self.rng, self.n = seen, seen.moves.rng, len(seen.best)
        spent, budget = self.evaluations, self.budget = pace.spent, pace.budget
        self.began, self.own = spent, 0
        _, fitness = seen.history()
        per_locus = int(min(_TERMS_PER_EVALUATION * (budget - spent), MAX_WINDOW_SAMPLE)) // self.n
        widest = min(per_locus.bit_length(), self.n // 2, MAX_PROBED_ORDER)
        self.step, self.is_rounded = _step(fitness)
        # There may well be a sparse model, which it cannot find.
        self.needs_regression = (budget - spent) // pace.round < min(
            _LEAST_ROUNDS, _ROUNDS_PER_LOCUS * self.n
        )
        self.locality: Locality | None = None
        if widest and without != "windows" and not self.needs_regression:
            self.locality = Locality(seen.best, widest, seen, self.step)
        self.windows: ExactWindows | None = None
        self.prober: Prober | None = None
        self.polynomial: Polynomial | None = None  # the prober's, which outlives it
        self.checker: Checker | None = None
        self.has_probed = self.n > MAX_PROBED_LOCI or without == "probing" or self.needs_regression
        self.unfinished: Model | None = None  # the last model that was refuted, or given up
        self.unprobed: list[int] = []  # by that model
        self.is_sparse = False  # That was exact, as far as it went.
        self.is_nested = False  # It found small blocks of loci, and larger ones beyond its reach.
        self.resolution = _RESOLUTION * _small_gap(fitness)
        self.unseen = Unseen()

    @property
    def share(self) -> float:
        """Of the evaluations since it began."""
        return self.own / max(1, self.evaluations - self.began)

    @property
    def is_active(self) -> bool:
        return bool(self.locality or self.windows or self.prober or self.checker or not self.has_probed)

    def ask(self, count: int) -> Array:
        """What it needs next, if anything. `count` strings can be evaluated side by side; 0 if any number."""
        if self.locality:
            if len(genomes := self.locality.ask()):
                return genomes
            self._try_windows(self.locality.width)
        if windows := self.windows:
            if len(genomes := windows.ask(count or windows.batch)):
                return genomes
            self.windows = None
            if not windows.is_refuted and windows.tolerance < self.resolution:
                self.unseen = windows.unseen
                model = windows.model(self.evaluations)
                self.checker = Checker(model, windows.tolerance, windows.tolerance, self.unseen, self.seen)
        if not self.checker and not self.has_probed:
            self.has_probed = True
            self.prober = Prober(
                self.seen.best, self.budget - self.evaluations, self.rng, self.step * self.is_rounded
            )
            self.polynomial = self.prober.polynomial
            self.prober.tell(*self.seen.history())
        if self.prober and not self.checker:
            return self._probe(self.prober, max(count, 1) + len(self.seen.waiting))
        return self.seen.moves.uniform(0)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Of strings that it asked for, and that were evaluated before it began."""
        if self.prober:
            self.prober.tell(genomes, fitness)

    def note(self, genomes: Array, fitness: Floats, source: object) -> None:
        """Of all new strings, whoever chose them."""
        self.evaluations += len(fitness)
        self.own += len(fitness) * (source is not None and source in (self, self.checker))
        if self.checker and not self.checker.passes(genomes, fitness, source is self.checker):
            self.unfinished, self.checker = self.checker.model, None
        if self.prober:
            self.prober.charge(len(fitness), source is self)
        if self.checker:
            return
        if self.windows:
            self.windows.note(genomes, fitness)
        if self.prober:
            self.prober.tell(genomes, fitness)

    def learned(self) -> Learned | None:
        """Of the latest model, finished or not."""
        if self.checker:
            return summarise(self.checker.model, self.unseen, self.seen, self.checker, self.polynomial)
        if self.windows and len(self.windows.values):
            return summarise(self.windows.model(self.evaluations), self.windows.unseen, self.seen)
        model = self._probed(self.prober) if self.prober else self.unfinished
        unprobed = self.prober.unprobed if self.prober else self.unprobed
        return (
            replace(summarise(model, self.unseen, self.seen, None, self.polynomial), unprobed=unprobed)
            if model
            else None
        )

    def _try_windows(self, width: int | None) -> None:
        self.locality = None
        genomes, fitness = self.seen.history()
        if width and np.abs(fitness).max() < LARGEST_VALUE and fitness.max() > fitness.min():
            windows = Windows(self.seen.moves.space.sizes, width, 0)
            if tree := plan(self.n, windows.scopes.tolist(), MAX_TREE_CELLS):
                self.windows = ExactWindows(windows, tree, self.seen, fitness)
                for first in range(0, len(fitness), _ROWS_AT_ONCE):
                    self.windows.note(genomes[first:][:_ROWS_AT_ONCE], fitness[first:][:_ROWS_AT_ONCE])

    def _probe(self, prober: Prober, count: int) -> Array:
        was_complete = prober.is_complete  # If so, a check has failed where the polynomial sees no error.
        prober.has_failed |= (saw_rounding := self._takes_rounding_for_terms(prober))
        if len(genomes := prober.ask(count)):
            return genomes
        model, polynomial = self._probed(prober), prober.polynomial
        tolerance = 2 * polynomial.rounding  # The change of basis rounds too.
        if prober.is_complete and not was_complete and tolerance < self.resolution:
            self.unseen = Unseen()
            self.checker = Checker(model, tolerance, 2 * polynomial.tolerance, self.unseen, self.seen)
            return genomes
        self.prober, self.unfinished, self.unprobed = None, model, prober.unprobed
        self.needs_regression = saw_rounding or (self.is_rounded and prober.is_too_deep)
        self.is_sparse = prober.is_sparse and tolerance < self.resolution and not self.needs_regression
        self.is_nested = self.is_sparse and (prober.is_too_deep or prober.count == self.n)
        # What it has learned may still give a good string, with the other loci as they were.
        peak = model.peak(1, prober.base, self.rng)
        peak[self.unprobed] = prober.base[self.unprobed]
        return peak[None]

    def _takes_rounding_for_terms(self, prober: Prober) -> bool:
        terms = prober.polynomial.terms
        if not self.step or self.is_rounded or len(terms.sets) > _SURE_OF_STEP:
            return False
        count = np.count_nonzero(terms.sizes > 1)
        return bool(count >= _ENOUGH_TERMS and 2 * len(prober.polynomial.beyond_rounding(self.step)) < count)

    def _probed(self, prober: Prober) -> Model:
        terms, weights = prober.polynomial.walsh(prober.base)
        return Model.plain("sparse", terms, weights, np.zeros((len(terms), 1)), self.n, self.evaluations)


def _step(fitness: Floats) -> tuple[float, bool]:
    """The step to which these values may have been rounded, or 0, and whether to assume that they were."""
    values = fitness[np.abs(fitness) < LARGEST_VALUE]
    changes = np.abs(np.diff(values))
    if not changes.any():
        return 0.0, False
    step, typical = step_of(values), float(np.median(changes[changes > 0]))
    coarse = _COARSE_WHOLE_STEP if step.is_integer() else _COARSE_STEP
    return step if step < coarse * typical else 0.0, 0 < step < _FINE_STEP * typical


def _small_gap(fitness: Floats) -> float:
    """Between neighbouring values that differ by more than their own rounding."""
    values = np.unique(fitness[np.abs(fitness) < LARGEST_VALUE])
    gaps = np.diff(values)
    gaps = gaps[gaps > rounding(1, 0) * np.abs(values[1:])]
    return float(np.quantile(gaps, _SMALL_GAP, method="lower")) if len(gaps) else 0.0

"""The attempt to know the fitness exactly: a test for windows, then windows or probing, and then checks."""

from dataclasses import replace

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.exact.checker import Checker
from maxent_eda.gibbs.exact.locality import Locality, MissingValues
from maxent_eda.gibbs.exact.polynomial import Polynomial
from maxent_eda.gibbs.exact.prober import Prober
from maxent_eda.gibbs.exact.windows import ExactWindows
from maxent_eda.gibbs.limits import MAX_PROBED_LOCI, MAX_PROBED_ORDER, MAX_TREE_CELLS, MAX_WINDOW_SAMPLE
from maxent_eda.gibbs.rounding import LARGEST_VALUE, float_error, step_of
from maxent_eda.gibbs.strategy import Part
from maxent_eda.gibbs.walsh.model import Model, Unseen
from maxent_eda.gibbs.walsh.summary import summarise
from maxent_eda.graphical.tree import plan
from maxent_eda.models.learned import Learned
from maxent_eda.models.window_process import Windows

LEAST_BUDGET = 4  # With fewer evaluations per locus, no model of interactions could be finished.
# Each step of a bisection takes a round, however many strings that could hold. With fewer rounds than both
# of these, regression does better.
_LEAST_ROUNDS = 250
_ROUNDS_PER_LOCUS = 4
_TERMS_PER_EVALUATION = 1.5  # The optimum of windows is found before all their terms are known.
_ROWS_AT_ONCE = 256  # The cost of one update of the windows is cubic in its rows.
# A model must tell apart values that differ by this share of a small gap among those seen. Beside a huge
# offset or penalty its rounding could hide whole terms, and it would pass every check without being exact.
_RESOLUTION = 0.01
_SMALL_GAP = 0.1  # a quantile of the gaps
# These three are shares of the typical change between the first values.
_FINE_STEP = 2e-5  # Values with a smaller step are taken to be rounded.
_COARSE_STEP = 0.3  # Values with a smaller step are taken to be rounded if that can explain most terms.
_COARSE_WHOLE_STEP = 0.05  # Whole numbers are often exact, so for them this replaces the last.
# Whether rounding explains most terms is judged from so many on, until there are so many that it has shown.
_ENOUGH_TERMS = 6
_SURE_OF_STEP = 200
_LEAST_CHECKS = 8  # Rounding spoils a third of predictions or more, and so shows within these.
_SPARSITY = 8  # With fewer strings in the space for each term, a model is only a list of the values.


class ExactLearning:
    batch = 0  # Each stage chooses its own.

    def __init__(
        self, archive: Archive, spent: int, budget: int, round_size: int, without: Part | None
    ) -> None:
        """Begin at the archive's best string, when `spent` of the `budget` evaluations have been made.

        The caller evaluates `round_size` strings side by side. `without` names a part to leave out.
        """
        self.archive = archive
        self.n = len(archive.best)
        self.budget = budget
        self.evaluations = self.began_at = spent
        self.own_evaluations = 0
        _, fitness = archive.history()
        fitness = fitness[np.abs(fitness) < LARGEST_VALUE]
        per_locus = int(min(_TERMS_PER_EVALUATION * (budget - spent), MAX_WINDOW_SAMPLE)) // self.n
        widest = min(per_locus.bit_length(), self.n // 2, MAX_PROBED_ORDER)
        self.step, self.is_rounded = _rounding_of(fitness)
        rounds = (budget - spent) // round_size
        # If this is true, there may well be a sparse model that only regression can find.
        self.needs_regression = rounds < min(_LEAST_ROUNDS, _ROUNDS_PER_LOCUS * self.n)
        tests_windows = widest and without != "windows" and not self.needs_regression
        self.locality = Locality(archive, widest, self.step) if tests_windows else None
        self.windows: ExactWindows | None = None
        self.prober: Prober | None = None
        self.polynomial: Polynomial | None = None  # the prober's, which outlives it
        self.checker: Checker | None = None
        self.may_probe = self.n <= MAX_PROBED_LOCI and without != "probing" and not self.needs_regression
        self.unfinished: Model | None = None  # the last model that was refuted, or given up
        self.unprobed: list[int] = []  # the loci that this model did not reach
        self.is_sparse = False  # That model was exact, as far as it went.
        self.is_nested = False  # It found small blocks of loci, and larger ones beyond its reach.
        self.resolution = _RESOLUTION * _small_gap(fitness)
        self.unseen = Unseen()

    @property
    def share(self) -> float:
        """Its share of the evaluations since it began."""
        return self.own_evaluations / max(1, self.evaluations - self.began_at)

    @property
    def is_active(self) -> bool:
        return bool(self.locality or self.windows or self.prober or self.checker or self.may_probe)

    def ask(self, count: int) -> Array:
        """Return the strings that the current stage needs, as rows, and move on from stages that have ended.

        The stages are a test for windows of adjacent loci, the learning of their tables, and probing. `count`
        strings can be evaluated side by side, or any number if it is 0. There are no rows while a model is
        being checked, since the checker takes its own turns, or once every stage has failed. Each row has n
        bits, and there may be more or fewer than `count`.
        """
        if self.locality:
            try:
                self._start_windows(self.locality.width())
            except MissingValues as missing:
                return np.asarray(missing.args[0])
            self.locality = None
        if self.windows:
            if len(genomes := self.windows.ask(count or self.windows.batch)):
                return genomes
            tolerance = self.windows.tolerance
            if not self.windows.is_refuted and tolerance < self.resolution:
                self.unseen = self.windows.unseen
                model = self.windows.model(self.evaluations)
                self.checker = Checker(model, tolerance, tolerance, self.unseen, self.archive)
            self.windows = None
        if self.may_probe and not self.checker:
            self.may_probe = False
            step = self.step if self.is_rounded else 0.0
            left = self.budget - self.evaluations
            self.prober = Prober(self.archive.best, left, self.archive.moves.rng, step)
            self.polynomial = self.prober.polynomial
            self.prober.tell(*self.archive.history())
        if self.prober and not self.checker:
            return self._probe(self.prober, max(count, 1) + len(self.archive.waiting))
        return self.archive.moves.uniform(0)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Receive the values of strings that it asked for, but that had been evaluated before."""
        if self.prober:
            self.prober.tell(genomes, fitness)

    def note(self, genomes: Array, fitness: Floats, proposer: object) -> None:
        """Learn from newly evaluated rows, whichever strategy proposed them. They may refute the model.

        `genomes` is (strings, n) bits, `fitness` has a value for each, and `proposer` is the one strategy
        that chose them all, or None. They are counted against the budget. A finished model that mispredicts a
        value is moved to `unfinished`, and its checks end.
        """
        self.evaluations += len(fitness)
        if proposer is not None and proposer in (self, self.checker):
            self.own_evaluations += len(fitness)
        if self.checker and not self.checker.passes(genomes, fitness, proposer is self.checker):
            self.unfinished = self.checker.model
            self.checker = None
        if self.prober:
            self.prober.charge(len(fitness), proposer is self)
        if self.windows:
            self.windows.note(genomes, fitness)
        if self.prober and not self.checker:
            self.prober.tell(genomes, fitness)

    def learned(self) -> Learned | None:
        """Return the user's summary of the model that is being checked or learned, or else of `unfinished`.

        That is the last model that failed a check, or that probing gave up. The result is None if there is
        none of these. Only a model that has finished its checks can be marked as exact.
        """
        if self.checker:
            model = self.checker.model
            # Windows fit any values until they are finished, so only later checks test them.
            has_checks = self.polynomial is not None or self.checker.passed >= _LEAST_CHECKS
            return self.checker.with_claim(self._summary(model, self.checker.is_exact and has_checks))
        if self.windows and len(self.windows.values):
            step = step_of(self.archive.history()[1])
            return summarise(self.windows.model(self.evaluations), self.windows.unseen, step)
        if self.prober:
            return replace(self._summary(self.prober.model(self.evaluations)), unprobed=self.prober.unprobed)
        return replace(self._summary(self.unfinished), unprobed=self.unprobed) if self.unfinished else None

    def _summary(self, model: Model, is_tested: bool = False) -> Learned:
        """Return the user's summary of `model`, without the pairs of loci that rounding could have made.

        `is_tested` says that the model is finished and has predicted its checks exactly. If it also has few
        terms for the size of the space, the values are taken to be unrounded. The summary never claims that
        the model is exact.
        """
        is_unrounded = is_tested and _SPARSITY * len(model.terms) < self.archive.space_size
        step = 0.0 if is_unrounded else step_of(self.archive.history()[1])
        # A polynomial fits the rounding exactly, and so has no posterior error to judge its terms by.
        clear_terms = self.polynomial.beyond_rounding(step) if self.polynomial else None
        return summarise(model, self.unseen, step, clear_terms, is_tested)

    def _start_windows(self, width: int | None) -> None:
        """Set `windows` to a learner of one table for each run of `width` adjacent loci on the ring.

        All values so far are queued for it. Nothing is done if the width is None, the values are constant or
        huge, or the junction tree would be too large.
        """
        genomes, fitness = self.archive.history()
        if width and np.abs(fitness).max() < LARGEST_VALUE and fitness.max() > fitness.min():
            windows = Windows(self.archive.moves.space.sizes, width, 0)
            if tree := plan(self.n, windows.scopes.tolist(), MAX_TREE_CELLS):
                self.windows = ExactWindows(windows, tree, self.archive, fitness)
                for first in range(0, len(fitness), _ROWS_AT_ONCE):
                    self.windows.note(genomes[first:][:_ROWS_AT_ONCE], fitness[first:][:_ROWS_AT_ONCE])

    def _probe(self, prober: Prober, count: int) -> Array:
        """Return about `count` of the prober's next strings, as (strings, n) bits, or deal with its end.

        If it has just finished with a precise enough model, `checker` is set to test that, and there are no
        rows. At any other end the prober is dropped, its model is kept in `unfinished`, and the one row is
        that model's best string. `unprobed`, `needs_regression`, `is_sparse` and `is_nested` then record what
        it found.
        """
        was_complete = prober.is_complete  # If so, a check has failed where the polynomial sees no error.
        saw_rounding = self._takes_rounding_for_terms(prober.polynomial)
        prober.has_failed |= saw_rounding
        if len(genomes := prober.ask(count)):
            return genomes
        model = prober.model(self.evaluations)
        rounding = 2 * prober.polynomial.float_error  # The change of basis rounds too.
        if prober.is_complete and not was_complete and rounding < self.resolution:
            self.unseen = Unseen()
            tolerance = 2 * prober.polynomial.tolerance
            self.checker = Checker(model, rounding, tolerance, self.unseen, self.archive)
            return genomes
        self.prober = None
        self.unfinished = model
        self.unprobed = prober.unprobed
        self.needs_regression = saw_rounding or (self.is_rounded and prober.is_too_deep)
        self.is_sparse = prober.is_sparse and rounding < self.resolution and not self.needs_regression
        self.is_nested = self.is_sparse and (prober.is_too_deep or prober.joined_count == self.n)
        # What it has learned may still give a good string, with the other loci as they were.
        peak = model.peak(1, prober.base, self.archive.moves.rng)
        peak[self.unprobed] = prober.base[self.unprobed]
        return peak[None]

    def _takes_rounding_for_terms(self, polynomial: Polynomial) -> bool:
        """Return whether most of the polynomial's interactions could come from rounding that it ignores."""
        if not self.step or self.is_rounded or len(polynomial.terms.sets) > _SURE_OF_STEP:
            return False
        count = np.count_nonzero(polynomial.terms.sizes > 1)
        return bool(count >= _ENOUGH_TERMS and 2 * len(polynomial.beyond_rounding(self.step)) < count)


def _rounding_of(values: Floats) -> tuple[float, bool]:
    """Return the step to which these values may have been rounded, or 0, and whether to assume they were.

    `values` are fitness values in the order of their evaluation. The step is 0 too if it is so coarse, beside
    the median change from one value to the next, that they are more likely to be exact. Rounding is assumed
    only for a very fine step.
    """
    changes = np.abs(np.diff(values))
    if not changes.any():
        return 0.0, False
    step = step_of(values)
    typical = float(np.median(changes[changes > 0]))
    coarse = _COARSE_WHOLE_STEP if step.is_integer() else _COARSE_STEP
    return (step if step < coarse * typical else 0.0), 0 < step < _FINE_STEP * typical


def _small_gap(fitness: Floats) -> float:
    """Return a low quantile of the gaps between the sorted values, or 0 if none is above rounding error."""
    values = np.unique(fitness)
    gaps = np.diff(values)
    gaps = gaps[gaps > float_error(1, 0) * np.abs(values[1:])]
    return float(np.quantile(gaps, _SMALL_GAP, method="lower")) if len(gaps) else 0.0

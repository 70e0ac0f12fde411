"""Tests whether the fitness is a sum of tables on adjacent loci, and if so learns the tables exactly."""

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.exact.checker import Checker
from maxent_eda.gibbs.exact.learning import ExactLearning
from maxent_eda.gibbs.limits import MAX_PROBED_ORDER, MAX_TREE_CELLS, MAX_WINDOW_SAMPLE
from maxent_eda.gibbs.rounding import LARGEST_VALUE, step_of
from maxent_eda.gibbs.strategy import Evaluated
from maxent_eda.gibbs.walsh.summary import summarise
from maxent_eda.gibbs.windows.locality import Locality, MissingValues
from maxent_eda.gibbs.windows.ring import Windows
from maxent_eda.gibbs.windows.tables import WindowTables
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.models.learned import Learned

_TERMS_PER_EVALUATION = 1.5  # The optimum of windows is found before all their terms are known.
_LEAST_BATCH = 8  # A junction tree maximises so many draws in the time of one.
_BATCHES = 128  # It knows every table after so many. More would take longer, and save few evaluations.
_LEAST_CHECKS = 8  # Rounding spoils a third of predictions or more, and so shows within these.


class WindowLearning(ExactLearning):
    name = "windows"
    locality: Locality | None = None  # until the test has ended
    windows: WindowTables | None = None  # from then until the tables are known
    tree: JunctionTree | None = None  # of those windows

    @property
    def batch(self) -> int:
        if self.windows:
            return max(_LEAST_BATCH, self.windows.capacity // _BATCHES)
        return self.checker.batch if self.checker else 1

    def observe(self, evaluated: Evaluated) -> None:
        was_checking = self.checker is not None
        super().observe(evaluated)
        if was_checking and not self.checker:
            self.has_ended = True
        if self.windows and evaluated.is_new and not self.has_ended:
            self.windows.note(evaluated.genomes, evaluated.fitness)

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        return diagnosis._replace(may_be_local=True) if self.is_active(diagnosis) else diagnosis

    def learned(self, diagnosis: Diagnosis) -> Learned | None:
        """Return the user's summary of the tables that are being checked or learned, or that were refuted."""
        if diagnosis.is_noisy:
            return None
        if self.checker:
            # Windows fit any values until they are finished, so only later checks test them.
            is_tested = self.checker.is_exact and self.checker.passed >= _LEAST_CHECKS
            return self.checker.with_claim(self._summary(self.checker.model, is_tested))
        if self.windows and len(self.windows.values):
            step = step_of(self.archive.told_values())
            return summarise(self.windows.model(self.archive.count), self.windows.unseen, step)
        return self._summary(self.unfinished) if self.unfinished else None

    def _begin(self, left: int) -> None:
        n = len(self.archive.best)
        per_locus = int(min(_TERMS_PER_EVALUATION * left, MAX_WINDOW_SAMPLE)) // n
        widest = min(per_locus.bit_length(), n // 2, MAX_PROBED_ORDER)
        self.locality = Locality(self.archive, widest, self.rounding) if widest else None

    def _needed(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return the strings of the test for windows, and then about `count` that teach their tables.

        There are no rows once the tables are known, which sets `checker`, or once windows are ruled out.
        """
        if self.locality:
            try:
                self._start_windows(self.locality.width())
            except MissingValues as missing:
                return np.asarray(missing.args[0])
            self.locality = None
            if self.windows and diagnosis.round_size == 1:
                count = self.batch
        if self.windows and self.tree:
            if self.windows.catch_up():
                peaks = maximise(self.tree, self.windows.draws(count))[1]
                is_new = self.archive.are_new(peaks)
                return np.where(is_new[:, None], peaks, self.archive.moves.uniform(count))
            tolerance = self.windows.tolerance
            if not self.windows.is_refuted and tolerance < self.rounding.resolution:
                self.unseen = self.windows.unseen
                model = self.windows.model(self.archive.count)
                self.checker = Checker(model, tolerance, tolerance, self.unseen, self.archive)
            self.windows = None
        self.has_ended = self.checker is None
        return self.archive.moves.uniform(0)

    def _start_windows(self, width: int | None) -> None:
        """Set `windows` to a learner of one table for each run of `width` adjacent loci on the ring.

        All values so far are queued for it. Nothing is done if the width is None, the values are constant or
        huge, or the junction tree would be too large.
        """
        genomes, fitness = self.archive.history()
        if width and np.abs(fitness).max() < LARGEST_VALUE and fitness.max() > fitness.min():
            moves = self.archive.moves
            windows = Windows(moves.space.sizes, width)
            self.tree = plan(moves.space.n, windows.scopes.tolist(), MAX_TREE_CELLS)
            if self.tree:
                walsh_terms = 1 + moves.space.n * 2 ** (width - 1)
                self.windows = WindowTables(windows, 0.0, walsh_terms, fitness, moves.rng)
                self.windows.note(genomes, fitness)

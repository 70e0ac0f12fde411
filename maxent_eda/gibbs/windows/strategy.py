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
from maxent_eda.gibbs.windows.tables import ExactWindows
from maxent_eda.graphical.tree import plan
from maxent_eda.models.learned import Learned
from maxent_eda.models.window_process import Windows

_TERMS_PER_EVALUATION = 1.5  # The optimum of windows is found before all their terms are known.
_ROWS_AT_ONCE = 256  # The cost of one update of the windows is cubic in its rows.
_LEAST_CHECKS = 8  # Rounding spoils a third of predictions or more, and so shows within these.


class WindowLearning(ExactLearning):
    name = "windows"
    locality: Locality | None = None  # until the test has ended
    windows: ExactWindows | None = None  # from then until the tables are known

    @property
    def batch(self) -> int:
        stage = self.checker or self.windows
        return stage.batch if stage else 1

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
            step = step_of(self.archive.history()[1])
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
                count = self.windows.batch
        if self.windows:
            if len(genomes := self.windows.ask(count)):
                return genomes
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
            windows = Windows(self.archive.moves.space.sizes, width, 0)
            if tree := plan(len(windows.sizes), windows.scopes.tolist(), MAX_TREE_CELLS):
                self.windows = ExactWindows(windows, tree, self.archive, fitness)
                for first in range(0, len(fitness), _ROWS_AT_ONCE):
                    self.windows.note(genomes[first:][:_ROWS_AT_ONCE], fitness[first:][:_ROWS_AT_ONCE])

"""Search by a Gaussian process: what it is fitted to, when, and how much of the budget it deserves."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import IDLE_SHARE, MAX_PROCESS_LOCI, MAX_PROCESS_SAMPLE
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.process.covariance import Covariance
from maxent_eda.gibbs.process.distances import Distances
from maxent_eda.gibbs.process.importance import total_effects
from maxent_eda.gibbs.process.improvement import Chooser
from maxent_eda.gibbs.process.posterior import Process, fitted
from maxent_eda.gibbs.process.warp import BENDS, is_faint, lifted, shortfalls, warped
from maxent_eda.gibbs.strategy import Evaluated, Strategy

# These decide when it fits.
_FIRST_FIT = 8  # strings before the model chooses
_GROWTH = 1.15  # of the evaluations between fits of the covariance, which cost a dozen posteriors each
_FIT_STEPS = 10  # of the optimiser; each fit goes on from the last
_FIT_SAMPLE = 250  # strings; more would change the hyperparameters little, at a cubic cost

# These decide what it evaluates.
_UNTRIED_UNTIL = 1 / 3  # of the budget; so long, each string tries a new letter, if any is left
_STEPS = 3  # of a climb from the best strings; farther off, a string promises only because nothing is known
_LOST_AFTER = 8  # After so many infeasible strings in a row, it keeps to single steps.
_DOUBLING_STALL = 20  # A stall shows that the model is too sure. One of this length doubles its deviations.
_MOST_WIDENING = 2.5  # With wider deviations the search would be close to random.

# These decide how many evaluations it gets. It has them all while its sample holds every value.
_LATER_SHARE = 0.3  # After that the searches without a model, which cost far less, get most.
_JUDGED_FROM = 100  # evaluations; a model that does not beat chance by then gives way

# These apply only to plain bits, where other models may do better.
_SMALL_BUDGET = 200  # Up to this it begins, since exact learning would leave too little for the search.
_EXACT_PER_LOCUS = 5  # It also begins with fewer evaluations per locus, which no exact model could do with.
_LEAST_STALL = 20  # It has stalled after so many evaluations without a new best, and at least n.
_STALLED_SHARE = 0.5  # The GA does better on plateaus and steps.
_SCATTERED_SHARE = 0.4  # of the budget, for regression under noise: only scattered strings show small effects


class ProcessSearch(Strategy):
    """It evaluates the strings with the highest expected improvement."""

    name = "process"

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        self.space = archive.moves.space
        self.covariance = Covariance(Distances(self.space), is_noisy=False)
        self.feasibility_covariance = self.covariance
        self.bend = BENDS[0]
        self.refit_at = 0.0  # evaluations
        self.predicts = True  # at the last fit
        self.has_pattern = False  # in which strings are infeasible; gaps at random must not steer it
        self.improved_at = 0  # evaluations
        self.first_stall_at: int | None = None

    @classmethod
    def suits(cls, space: Space) -> bool:
        return space.n <= MAX_PROCESS_LOCI

    @property
    def batch(self) -> int:
        if self.archive.is_flat:
            return max(_FIRST_FIT, self.archive.count // 4)
        return 1 + self.archive.count // 128  # A posterior costs more, and one value less, as they add up.

    @property
    def stall(self) -> int:
        """The evaluations since the last new best string."""
        return self.archive.count - self.improved_at

    @property
    def has_stalled(self) -> bool:
        return self.stall > max(_LEAST_STALL, self.space.n)

    def observe(self, evaluated: Evaluated) -> None:
        if evaluated.is_best:
            self.improved_at = self.archive.count
        if self.first_stall_at is None and self.has_stalled:
            self.first_stall_at = self.archive.count

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        """Add its merit, and whether it leads.

        On plain bits it takes no part if the budget is more than its sample holds, or covers the whole space.
        """
        if not self.space.is_plain:
            return diagnosis._replace(process_merit=self._merit())
        if diagnosis.budget > min(MAX_PROCESS_SAMPLE, self.archive.space_size - 1):
            return diagnosis
        merit = self._merit()
        if diagnosis.is_noisy:
            has_scattered = diagnosis.evaluations >= _SCATTERED_SHARE * diagnosis.budget
            return diagnosis._replace(process_merit=merit, process_leads=has_scattered and merit == 1)
        if self.has_stalled:
            merit = min(merit, _STALLED_SHARE)
        if diagnosis.budget > _SMALL_BUDGET and diagnosis.budget >= _EXACT_PER_LOCUS * self.space.n:
            return diagnosis._replace(process_merit=merit)
        # It takes the place of the opening, which would see nothing but losses once the process has climbed.
        return diagnosis._replace(
            process_merit=merit,
            process_leads=self.first_stall_at is None and merit == 1,
            opened_at=self.first_stall_at or diagnosis.budget,
            is_blind=False,
            is_misled=False,
        )

    def _merit(self) -> float:
        """Return the share of the next evaluations that its predictions and its cost justify."""
        if not self.predicts and self.archive.count >= _JUDGED_FROM:
            return IDLE_SHARE
        return 1.0 if self.archive.count < MAX_PROCESS_SAMPLE else _LATER_SHARE

    @one_blas_thread
    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Refit the model if that is due, and return up to `count` rows that it finds promising.

        Until it has enough values that differ, the rows have the least used letters, or are neighbours of the
        best string if only feasibility has varied.
        """
        archive = self.archive
        genomes, fitness = archive.history()
        waiting = archive.waiting_genomes()
        used = np.vstack([genomes, waiting])
        if len(fitness) < _FIRST_FIT or archive.is_flat:
            return archive.feasible_near(archive.moves.least_used(used, count))
        if not _values_vary(fitness):
            return archive.moves.neighbours(np.tile(archive.best, (count, 1)))
        if archive.count >= self.refit_at:
            self._refit(genomes, fitness, diagnosis.is_noisy)
        untried = None
        if len(used) < _UNTRIED_UNTIL * diagnosis.budget:
            untried = archive.moves.uses(used) == 0
            count = min(count, untried.sum(axis=1).max() or count)
        sampled, own = _sample(genomes, fitness, MAX_PROCESS_SAMPLE)
        process = Process(self.covariance, sampled, warped(lifted(shortfalls(own)), self.bend).values)
        process.scale *= min(_MOST_WIDENING, 1 + self.stall / _DOUBLING_STALL) ** 2
        chooser = Chooser(
            archive,
            process=process.believing(waiting[-_FIT_SAMPLE:]),
            feasibility=self._feasibility(genomes, fitness, MAX_PROCESS_SAMPLE) if self.has_pattern else None,
            steps=_STEPS if (fitness[-_LOST_AFTER:] > -np.inf).any() else 1,
            untried=untried,
        )
        return chooser.choose(count)

    @one_blas_thread
    def recommendation(self) -> Array | None:
        """Return, as one row, the evaluated string with the highest posterior mean, or None before a fit."""
        if not self.refit_at:
            return None
        process = self._unwarped(Covariance(self.covariance.distances, is_noisy=True))
        return process.genomes[[process.own_means.argmax()]]

    @one_blas_thread
    def importance(self) -> Floats | None:
        """Return each locus's total effect, or None if a process predicts no better than chance."""
        if not _values_vary(self.archive.told_values()):
            return None
        process = self._unwarped(self.covariance)
        return total_effects(process, self.archive.moves) if process.beats_chance else None

    def _unwarped(self, start: Covariance) -> Process:
        """Return a process that is fitted afresh, from the covariance `start`, to the values as they are."""
        genomes, fitness = _sample(*self.archive.history(), MAX_PROCESS_SAMPLE)
        values = warped(shortfalls(fitness), BENDS[0]).values
        values -= values.mean()
        return Process(fitted(start, genomes, values, 4 * _FIT_STEPS), genomes, values)

    def _refit(self, genomes: Array, fitness: Floats, is_noisy: bool) -> None:
        """Choose the warp, fit the covariances of values and of feasibility, and judge both processes."""
        self.refit_at = _GROWTH * self.archive.count
        if is_noisy != self.covariance.is_noisy:
            self.covariance = Covariance(self.covariance.distances, is_noisy)
        sampled, own = _sample(genomes, fitness, _FIT_SAMPLE)
        shortfall = lifted(shortfalls(own))
        process = Process(self.covariance, sampled, shortfall)

        def log_density(bend: float) -> float:
            values, log_slope = warped(shortfall, bend)
            return float(log_slope - len(values) * np.log(values @ process.solve(values)) / 2)

        # A bend spreads out the good values, and so would undo the lifting of the faint ones.
        self.bend = BENDS[0] if is_faint(shortfalls(own)) else max(BENDS, key=log_density)
        values = warped(shortfall, self.bend).values
        self.covariance = fitted(self.covariance, sampled, values, _FIT_STEPS)
        self.predicts = Process(self.covariance, sampled, values).beats_chance
        self.has_pattern = False
        if feasibility := self._feasibility(genomes, fitness, _FIT_SAMPLE):
            covariance = fitted(feasibility.covariance, feasibility.genomes, feasibility.values, _FIT_STEPS)
            self.feasibility_covariance = covariance
            self.has_pattern = Process(covariance, feasibility.genomes, feasibility.values).beats_chance

    def _feasibility(self, genomes: Array, fitness: Floats, most: int) -> Process | None:
        """Fit the latest strings with −1 if infeasible and else 0. Return None if all are feasible."""
        is_infeasible = fitness[-most:] == -np.inf
        if not is_infeasible.any():
            return None
        return Process(self.feasibility_covariance, genomes[-most:], np.where(is_infeasible, -1.0, 0.0))


def _values_vary(fitness: Floats) -> bool:
    finite = fitness[np.isfinite(fitness)]
    return bool(len(finite) and finite.min() < finite.max())


def _sample(genomes: Array, fitness: Floats, most: int) -> tuple[Array, Floats]:
    """Return at most about so many feasible strings and their values: the best, the latest and the worst."""
    rows = np.flatnonzero(fitness > -np.inf)
    if len(rows) > most:
        rows = rows[np.argsort(-fitness[rows], kind="stable")]
        best_finite = rows[np.isfinite(fitness[rows])][0]  # With the worst, it keeps the values varied.
        best = rows[: most // 2]
        latest = np.sort(rows[most // 2 :])[-most // 2 :]
        rows = np.unique([*best, *latest, best_finite, rows[-1]])
    return genomes[rows], fitness[rows]

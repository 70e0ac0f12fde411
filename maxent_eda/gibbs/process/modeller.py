"""Search by Gaussian processes, in spaces that Walsh terms do not cover: other alphabets, or limited ones."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import MAX_HAMMING_SAMPLE, MAX_PROCESS_LOCI
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.process.upper_bound import UpperBound
from maxent_eda.gibbs.sample import Sample
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.models.process import Hamming, Process

_FIRST_FIT = 16  # uniform strings before the model chooses; fewer say little of the values' spread
_GROWTH = 1.3  # of the evaluations between fits of the covariance, which cost a dozen posteriors each
_FEASIBILITY_FIT = 150  # the latest strings; few are enough to tell a pattern from chance
_LEAD = 2.0  # nats of evidence for such a pattern, which chance seldom gives
_ALONE_UNTIL = 500  # evaluations; so far the sample holds them all, and the bounds do a climber's work too
_LATER_SHARE = 0.3  # After that the searches without a model, which cost far less, get most.
_STEPS = 3  # from the best strings; farther off, a bound is high only because nothing is known
_LOST_AFTER = 8  # After so many infeasible strings in a row, it keeps to single steps.

# An upper bound is the mean plus so many deviations. What the last values teach can no longer be used.
_DEVIATIONS = 2.5
_LAST_DEVIATIONS = 1.5
_LAST_FROM = 0.85  # a share of the budget

# Values are raised to at most so many times as far below their median as the best is above it, so that a
# penalty does not drown the rest.
_FENCE = 6.0

# Where most strings do next to nothing, as most proteins do, faint activity shows the way. A root lifts the
# median to this share of the range. A lower power than the least would magnify only noise.
_LIFTED_MEDIAN = 0.4
_LEAST_POWER = 0.25


class ProcessModeller(Strategy):
    """It evaluates the strings with the highest upper bounds."""

    name = "process"

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        n = archive.moves.space.n
        self.sample = Sample(n, archive.moves.rng)
        self.refit_at = 0.0
        self.value_covariance = self.feasibility_covariance = Hamming.prior(n)
        self.has_pattern = False  # in which strings are infeasible; gaps at random must not steer it

    @classmethod
    def suits(cls, space: Space) -> bool:
        return not space.is_plain and space.n <= MAX_PROCESS_LOCI

    @property
    def batch(self) -> int:
        if self.archive.is_flat:
            return max(2, self.archive.count // 4)
        # At first each value is used soon, at half the cost of a posterior for every string.
        return 2 + self.archive.count // 100

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        """Add the share of the next evaluations that the model deserves: all at first, and later less."""
        merit = 1.0 if self.archive.count < _ALONE_UNTIL else _LATER_SHARE
        return diagnosis._replace(process_merit=merit)

    @one_blas_thread
    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Refit the model if that is due, and return up to `count` rows that it finds promising.

        Each row has n letters. Until it has enough values that differ, the rows are random, or are neighbours
        of the best string if only feasibility has varied.
        """
        moves = self.archive.moves
        fitness = self.sample.fitness
        feasible = fitness > -np.inf
        if self.sample.size < _FIRST_FIT or not (fitness > fitness.min()).any():
            return moves.balanced(count)
        if not self._values_vary():  # Only feasibility varies so far.
            return moves.neighbours(np.tile(self.archive.best, (count, 1)))
        if self.archive.count >= self.refit_at:
            self._refit()
        data = self._feasibility_data(MAX_HAMMING_SAMPLE) if self.has_pattern else None
        waiting = self.archive.waiting_genomes()
        is_last = self.archive.count + len(waiting) + count > _LAST_FROM * diagnosis.budget
        bound = UpperBound(
            process=Process(self.value_covariance, *self._value_data()),
            feasibility=Process(self.feasibility_covariance, *data) if data else None,
            deviations=_LAST_DEVIATIONS if is_last else _DEVIATIONS,
            steps=_STEPS if feasible[-_LOST_AFTER:].any() else 1,
        )
        return bound.choose(count, waiting[-MAX_HAMMING_SAMPLE:], self.archive)

    def observe(self, evaluated: Evaluated) -> None:
        """Add new values to the sample."""
        if evaluated.is_new:
            self.sample.add(evaluated.genomes, evaluated.fitness)

    @one_blas_thread
    def recommendation(self) -> Array | None:
        """Return, as one row, the evaluated string with the highest posterior mean, or None before a fit."""
        if not self.refit_at or not self._values_vary():
            return None
        genomes, values = self._value_data()
        return genomes[[Process(self.value_covariance, genomes, values).mean(genomes).argmax()]]

    def _values_vary(self) -> bool:
        return len(np.unique(self.sample.fitness[np.isfinite(self.sample.fitness)])) > 1

    def _refit(self) -> None:
        """Fit the covariance of the values, and set `refit_at`, the number of strings at the next fit.

        If any recent string was infeasible, it fits the covariance of feasibility, and sets `has_pattern` to
        whether that beats chance.
        """
        self.refit_at = _GROWTH * self.archive.count
        self.value_covariance = self.value_covariance.fitted(*self._value_data())
        if data := self._feasibility_data(_FEASIBILITY_FIT):
            self.feasibility_covariance = self.feasibility_covariance.fitted(*data)
            self.has_pattern = _beats_chance(Process(self.feasibility_covariance, *data))

    def _value_data(self) -> tuple[Array, Floats]:
        """Return the best and the latest feasible strings, as (strings, n) letters, and their scaled values.

        There are at most `MAX_HAMMING_SAMPLE`. Values far below the rest are raised first. A
        root then spreads them out if most lie near the lowest. They have mean 0 and variance 1 over all
        feasible strings in the sample, and not only those returned.
        """
        rows = np.flatnonzero(self.sample.fitness > -np.inf)
        values = _lifted(_fenced(self.sample.fitness[rows], _FENCE))
        ranked = np.argsort(-values, kind="stable")
        half = MAX_HAMMING_SAMPLE // 2
        kept = np.append(ranked[:half], np.sort(ranked[half:])[-half:])
        return self.sample.genomes[rows[kept]], values[kept]

    def _feasibility_data(self, latest: int) -> tuple[Array, Floats] | None:
        """Return the sample's last `latest` strings, with −1 for each infeasible one and 0 for the others.

        The result is None if all of them are feasible.
        """
        infeasible = self.sample.fitness[-latest:] == -np.inf
        return (self.sample.genomes[-latest:], np.where(infeasible, -1.0, 0.0)) if infeasible.any() else None


def _beats_chance(process: Process) -> bool:
    """Return whether the process has clearly more evidence than independent values with one mean."""
    variance = process.values.var()
    return not variance or bool(process.log_evidence + len(process.values) * np.log(variance) / 2 > _LEAD)


def _fenced(fitness: Floats, fence: float) -> Floats:
    """Return the values with mean 0 and variance 1, after raising those that lie far below the rest.

    None stays more than `fence` times as far below the median as the best is above it. The median is of the
    distinct finite values, since most strings may have one penalty. There must be at least two of those.
    Infinite values are clipped to the range of the others.
    """
    distinct = np.unique(fitness[np.isfinite(fitness)])
    least, middle, top = distinct[[0, (len(distinct) - 1) // 2, -1]].tolist()
    floor = max(least, middle - fence * (top - middle))
    values = np.clip(fitness, floor, top) / max(abs(floor), abs(top))  # Their squares must stay finite.
    values -= values.min()
    return np.asarray((values - values.mean()) / values.std())


def _lifted(values: Floats) -> Floats:
    """Return the values with mean 0 and variance 1, after taking a root if most lie near the lowest."""
    shares = (values - values.min()) / np.ptp(values)
    median = np.clip(np.median(shares), _LIFTED_MEDIAN ** (1 / _LEAST_POWER), _LIFTED_MEDIAN)
    shares **= np.log(_LIFTED_MEDIAN) / np.log(median)
    return np.asarray((shares - shares.mean()) / shares.std())

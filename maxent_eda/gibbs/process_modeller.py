"""Search by Gaussian processes, in spaces that Walsh terms do not cover: other alphabets, or limited ones."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.limits import MAX_HAMMING_SAMPLE, MAX_PROCESS_LOCI
from maxent_eda.gibbs.memory import Sample, Seen
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.optimism import Optimist
from maxent_eda.gibbs.window_peaks import WindowPeaks
from maxent_eda.models.process import Hamming, Process

_FIRST_FIT = 16  # uniform strings before the model chooses; fewer say little of the values' spread
_GROWTH = 1.3  # of the evaluations between fits of the covariance, which cost a dozen posteriors each
_FEASIBILITY_FIT = 150  # the latest strings; few are enough to tell a pattern from chance
_LEAD = 2.0  # nats of evidence for such a pattern, which chance seldom gives
_ALONE_UNTIL = 500  # evaluations; so far the sample holds them all, and the bounds do a climber's work too
_LATER_SHARE = 0.3  # after that the searches without a model, which cost far less, get most
_STEPS = 3  # from the best strings; farther off, a bound is high only because nothing is known
_LOST_AFTER = 8  # infeasible strings in a row; it then keeps to single steps

# An upper bound is the mean plus so many deviations. What the last values teach can no longer be used.
_DEVIATIONS, _LAST_DEVIATIONS = 2.5, 1.5
_LAST_FROM = 0.85  # of the budget

# Values are raised to at most so many times as far below their median as the best is above it, so that a
# penalty does not drown the rest. Windows also need the poor strings of the start, and need them unchanged.
_FENCE, _WINDOW_FENCE = 6.0, 100.0

# Where most strings do next to nothing, as most proteins do, faint activity shows the way. A root lifts the
# median to this share of the range. A lower power than the least would magnify only noise.
_LIFTED_MEDIAN, _LEAST_POWER = 0.4, 0.25


class ProcessModeller:
    """It evaluates the peaks of windows while those fit and are new, and else the highest upper bounds."""

    has_data = True  # It needs no climb first.

    def __init__(self, moves: Moves, seen: Seen, budget: int) -> None:
        self.moves, self.seen, self.budget = moves, seen, budget
        n = moves.space.n
        self.is_off = n > MAX_PROCESS_LOCI
        self.sample = Sample(n, moves.rng)
        self.evaluations = self.improved_at = 0
        self.refit_at = 0.0
        self.of_values = self.of_feasibility = Hamming.prior(n)
        self.has_pattern = False  # in which strings are infeasible; gaps at random must not steer it
        self.windows = WindowPeaks(moves, seen)

    @property
    def batch(self) -> int:
        """At first each value is used soon, at half the cost of a posterior for every string."""
        return 2 + self.evaluations // 100

    @property
    def share(self) -> float:
        extension = 2 * self.improved_at if self.windows.is_fruitful else 0
        return 0.0 if self.is_off else 1.0 if self.evaluations < _ALONE_UNTIL + extension else _LATER_SHARE

    @one_blas_thread
    def ask(self, count: int) -> Array:
        waiting = self.seen.waiting_genomes()
        genomes, fitness = self.sample.genomes, self.sample.fitness
        feasible = fitness > -np.inf
        if self.sample.size < _FIRST_FIT or not (fitness > fitness.min()).any():
            return self.moves.uniform(count) if self.is_off else self.moves.balanced(count)
        if not self._values_vary():
            return self.moves.neighbours(
                np.tile(self.seen.best, (count, 1))
            )  # Only feasibility varies so far.
        if self.evaluations >= self.refit_at:
            self._refit()
        if self.windows.is_fruitful:
            peaks = self.windows.ask(
                count, genomes[feasible], _standardised(fitness[feasible], _WINDOW_FENCE)
            )
            if len(peaks):
                return peaks
        data = self._feasibility_data(MAX_HAMMING_SAMPLE) if self.has_pattern else None
        feasibility = Process(self.of_feasibility, *data) if data else None
        is_last = self.evaluations + len(waiting) + count > _LAST_FROM * self.budget
        optimist = Optimist(
            Process(self.of_values, *self._value_data()),
            feasibility,
            _LAST_DEVIATIONS if is_last else _DEVIATIONS,
            _STEPS if feasible[-_LOST_AFTER:].any() else 1,
        )
        chosen = optimist.choose(count, waiting[-MAX_HAMMING_SAMPLE:], self.moves, self.seen)
        return chosen if len(chosen) else self.moves.uniform(count)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """It learns by `note`."""

    def note(self, genomes: Array, fitness: Floats, own: bool, improved: bool) -> None:
        self.evaluations += len(fitness)
        if own and improved:
            self.improved_at = self.evaluations
        if not self.is_off:
            self.sample.add(genomes, fitness, np.zeros(len(fitness), bool))

    @one_blas_thread
    def recommendation(self) -> Array | None:
        """The evaluated string with the highest posterior mean."""
        if not self.refit_at or not self._values_vary():
            return None
        genomes, values = self._value_data()
        return genomes[[Process(self.of_values, genomes, values).mean(genomes).argmax()]]

    def _values_vary(self) -> bool:
        return len(np.unique(self.sample.fitness[np.isfinite(self.sample.fitness)])) > 1

    def _refit(self) -> None:
        self.refit_at = _GROWTH * self.evaluations
        genomes, values = self._value_data()
        self.of_values = self.of_values.fitted(genomes, values)
        self.windows.contest(Process(self.of_values, *self._value_data(lift=False)))
        if data := self._feasibility_data(_FEASIBILITY_FIT):
            self.of_feasibility = self.of_feasibility.fitted(*data)
            self.has_pattern = _beats_chance(Process(self.of_feasibility, *data))

    def _value_data(self, lift: bool = True) -> tuple[Array, Floats]:
        rows = np.flatnonzero(self.sample.fitness > -np.inf)
        values = _standardised(self.sample.fitness[rows], _FENCE)
        values = _lifted(values) if lift else values
        kept = _best_and_latest(values)
        return self.sample.genomes[rows[kept]], values[kept]

    def _feasibility_data(self, latest: int) -> tuple[Array, Floats] | None:
        infeasible = self.sample.fitness[-latest:] == -np.inf
        return (self.sample.genomes[-latest:], -1.0 * infeasible) if infeasible.any() else None


def _beats_chance(process: Process) -> bool:
    """Whether it has clearly more evidence than independent values with one mean."""
    variance = process.values.var()
    return not variance or bool(process.log_evidence + len(process.values) * np.log(variance) / 2 > _LEAD)


def _best_and_latest(values: Floats) -> Ints:
    rows = np.argsort(-values, kind="stable")
    half = MAX_HAMMING_SAMPLE // 2
    return np.append(rows[:half], np.sort(rows[half:])[-half:])


def _standardised(fitness: Floats, fence: float) -> Floats:
    """The median is of the distinct values, since most strings may have one penalty."""
    distinct = np.unique(fitness[np.isfinite(fitness)])
    least, middle, top = distinct[[0, (len(distinct) - 1) // 2, -1]].tolist()
    floor = max(least, middle - fence * (top - middle))
    values = np.clip(fitness, floor, top) / max(abs(floor), abs(top))  # small, so that squares stay finite
    values -= values.min()
    return np.asarray((values - values.mean()) / values.std())


def _lifted(values: Floats) -> Floats:
    """Standardised again, after a root if most lie near the lowest."""
    shares = (values - values.min()) / np.ptp(values)
    median = np.clip(np.median(shares), _LIFTED_MEDIAN ** (1 / _LEAST_POWER), _LIFTED_MEDIAN)
    shares **= np.log(_LIFTED_MEDIAN) / np.log(median)
    return np.asarray((shares - shares.mean()) / shares.std())

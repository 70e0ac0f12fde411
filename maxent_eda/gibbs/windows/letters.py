"""Search by tables on adjacent loci with more than two letters, where those explain the values best."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import MAX_WINDOW_CELLS, MAX_WINDOW_SAMPLE
from maxent_eda.gibbs.novelty import Novelty
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.rounding import LARGEST_VALUE
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.gibbs.walsh.link import Link
from maxent_eda.gibbs.windows.ring import MEAN_VARIANCE, Windows
from maxent_eda.gibbs.windows.tables import WindowTables

_WIDEST = 5  # A wider table has more cells than a sample can fill.
_NOISES = (1e-6, 1e-3, 3e-2)  # from none to much; the evidence changes little in between
_LEAD = 10.0  # nats, so that the luckiest width and noise does not pass for structure
_FIRST_CONTEST = 100  # evaluations; fewer seldom give such a lead
_GROWTH = 1.4  # of the evaluations between contests, each of which starts the tables afresh
_CONTEST_ROWS = 500  # They are enough for a clear lead, and the cost is cubic.
_LEAST_SPREAD = 0.5  # Full draws explore more than a budget can use.
_LEAST_NOVELTY = 0.05  # Below this the posterior has no doubt left.
# Windows get every evaluation for so many, and twice as many as their last new best string took. After that
# the searches without a model, which cost far less, get most.
_PATIENCE = 500
_STALLED_SHARE = 0.3
# A value is taken for a penalty, which would drown the rest, if it is so many times as far below the median
# as the best is above it.
_PENALTY = 100.0


class LetterWindows(Strategy):
    """It watches the other strategies' values, and claims evaluations once windows explain those."""

    name = "windows"

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        space = archive.moves.space
        # On a short ring every locus is near every other.
        listed = [Windows(space.sizes, width) for width in range(1, 1 + min(_WIDEST, space.n // 4))]
        self.candidates = [windows for windows in listed if windows.table_sizes.sum() <= MAX_WINDOW_CELLS]
        self.tables: WindowTables | None = None  # while windows have won the latest contest
        self.novelty = Novelty(archive, _LEAST_SPREAD)
        self.contest_at = _FIRST_CONTEST
        self.improved_at = 0
        self.floor = -np.inf  # Lower values are penalties.
        self.held = archive.best  # the latest maximum

    @classmethod
    def suits(cls, space: Space) -> bool:
        return not space.is_plain and not space.is_limited  # A tree's maximum knows no limit on the ones.

    @property
    def batch(self) -> int:
        return 4 + self.archive.count // 100

    @property
    def is_fruitful(self) -> bool:
        return self.tables is not None and self.novelty.share > _LEAST_NOVELTY

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        if not self.is_fruitful:
            return diagnosis
        is_stalled = self.archive.count > _PATIENCE + 2 * self.improved_at
        return diagnosis._replace(window_merit=_STALLED_SHARE if is_stalled else 1.0)

    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return, as (strings, n) letters, the new ones among the maxima of `count` posterior draws."""
        peaks = self._peaks(count, self.novelty.spread)
        return self.archive.moves.uniform(0) if peaks is None else self.novelty.new_among(peaks)

    def observe(self, evaluated: Evaluated) -> None:
        """Pass new values on to the tables, or hold the next contest if that is due."""
        if evaluated.is_best and evaluated.proposer is self:
            self.improved_at = self.archive.count
        if self.candidates and self.archive.count >= self.contest_at:
            self._contest()
        elif self.tables and self.is_fruitful and evaluated.is_new:
            is_usable = evaluated.fitness > self.floor
            self.tables.note(evaluated.genomes[is_usable], evaluated.fitness[is_usable])

    def recommendation(self) -> Array | None:
        """Return the maximum of the mean tables as one row, or None if there are none."""
        return self._peaks(1, 0.0)

    def _peaks(self, count: int, spread: float) -> Array | None:
        """Return the maxima of `count` draws as rows, or None if the tables can take no more values.

        `spread` multiplies the draws' deviations. A few adjacent loci keep the letters of the last maximum.
        """
        if self.tables is None or not self.tables.catch_up():
            self.tables = None
            return None
        cut = int(self.archive.moves.rng.integers(len(self.held)))
        peaks = self.tables.windows.maxima(self.tables.draws(count, spread), self.held, cut)
        self.held = peaks[0]
        return peaks

    def _contest(self) -> None:
        """Set `tables` to those of the best width and noise, with the latest values, or else to None."""
        self.contest_at = int(_GROWTH * self.archive.count)
        self.tables = None
        genomes, fitness = self.archive.history()
        distinct = np.unique(fitness[np.abs(fitness) < LARGEST_VALUE])
        if len(distinct) < 3:
            return
        median = np.median(distinct)
        self.floor = median - _PENALTY * (distinct[-1] - median)
        rows = np.flatnonzero((fitness > self.floor) & (fitness < LARGEST_VALUE))
        rows = rows[-int(MAX_WINDOW_SAMPLE / _GROWTH) :]
        latest = rows[-_CONTEST_ROWS:]
        winner = best_windows(self.candidates, genomes[latest], fitness[latest])
        if winner:
            capacity = min(len(rows) + self.contest_at - self.archive.count, MAX_WINDOW_SAMPLE)
            self.tables = WindowTables(*winner, capacity, fitness[rows], self.archive.moves.rng)
            self.tables.note(genomes[rows], fitness[rows])
            self.novelty = Novelty(self.archive, _LEAST_SPREAD)
            self.held = self.archive.best


@one_blas_thread
def best_windows(candidates: list[Windows], genomes: Array, fitness: Floats) -> tuple[Windows, float] | None:
    """Return the windows and the noise with the most evidence, or None unless adjacency clearly matters.

    `candidates` have the widths 1, 2 and so on. `genomes` is (strings, n) letters, with a finite value each
    in `fitness`. The rivals are tables on all sets of two or more loci, wherever those lie. Their covariance
    is a power of the share of loci at which two strings agree.
    """
    if fitness.min() == fitness.max():
        return None
    values = Link.straight(fitness)(fitness)
    covariances = [windows.between(windows.cells(genomes), windows.cells(genomes)) for windows in candidates]
    evidence = np.array([_log_evidence(covariance, values) for covariance in covariances])
    agreement = covariances[0] - MEAN_VARIANCE
    rivals = [_log_evidence(MEAN_VARIANCE + agreement**size, values) for size in range(2, 2 + _WIDEST)]
    if evidence.max() < np.max(rivals) + _LEAD:
        return None
    index, level = divmod(int(evidence.argmax()), len(_NOISES))
    return candidates[index], _NOISES[level]


def _log_evidence(covariance: Floats, values: Floats) -> list[float]:
    """Return the log density of `values`, but for a constant, with each of `_NOISES` and the best scale."""
    densities = []
    for noise in _NOISES:
        factor = cholesky(covariance + noise * np.eye(len(values)), lower=True, check_finite=False)
        white = solve_triangular(factor, values, lower=True, check_finite=False)
        densities.append(-len(values) * np.log(white @ white) / 2 - np.log(factor.diagonal()).sum())
    return densities

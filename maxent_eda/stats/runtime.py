"""This module gives the expected running time (ERT), its ratios and its scaling exponent, with 95% intervals.

On the logarithm all three are weighted sums of log ERTs, so they share one studentised bootstrap.
docs/statistics.md has its measured coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.stats.design import Design
from maxent_eda.stats.intervals import LEVEL, Interval, t_quantile

RESAMPLES = 1999
MAX_RESAMPLED = 2000  # With more observations, Student's t stands in for the bootstrap.
MIN_SUCCESSES = 5  # If fewer observations have a success, an ERT has no upper end.
FEW_OBSERVATIONS = 20
LEVEL_FOR_FEW = 0.02  # A smaller sample misses the long runs too often, and so needs a stricter level.
# One failure among quick successes gives resamples almost without spread, and so quantiles in the hundreds.
MAX_WIDENING = math.log(3)


@dataclass(frozen=True)
class Runtimes:
    """This holds the evaluations spent and the successes of each independent observation."""

    spent: Floats
    successes: Floats
    trials: int

    @classmethod
    def of(cls, design: Design, spent: Ints, solved: Array) -> "Runtimes":
        """Return the runtimes of trials, given the evaluations that each spent and whether it succeeded."""
        return cls(design.totals(spent), design.totals(solved), design.trials)

    @property
    def mean(self) -> float:
        """The ERT. It is infinite without a success."""
        return float(self.spent.sum() / self.successes.sum()) if self.successes.any() else math.inf

    @cached_property
    def ert(self) -> Interval:
        """Return the expected running time, all evaluations spent per success, with its 95% interval.

        Without a success, only the low end is finite. Otherwise the ends are NaN for one observation, and the
        high end is infinite if fewer than MIN_SUCCESSES observations have a success.
        """
        if self.successes.any():
            return _around(self.mean, *_margins([self], np.ones(1)))
        # Clopper and Pearson's bound on the chance of a success, with successes that cost nothing.
        failing = (LEVEL / 2) ** (1 / len(self.spent))
        return Interval(math.inf, float(self.spent.sum()) / self.trials * failing / (1 - failing), math.inf)


def reached_since(is_reached: Array, at: Ints, ends: Ints) -> Ints:
    """Return for each trial the evaluation from which its best string stayed at its goal, or 0 if none.

    `is_reached` and `at` have an entry for each improvement: whether it reaches the goal, and the number of
    its evaluation. They hold all trials end to end, and `ends` is the cumulative sum of the trials' numbers
    of improvements, each at least 1. Under noise a trial can give up its goal for a luckier string.
    """
    starts = np.append(0, ends[:-1])
    after_last_miss = np.maximum.reduceat(np.where(is_reached, 0, np.arange(1, len(at) + 1)), starts)
    first = np.maximum(after_last_miss, starts)
    return np.where(first < ends, at[np.minimum(first, ends - 1)], 0)


def ert_ratio(algorithm: Runtimes, baseline: Runtimes) -> Interval:
    """Return the algorithm's expected running time over the baseline's, with its 95% interval.

    Their observations are paired, so both need equally many. The ratio is infinite if only the algorithm has
    no success, 0 if only the baseline has none, and NaN if neither has any.
    """
    ratio = algorithm.mean / baseline.mean
    if 0 < ratio < math.inf:
        return _around(ratio, *_margins([algorithm, baseline], np.array([1.0, -1.0])))
    with np.errstate(divide="ignore"):
        low, high = np.divide(
            (algorithm.ert.low, algorithm.ert.high), (baseline.ert.high, baseline.ert.low)
        ).tolist()
    return Interval(ratio, low, high)


def scaling_exponent(sizes: Sequence[int], runtimes: Sequence[Runtimes]) -> Interval:
    """Return the least-squares slope of log expected running time on log problem size, with its 95% interval.

    runtimes[i] belongs to sizes[i], and at least two sizes must differ. All runtimes need a success, and
    equally many observations. Observation j of all sizes is resampled as one, since trial j draws on one
    random stream at them all.
    """
    centred = np.log(sizes) - np.log(sizes).mean()
    weights = centred / np.square(centred).sum()
    slope = float(weights @ np.log([each.mean for each in runtimes]))
    below, above = _margins(runtimes, weights)
    return Interval(slope, slope - below, slope + above)


@np.errstate(over="ignore")
def _around(value: float, below: float, above: float) -> Interval:
    """Return the interval of a value whose logarithm may be `below` lower or `above` higher."""
    return Interval(value, *(value * np.exp([-below, above])).tolist())


def _margins(runtimes: Sequence[Runtimes], weights: Floats) -> tuple[float, float]:
    """Return how far the 95% interval of a weighted sum of log runtimes reaches below the sum, and above it.

    The sum is Σ weights[i] · log(runtimes[i].mean). All runtimes need a success, and equally many
    observations, which are paired. Both margins are NaN for one observation, and too few successes make a
    side infinite.
    """
    count = len(runtimes[0].spent)
    if count == 1:
        return math.nan, math.nan
    # A log ERT is the log of one mean less the log of another. Each column is relative to its mean.
    columns = [each.spent for each in runtimes] + [each.successes for each in runtimes]
    deviations = np.stack([column / column.mean() - 1 for column in columns], axis=1)
    signed = np.concatenate([weights, -weights])
    error = math.sqrt(np.square((deviations * signed).sum(axis=1)).sum() / count / (count - 1))
    level = LEVEL if count >= FEW_OBSERVATIONS else LEVEL_FOR_FEW
    student = t_quantile(count, level)
    plain = student * error
    scarce = weights[[np.count_nonzero(each.successes) < MIN_SUCCESSES for each in runtimes]]
    scarce = scarce[np.abs(scarce) > 1e-9]  # The middle one of evenly spaced sizes has no say in the slope.
    if len(scarce):
        return (math.inf if scarce.min() < 0 else plain), (math.inf if scarce.max() > 0 else plain)
    if count > MAX_RESAMPLED or error == 0:
        return plain, plain
    pivots = _pivots(deviations, signed)
    tail = max(1, round((len(pivots) + 1) * level / 2))
    symmetric = max(student, float(np.sort(np.abs(pivots))[-2 * tail]))
    # A sample shows less skew than its source has, so each side's excess over Student's t counts twice.
    below, above = (max(symmetric, 2 * float(side) - student) for side in (pivots[-tail], -pivots[tail - 1]))
    widest = plain + MAX_WIDENING * float(np.abs(weights).max())
    # Rounding hides the last bits, which differ between builds of the matrix product.
    return min(round(below, 4) * error, widest), min(round(above, 4) * error, widest)


@np.errstate(invalid="ignore", divide="ignore")
def _pivots(deviations: Floats, weights: Floats) -> Floats:
    """Return the sorted bootstrap t-values of the statistic Σ weights[c] · log(mean of column c).

    A t-value is a resample's statistic less the sample's, over the resample's standard error. `deviations`
    has the shape (observations, columns), and holds each value over its column's mean, less 1. Resamples in
    which a column's mean is 0 are left out.
    """
    count, width = deviations.shape
    pairs = list(combinations_with_replacement(range(width), 2))
    products = [deviations[:, first] * deviations[:, second] for first, second in pairs]
    moments = np.vstack([deviations.T, *products]) @ _resamples(count)
    means = moments[:width]
    slopes = weights[:, None] / (1 + means)
    variances = -np.square((slopes * means).sum(axis=0))
    for (first, second), product in zip(pairs, moments[width:], strict=True):
        variances += (1 if first == second else 2) * slopes[first] * slopes[second] * product
    pivots = weights @ np.log1p(means) / np.sqrt(np.maximum(variances, 1e-24) / (count - 1))
    return np.sort(pivots[(means > 1e-9 - 1).all(axis=0)])  # A resample without a success has no ERT.


@lru_cache(maxsize=2)
def _resamples(count: int) -> Floats:
    """Return an array of shape (count, RESAMPLES), with a bootstrap resample in each column.

    An entry is how often one of the `count` observations was drawn, over `count`. The resamples are the same
    for every interval, so that none sways another. The array is cached, and must not be changed.
    """
    # RandomState promises the same numbers in every version of NumPy.
    random = np.random.RandomState(0)
    shares = np.empty((RESAMPLES, count))
    for row in shares:
        row[:] = np.bincount(random.randint(count, size=count), minlength=count) / count
    return shares.T

"""This module gives means with Student's 95% intervals."""

from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.stats.units import Units

LEVEL = 0.05


class Interval(NamedTuple):
    """An interval is an estimate, `mean`, with the ends `low` and `high` of its 95% confidence interval.

    The ends are NaN where they are unknown, as for one observation.

    >>> from maxent_eda.publishing import Interval
    >>> Interval(mean=2.0, low=1.5, high=2.5).high
    2.5
    """

    mean: float
    low: float
    high: float


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def t_quantile(count: float, level: float = LEVEL) -> float:
    """Return how many standard errors an interval reaches to each side of a mean of `count` observations.

    This is Student's quantile. `level` is the chance that the interval misses, on both sides together.
    """
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - level / 2))


class Moments:
    """This gathers the mean and spread of each column of rows that arrive in chunks."""

    def __init__(self, columns: int) -> None:
        self._count = 0
        self._origin, self._sum, self._squares = np.zeros((3, columns))
        self._units = Units(columns)

    @np.errstate(invalid="ignore")
    def add(self, rows: Floats) -> None:
        """Add observations of shape (rows, columns) to the running sums. There must be at least one row."""
        # The sum of squares is passed twice, because a change of unit scales it twice.
        rows = self._units.convert(rows, self._origin, self._sum, self._squares, self._squares)
        if self._count == 0:
            # Sums are taken around the first row, so that a large mean costs the variance no digits.
            self._origin = np.where(np.isfinite(rows[0]), rows[0], 0.0)
        deviations = rows - self._origin
        self._count += len(rows)
        self._sum += deviations.sum(axis=0)
        self._squares += np.square(deviations, out=deviations).sum(axis=0)

    @np.errstate(invalid="ignore", over="ignore", divide="ignore")
    def intervals(self) -> Floats:
        """Return an array of shape (3, columns): the means, and the low and high ends of their 95% intervals.

        The ends are NaN for one observation or an infinite mean.
        """
        count = self._count
        mean = np.where(self._sum == 0, self._origin, (count * self._origin + self._sum) / count)
        variance = np.maximum(self._squares - self._sum**2 / count, 0) / (count - 1)
        margin = t_quantile(count) * np.sqrt(variance / count)
        margin = np.where(np.isfinite(margin), margin, np.nan)
        intervals: Floats = np.stack([mean, mean - margin, mean + margin]) * self._units.size
        return intervals


def mean_interval(values: Floats) -> Interval:
    """Return the mean of `values`, a flat array of independent observations, with Student's 95% interval.

    The ends are NaN for one observation or an infinite mean.

    >>> import numpy as np
    >>> from maxent_eda.publishing import mean_interval
    >>> [round(number, 2) for number in mean_interval(np.array([1.0, 2.0, 3.0]))]
    [2.0, -0.48, 4.48]
    """
    moments = Moments(1)
    moments.add(values[:, None])
    return Interval(*moments.intervals()[:, 0].tolist())

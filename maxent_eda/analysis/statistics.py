"""Means with t intervals, Wilcoxon's signed-rank test and Holm's correction."""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats

LEVEL = 0.05
MAX_EXACT_PAIRS = 50


class Estimate(NamedTuple):
    """A mean and its 95% interval. The ends are NaN for one observation or an infinite mean."""

    mean: float
    low: float
    high: float


def safe_unit(values: Floats, max_exponent: int = 900) -> Floats:
    """For each column, the power of two nearest 1 in which its largest finite size is within 2^±max_exponent.

    Dividing by it changes no digit, and leaves room for sums and differences at both ends of the floats.
    A column of zeros fits any unit, and gets the smallest.
    """
    largest = np.abs(values).max(axis=0, where=np.isfinite(values), initial=math.ulp(0))
    exponent = np.frexp(largest)[1]
    unit: Floats = np.ldexp(1.0, exponent - np.clip(exponent, -max_exponent, max_exponent))
    return unit


class Units:
    """A safe unit for each column of rows that arrive in chunks."""

    def __init__(self, columns: int) -> None:
        self.size = np.zeros(columns)

    def convert(self, rows: Floats, *totals: Floats) -> Floats:
        """`rows` in the units. Where they need a larger one, the totals so far are converted in place."""
        size = np.maximum(self.size, safe_unit(rows, 400))  # Squares need room too.
        if (size != self.size).any():
            ratio = self.size / size
            for total in totals:
                np.multiply(total, ratio, out=total, where=np.isfinite(total))
            self.size = size
        return rows / size


class Moments:
    """The mean and spread of each column of rows that arrive in chunks."""

    def __init__(self, columns: int) -> None:
        self._count = 0
        self._origin, self._sum, self._squares = np.zeros((3, columns))
        self._units = Units(columns)

    @np.errstate(invalid="ignore")
    def add(self, rows: Floats) -> None:
        # The squares are named twice, since their unit is squared.
        rows = self._units.convert(rows, self._origin, self._sum, self._squares, self._squares)
        if self._count == 0:
            # Measured from a typical value, squares do not cancel, and a constant has no spread at all.
            self._origin = np.where(np.isfinite(rows[0]), rows[0], 0.0)
        deviations = rows - self._origin
        self._count += len(rows)
        self._sum += deviations.sum(axis=0)
        self._squares += np.square(deviations, out=deviations).sum(axis=0)

    @np.errstate(invalid="ignore", over="ignore", divide="ignore")
    def intervals(self) -> Floats:
        """Three rows: the means, and the low and high ends of their intervals."""
        from scipy.special import stdtrit

        count = self._count
        mean = np.where(self._sum == 0, self._origin, (count * self._origin + self._sum) / count)
        variance = np.maximum(self._squares - self._sum**2 / count, 0) / (count - 1)
        margin = stdtrit(count - 1, 1 - LEVEL / 2) * np.sqrt(variance / count)
        margin = np.where(np.isfinite(margin), margin, np.nan)
        return np.stack([mean, mean - margin, mean + margin]) * self._units.size


def estimate(values: Floats) -> Estimate:
    moments = Moments(1)
    moments.add(values[:, None])
    return Estimate(*moments.intervals()[:, 0].tolist())


class RankTest(NamedTuple):
    p_value: float  # two-sided
    direction: int  # 1 if the positive differences have the larger rank sum, -1 if the negative, else 0


def signed_rank_test(differences: Floats, tolerance: Floats) -> RankTest:
    """Wilcoxon's test. Zeros are dropped, and sizes within `tolerance` of each other are tied."""
    kept = np.abs(differences) > tolerance
    differences, tolerance = differences[kept], tolerance[kept]
    if len(differences) == 0:
        return RankTest(1.0, 0)
    order = np.argsort(np.abs(differences), kind="stable")
    ranks = _midranks(np.abs(differences[order]), tolerance[order])
    positive, total = float(ranks[differences[order] > 0].sum()), float(ranks.sum())
    if len(ranks) <= MAX_EXACT_PAIRS:
        p_value = min(1.0, 2 * _exact_lower_tail(ranks, min(positive, total - positive)))
    else:
        deviation = math.sqrt(np.square(ranks).sum() / 4)  # this allows for ties
        p_value = math.erfc(abs(positive - total / 2) / deviation / math.sqrt(2))
    return RankTest(p_value, int(np.sign(positive - total / 2)))


def _midranks(ascending: Floats, tolerance: Floats) -> Floats:
    is_larger = ascending[1:] > ascending[:-1] + np.maximum(tolerance[1:], tolerance[:-1])
    edges = np.concatenate([[0], np.flatnonzero(is_larger) + 1, [len(ascending)]])
    return np.repeat((edges[:-1] + 1 + edges[1:]) / 2, np.diff(edges))


def _exact_lower_tail(ranks: Floats, rank_sum: float) -> float:
    """The chance of a sum of at most `rank_sum` when a fair coin keeps or drops each rank."""
    chances = np.zeros(round(2 * ranks.sum()) + 1)  # by twice the sum, which is whole
    chances[0] = 1.0
    for rank in ranks:
        chances = (chances + np.roll(chances, round(2 * rank))) / 2
    return float(chances[: round(2 * rank_sum) + 1].sum())


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1.0)

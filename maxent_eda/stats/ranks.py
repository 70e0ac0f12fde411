"""This module has midranks, the tests of Wilcoxon, Friedman and Nemenyi, and Holm's correction."""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.stats.intervals import LEVEL

MAX_EXACT_PAIRS = 50


def midranks(values: Floats, tolerance: Floats | float = 0.0) -> Floats:
    """Return the rank of each value in a flat array, from 1 for the smallest. Ties share their mean rank.

    Neighbours in sorted order tie if they are within `tolerance`, which is one number or one for each value.
    """
    order = np.argsort(values, kind="stable")
    ascending = values[order]
    tolerances = np.broadcast_to(tolerance, values.shape)[order]
    is_larger = ascending[1:] > ascending[:-1] + np.maximum(tolerances[1:], tolerances[:-1])
    edges = np.concatenate([[0], np.flatnonzero(is_larger) + 1, [len(values)]])
    ranks = np.empty(len(values))
    ranks[order] = np.repeat((edges[:-1] + 1 + edges[1:]) / 2, np.diff(edges))
    return ranks


def chance_of_higher(first: Floats, second: Floats, tolerance: Floats) -> float:
    """Return Vargha and Delaney's A: the chance that a value of `first` exceeds one of `second`.

    Every value meets every other, and a tie counts half. `tolerance` is as in `midranks`, with an entry for
    each value of `first` and then of `second`.
    """
    rank_sum = midranks(np.concatenate([first, second]), tolerance)[: len(first)].sum()
    return float(rank_sum - len(first) * (len(first) + 1) / 2) / (len(first) * len(second))


class RankTest(NamedTuple):
    p_value: float  # two-sided
    direction: int  # 1 if the positive differences have the larger rank sum, -1 if the negative, else 0


def signed_rank_test(differences: Floats, tolerance: Floats) -> RankTest:
    """Return the two-sided p-value and the direction of Wilcoxon's signed-rank test on paired differences.

    `tolerance` has an entry for each. Differences within it of 0 are dropped, and sizes within it of each
    other are tied. The p-value is exact up to MAX_EXACT_PAIRS pairs, and is 1 if none is left.
    """
    # SciPy's `wilcoxon` has no tolerance, and importing `scipy.stats` would slow the start of every run.
    kept = np.abs(differences) > tolerance
    differences = differences[kept]
    tolerance = tolerance[kept]
    ranks = midranks(np.abs(differences), tolerance)
    positive = float(ranks[differences > 0].sum())
    total = float(ranks.sum())
    if len(ranks) <= MAX_EXACT_PAIRS:
        p_value = min(1.0, 2 * _exact_lower_tail(np.sort(ranks), min(positive, total - positive)))
    else:
        deviation = math.sqrt(np.square(ranks).sum() / 4)  # This allows for ties.
        p_value = math.erfc(abs(positive - total / 2) / deviation / math.sqrt(2))
    return RankTest(p_value, int(np.sign(positive - total / 2)))


def _exact_lower_tail(ranks: Floats, rank_sum: float) -> float:
    """Return the chance that `ranks` sum to at most `rank_sum`, if a fair coin keeps or drops each.

    The ranks must be positive multiples of 1/2.
    """
    chances = np.zeros(round(2 * ranks.sum()) + 1)  # The index is twice the sum, which is whole.
    chances[0] = 1.0
    for step in np.rint(2 * ranks).astype(int).tolist():
        chances[step:] = chances[step:] + chances[:-step]
        chances /= 2
    return float(chances[: round(2 * rank_sum) + 1].sum())


def holm(p_values: Floats) -> Floats:
    """Return the p-values adjusted by Holm's method for being tested together, in the same order."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1.0)


def friedman_test(ranks: Floats) -> float:
    """Return the p-value of Friedman's test that no algorithm differs, or of the sign test if there are two.

    `ranks` has the shape (problems, algorithms). Each row ranks the algorithms from 1, and ties share their
    mean rank. The result is 1 if all algorithms tie on every problem.
    """
    from scipy.stats import binomtest, friedmanchisquare

    if not np.ptp(ranks, axis=1).any():
        return 1.0
    if ranks.shape[1] == 2:
        # This is the sign test, and its chi-square limit would call four wins in a row significant.
        wins, losses = np.count_nonzero(ranks == 1, axis=0).tolist()
        return float(binomtest(wins, wins + losses).pvalue)
    return float(friedmanchisquare(*ranks.T).pvalue)


def critical_difference(algorithms: int, problems: int) -> float:
    """Return Nemenyi's critical difference: two mean ranks that are further apart differ at the 5% level."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(1 - LEVEL, algorithms, np.inf)) / math.sqrt(2)
    return quantile * math.sqrt(algorithms * (algorithms + 1) / (6 * problems))

"""Uniformly random strings within a limit on the ones."""

import math
from functools import lru_cache

import numpy as np

from maxent_eda.compute.arrays import Floats

_MOST_SPLITS = 2**20  # of a block's ones between its plain and its negated loci


def cell_chances(n: int, ones: range, loci: int) -> Floats:
    """Of each cell of a full table over so many loci."""
    return _normalised(_log_strings(n, ones, loci)[np.bitwise_count(np.arange(2**loci))])


def mean_within(n: int, ones: range, values: Floats, negated: int) -> float:
    """Of a block's values by its count of ones, where so many loci are negated. NaN if it costs too much."""
    plain = len(values) - 1 - negated
    if (plain + 1) * (negated + 1) > _MOST_SPLITS:
        return math.nan
    first, second = np.ogrid[: plain + 1, : negated + 1]
    patterns = _log_binomials(plain)[first] + _log_binomials(negated)[second]
    chances = _normalised(patterns + _log_strings(n, ones, plain + negated)[first + second])
    return float((chances * values[first + negated - second]).sum())


@lru_cache(maxsize=64)
def _log_strings(n: int, ones: range, loci: int) -> Floats:
    """For j from 0 to `loci`, how many strings begin with a given pattern of so many loci that has j ones."""
    rest, taken = n - loci, np.arange(loci + 1)
    low, high = ones[0] - taken, ones[-1] - taken
    # Binomials are symmetric. On their rising side, a difference of two running sums cancels little.
    low, high = np.where(low + high > rest, (rest - high, rest - low), (low, high))
    fewer = np.append(-np.inf, np.logaddexp.accumulate(_log_binomials(rest)))
    below, up_to = fewer[np.clip(low, 0, rest + 1)], fewer[np.clip(high + 1, 0, rest + 1)]
    with np.errstate(invalid="ignore"):
        return np.where(high < 0, -np.inf, up_to + np.log1p(-np.exp(below - up_to)))


def _log_binomials(n: int) -> Floats:
    taken = np.arange(n)
    return np.append(0.0, np.cumsum(np.log((n - taken) / (taken + 1))))


def _normalised(logarithms: Floats) -> Floats:
    weights: Floats = np.exp(logarithms - logarithms.max())
    return weights / float(weights.sum())

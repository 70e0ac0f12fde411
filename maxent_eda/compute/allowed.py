"""These functions average over the uniformly random strings that a limit on the ones allows."""

import math
from functools import lru_cache

import numpy as np

from maxent_eda.compute.arrays import Floats

_MOST_SPLITS = 2**20  # of a block's ones between its plain and its negated loci


def cell_chances(n: int, ones: range, loci: int) -> Floats:
    """Return the chance of each of the 2**loci patterns that a block of `loci` loci can have.

    The string is uniform among those of length n whose number of ones is in `ones`.
    """
    return _normalised(_log_strings(n, ones, loci)[np.bitwise_count(np.arange(2**loci))])


def mean_within(n: int, ones: range, values: Floats, negated: int) -> float:
    """Return one block's mean value over the strings of n bits whose number of ones is in `ones`.

    The block reads len(values) - 1 loci, and is worth `values[i]` if i of them count. `negated` is how many
    of them count when they are 0; the others count when they are 1. The result is NaN if it would cost too
    much.
    """
    plain = len(values) - 1 - negated
    if (plain + 1) * (negated + 1) > _MOST_SPLITS:
        return math.nan
    first, second = np.ogrid[: plain + 1, : negated + 1]
    patterns = _log_binomials(plain)[first] + _log_binomials(negated)[second]
    chances = _normalised(patterns + _log_strings(n, ones, plain + negated)[first + second])
    return float((chances * values[first + negated - second]).sum())


@lru_cache(maxsize=64)
def _log_strings(n: int, ones: range, loci: int) -> Floats:
    """Return, for j from 0 to `loci`, the log of how many allowed strings share a pattern with j ones.

    The pattern fixes `loci` of the n loci, and a string is allowed if its number of ones is in `ones`.
    """
    rest = n - loci
    taken = np.arange(loci + 1)
    low = ones[0] - taken
    high = ones[-1] - taken
    # Binomials are symmetric. On their rising side, a difference of two running sums cancels little.
    low, high = np.where(low + high > rest, (rest - high, rest - low), (low, high))
    fewer = np.append(-np.inf, np.logaddexp.accumulate(_log_binomials(rest)))
    below = fewer[np.clip(low, 0, rest + 1)]
    up_to = fewer[np.clip(high + 1, 0, rest + 1)]
    with np.errstate(invalid="ignore"):
        return np.where(high < 0, -np.inf, up_to + np.log1p(-np.exp(below - up_to)))


def _log_binomials(n: int) -> Floats:
    """Return the log of n choose k, for k from 0 to n."""
    taken = np.arange(n)
    return np.append(0.0, np.cumsum(np.log((n - taken) / (taken + 1))))


def _normalised(logarithms: Floats) -> Floats:
    weights: Floats = np.exp(logarithms - logarithms.max())
    return weights / float(weights.sum())

"""Turning fitness into values that a Gaussian process can fit: an increasing map onto the range 0 to 1."""

from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats

# No value stays more than so many times as far below the best as the median is, so that a penalty does not
# drown the rest.
_FENCE = 100.0

# Where most strings do next to nothing, as most proteins do, faint activity shows the way. A root lifts the
# median to this share of the range. A lower power than the least would magnify only noise.
_LIFTED_MEDIAN = 0.4
_LEAST_POWER = 0.25

# A logarithm of the shortfall from the best spreads out the good values. It is straight up to a shortfall of
# so many times the median one. The first is in effect no warp.
BENDS = (1e4, 3.0, 1.0, 0.3, 0.1)


class Warped(NamedTuple):
    values: Floats  # from 0 for the worst to 1 for the best
    log_slope: float  # the sum over the values of the log of the map's slope, which densities need


def shortfalls(fitness: Floats) -> Floats:
    """Return how far each value is below the best, in units of the median of those distances.

    The median is of the distinct finite values, since most strings may have one penalty. There must be at
    least two of those. +∞ counts as the best of them.
    """
    distinct = np.unique(fitness[np.isfinite(fitness)])
    middle, top = distinct[[(len(distinct) - 1) // 2, -1]].tolist()
    size = max(abs(middle), abs(top))  # Differences of huge values must stay finite.
    with np.errstate(over="ignore"):
        ratios = (top / size - fitness / size) / (top / size - middle / size)
    return np.asarray(np.clip(ratios, 0, _FENCE))


def warped(shortfall: Floats, bend: float) -> Warped:
    """Return the values for these `shortfalls`, on a scale that is logarithmic beyond `bend`."""
    logs = np.log1p(shortfall / bend)
    log_slope = -logs.sum() - len(logs) * np.log(bend * logs.max())
    return Warped(1 - logs / logs.max(), float(log_slope))


def is_faint(shortfall: Floats) -> bool:
    """Return whether most of the values with these `shortfalls` lie near the lowest."""
    return bool(np.median(1 - shortfall / shortfall.max()) < _LIFTED_MEDIAN)


def lifted(shortfall: Floats) -> Floats:
    """Return the `shortfalls` after taking a root of the values, if they are faint."""
    heights = 1 - shortfall / shortfall.max()
    median = np.clip(np.median(heights), _LIFTED_MEDIAN ** (1 / _LEAST_POWER), _LIFTED_MEDIAN)
    return shortfalls(heights ** (np.log(_LIFTED_MEDIAN) / np.log(median)))

"""This module gives the standard deviation and quantiles, for values of any size, and infinite ones too."""

import math

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.stats.units import SQUARABLE, safe_unit


def deviation(values: Floats) -> float:
    """Return the sample standard deviation, with n - 1. It is NaN for one value, or if any is not finite."""
    if len(values) < 2 or not np.isfinite(values).all():
        return math.nan
    unit = float(safe_unit(values, SQUARABLE))
    scaled = values / unit
    return float(np.std(scaled - scaled[0], ddof=1)) * unit  # The shift makes that of equal values 0.


def quantile(values: Floats, share: float) -> float:
    """Return the quantile, interpolated linearly between neighbours, as `numpy.quantile` does.

    It is infinite if one of those neighbours is, where NumPy gives NaN.
    """
    below = float(np.quantile(values, share, method="lower"))
    above = float(np.quantile(values, share, method="higher"))
    if math.isinf(below) or math.isinf(above):
        return below + above
    unit = float(safe_unit(np.array([below, above])))
    return float(np.quantile([below / unit, above / unit], share * (len(values) - 1) % 1)) * unit

"""Powers of two to divide by, so that sums and squares neither overflow nor vanish."""

import math

import numpy as np

from maxent_eda.compute.arrays import Floats

SQUARABLE = 400  # as `max_exponent`, it leaves room for squares too


def safe_unit(values: Floats, max_exponent: int = 900) -> Floats:
    """For each column, the power of two nearest 1 in which its largest finite size is within 2^±max_exponent.

    Dividing by it changes no digit, and leaves room for sums and differences at both ends of the floats.
    A column of zeros fits any unit, and gets the smallest.
    """
    # A shortcut for ordinary values: none is too large, and the first row shows that no column is too small.
    limit = 2.0**max_exponent
    if values.size and -limit < values.min() and values.max() < limit and np.abs(values[0]).min() > 1 / limit:
        return np.ones(values.shape[1:])
    largest = np.abs(values).max(axis=0, where=np.isfinite(values), initial=math.ulp(0))
    exponent = np.frexp(largest)[1]
    unit: Floats = np.ldexp(1.0, exponent - np.clip(exponent, -max_exponent, max_exponent))
    return unit


@np.errstate(invalid="ignore")
def safe_mean(values: Floats) -> float:
    """Return the mean, even of values whose sum would overflow."""
    unit = float(safe_unit(values, SQUARABLE))
    return float((values / unit).mean() * unit)


class Units:
    """A safe unit for each column of rows that arrive in chunks."""

    def __init__(self, columns: int) -> None:
        self.size = np.zeros(columns)

    def convert(self, rows: Floats, *totals: Floats) -> Floats:
        """`rows` in the units. Where they need a larger one, the totals so far are converted in place."""
        size = np.maximum(self.size, safe_unit(rows, SQUARABLE))
        if (size != self.size).any():
            ratio = self.size / size
            for total in totals:
                np.multiply(total, ratio, out=total, where=np.isfinite(total))
            self.size = size
        return rows if (size == 1).all() else rows / size

"""This module finds powers of two to divide by, so that sums and squares neither overflow nor vanish."""

import math

import numpy as np

from maxent_eda.compute.arrays import Floats

SQUARABLE = 400  # As `max_exponent`, this leaves room for squares too.


def safe_unit(values: Floats, max_exponent: int = 900) -> Floats:
    """Return, for each column of `values`, a power of two to divide it by so that sums do not overflow.

    It is the one nearest 1 that brings the column's largest finite absolute value within 2^±max_exponent. The
    result has the shape values.shape[1:], so a flat array gets one unit. Dividing by it changes no digit. A
    column of zeros fits any unit, and gets the smallest.
    """
    # Ordinary values take a shortcut: none is too large, and the first row shows no column to be too small.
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
    """This keeps a safe unit for each column of rows that arrive in chunks."""

    def __init__(self, columns: int) -> None:
        self.size = np.zeros(columns)

    def convert(self, rows: Floats, *totals: Floats) -> Floats:
        """Return `rows`, of shape (rows, columns), divided by each column's unit, a power of two in `size`.

        Where the rows need a larger unit, it is adopted first. `totals` are the caller's running sums in the
        old units, with the columns as their last axis, and are converted to the new units in place.
        """
        size = np.maximum(self.size, safe_unit(rows, SQUARABLE))
        if (size != self.size).any():
            ratio = self.size / size
            for total in totals:
                np.multiply(total, ratio, out=total, where=np.isfinite(total))
            self.size = size
        return rows if (size == 1).all() else rows / size

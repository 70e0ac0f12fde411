"""Splits tables so that their sums are exact, in whatever order they are added."""

import math

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints

_SIGNIFICAND_BITS = 53
_LEAST_EXPONENT = -1074


def split_into_limbs(values: Floats, table_starts: Ints) -> Floats:
    """Rows that add up to `values`, the tables end to end, with the smallest parts first.

    A row holds multiples of one power of two, coarse enough that a float holds any sum of one entry from
    each table, and the difference of two such sums. Whole numbers need one row, and decimals two.
    """
    limbs, rest = [], values
    while rest.any():
        highest, lowest = (extreme.reduceat(rest, table_starts) for extreme in (np.maximum, np.minimum))
        reach = (np.maximum(highest, 0) - np.minimum(lowest, 0)).sum()
        exponent = max(math.frexp(reach)[1] - _SIGNIFICAND_BITS, _LEAST_EXPONENT)
        limbs.append(np.ldexp(np.trunc(np.ldexp(rest, -exponent)), exponent))
        rest = rest - limbs[-1]
    return np.array(limbs[::-1] or [values])

"""Tables are split into parts, called limbs, whose sums are exact in whatever order they are added."""

import math

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints

_SIGNIFICAND_BITS = 53
_LEAST_EXPONENT = -1074


def split_into_limbs(values: Floats, table_starts: Ints) -> Floats:
    """Split `values` into rows (limbs) that add up to it exactly, with the smallest parts first.

    `values` has the tables end to end, and table i begins at `table_starts[i]`. A row holds multiples of one
    power of two, coarse enough that a float holds any sum of one entry from each table, and the difference of
    two such sums. Whole numbers mostly need one row, and decimals two.
    """
    limbs = []
    rest = values
    while rest.any():
        highest, lowest = (extreme.reduceat(rest, table_starts) for extreme in (np.maximum, np.minimum))
        reach = (np.maximum(highest, 0) - np.minimum(lowest, 0)).sum()
        exponent = max(math.frexp(reach)[1] - _SIGNIFICAND_BITS, _LEAST_EXPONENT)
        limbs.append(np.ldexp(np.trunc(np.ldexp(rest, -exponent)), exponent))
        rest = rest - limbs[-1]
    return np.array(limbs[::-1] if limbs else [values])

"""How far values may be from the truth because they were rounded, by floating point or by the objective."""

import sys

import numpy as np

from maxent_eda.compute.arrays import Floats

LARGEST_VALUE = 1e280  # Sums and ratios of larger ones could overflow.
_ROUNDINGS = 64  # in one value of the objective, which is itself likely to be a long sum
_ROUNDINGS_PER_TERM = 4  # A coefficient inherits the errors of the terms inside it.
_UNUSED_BY_SINGLE = 2**29  # Single precision leaves the bits of a mantissa below this one at 0.
_MOST_DIGITS = 12  # Values that were never rounded have more significant digits.
# A grid is sought among the fractions of the smallest gap between values, and tested on the highest gaps.
_MOST_STEPS_IN_GAP = 1000
_GAPS_TESTED = 100
_OFF_GRID = 1e-3  # Single precision moves a value on a grid by less than this share of a step.


def float_error(largest: float, terms: int) -> float:
    """Return a bound on the floating-point error of a sum of `terms` terms fitted to fitness values.

    `largest` is the greatest absolute value among those.
    """
    return sys.float_info.epsilon * largest * (_ROUNDINGS + _ROUNDINGS_PER_TERM * terms)


@np.errstate(all="ignore")
def step_of(values: Floats) -> float:
    """Return the coarsest step to which these values may have been rounded, or 0 if they show none.

    `values` is a flat array, whose huge and infinite entries are ignored. It recognises grids of equal steps,
    floats of low precision, and a limited number of significant digits. The result is 0 if the values do not
    vary. A step of 2 or 4, which sums of spins have, is returned as 1.
    """
    distinct = np.unique(values[np.abs(values) < LARGEST_VALUE])
    gaps = np.diff(distinct)
    gaps = gaps[gaps > 4 * sys.float_info.epsilon * np.abs(distinct).max(initial=0)]
    if not len(gaps):
        return 0.0
    grids = gaps.min() / np.arange(1, _MOST_STEPS_IN_GAP)
    multiples = gaps[-_GAPS_TESTED:, None] / grids
    steps: list[float] = grids[(np.abs(multiples - multiples.round()) < _OFF_GRID).all(axis=0)].tolist()
    # One value far from the rest may be a round penalty, which says nothing of the others' precision.
    second, largest = np.sort(np.abs(distinct))[-2:]
    size = largest if largest < 1.1 * second else second
    bits = int(np.bitwise_or.reduce(np.ldexp(np.frexp(distinct)[0], 53).astype(np.int64)))
    lowest_bit = bits & -bits
    if lowest_bit >= _UNUSED_BY_SINGLE:
        steps.append(float(np.spacing(size)) * lowest_bit)
    digits = max(len(f"{value:.14e}".split("e")[0].strip("-0").replace(".", "")) for value in distinct)
    if digits <= _MOST_DIGITS:
        steps.append(float(10 ** (np.floor(np.log10(size)) + 1 - digits)))
    step = max(steps, default=0.0)
    return 1.0 if step in (2, 4) else step  # Sums of spins have these steps, and nobody rounds to them.

"""How far values may be from the truth because they were rounded, by floating point or by the objective.

All rules of `gibbs` for rounding are here. `BlackBoxRounding` answers another question: whether two values
are the same result. Its bound is tight, and 0 for whole numbers. A model adds and subtracts many values, and
must also allow for an objective that rounds them on purpose.
"""

import sys
from dataclasses import dataclass
from typing import Self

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

# Where the objective rounds its values to a step, a prediction may be off by so many steps.
_STEPS = 8
_STEPS_PER_TERM = 0.25
_FALSE_STRENGTH = 0.45  # in steps; rounding adds a deviation of about 0.29, and an edge of a cut 0.5
# These three are shares of the typical change between the first values.
_FINE_STEP = 2e-5  # Values with a smaller step are taken to be rounded.
_COARSE_STEP = 0.3  # Values with a larger step are taken to be exact.
_COARSE_WHOLE_STEP = 0.05  # Whole numbers are often exact, so for them this replaces the last.
# A model must tell apart values that differ by this share of a small gap among those seen. Beside a huge
# offset or penalty its rounding could hide whole terms, and it would pass every check without being exact.
_RESOLUTION = 0.01
_SMALL_GAP = 0.1  # a quantile of the gaps


@dataclass(frozen=True)
class Rounding:
    """What the first values of a run show of their rounding. By default, only floating point rounds them."""

    step: float = 0.0  # to which the objective may have rounded them
    is_assumed: bool = False  # The step is so fine that it is taken for rounding, and not for real terms.
    resolution: float = 0.0  # A model can be checked only if its own error is below this.
    has_ties: bool = True  # Some of the values may be equal.

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Return the rounding of these fitness values, which are in the order of their evaluation."""
        values = values[np.abs(values) < LARGEST_VALUE]
        changes = np.abs(np.diff(values))
        if not changes.any():
            return cls()
        typical = float(np.median(changes[changes > 0]))
        step = step_of(values)
        coarse = _COARSE_WHOLE_STEP if step.is_integer() else _COARSE_STEP
        gaps = np.diff(distinct(values))
        small_gap = float(np.quantile(gaps, _SMALL_GAP, method="lower")) if len(gaps) else 0.0
        return cls(
            step=step if step < coarse * typical else 0.0,
            is_assumed=0 < step < _FINE_STEP * typical,
            resolution=_RESOLUTION * small_gap,
            has_ties=len(gaps) + 1 < len(values),
        )

    def tolerance(self, largest: float, terms: int) -> float:
        """Return the error to allow a sum of `terms` terms, fitted to values of sizes up to `largest`."""
        steps = _STEPS + _STEPS_PER_TERM * terms if self.is_assumed else 0
        return float_error(largest, terms) + steps * self.step

    def may_cancel(self, values: Floats) -> bool:
        """Return whether these few signed values may sum to 0 but for rounding. Infinite ones never do."""
        mean = sum((values / len(values)).tolist())  # The sum itself could overflow.
        return bool(abs(mean) <= float_error(float(np.abs(values).max())) + self.step < np.inf)


def float_error(largest: float, terms: int = 0) -> float:
    """Return a bound on the floating-point error of a sum of `terms` terms fitted to fitness values.

    `largest` is the greatest absolute value among those.
    """
    return sys.float_info.epsilon * largest * (_ROUNDINGS + _ROUNDINGS_PER_TERM * terms)


def distinct(values: Floats) -> Floats:
    """Return the finite `values` sorted, without those that are within float error of the one below."""
    values = np.unique(values)
    half_gaps = np.diff(values / 2)  # Whole gaps could overflow.
    return np.asarray(values[np.append(True, half_gaps > float_error(0.5) * np.abs(values[1:]))])


def false_coefficient(step: float, order: int) -> float:
    """Return the largest coefficient that rounding to `step` can give a term of `order` loci.

    The coefficient of a term of k loci is a signed sum of 2^k values, each off by less than half a step.
    """
    return (2.0 ** (order - 1) - 0.5) * step


def false_strength(step: float) -> float:
    """Return the largest strength that rounding to `step` is taken to give a pair of loci."""
    return _FALSE_STRENGTH * step


@np.errstate(all="ignore")
def step_of(values: Floats) -> float:
    """Return the coarsest step to which these values may have been rounded, or 0 if they show none.

    `values` is a flat array, whose huge and infinite entries are ignored. It recognises grids of equal steps,
    floats of low precision, and a limited number of significant digits. The result is 0 if the values do not
    vary. A step of 2 or 4, which sums of spins have, is returned as 1.
    """
    unique = np.unique(values[np.abs(values) < LARGEST_VALUE])
    gaps = np.diff(unique)
    gaps = gaps[gaps > 4 * sys.float_info.epsilon * np.abs(unique).max(initial=0)]
    if not len(gaps):
        return 0.0
    grids = gaps.min() / np.arange(1, _MOST_STEPS_IN_GAP)
    multiples = gaps[-_GAPS_TESTED:, None] / grids
    steps: list[float] = grids[(np.abs(multiples - multiples.round()) < _OFF_GRID).all(axis=0)].tolist()
    # One value far from the rest may be a round penalty, which says nothing of the others' precision.
    second, largest = np.sort(np.abs(unique))[-2:]
    size = largest if largest < 1.1 * second else second
    bits = int(np.bitwise_or.reduce(np.ldexp(np.frexp(unique)[0], 53).astype(np.int64)))
    lowest_bit = bits & -bits
    if lowest_bit >= _UNUSED_BY_SINGLE:
        steps.append(float(np.spacing(size)) * lowest_bit)
    digits = max(len(f"{value:.14e}".split("e")[0].strip("-0").replace(".", "")) for value in unique)
    if digits <= _MOST_DIGITS:
        steps.append(float(10 ** (np.floor(np.log10(size)) + 1 - digits)))
    step = max(steps, default=0.0)
    return 1.0 if step in (2, 4) else step  # Sums of spins have these steps, and nobody rounds to them.

"""A tolerance is the rounding error that a fitness value can have.

Two values are equal if they differ by no more than the larger of their tolerances. Below, an *ulp* is a unit
in the last place, in single precision if the function returns `float32`. D is a value's distance from the
values with which its trial began, and n is the number of loci.

NK's values, and whole numbers up to 2^53, are exact. Any other sum of tables has one ulp of each fractional
entry that is added, and one of the sum.

The rounding of a Python or `ioh` function has to be guessed from its values:

- A value has 2 + √n / 2 ulps of itself, plus n / 4 ulps of D, with D capped at 64 times the value. That
  covers n terms added in any order. Beside a large constant, the tolerance is at most D / 4n.
- If no value uses the last two bits of a float, the values are exact.
- Near a declared optimum of 0, the ulps are those of the trial's first values, ignoring any that are over
  2^20 times its best ones.
- If the user gives a `scale`, the ulps are those of `scale`, or of the value if that is larger.

Without `scale`, a value near an optimum of 0 stops a trial only if it is under 1e-9 and has at most 16
significant bits. Other such values are judged when the trial ends, because until then they could be real
values that look small beside large penalties.
"""

import math
import statistics
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from maxent_eda.compute.arrays import Floats

LARGEST_EXACT_INTEGER = 2**53
SINGLE_EPSILON = 2.0**-23  # the `epsilon` of a function that returns float32

_SAMPLE = 32  # The median of so many first values is the trial's typical one.
_LEADERS = 4  # best distinct values, so that up to three can be roundings of one
# The typical value may be a penalty, so a value's distance from it is capped in two ways.
_TIMES_LEADERS = 2.0**20  # times its distance from the worst of the leaders
_TIMES_VALUE = 64  # times its own size, unless it may be a rounded 0
_STEPS_PER_LOCUS = 4  # the finest that real differences are taken to be, between typical and best
# What cancelling leaves of 0, or its square, is small and has few significant bits.
_SMALL = 1e-9
_FEW_BITS = 16


def sum_tolerance(terms: Floats, value: float) -> float:
    """Return the rounding error that `value` can have, as the computed sum of these table entries."""
    # An entry that is not whole was already rounded when it was read.
    inexact = terms[(terms != np.trunc(terms)) | (np.abs(terms) > LARGEST_EXACT_INTEGER)]
    return float(np.spacing(np.abs(inexact)).sum()) + 2 * abs(math.fsum([*terms.tolist(), -value]))


@dataclass
class BlackBoxRounding:
    """It infers the tolerance of an objective's values from those that it returns in one trial."""

    n: int
    optimum: float  # as maximised; NaN where unknown
    scale: float | None  # as the user gave it
    epsilon: float = 2.0**-52
    _first: list[float] = field(default_factory=list)
    _leaders: list[float] = field(default_factory=list)  # the best distinct values, ascending
    _grain: float = math.inf  # the largest power of two that divides every value observed

    def observe(self, values: list[float]) -> None:
        """Take note of new maximised values of the trial, from which later tolerances are inferred."""
        least = self._leaders[0] if len(self._leaders) == _LEADERS else -math.inf
        leading = {value for value in set(values).difference(self._leaders) if least < value < math.inf}
        if leading or len(self._first) < _SAMPLE:
            first = list(islice(filter(math.isfinite, values), _SAMPLE - len(self._first)))
            self._first += first
            self._leaders = sorted(leading.union(self._leaders))[-_LEADERS:]
            finer = [value for value in leading.union(first) if value % self._grain]
            self._grain = min([self._grain, *map(_lowest_bit, finer)])

    def tolerance(self, value: float) -> float:
        """Return the rounding error that a maximised value can have, judging by the values observed so far.

        If the user gave a `scale`, the size of terms that cancel in the function, the larger of that and the
        value's size decides instead. The error is absolute. It is 0 for an infinity, and for a whole number
        unless it or `scale` is beyond 2^53.
        """
        size = max(abs(value), self.scale or 0.0)
        if not math.isfinite(value) or (value.is_integer() and size <= LARGEST_EXACT_INTEGER):
            return 0.0
        # In units of the last place, a sum of n terms errs by about √n at random, and by up to n / 4 of
        # the part that varies, when all its terms are alike.
        per_value = self.epsilon * (2 + math.sqrt(self.n) / 2)
        per_range = self.epsilon * (self.n / 4)
        if self.scale:
            return (per_value + per_range) * size
        to_typical = abs(value - statistics.median_low(self._first or [value]))
        varying = min(to_typical, _TIMES_LEADERS * abs(value - (self._leaders or [value])[0]))
        around_zero = (per_value + per_range) * varying
        if self.optimum == 0 and size <= around_zero and self._may_be_zero(size, varying):
            return around_zero
        varying = min(varying, _TIMES_VALUE * size)
        if self._has_not_rounded(value, max(size, varying)):
            return 0.0
        tolerance = per_value * size + per_range * varying
        # Beside a large constant, the steps between real values can be as small as that.
        return (
            min(tolerance, to_typical / (_STEPS_PER_LOCUS * self.n)) if to_typical > tolerance else tolerance
        )

    def are_equal(self, first: float, second: float) -> bool:
        return first == second or abs(first - second) <= max(self.tolerance(first), self.tolerance(second))

    def may_stop_at(self, value: float) -> bool:
        """Return whether the value equals the optimum within rounding, whatever later values would show."""
        # Among penalties of 1e18, the first unpenalised value looks like rounding error on 0.
        is_doubtful = self.optimum == 0 and not self.scale and not _looks_cancelled(value)
        return not is_doubtful and self.are_equal(value, self.optimum)

    def _may_be_zero(self, size: float, varying: float) -> bool:
        """Return whether a value of this size may be what is left when terms of size `varying` cancel."""
        # A remainder that was rescaled is still near the last bit of the numbers that cancelled.
        is_near_last_bit = len(self._leaders) == _LEADERS and size >= self.epsilon * varying / _TIMES_VALUE
        return _looks_cancelled(size) or is_near_last_bit

    def _has_not_rounded(self, value: float, size: float) -> bool:
        """Return whether no value so far, nor this one, uses the last two bits of a float of this size."""
        return len(self._leaders) == _LEADERS and 2 * self.epsilon * size < self._grain <= _lowest_bit(value)


def _looks_cancelled(value: float) -> bool:
    return abs(value) <= _SMALL and abs(value) <= _lowest_bit(value) * 2**_FEW_BITS


def _lowest_bit(value: float) -> float:
    """Return the largest power of two that divides the value, or infinity for 0."""
    numerator, denominator = value.as_integer_ratio()
    return (numerator & -numerator) / denominator if numerator else math.inf

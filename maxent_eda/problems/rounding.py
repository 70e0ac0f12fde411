"""The rounding error that a fitness value can have. docs/results.md gives the rules.

Two values are equal if they differ by no more than the larger of their tolerances.
"""

import math
import statistics
from itertools import islice

import numpy as np

from maxent_eda.compute.arrays import Floats

LARGEST_EXACT_INTEGER = 2**53

_SAMPLE = 32  # values that show a black box's typical size
_LEADERS = 4  # so that up to three roundings of the optimum are not taken for its rivals
# Typical values may be penalties. So they count as at most this many times
_TIMES_LEADERS = 2.0**20  # the spread of the leaders,
_TIMES_VALUE = 64  # and a value's own size, unless the optimum is 0.
_SURELY_SMALL = 1e-9


def sum_tolerance(terms: Floats, value: float) -> float:
    """Of `value`, the sum of these table entries. An entry that is not whole was rounded when it was read."""
    inexact = terms[(terms != np.trunc(terms)) | (np.abs(terms) > LARGEST_EXACT_INTEGER)]
    return float(np.spacing(np.abs(inexact)).sum()) + 2 * abs(math.fsum([*terms.tolist(), -value]))


class BlackBoxRounding:
    """Infers the tolerance of an objective's values from those that it returns in one trial."""

    def __init__(self, n: int, optimum: float, scale: float | None) -> None:
        self.optimum, self.scale = optimum, scale or 0.0
        self.epsilon = 2.0**-52
        # In units of the last place. A sum of n terms errs by about √n at random, and by up to n / 4 of
        # the part that varies, when all its terms are alike.
        self._units_of_value, self._units_of_range = 2 + math.sqrt(n) / 2, n / 4
        self._first: list[float] = []
        self._leaders: list[float] = []  # the best distinct values, ascending
        self._grain = math.inf  # the largest power of two that divides every value observed

    def observe(self, values: list[float]) -> None:
        least = self._leaders[0] if len(self._leaders) == _LEADERS else -math.inf
        leading = {value for value in set(values) if least < value < math.inf}
        first = list(islice(filter(math.isfinite, values), _SAMPLE - len(self._first)))
        self._first += first
        self._leaders = sorted(leading.union(self._leaders))[-_LEADERS:]
        self._grain = min([self._grain, *map(_lowest_bit, leading.union(first))])

    def tolerance(self, value: float) -> float:
        size = max(abs(value), self.scale)
        if not math.isfinite(value) or (value.is_integer() and size <= LARGEST_EXACT_INTEGER):
            return 0.0
        per_value, per_range = self.epsilon * self._units_of_value, self.epsilon * self._units_of_range
        if self.scale:
            return (per_value + per_range) * size
        typical, rival = statistics.median_low(self._first or [value]), (self._leaders or [value])[0]
        varying = min(abs(value - typical), _TIMES_LEADERS * abs(value - rival))
        if (
            self.optimum == 0
            and size <= (per_value + per_range) * varying
            and self._may_be_residue(size, varying)
        ):
            return (per_value + per_range) * varying
        varying = min(varying, _TIMES_VALUE * size)
        # An objective that never uses the last two bits of a float, such as 1e15 + ones / 2, has not rounded.
        is_coarse = 2 * self.epsilon * max(size, varying) < self._grain <= _lowest_bit(value)
        if is_coarse and len(self._leaders) == _LEADERS:
            return 0.0
        return per_value * size + per_range * varying

    def are_equal(self, first: float, second: float) -> bool:
        return first == second or abs(first - second) <= max(self.tolerance(first), self.tolerance(second))

    def may_stop_at(self, value: float) -> bool:
        """Whether the value is the optimum, whatever the rest of the trial would show.

        Beside a penalty of 1e30, the first unpenalised value looks like rounding error on 0.
        """
        is_doubtful = self.optimum == 0 and not self.scale and abs(value) > _SURELY_SMALL
        return not is_doubtful and self.are_equal(value, self.optimum)

    def _may_be_residue(self, size: float, cancelled: float) -> bool:
        """A large value is what cancelling left only if it is near the last bit of graded, larger ones."""
        is_graded = len(self._leaders) == _LEADERS
        return size <= _SURELY_SMALL or (is_graded and size >= self.epsilon * cancelled / _TIMES_VALUE)


def _lowest_bit(value: float) -> float:
    numerator, denominator = value.as_integer_ratio()
    return (numerator & -numerator) / denominator or math.inf

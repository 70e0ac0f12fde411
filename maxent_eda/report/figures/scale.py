"""Fitness of any size as numbers that a plot can draw and a reader can tell apart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.compute.arrays import Floats

_PLAIN_EXPONENTS = range(-15, 16)
_PLAIN_SPREAD = 1e-6  # as a share of the values' size; below it, ticks would differ only in far digits
_ROUNDING_STEPS = 16  # A spread of so few floats may be rounding, and is not magnified.


@dataclass(frozen=True)
class AxisScale:
    """An axis that shows (value − origin) / 10^exponent."""

    origin: float = 0.0
    exponent: int = 0

    @classmethod
    def of(cls, parts: Iterable[ArrayLike]) -> "AxisScale":
        """Return the shift and the power of ten with which all finite values in these arrays can be drawn.

        Values are shifted only if they differ in their far digits alone, and rescaled only if they are
        extremely large or small. `parts` may have numbers and arrays of any shape.
        """
        values = np.concatenate([np.ravel(part) for part in parts]).astype(float)
        values = values[np.isfinite(values)]
        if not values.any():
            return cls()
        low = float(values.min())
        high = float(values.max())
        origin = 0.0
        size = max(-low, high)
        if _ROUNDING_STEPS * math.ulp(size) < high - low < _PLAIN_SPREAD * size:
            shared_digits = _exponent(size) - _exponent(high - low) - 3
            origin = float(f"{low:.{shared_digits}e}")
            origin = origin if math.isfinite(origin) else low
        exponent = _exponent(max(origin - low, high - origin))
        return cls(origin, 0 if exponent in _PLAIN_EXPONENTS else exponent)

    def place(self, values: ArrayLike) -> Floats:
        """Return where the values lie on the axis."""
        half = self.exponent // 2  # The whole power of ten may not be a float.
        moved: Floats = np.asarray(values, float) - self.origin
        return moved / math.pow(10, half) / math.pow(10, self.exponent - half)

    def title(self, quantity: str) -> str:
        """Return the name of the quantity, with a second line that gives any origin and unit."""
        notes = [f"counted from {_shortest(self.origin)}"] if self.origin else []
        notes += [f"in units of 1e{self.exponent}"] if self.exponent else []
        return f"{quantity}\n({', '.join(notes)})" if notes else quantity


def _exponent(size: float) -> int:
    return math.floor(math.log10(size))


def _shortest(value: float) -> str:
    return min(repr(value).removesuffix(".0"), np.format_float_scientific(value, trim="-"), key=len)

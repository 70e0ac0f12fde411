"""These functions turn what an objective returns into floats to maximise, or refuse it."""

import reprlib
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER

PLAIN_NUMBERS = frozenset([float, int, bool, np.float64, np.int64, np.bool_])


class BadFitness(Exception):
    """A value cannot be a fitness. The text completes the sentence "the objective returned ..."."""

    def __init__(self, cause: str, row: int | None = None, values: Floats | None = None) -> None:
        super().__init__(cause)
        self.row = row
        self.values = values  # the values of a batch in which only some are NaN


def signed(values: Any, minimize: bool) -> Any:
    """Negate values if `minimize`: from a problem's own direction to the maximised one, or back."""
    return 0.0 - values if minimize else 0.0 + values  # Neither gives -0.0.


def plain_values(given: Any, count: int) -> list[float] | None:
    """Return `count` values as floats if they are ordinary numbers that need no checks, and otherwise None.

    They may come in a list, a tuple or a flat array, and one may come alone. `as_fitness` reads all others.
    """
    if type(given) is np.ndarray and given.ndim == 1 and given.dtype.kind in "biuf":
        given = given.tolist()
    elif type(given) not in (list, tuple):
        given = [given]
    values = []
    for number in given:
        if type(number) not in PLAIN_NUMBERS or not -LARGEST_EXACT_INTEGER < number < LARGEST_EXACT_INTEGER:
            return None
        values.append(float(number))
    return values if len(values) == count else None


def as_fitness(returned: Any, count: int) -> Floats:
    """Convert what an objective returned for `count` strings into a new array of `count` floats.

    Each value may come alone in a tuple or a row, as DEAP's do, and a bare number will do if `count` is 1. It
    raises BadFitness for a wrong shape, NaN, a masked value, anything but a real number, or a finite number
    beyond ±2^53 that is not already a float.
    """
    if type(returned) is list and (plain := plain_values(returned, count)):
        return np.array(plain)
    try:
        # NumPy would round a list's large integers, and drop its masks, on the way to a common type.
        given = np.array(returned, object) if isinstance(returned, list | tuple) else np.asanyarray(returned)
    except (TypeError, ValueError, RuntimeError):
        raise _not_a_number(returned) from None
    if given.shape not in ((count,), (count, 1)) and not (given.shape == () and count == 1):
        wanted = "one number" if count == 1 else f"shape ({count},)"
        raise BadFitness(f"shape {given.shape} in place of {wanted}")
    given = given.reshape(count)
    is_plain = given.dtype.kind in "biuf" and given.itemsize <= 8
    if is_plain and type(given) is np.ndarray:
        values = given.astype(float)
        if (abs(values.item()) if count == 1 else np.abs(values).max()) < LARGEST_EXACT_INTEGER:
            return values  # The usual numbers skip the slower checks. NaN fails this test too.
    is_large = given.dtype.kind in "iu" and max(int(given.max()), -int(given.min())) > LARGEST_EXACT_INTEGER
    if is_plain and not is_large and not np.ma.is_masked(given):
        values = np.array(given, float)
    else:
        values = np.array([_as_float(value, row) for row, value in enumerate(given)])
    if np.isnan(values).any():
        raise BadFitness("NaN", int(np.isnan(values).argmax()), values)
    return values


def _as_float(value: Any, row: int) -> float:
    """Return a value from an objective as a float, or raise BadFitness. NaN passes.

    `row` is the value's position in its batch, which the error carries. It refuses a masked value, anything
    but a real number, and a finite number beyond ±2^53 that is not already a float.
    """
    if np.ma.is_masked(value):
        raise BadFitness("a masked value, which has no fitness,", row)
    try:
        number = value + 0  # Text fails here, where `float` would read it.
        if np.iscomplexobj(number):
            raise TypeError
        if not isinstance(number, float | np.float32) and LARGEST_EXACT_INTEGER < abs(number) < np.inf:
            raise BadFitness(
                f"{reprlib.repr(number)}, a whole number beyond 2^53 that a float would round "
                "(subtract a constant, or return a float if rounding does no harm),",
                row,
            )
        return float(number)
    except (TypeError, ValueError, ArithmeticError):
        raise _not_a_number(value, row) from None


def _not_a_number(value: Any, row: int | None = None) -> BadFitness:
    return BadFitness(f"{reprlib.repr(value)}, which is not a real number,", row)

"""This module decides which calls have *failed*. Those get the value NaN, and the search goes on."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import RunError, notices
from maxent_eda.problems.fitness_values import BadFitness, as_fitness

Exceptions = type[BaseException] | tuple[type[BaseException], ...]


class Catch:
    """This is the keyword `catch` of one call of `maximize`."""

    def __init__(self, exceptions: Exceptions, has_executor: bool) -> None:
        self._exceptions = exceptions
        # A user's executor that has broken down would fail every later call, whatever its string.
        self._never = (BrokenExecutor, CancelledError) if has_executor else ()
        self.first: RunError | None = None  # what happened in the first call that failed

    def covers(self, error: BaseException) -> bool:
        return isinstance(error, self._exceptions) and not isinstance(error, self._never)

    def note(self, failure: RunError) -> None:
        """Keep the first failure, and show it in a notice."""
        if self.first is None:
            self.first = failure
            notices.warning(
                "A call failed, and the search goes on: %.2000s. `best.failures` counts such calls.", failure
            )


def are_exceptions(value: Any) -> bool:
    """Return whether `value` is an exception class, or a tuple of them."""
    kinds = value if isinstance(value, tuple) else (value,)
    return all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds)


def returned_fitness(returned: Any, count: int) -> Floats:
    """Return what a function returned for `count` strings as floats, with NaN where it gave None or NaN."""
    return _fitness([None] * count if returned is None else returned, count, _is_none_or_nan)


def told_fitness(told: Any, count: int) -> Floats:
    """Return the `count` values that a user gave as floats, with NaN where they gave None or "failed"."""
    return _fitness(told, count, _is_none_or_failed)


def _fitness(given: Any, count: int, is_failure: Callable[[Any], bool]) -> Floats:
    """Return `as_fitness(given, count)`, but with NaN for each entry that `is_failure`."""
    with suppress(BadFitness):
        return as_fitness(given, count)
    has_failed = np.zeros(count, bool)
    with suppress(TypeError, ValueError, RuntimeError):  # `as_fitness` will name the fault.
        entries = np.array(given, object)
        if entries.size == count and not np.ma.is_masked(given):
            has_failed = np.array([is_failure(entry) for entry in entries.flat])
            given = [0.0 if failed else entry for entry, failed in zip(entries.flat, has_failed, strict=True)]
    return np.where(has_failed, np.nan, as_fitness(given, count))


def _is_none_or_nan(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and value != value)


def _is_none_or_failed(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() == "failed")

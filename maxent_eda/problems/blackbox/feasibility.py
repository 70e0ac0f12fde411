"""This module turns a user's `feasible`, a function of a string as they write it, into one of letters."""

import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.genome_text import for_user, key_text
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import RunError
from maxent_eda.usercode.loading import describe
from maxent_eda.usercode.pickling import pickle_by_value

Test = Callable[[Any], object]


class Feasibility:
    """This is the `feasible` of a `Space`. It loads the user's function only when it is first asked."""

    def __init__(self, load: Callable[[], Test], space: Space) -> None:
        self._load = load
        self._space = space

    def __call__(self, row: Array) -> bool:
        """Return whether the string with these n letters is feasible. Raise RunError if the test fails."""
        function = self._function
        try:
            return bool(function(for_user(row[np.newaxis], self._space)[0]))
        except (Exception, SystemExit) as error:
            text = key_text(self._space.pack(row[np.newaxis]).tobytes(), self._space)
            raise RunError(f"`feasible` raised {describe(error)} on {text:.1000}") from error

    @cached_property
    def _function(self) -> Test:
        return self._load()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._load, self._space)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # A copy of a search shares the user's function, which may not be one that can be copied.


class GivenTest:
    """Calling it loads a `feasible` that was given as an object. It can be pickled even with a lambda."""

    def __init__(self, function: Test) -> None:
        self._function = function

    def __call__(self) -> Test:
        return self._function

    def __getstate__(self) -> bytes:
        return pickle_by_value(self._function, (), "Write `feasible` in a module, or keep a `log` instead")

    def __setstate__(self, pickled: bytes) -> None:
        self._function = pickle.loads(pickled)

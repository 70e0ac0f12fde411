"""A tape records work that is set up once and then done many times, as a generation is.

A function that takes `do` allocates its arrays at once, but reads and writes them only in calls that it hands
to `do`. With `now` it is an ordinary function. With `Tape.add`, each run of the tape does the work afresh on
whatever those arrays then hold, and Python has next to nothing left to do.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba.extending import is_jitted

from maxent_eda.compute.kernel import bound

Do = Callable[..., None]


def now(function: Callable[..., Any], *arguments: Any) -> None:
    function(*arguments)


class Tape(list[Callable[[], Any]]):
    """A tape is a list of calls to make in turn."""

    def add(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.append(bound(function, *arguments) if is_jitted(function) else partial(function, *arguments))

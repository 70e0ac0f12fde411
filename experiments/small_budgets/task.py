"""What a task is. Each is maximised over strings of integers, where `x[i]` is in `range(sizes[i])`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Crash(Exception):
    """A call of a task's objective gave no value. It still costs an evaluation."""


@dataclass(frozen=True)
class Task:
    """An objective and what its user knows of it.

    Attributes:
        f: The objective. It may raise `Crash`.
        sizes: The number of values of each parameter.
        ordered: The parameters whose values have a natural order.
        feasible: A constraint that is free to call. `f` may be called only where it holds.
        repair: A free map to a feasible string, for methods that cannot use `feasible`. It leaves a
            feasible string as it is.
        start: A string that every method evaluates first.
    """

    f: Callable[[Ints], float]
    sizes: list[int]
    ordered: tuple[int, ...] = ()
    feasible: Callable[[Ints], bool] | None = None
    repair: Callable[[Ints], Ints] | None = None
    start: Ints | None = None

"""The damping of Newton's method. Each fit finds its own step, since each has its own constraints."""

import math
from collections.abc import Callable, Iterable

from maxent_eda.compute.arrays import Floats

_ROUNDING = 1e-14  # the relative error of a loss


def damped_step(
    loss: Callable[[Floats], float],
    point: Floats,
    step: Floats,
    value: float,
    lengths: Iterable[float],
    promised: float = math.inf,
) -> tuple[Floats, float] | None:
    """The first point + length · step whose loss is under `value`, with that loss; None if there is none.

    `promised` is the fall expected of the whole step. The search ends once rounding would hide it.
    """
    for length in lengths:
        moved = point + length * step
        if (lower := loss(moved)) < value:
            return moved, lower
        if length * promised < _ROUNDING * value:
            break
    return None

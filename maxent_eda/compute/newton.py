"""This line search damps Newton's method. Each fit finds its own step, since each has its own constraints."""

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
    """Try point + length * step for each of `lengths`, and return the first whose loss is under `value`.

    The result is that point and its loss, or None if there is none. `value` is the loss at `point`, and
    `lengths` should fall. `promised` is the fall in the loss expected at length 1. It gives up early, with
    None, after a failed length at which length * `promised` is within the rounding error of `value`.
    """
    for length in lengths:
        moved = point + length * step
        if (lower := loss(moved)) < value:
            return moved, lower
        if length * promised < _ROUNDING * value:
            break
    return None

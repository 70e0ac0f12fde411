"""Finding the best of a population without sorting it."""

from typing import Any

import numpy as np

from maxent_eda.core.arrays import Floats, u64
from maxent_eda.core.kernel import subroutine


@subroutine
def threshold(fitness: Floats, trial: int, wanted: int, scratch: Floats) -> tuple[Any, Any, Any]:
    """A trial's `wanted`-th best fitness, how many are strictly better, and how many tie with it.

    This is quickselect with no branch on the data. `scratch` has the shape (3, population).
    """
    size = fitness.shape[1]
    source, better = 0, 0
    for i in range(size):
        scratch[0, i] = fitness[trial, i]
    while True:
        a, b, c = scratch[source, 0], scratch[source, size >> 1], scratch[source, size - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        high, low = (source + 1) % 3, (source + 2) % 3
        above, under = u64(0), u64(0)
        for i in range(size):
            value = scratch[source, i]
            scratch[high, above] = value
            scratch[low, under] = value
            above += u64(value > pivot)
            under += u64(value < pivot)
        not_under = size - np.int64(under)
        if better + np.int64(above) >= wanted:
            source, size = high, np.int64(above)
        elif better + not_under >= wanted:
            return pivot, better + np.int64(above), not_under - np.int64(above)
        else:
            source, size, better = low, np.int64(under), better + not_under

"""Finding the best of a population without sorting it."""

from typing import Any

from maxent_eda.compute.arrays import Floats, u64
from maxent_eda.compute.kernel import subroutine


@subroutine
def threshold(fitness: Floats, trial: int, wanted: int, left: Floats) -> tuple[Any, int, int]:
    """A trial's `wanted`-th best fitness, how many are strictly better, and how many tie with it.

    This is quickselect with no branch inside its loops. `left` is scratch for the values still in question.
    """
    size, better = fitness.shape[1], 0
    for i in range(size):
        left[i] = fitness[trial, i]
    while True:
        a, b, c = left[0], left[u64(size >> 1)], left[u64(size - 1)]
        low, high = a if a < b else b, b if a < b else a
        capped = c if c < high else high
        pivot, above, tied = capped if capped > low else low, 0, 0  # their median
        for i in range(size):
            above += left[i] > pivot
            tied += left[i] == pivot
        if better + above < wanted <= better + above + tied:
            return pivot, better + above, tied
        upwards = better + above >= wanted
        sign, kept = 1.0 if upwards else -1.0, u64(0)
        for i in range(size):
            value = left[kept] = left[i]
            kept += u64(sign * value > sign * pivot)
        size, better = (above, better) if upwards else (size - above - tied, better + above + tied)

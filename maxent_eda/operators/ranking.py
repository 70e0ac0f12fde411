"""Find the best of a population without sorting it."""

from typing import Any

from maxent_eda.compute.arrays import Floats, u64
from maxent_eda.compute.kernel import subroutine


@subroutine
def threshold(fitness: Floats, trial: int, wanted: int, left: Floats) -> tuple[Any, int, int]:
    """Return the `wanted`-th greatest of `fitness[trial]`, how many are greater, and how many equal it.

    `fitness` is (trials, individuals), has no NaN, and is not changed. `wanted` is from 1 to the number of
    individuals, and equal values each take a place. `left` is scratch, (individuals,).
    """
    # This is quickselect. Its loops use comparisons as numbers, since branches could not be predicted.
    size = fitness.shape[1]
    better = 0
    for i in range(size):
        left[i] = fitness[trial, i]
    while True:
        pivot = _median(left[0], left[u64(size >> 1)], left[u64(size - 1)])
        above = tied = 0
        for i in range(size):
            above += left[i] > pivot
            tied += left[i] == pivot
        if better + above < wanted <= better + above + tied:
            return pivot, better + above, tied
        upwards = better + above >= wanted
        sign = 1.0 if upwards else -1.0
        kept = u64(0)
        for i in range(size):
            value = left[kept] = left[i]
            kept += u64(sign * value > sign * pivot)
        size = above if upwards else size - above - tied
        better += 0 if upwards else above + tied


@subroutine
def _median(a: float, b: float, c: float) -> float:
    low = a if a < b else b
    high = b if a < b else a
    capped = c if c < high else high
    return capped if capped > low else low

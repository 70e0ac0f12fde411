"""The exact maximum of adjacent blocks around a ring.

A junction tree has to carry the ring's first k loci along, which multiplies its cells by q^k. Instead, a pass
around the ring is made for one value of those loci at a time, and bounds rule out nearly all of the values.
Sums of the tables must be exact.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine

_MAX_STEPS = 2**30  # if the bounds rule out nothing


def ring_maxima(sizes: Ints, tables: Floats) -> Floats:
    """For each row of `tables`. Row i of `sizes` has the letters of block i's loci, at least two loci."""
    shapes = np.stack([sizes[:, 0], sizes[:, 1:-1].prod(axis=1), sizes[:, -1]], axis=1)
    maxima, states = np.empty(len(tables)), int((shapes[:, 0] * shapes[:, 1]).max())
    _solve(shapes, tables, np.empty((2, states)), np.empty(shapes[0, 0] * shapes[0, 1]), maxima)
    return maxima


def ring_is_within_reach(sizes: Ints) -> bool:
    return sizes.shape[1] > 1 and int(sizes[0, :-1].prod()) * int(sizes.prod(axis=1).sum()) <= _MAX_STEPS


@kernel
def _solve(shapes: Ints, tables: Floats, sums: Floats, bounds: Floats, maxima: Floats) -> None:
    """A state is a value of k adjacent loci. Let M[s, t] be the best sum of a path from s around to t.

    With V[t] the greatest of M[·, t], M[s, s] is at most V[s] + the greatest of M[s, t] − V[t]. That is an
    equality once the best paths merge on their way, as they do in all but short rings.
    """
    starts, end = len(bounds), len(shapes) & 1
    for row in range(len(tables)):
        start, best = 0, -np.inf
        for state in range(starts):
            sums[0, state] = bounds[state] = 0.0
        # The first lap finds V, and the second, backwards, the bounds. Each further one tries a start.
        for lap in range(starts + 2):
            _go_around(shapes, tables[row], sums, lap == 1)
            if lap > 1 and sums[end, start] > best:
                best = sums[end, start]
            for state in range(starts):
                bounds[state] += sums[end, state] if lap < 2 else 0.0
                sums[0, state] = -np.inf if lap else -bounds[state]
                start = state if state == 0 or bounds[state] > bounds[start] else start
            if bounds[start] <= best:
                break
            if lap:
                sums[0, start], bounds[start] = 0.0, -np.inf
        maxima[row] = best


@subroutine
def _go_around(shapes: Ints, table: Floats, sums: Floats, backwards: Any) -> None:
    """Extend the best sums by each block in turn. They begin in `sums[0]`, and change rows at each block."""
    passed = np.int64(0)
    for step in range(len(shapes)):
        block = len(shapes) - 1 - step if backwards else step
        firsts, middles, lasts = u64(shapes[block, 0]), u64(shapes[block, 1]), u64(shapes[block, 2])
        cells, old, new = np.int64(firsts * middles * lasts), sums[step & 1], sums[~step & 1]
        start = u64(len(table) - passed - cells if backwards else passed)
        for state in range(middles * (firsts if backwards else lasts)):
            new[state] = -np.inf
        for first in range(firsts):
            for last in range(lasts):
                cell, before, after = start + first * middles * lasts + last, first * middles, u64(last)
                for _ in range(middles):
                    source, target = (after, before) if backwards else (before, after)
                    value, best = old[source] + table[cell], new[target]
                    new[target] = value if value > best else best
                    cell, before, after = cell + lasts, before + u64(1), after + lasts
        passed += cells

"""These functions find the exact maximum of adjacent blocks around a ring.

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
    """Return the maximum sum of each row of `tables`, which has the tables of a ring's blocks end to end.

    Block i reads two or more loci from locus i on, and row i of `sizes` has their numbers of letters.
    """
    shapes = np.stack([sizes[:, 0], sizes[:, 1:-1].prod(axis=1), sizes[:, -1]], axis=1)
    maxima = np.empty(len(tables))
    states = int((shapes[:, 0] * shapes[:, 1]).max())
    _solve(shapes, tables, np.empty((2, states)), np.empty(shapes[0, 0] * shapes[0, 1]), maxima)
    return maxima


def ring_is_within_reach(sizes: Ints) -> bool:
    """Return whether `ring_maxima` can take blocks of these `sizes`, and is sure to end soon enough."""
    return sizes.shape[1] > 1 and int(sizes[0, :-1].prod()) * int(sizes.prod(axis=1).sum()) <= _MAX_STEPS


@kernel
def _solve(shapes: Ints, tables: Floats, sums: Floats, bounds: Floats, maxima: Floats) -> None:
    """Fill `maxima` with the maximum sum around the ring for each row of `tables`.

    A row of `shapes` has the number of patterns of a block's first locus, middle loci and last locus. A state
    is a pattern of all but one of a block's loci. `sums` (2, most states) and `bounds` (states of the first
    block) are working space.
    """
    # Let M[s, t] be the best sum of a path from state s around to t, and V[t] the greatest of M[·, t]. Then
    # M[s, s] is at most V[s] + the greatest of M[s, t] − V[t]. That is an equality once the best paths merge
    # on their way, as they do in all but short rings.
    starts = len(bounds)
    end = len(shapes) & 1
    for row in range(len(tables)):
        start = 0
        best = -np.inf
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
                sums[0, start] = 0.0
                bounds[start] = -np.inf
        maxima[row] = best


@subroutine
def _go_around(shapes: Ints, table: Floats, sums: Floats, backwards: Any) -> None:
    """Extend each state's best sum once around the ring, forwards or backwards, through one instance.

    `table` has its blocks' tables end to end, and a state is a pattern of all but one of a block's loci. A
    row of `shapes` has the number of patterns of a block's first, middle and last loci. The sums begin in
    `sums[0]`, change rows at each block, and end in `sums[len(shapes) % 2]`.
    """
    passed = np.int64(0)
    for step in range(len(shapes)):
        block = len(shapes) - 1 - step if backwards else step
        firsts = u64(shapes[block, 0])
        middles = u64(shapes[block, 1])
        lasts = u64(shapes[block, 2])
        cells = np.int64(firsts * middles * lasts)
        old = sums[step & 1]
        new = sums[~step & 1]
        start = u64(len(table) - passed - cells if backwards else passed)
        for state in range(middles * (firsts if backwards else lasts)):
            new[state] = -np.inf
        for first in range(firsts):
            for last in range(lasts):
                cell = start + first * middles * lasts + last
                before = first * middles
                after = u64(last)
                for _ in range(middles):
                    source, target = (after, before) if backwards else (before, after)
                    value = old[source] + table[cell]
                    best = new[target]
                    new[target] = value if value > best else best
                    cell = cell + lasts
                    before = before + u64(1)
                    after = after + lasts
        passed += cells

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
    """Return, for each row of `tables`, the greatest sum of a ring of adjacent blocks over all strings.

    There is a block for each of the n loci. Block i reads two or more loci from locus i on, wrapping around,
    and row i of `sizes` has their numbers of letters. A row of `tables` has one instance's n tables end to
    end, each with its first locus most significant. Sums of the entries must not round.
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
    """Fill `maxima`, (instances,), with the greatest sum of a ring of adjacent blocks over all strings.

    Block i reads the loci from locus i on. A row of `tables` has one instance's tables end to end. `shapes`,
    (blocks, 3), has the number of patterns of each block's first locus, middle loci and last locus. A block
    has first * middle states. `sums`, (2, most states of any block), and `bounds`, (states of block 0,), are
    working space and need not be cleared.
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
    """Make one max-sum pass of dynamic programming around a ring of adjacent blocks, in place in `sums`.

    `table` has the blocks' tables end to end. `shapes`, (blocks, 3), has the number of patterns of each
    block's first locus, middle loci and last locus. A state is a pattern of the loci that two consecutive
    blocks share, and `sums` is (2, most states).

    The caller puts in `sums[0]` a starting sum, or -inf, for each state between the last block and the first.
    Afterwards `sums[len(shapes) % 2]` has the best sum that arrives at each of those states after all the
    blocks, which are taken last to first if `backwards`. Both rows are overwritten.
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

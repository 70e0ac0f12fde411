"""These functions find the exact optimum of a sum of tables, among the strings that a space allows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space
from maxent_eda.graphical.counted import MAX_STEPS, CountedMaximum
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan
from maxent_eda.problems.blocks import Scopes

MAX_OPTIMUM_CELLS = 2**25  # table cells in the junction tree of one instance


class Solver(NamedTuple):
    maximise: Callable[[Floats, bool], tuple[Floats, Array]]  # as `maximum.maximise`
    cost: int  # for one instance


def optimum_plan(space: Space, scopes: Scopes) -> Solver | None:
    """Return a solver that maximises any tables on these scopes within the space's allowed strings.

    A scope is the loci that one table reads. It returns None if the optimum would cost too much to find.
    """
    tree = plan(space.n, scopes, MAX_OPTIMUM_CELLS, space.sizes)
    if tree is None:
        return None
    if space.allowed_ones is None:
        return Solver(partial(maximise, tree), tree.cells)
    counted = CountedMaximum(tree, space.allowed_ones)
    return Solver(counted.maximise, counted.steps) if counted.steps <= MAX_STEPS else None


def optima(solver: Solver | None, tables: Floats) -> Floats:
    """Return the maximum for each row, which has one instance's tables end to end; NaN without a solver."""
    return np.full(len(tables), np.nan) if solver is None else solver.maximise(tables, False)[0]

"""The exact optimum of a sum of tables, among the strings of a space."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space
from maxent_eda.graphical.counted import MAX_STEPS, CountedMaximum
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan
from maxent_eda.problems.base import Scopes

MAX_OPTIMUM_CELLS = 2**25  # table cells in the junction tree of one instance


class Solver(NamedTuple):
    maximise: Callable[[Floats, bool], tuple[Floats, Array]]  # as `maximum.maximise`
    cost: int  # for one instance


def optimum_plan(space: Space, scopes: Scopes) -> Solver | None:
    """None if the optimum costs too much to find."""
    if (tree := plan(space.n, scopes, MAX_OPTIMUM_CELLS, space.sizes)) is None:
        return None
    if (ones := space.allowed_ones) is None:
        return Solver(partial(maximise, tree), tree.cells)
    counted = CountedMaximum(tree, ones)
    return Solver(counted.maximise, counted.steps) if counted.steps <= MAX_STEPS else None


def optima(solver: Solver | None, tables: Floats) -> Floats:
    """The maximum for each row of tables, or NaN without a solver."""
    return np.full(len(tables), np.nan) if solver is None else solver.maximise(tables, False)[0]

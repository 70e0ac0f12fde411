"""Fitting to rounding error, also on the boundary, where proportional fitting alone crawls."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from maxent_eda.core.arrays import Floats
from maxent_eda.graphical.marginals import node_marginals, normalise
from maxent_eda.graphical.proportional import Fitter, Targets
from maxent_eda.graphical.support import possible_cells
from maxent_eda.graphical.tree import JunctionTree

ACCEPTED_ERROR = 1e-9
MAX_SUPPORT_CELLS = 2**15  # Among more, hidden zeros are approached and not set to exactly 0.

_TOLERANCE = 1e-13
_PLAIN_SWEEPS = 50
_MAX_STEPS = 5000
_PATIENCE = 300
_MEMORY = 24


class Solution(NamedTuple):
    conditionals: Floats
    error: float  # the largest in any frequency
    contradictory: bool = False  # whether it is proven that no distribution meets the targets


def solve(tree: JunctionTree, targets: Targets, same_zeros: Targets | None) -> Solution:
    """The distribution of greatest entropy that meets the targets.

    Hidden zeros are looked for in `same_zeros`, targets that have the same ones. None says there are none.
    """
    fitter = Fitter(tree)
    conditionals = np.full(tree.cells, 0.5)
    error = fitter.sweep(conditionals, targets, _TOLERANCE, _PLAIN_SWEEPS)
    if error <= _TOLERANCE:
        return Solution(conditionals, error)
    candidates = node_marginals(tree, conditionals) > 0
    if same_zeros is not None and 0 < candidates.sum() <= MAX_SUPPORT_CELLS:
        possible = possible_cells(tree, same_zeros, candidates)
        solution = _accelerate(fitter, targets, np.where(possible, 0.0, -np.inf))
        # The linear programme rounds, and may take a very rare cell for an empty one.
        if solution.error <= _TOLERANCE:
            return solution
        if not possible.any():
            solution = _accelerate(fitter, targets, np.zeros(tree.cells))
            return solution._replace(contradictory=solution.error > ACCEPTED_ERROR)
    return _accelerate(fitter, targets, np.zeros(tree.cells))


class _Point(NamedTuple):
    """A log-linear model. Its score, the dual objective, rises to minus the entropy of the answer."""

    weights: Floats
    conditionals: Floats
    score: float


def _accelerate(fitter: Fitter, targets: Targets, support: Floats) -> Solution:
    """Sweeps of proportional fitting, extrapolated by Anderson's method wherever that scores no worse."""
    frequencies = targets.frequencies
    wanted, scale = frequencies > 0, np.sqrt(frequencies)

    def point(weights: Floats) -> _Point:
        conditionals, log_partition = normalise(fitter.tree, support, np.where(wanted, weights, -np.inf))
        return _Point(weights, conditionals, math.fsum(frequencies * weights) - log_partition)

    current = point(np.zeros(len(frequencies)))
    best, best_step = Solution(current.conditionals, math.inf), 0
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for step in range(_MAX_STEPS):
        error = fitter.sweep(current.conditionals, targets, 0.0, 1)
        if error < best.error:
            best_step = step if error < 0.9 * best.error else best_step
            best = Solution(current.conditionals, error)
        if error <= _TOLERANCE or step > best_step + _PATIENCE:
            break
        if current.score > 1e-6:  # No entropy is negative.
            return best._replace(contradictory=True)
        change = np.log(np.where(fitter.factors > 0, fitter.factors, 1.0))
        current = swept = point(current.weights + change)
        history.append((swept.weights, change * scale))
        leap = _leap(history)
        rounding = 1e-15 * (1 + math.fsum(frequencies * np.abs(swept.weights)))
        for share in (1, 1 / 4, 1 / 16, 1 / 64):
            trial = point(swept.weights + share * leap)
            if trial.score >= swept.score - rounding:
                current = trial
                break
    return best


def _leap(history: deque[tuple[Floats, Floats]]) -> Floats:
    """From the latest weights to the blend of recent ones whose changes cancel best."""
    weights, changes = (np.array(column) for column in zip(*history, strict=True))
    blend = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1])[0]
    leap: Floats = -blend @ np.diff(weights, axis=0)
    return leap

"""Fit a model to rounding error, even where some cells must be empty and proportional fitting is slow."""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.newton import damped_step
from maxent_eda.graphical.marginals import node_marginals, normalise, scope_moments, uniform
from maxent_eda.graphical.proportional import ProportionalFitter, Targets
from maxent_eda.graphical.support import possible_cells
from maxent_eda.graphical.tree import JunctionTree

ACCEPTED_ERROR = 1e-9
MAX_SUPPORT_CELLS = 2**15  # Among more, hidden zeros are approached and not set to exactly 0.

_PLAIN_SWEEPS = 50
_MAX_STEPS = 150
_PATIENCE = 30  # steps that fail to halve the error
_MAX_GRADIENT_STEPS = 500
_LONGEST_STEP = 10.0
_STEP_LENGTHS = 0.5 ** np.arange(12)


class Solution(NamedTuple):
    conditionals: Floats
    error: float  # the largest in any frequency
    contradictory: bool = False  # whether it is proven that no distribution meets the targets


def solve(tree: JunctionTree, targets: Targets, same_zeros: Targets | None) -> Solution:
    """Return the distribution of greatest entropy on the tree that meets the targets, or the closest found.

    `targets` has one flat row of wanted marginals for the tree's scopes, and the caller must check the
    result's `error`. The targets may force cells of the nodes to 0 without saying so. If plain sweeps do not
    converge and the tree is small enough, such cells are sought with `same_zeros`: targets that force the
    same ones, which may be `targets` itself. Pass None if no cell can be empty.
    """
    fitter = ProportionalFitter(tree)
    tolerance = _tolerance(tree)
    conditionals = uniform(tree)
    error = fitter.sweep(conditionals, targets, tolerance, _PLAIN_SWEEPS)
    if error <= tolerance:
        return Solution(conditionals, error)
    candidates = node_marginals(tree, conditionals) > 0
    if same_zeros is not None and 0 < candidates.sum() <= MAX_SUPPORT_CELLS:
        possible = possible_cells(tree, same_zeros, candidates)
        solution = _minimise_dual(fitter, targets, np.where(possible, 0.0, -np.inf))
        # The linear programme rounds, and may take a very rare cell for an empty one.
        if solution.error <= tolerance:
            return solution
    return _minimise_dual(fitter, targets, np.zeros(tree.cells))


def _tolerance(tree: JunctionTree) -> float:
    """Return about the error that rounding leaves in a sum over the largest table."""
    return min(max(1e-13, 1e-16 * tree.largest), ACCEPTED_ERROR)


def _minimise_dual(fitter: ProportionalFitter, targets: Targets, support: Floats) -> Solution:
    """Fit the weights of a log-linear model to the targets, and return the closest solution found.

    `support` has an entry for each cell of the nodes of `fitter.tree`, end to end: 0 if it is possible, and
    −inf if it must be empty. The fit ends at rounding error, when it stalls, or after _MAX_STEPS. It also
    ends on proof that no distribution on that support meets the targets, and the result is then
    `contradictory`.
    """
    # The least value of the dual is the entropy of the answer. Sweeps, which suit rare cells, alternate with
    # Newton steps, which suit slow directions.
    frequencies = targets.frequencies

    def model(weights: Floats) -> tuple[Floats, float]:
        """Return the conditionals that these weights give, and the value of the dual."""
        on_scopes = np.where(frequencies > 0, weights, -np.inf)
        conditionals, log_partition = normalise(fitter.tree, support, on_scopes)
        return conditionals, log_partition - math.fsum(frequencies * weights)

    weights: Floats = np.zeros(len(frequencies))
    best = Solution(model(weights)[0], math.inf)
    errors = []
    for _ in range(_MAX_STEPS):
        conditionals = model(weights)[0]
        error = fitter.sweep(conditionals, targets, 0.0, 1)
        if error < best.error:
            best = Solution(conditionals, error)
        errors.append(best.error)
        stalled = len(errors) > _PATIENCE and errors[-1] > errors[-1 - _PATIENCE] / 2
        if stalled or error <= _tolerance(fitter.tree):
            break
        weights = weights + np.log(np.where(fitter.factors > 0, fitter.factors, 1.0))
        conditionals, dual = model(weights)
        if dual < -1e-6:  # The dual is at least the entropy of any solution, so there is none.
            return best._replace(contradictory=True)
        step = _newton_step(fitter.tree, targets, conditionals)
        # Near the end the dual's fall is lost in rounding, but a step still lowers the error.
        ceiling = dual + 1e-15 * (1 + math.fsum(frequencies * np.abs(weights)))
        if better := damped_step(lambda moved: model(moved)[1], weights, step, ceiling, _STEP_LENGTHS):
            weights = better[0]
    return best


def _newton_step(tree: JunctionTree, targets: Targets, conditionals: Floats) -> Floats:
    """Return a Newton step that moves a log-linear model's marginals toward the targets.

    `conditionals` gives the model, as the nodes' tables end to end. The result is a change in the weight of
    each cell of `targets`, and is 0 for cells that are lumped or must be empty. Conjugate gradients find it.
    Damping bounds the step, and vanishes with the error.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    free = ~targets.lumped & (targets.frequencies > 0)
    marginals = node_marginals(tree, conditionals)
    found = scope_moments(tree, conditionals, marginals, np.zeros(len(free)), 1.0)
    gradient = np.where(free, targets.frequencies - found, 0.0)
    damping = max(float(np.abs(gradient).max()), _tolerance(tree)) / _LONGEST_STEP
    scale = np.where(free, 1 / np.sqrt(found + damping), 0.0)

    def curvature(direction: Floats) -> Floats:
        change = scale * direction
        return scale * (scope_moments(tree, conditionals, marginals, change, 0.0) + damping * change)

    hessian = LinearOperator((len(free), len(free)), curvature, dtype=np.float64)
    return scale * cg(hessian, scale * gradient, rtol=1e-6, maxiter=_MAX_GRADIENT_STEPS)[0]

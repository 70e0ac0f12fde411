"""The two losses of a parametric map on logged transitions, and their minimisation."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.newton import damped_step
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.dynamics.divergences import kl_divergence, quadratic_divergence
from maxent_eda.dynamics.parameters import RATES, ParametricMap, changed
from maxent_eda.dynamics.populations import Transitions

LossName = Literal["kl", "squared"]

MAX_CELLS = 2**26  # transitions × genotypes
MAX_SLOPES = 2**28  # the same × free parameters
RIDGE = 1e-8  # the curvature that a parameter without effect is given

_RELATIVE_STEP = 1e-6
_TOLERANCE = 1e-7  # in nats, for the KL loss: a step of 0.0005 standard errors
_MAX_STEPS = 300
_STEP_LENGTHS = 0.25 ** np.arange(10)
_KEEPS = np.linspace(0.01, 0.99, 40)


class Linearised(NamedTuple):
    """Some transitions: y, G(x) and its slopes; the loss is about ½ Σ weights·(y − G)²."""

    sizes: Floats  # (rows, 1)
    observed: Floats  # (rows, genotypes)
    expected: Floats
    weights: Floats
    slopes: Floats  # (parameters, rows, genotypes)


class Loss:
    """Σ n·D(y‖G(x)) (eq. 5), or a multiple of Σ ‖y − G(x)‖² (eq. 7) that has about the same size."""

    def __init__(self, parametric: ParametricMap, data: Transitions, name: LossName) -> None:
        if name not in ("kl", "squared"):
            raise InputError(f"the loss is kl or squared, not {name!r}")
        data.check_work(1, MAX_CELLS, "a fit")
        count = len(parametric.parameters)
        data.check_work(count, MAX_SLOPES, f"a fit of {count} parameters")
        self.parametric, self.data, self.name = parametric, data, name
        self._scale = float(data.sizes.mean()) * data.genotypes
        self._not_rates = np.array([parameter.name not in RATES for parameter in parametric.parameters], bool)
        self._kept: dict[int, tuple[bytes, tuple[Floats, Floats]]] = {}

    def __call__(self, values: Floats) -> float:
        model, total = self.parametric.at(values), 0.0
        for rows, x, counts in self.data.chunks():
            expected = model.children(*self._stages(values, rows, x))
            sizes = counts.sum(axis=1, keepdims=True)
            if self.name == "kl":
                total += float(kl_divergence(counts, sizes * expected).sum())
            else:
                total += self._scale / 2 * float(quadratic_divergence(counts / sizes, expected).sum())
        return total

    def linearised(self, values: Floats) -> Iterator[Linearised]:
        steps = _RELATIVE_STEP * np.maximum(np.abs(values), np.where(self.parametric.high == 1, 1e-3, 1))
        steps[values + steps > self.parametric.high] *= -1
        model = self.parametric.at(values)
        moved = [self.parametric.at(changed(values, *move)) for move in enumerate(values + steps)]
        for rows, x, counts in self.data.chunks():
            stages, sizes = self._stages(values, rows, x), counts.sum(axis=1, keepdims=True)
            expected = model.children(*stages)
            slopes = np.empty((len(values), *x.shape))
            for index, (parameter, other) in enumerate(zip(self.parametric.parameters, moved, strict=True)):
                its_stages = stages if parameter.name in RATES else other.stages(x)
                slopes[index] = (other.children(*its_stages) - expected) / steps[index]
            if self.name == "kl":
                weights = np.divide(sizes, expected, out=np.zeros_like(x), where=expected > 1e-150)
            else:
                weights = np.full_like(x, self._scale)
            yield Linearised(sizes, counts / sizes, expected, weights, slopes)

    def derivatives(self, values: Floats) -> tuple[Floats, Floats]:
        """The gradient and the expected Hessian, which for the KL loss is the Fisher information."""
        gradient, curvature = np.zeros(len(values)), RIDGE * np.eye(len(values))
        for part in self.linearised(values):
            slopes = part.slopes.reshape(len(values), -1)
            weighted = slopes * part.weights.ravel()
            gradient += weighted @ (part.expected - part.observed).ravel()
            curvature += weighted @ slopes.T
        return gradient, curvature

    def impossible_child(self, values: Floats) -> str:
        model = self.parametric.at(values)
        found = (self.data.impossible_child(rows, counts, model(x)) for rows, x, counts in self.data.chunks())
        return next(filter(None, found), "")

    def _stages(self, values: Floats, rows: slice, x: Floats) -> tuple[Floats, Floats]:
        """A chunk's `stages`, kept for as long as only the rates change."""
        key = values[self._not_rates].tobytes()
        if rows.start not in self._kept or self._kept[rows.start][0] != key:
            self._kept[rows.start] = key, self.parametric.at(values).stages(x)
        return self._kept[rows.start][1]


def minimise(loss: Loss) -> tuple[Floats, float]:
    """The best parameters and their loss, which is infinite if no guess makes the data possible."""
    parametric = loss.parametric
    values, least = _search(loss, *_best_guess(loss))
    names = [parameter.name for parameter in parametric.parameters]
    if parametric.model.selection == "truncation" and "selection" in names:
        # Truncation puts kinks in the loss, and local minima with them, so search again from a grid.
        for _ in range(2):
            grid = [
                changed(parametric.inside(values, 1e-6), names.index("selection"), keep) for keep in _KEEPS
            ]
            starts = sorted(((start, loss(start)) for start in grid), key=itemgetter(1))[:2]
            found, lower = min((_search(loss, *start) for start in starts), key=itemgetter(1))
            if not lower < least - 0.01:
                break
            values, least = found, lower
    return values, least


def _best_guess(loss: Loss) -> tuple[Floats, float]:
    values, least = loss.parametric.start, loss(loss.parametric.start)
    for index, parameter in enumerate(loss.parametric.parameters):
        for guess in parameter.guesses:
            trial = changed(values, index, guess)
            if (value := loss(trial)) < least:
                values, least = trial, value
    return values, least


def _search(loss: Loss, values: Floats, least: float) -> tuple[Floats, float]:
    """Fisher scoring within the bounds; for the squared loss that is Gauss-Newton."""
    if not len(values) or not np.isfinite(least):
        return values, least
    for _ in range(_MAX_STEPS):
        step, promised = _scoring_step(loss, values)
        better = damped_step(loss, values, step, least, _STEP_LENGTHS)
        if better is None:
            break
        gain, (values, least) = least - better[1], better
        if min(promised, 10 * gain) < _TOLERANCE + 1e-12 * least:
            break
    else:
        raise RunError(f"the fit did not converge in {_MAX_STEPS} steps; free fewer parameters")
    return _onto_bounds(loss, values, least)


def _scoring_step(loss: Loss, values: Floats) -> tuple[Floats, float]:
    """The step that minimises the loss's quadratic model, and the fall that the model promises."""
    parametric = loss.parametric
    gradient, curvature = loss.derivatives(values)
    units = 1 / np.sqrt(np.diag(curvature))
    lower = np.linalg.cholesky(curvature * np.outer(units, units) + 1e-12 * np.eye(len(values)))
    # A step stops short of a bound: on it the information can be infinite, and no step would leave.
    down = np.minimum(0.99 * (values - parametric.low), parametric.scales(values))
    up = np.minimum(0.99 * (parametric.high - values), parametric.scales(values))
    target = -np.linalg.solve(lower, gradient * units)
    step = units * lsq_linear(lower.T, target, (-down / units, up / units), method="bvls").x
    step = step.clip(-down, up)  # Rounding must not carry a parameter out of its range.
    return step, float(-gradient @ step - step @ curvature @ step / 2)


def _onto_bounds(loss: Loss, values: Floats, least: float) -> tuple[Floats, float]:
    for bounds in (loss.parametric.low, loss.parametric.high):
        for index in np.flatnonzero(np.abs(values - bounds) < 1e-4).tolist():
            trial = changed(values, index, bounds[index])
            if (value := loss(trial)) <= least:
                values, least = trial, value
    return values, least

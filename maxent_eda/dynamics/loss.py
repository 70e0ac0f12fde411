"""This module has the two losses of a parametric map on logged transitions, and minimises them."""

from collections.abc import Iterator
from operator import attrgetter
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
_BY_LOSS = attrgetter("loss")


class Linearised(NamedTuple):
    """This holds y, G(x) and its slopes for some transitions. Their loss is about ½ Σ weights·(y − G)²."""

    sizes: Floats  # (rows, 1)
    observed: Floats  # (rows, genotypes)
    expected: Floats
    weights: Floats
    slopes: Floats  # (parameters, rows, genotypes)


class Point(NamedTuple):
    """A point is a vector of the free parameters, with its loss."""

    values: Floats
    loss: float


class Loss:
    """A loss is Σ n·D(y‖G(x)) (eq. 5), or a multiple of Σ ‖y − G(x)‖² (eq. 7) of about the same size."""

    def __init__(self, parametric: ParametricMap, data: Transitions, name: LossName) -> None:
        """Set up the "kl" or the "squared" loss of a map on the data. Raise InputError if that is too big."""
        if name not in ("kl", "squared"):
            raise InputError(f"the loss is kl or squared, not {name!r}")
        data.check_work(1, MAX_CELLS, "a fit")
        count = len(parametric.parameters)
        data.check_work(count, MAX_SLOPES, f"a fit of {count} parameters")
        self.parametric = parametric
        self.data = data
        self.name = name
        self._scale = float(data.sizes.mean()) * data.genotypes
        self._not_rates = np.array([parameter.name not in RATES for parameter in parametric.parameters], bool)
        self._kept: dict[int, tuple[bytes, tuple[Floats, Floats]]] = {}

    def __call__(self, values: Floats) -> float:
        """Return the loss over all transitions, where the free parameters have these values.

        The KL loss is infinite if the map rules out a child that was observed.
        """
        model = self.parametric.at(values)
        total = 0.0
        for rows, x, counts in self.data.chunks():
            expected = model.children(*self._stages(values, rows, x))
            sizes = counts.sum(axis=1, keepdims=True)
            if self.name == "kl":
                total += float(kl_divergence(counts, sizes * expected).sum())
            else:
                total += self._scale / 2 * float(quadratic_divergence(counts / sizes, expected).sum())
        return total

    def linearised(self, values: Floats) -> Iterator[Linearised]:
        """Yield, a few transitions at a time, the observed and predicted shares of children, with slopes.

        `values` is the vector of free parameters, in the order of `parametric.parameters`. The slopes are the
        prediction's derivatives by each of them, of shape (parameters, transitions, genotypes).
        """
        # The slopes are finite differences. A parameter that ends at 1 may be tiny, and gets finer steps.
        steps = _RELATIVE_STEP * np.maximum(np.abs(values), np.where(self.parametric.high == 1, 1e-3, 1))
        steps[values + steps > self.parametric.high] *= -1
        model = self.parametric.at(values)
        moved = [self.parametric.at(changed(values, *move)) for move in enumerate(values + steps)]
        for rows, x, counts in self.data.chunks():
            stages = self._stages(values, rows, x)
            sizes = counts.sum(axis=1, keepdims=True)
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
        """Return the loss's gradient and expected Hessian at `values`, the vector of free parameters.

        A tiny constant, RIDGE, is added to the Hessian's diagonal, so that it can be inverted. For the KL
        loss, the Hessian is the Fisher information.
        """
        gradient = np.zeros(len(values))
        curvature = RIDGE * np.eye(len(values))
        for part in self.linearised(values):
            slopes = part.slopes.reshape(len(values), -1)
            weighted = slopes * part.weights.ravel()
            gradient += weighted @ (part.expected - part.observed).ravel()
            curvature += weighted @ slopes.T
        return gradient, curvature

    def point(self, values: Floats) -> Point:
        return Point(values, self(values))

    def _stages(self, values: Floats, rows: slice, x: Floats) -> tuple[Floats, Floats]:
        """Return the shares after selection, and after crossover or projection, at the parameters `values`.

        `rows` and the parents' shares `x` must be as `data.chunks()` yields them. `x` and both results have
        the shape (rows, genotypes). They are cached by `rows` for as long as only the mutation and crossover
        rates change.
        """
        key = values[self._not_rates].tobytes()
        if rows.start not in self._kept or self._kept[rows.start][0] != key:
            self._kept[rows.start] = key, self.parametric.at(values).stages(x)
        return self._kept[rows.start][1]


def minimise(loss: Loss) -> Point:
    """Return the parameter values with the least loss that a local search finds, together with that loss.

    The loss is infinite if every starting value that was tried gives some observed child probability 0.
    """
    parametric = loss.parametric
    # The search starts from the best of each parameter's guesses, which are tried in turn.
    best = loss.point(parametric.start)
    for index, parameter in enumerate(parametric.parameters):
        for guess in parameter.guesses:
            best = min(best, loss.point(changed(best.values, index, guess)), key=_BY_LOSS)
    best = _search(loss, best)
    names = [parameter.name for parameter in parametric.parameters]
    if parametric.model.selection == "truncation" and "selection" in names:
        # Truncation puts kinks in the loss, and local minima with them, so search again from a grid.
        for _ in range(2):
            inside = parametric.inside(best.values, 1e-6)
            grid = [loss.point(changed(inside, names.index("selection"), keep)) for keep in _KEEPS]
            found = min((_search(loss, start) for start in sorted(grid, key=_BY_LOSS)[:2]), key=_BY_LOSS)
            if not found.loss < best.loss - 0.01:
                break
            best = found
    return best


def _search(loss: Loss, point: Point) -> Point:
    """Return the local minimum that Fisher scoring reaches from `point`, within the parameters' bounds.

    `point` is a vector of the free parameters with its loss. It is returned as it is if the vector is empty
    or the loss infinite. Raise RunError if the search does not converge.
    """
    if not len(point.values) or not np.isfinite(point.loss):
        return point
    for _ in range(_MAX_STEPS):
        step, promised = _scoring_step(loss, point.values)
        better = damped_step(loss, point.values, step, point.loss, _STEP_LENGTHS)
        if better is None:
            break
        gain = point.loss - better[1]
        point = Point(*better)
        if min(promised, 10 * gain) < _TOLERANCE + 1e-12 * point.loss:
            break
    else:
        raise RunError(f"the fit did not converge in {_MAX_STEPS} steps; free fewer parameters")
    return _onto_bounds(loss, point)


def _scoring_step(loss: Loss, values: Floats) -> tuple[Floats, float]:
    """Return a step of Fisher scoring from the parameters `values`, and the fall in loss that it predicts.

    The step minimises the loss's quadratic model, is limited in length, and stops short of the bounds.
    """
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


def _onto_bounds(loss: Loss, point: Point) -> Point:
    """Return the point with each parameter within 1e-4 of a bound put on it, unless the loss then rises."""
    for bounds in (loss.parametric.low, loss.parametric.high):
        for index in np.flatnonzero(np.abs(point.values - bounds) < 1e-4).tolist():
            moved = loss.point(changed(point.values, index, bounds[index]))
            if moved.loss <= point.loss:
                point = moved
    return point

"""Linear and exponential mixtures of predictions, and the weights that explain data best.

`experts` has the shape (experts, ..., genotypes). Equation numbers are Shioya and Uchida's.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.special import softmax, xlogy

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.newton import damped_step
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.dynamics.divergences import kl_divergence
from maxent_eda.dynamics.operators import normalised
from maxent_eda.dynamics.passes import row_chunks

Kind = Literal["exponential", "linear"]

_GAP = 1e-10  # per transition: how far above the optimum the loss may provably be
_ROUNDED_GAP = 1e-6  # the same, once rounding keeps the loss from falling further
_RIDGE = 1e-10
_MAX_STEPS = 200
_STEP_LENGTHS = 0.5 ** np.arange(30)
_NO_MIXTURE = "the exponential mixture does not exist: no genotype is possible under every expert"
_CHUNK_CELLS = 2**18


def linear_mixture(experts: ArrayLike, weights: ArrayLike) -> Floats:
    """Eq. 12: the weighted mean."""
    if (np.asarray(weights, float) < 0).any():
        raise InputError("a linear mixture has no negative weights")
    return np.tensordot(np.asarray(weights, float), np.asarray(experts, float), 1)


def exponential_mixture(experts: ArrayLike, weights: ArrayLike) -> Floats:
    """Eq. 17: the weighted geometric mean, normalised."""
    pairs = zip(np.asarray(weights, float), np.asarray(experts, float), strict=True)
    logs = np.asarray(sum(xlogy(weight, expert) for weight, expert in pairs))
    if not np.isfinite(logs.max(axis=-1)).all():
        raise InputError(_NO_MIXTURE)
    return softmax(logs, axis=-1)


@dataclass(frozen=True, eq=False)
class MixtureFit:
    weights: Floats
    loss: float  # the sum of D(y‖mixture) over transitions, each weighted by its size over the mean size
    gain: float  # how far the loss lies below that of equal weights
    residuals: Floats  # 0 where the weight is positive; −min bounds the distance to the least loss
    interchangeable: Ints  # experts among which weight can move without changing any prediction


def fit_mixture(experts: ArrayLike, counts: ArrayLike | csr_array, kind: Kind = "exponential") -> MixtureFit:
    """Eq. 20, on the simplex. `experts[j, d]` is G_j(x_d), and `counts[d]` the population that followed."""
    predictions = np.asarray(experts, float)
    observed = counts if isinstance(counts, csr_array) else np.asarray(counts, float)
    if kind not in _LOSSES:
        raise InputError(f"a mixture is exponential or linear, not {kind!r}")
    if predictions.ndim != 3 or predictions.shape[1:] != observed.shape:
        raise InputError("experts have the shape (experts, transitions, genotypes), and counts the last two")
    loss = _LOSSES[kind](predictions, csr_array(observed))
    transitions = observed.shape[0]
    weights = np.full(len(predictions), 1 / len(predictions))
    value = first = loss.value(weights)
    if not np.isfinite(value):
        raise InputError(f"the {kind} mixture gives an observed genotype probability 0")
    for _ in range(_MAX_STEPS):
        residuals, curvature = loss.derivatives(weights)
        if -residuals.min() <= _GAP * transitions:
            break
        target = _newton_target(weights, residuals, curvature)
        better = damped_step(
            loss.value, weights, target - weights, value, _STEP_LENGTHS, -float(residuals @ target)
        )
        if better is None:
            break
        weights, value = better
    if -residuals.min() > _ROUNDED_GAP * transitions:
        raise RunError(f"the weights of the {kind} mixture did not converge")
    candidates = np.flatnonzero((weights > 0) | (residuals < _ROUNDED_GAP * transitions))
    return MixtureFit(weights, value, first - value, residuals, _interchangeable(curvature, candidates))


def mixed(experts: Floats, weights: Floats, kind: Kind) -> Floats:
    """What a fitted mixture predicts. An exponential one keeps the zeros of experts whose weight is 0."""
    if kind == "linear":
        return linear_mixture(experts, weights)
    return _logs_and_mixture(experts, weights)[1]


class _MixtureLoss(ABC):
    """It takes a few transitions at a time, so the experts' predictions are the only large array."""

    kind: Kind

    def __init__(self, experts: Floats, counts: csr_array) -> None:
        self._experts, self._counts = experts, counts
        self._mean_size = counts.sum() / counts.shape[0]

    def value(self, weights: Floats) -> float:
        total = 0.0
        for experts, masses in self._chunks():
            predicted = masses.sum(axis=1, keepdims=True) * mixed(experts, weights, self.kind)
            total += float(kl_divergence(masses, predicted).sum())
        return total

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, along the directions from these weights to each expert alone."""
        gradient, curvature = np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
        for experts, masses in self._chunks():
            slope, root = self._terms(experts, masses, weights)
            gradient += slope
            curvature += root @ root.T
        return gradient, curvature

    def _chunks(self) -> Iterator[tuple[Floats, Floats]]:
        """The experts' predictions, and the children in units of the mean population size."""
        for rows in row_chunks(self._counts.shape[0], _CHUNK_CELLS // self._experts[:, 0].size):
            yield self._experts[:, rows], self._counts[rows].toarray() / self._mean_size

    @abstractmethod
    def _terms(self, experts: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """A chunk's gradient, and a matrix R whose R·Rᵀ is its Hessian."""


class _LinearLoss(_MixtureLoss):
    kind = "linear"

    def _terms(self, experts: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
        born = masses > 0
        chances = experts[:, born]
        gains = chances / (weights @ chances) - 1
        return -gains @ masses[born], gains * np.sqrt(masses[born])


class _ExponentialLoss(_MixtureLoss):
    kind = "exponential"

    def _terms(self, experts: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
        logs, mixture = _logs_and_mixture(experts, weights)
        logs -= np.tensordot(weights, logs, 1)
        logs -= np.einsum("jdk,dk->jd", logs, mixture)[..., None]
        flat = logs.reshape(len(weights), -1)
        slope = -(flat @ masses.ravel())
        flat *= np.sqrt(masses.sum(axis=1, keepdims=True) * mixture).ravel()
        return slope, flat


def _logs_and_mixture(experts: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The experts' logarithms, 0 where any of them rules a genotype out, and their exponential mixture."""
    possible = experts.min(axis=0) > 0
    if not possible.any(axis=-1).all():
        raise InputError(_NO_MIXTURE)
    logs = np.where(possible, experts, 1.0)
    np.log(logs, out=logs)
    return logs, softmax(np.where(possible, np.tensordot(weights, logs, 1), -np.inf), axis=-1)


_LOSSES: dict[str, type[_MixtureLoss]] = {"exponential": _ExponentialLoss, "linear": _LinearLoss}


def _newton_target(weights: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """The point of the simplex where the loss's quadratic model is least.

    That is the shortest vector in a convex hull, which non-negative least squares finds exactly
    (Lawson and Hanson, Solving Least Squares Problems, chapter 23).
    """
    scale = np.trace(curvature) + np.abs(gradient).max()
    lower = np.linalg.cholesky(curvature / scale + _RIDGE * np.eye(len(weights)))
    centre = lower.T @ weights - np.linalg.solve(lower, gradient / scale)
    corners = np.vstack([lower.T - centre[:, None], np.ones(len(weights))])
    last_axis = np.append(np.zeros(len(weights)), 1.0)
    return normalised(nnls(corners, last_axis, maxiter=100 * len(weights))[0])


def _interchangeable(curvature: Floats, candidates: Ints) -> Ints:
    """The candidates that take part in a direction of no curvature whose weights sum to 0."""
    scale = max(float(np.trace(curvature)), 1e-12)
    sizes, directions = np.linalg.eigh(curvature[np.ix_(candidates, candidates)] / scale + 1)
    flat = directions[:, sizes < _RIDGE]
    return candidates.compress(np.linalg.norm(flat, axis=1) > 1e-4)

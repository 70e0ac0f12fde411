"""Linear and exponential mixtures of predictions, and the weights that explain data best.

`experts` has the shape (experts, ..., genotypes). Equation numbers are Shioya and Uchida's.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import softmax, xlogy

from maxent_eda.core.arrays import Floats, Ints
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.dynamics.divergences import kl_divergence
from maxent_eda.dynamics.operators import normalised

Kind = Literal["exponential", "linear"]

_GAP = 1e-10  # per transition: how far above the optimum the loss may provably be
_ROUNDED_GAP = 1e-6  # the same, once rounding keeps the loss from falling further
_RIDGE = 1e-10
_MAX_STEPS = 200
_CHUNK_CELLS = 2**20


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
        raise InputError("the exponential mixture does not exist: no genotype is possible under every expert")
    return softmax(logs, axis=-1)


@dataclass(frozen=True, eq=False)
class MixtureFit:
    weights: Floats
    loss: float  # the sum of D(y‖mixture) over transitions, each weighted by its size over the mean size
    gain: float  # how far the loss lies below that of equal weights
    residuals: Floats  # 0 where the weight is positive; −min bounds the distance to the least loss
    interchangeable: Ints  # experts among which weight can move without changing any prediction


def fit_mixture(experts: ArrayLike, counts: ArrayLike, kind: Kind = "exponential") -> MixtureFit:
    """Eq. 20, on the simplex. `experts[j, d]` is G_j(x_d), and `counts[d]` the population that followed."""
    predictions, observed = np.asarray(experts, float), np.asarray(counts, float)
    if kind not in _LOSSES:
        raise InputError(f"a mixture is exponential or linear, not {kind!r}")
    if predictions.ndim != 3 or predictions.shape[1:] != observed.shape:
        raise InputError("experts have the shape (experts, transitions, genotypes), and counts the last two")
    loss = _LOSSES[kind](predictions, observed)
    weights = np.full(len(predictions), 1 / len(predictions))
    value = first = loss.value(weights)
    if not np.isfinite(value):
        raise InputError(f"the {kind} mixture gives an observed genotype probability 0")
    for _ in range(_MAX_STEPS):
        residuals, curvature = loss.derivatives(weights)
        if -residuals.min() <= _GAP * len(observed):
            break
        better = _descend(loss, weights, value, _newton_target(weights, residuals, curvature))
        if better is None:
            break
        weights, value = better
    if -residuals.min() > _ROUNDED_GAP * len(observed):
        raise RunError(f"the weights of the {kind} mixture did not converge")
    candidates = np.flatnonzero((weights > 0) | (residuals < _ROUNDED_GAP * len(observed)))
    return MixtureFit(weights, value, first - value, residuals, _interchangeable(curvature, candidates))


def mixed(experts: Floats, weights: Floats, kind: Kind) -> Floats:
    """What a fitted mixture predicts. An exponential one keeps the zeros of experts whose weight is 0."""
    if kind == "linear":
        return linear_mixture(experts, weights)
    return normalised(exponential_mixture(experts, weights) * experts.all(axis=0))


class _Loss(ABC):
    def __init__(self, experts: Floats, counts: Floats) -> None:
        self._experts = experts
        self._shares = normalised(counts)
        self._sizes = counts.sum(axis=1) / counts.sum(axis=1).mean()

    @abstractmethod
    def value(self, weights: Floats) -> float: ...

    @abstractmethod
    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, along the directions from these weights to each expert alone."""


class _LinearLoss(_Loss):
    def __init__(self, experts: Floats, counts: Floats) -> None:
        super().__init__(experts, counts)
        rows, genotypes = np.nonzero(counts)
        self._experts, self._shares = experts[:, rows, genotypes], self._shares[rows, genotypes]
        self._sizes = self._sizes[rows]

    def value(self, weights: Floats) -> float:
        return float(kl_divergence(self._sizes * self._shares, self._sizes * (weights @ self._experts)))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        gains = self._experts / (weights @ self._experts) - 1
        weighted = gains * (self._sizes * self._shares)
        return -weighted.sum(axis=1), weighted @ gains.T


class _ExponentialLoss(_Loss):
    def __init__(self, experts: Floats, counts: Floats) -> None:
        super().__init__(experts, counts)
        self._possible = experts.all(axis=0)
        self._logs = np.log(experts, out=np.zeros_like(experts), where=self._possible)

    def _mixture(self, weights: Floats) -> Floats:
        return softmax(np.where(self._possible, np.tensordot(weights, self._logs, 1), -np.inf), axis=1)

    def value(self, weights: Floats) -> float:
        if self._shares[~self._possible].any():
            return np.inf
        return float(self._sizes @ kl_divergence(self._shares, self._mixture(weights)))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        count, mixture = len(weights), self._mixture(weights)
        gradient, curvature = np.zeros(count), np.zeros((count, count))
        step = max(1, _CHUNK_CELLS // self._logs[:, 0].size)
        for start in range(0, len(mixture), step):
            rows = slice(start, start + step)
            logs = self._logs[:, rows] - np.tensordot(weights, self._logs[:, rows], 1)
            logs -= np.einsum("jdk,dk->jd", logs, mixture[rows])[..., None]
            flat, sizes = logs.reshape(count, -1), self._sizes[rows, None]
            gradient -= flat @ (sizes * self._shares[rows]).ravel()
            flat *= np.sqrt(sizes * mixture[rows]).ravel()
            curvature += flat @ flat.T
        return gradient, curvature


_LOSSES: dict[str, type[_Loss]] = {"exponential": _ExponentialLoss, "linear": _LinearLoss}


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


def _descend(loss: _Loss, weights: Floats, value: float, target: Floats) -> tuple[Floats, float] | None:
    for share in 0.5 ** np.arange(30):
        trial = (1 - share) * weights + share * target
        if (lower := loss.value(trial)) < value:
            return trial, lower
    return None


def _interchangeable(curvature: Floats, candidates: Ints) -> Ints:
    """The candidates that take part in a direction of no curvature whose weights sum to 0."""
    scale = max(float(np.trace(curvature)), 1e-12)
    sizes, directions = np.linalg.eigh(curvature[np.ix_(candidates, candidates)] / scale + 1)
    flat = directions[:, sizes < _RIDGE]
    return candidates.compress(np.linalg.norm(flat, axis=1) > 1e-4)

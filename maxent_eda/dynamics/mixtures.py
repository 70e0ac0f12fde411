"""This module mixes predictions, linearly or exponentially, and finds the weights that explain data best.

`experts` has the shape (experts, ..., genotypes). Equation numbers are Shioya and Uchida's.
"""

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
KINDS: tuple[Kind, ...] = ("exponential", "linear")

_GAP = 1e-10  # A fit ends once its loss per transition is provably this near the least.
_ROUNDED_GAP = 1e-6  # This gap is accepted once rounding keeps the loss from falling further.
_RIDGE = 1e-10
_MAX_STEPS = 200
_STEP_LENGTHS = 0.5 ** np.arange(30)
_NO_MIXTURE = "the exponential mixture does not exist: no genotype is possible under every expert"
_CHUNK_CELLS = 2**18


def linear_mixture(experts: ArrayLike, weights: ArrayLike) -> Floats:
    """Return the weighted mean of the experts' distributions (Shioya and Uchida's eq. 12).

    `experts` has the shape (experts, ..., genotypes), and the result lacks the first axis. `weights` has one
    for each expert. They should sum to 1, and a negative one raises InputError.

    >>> from maxent_eda.dynamics import linear_mixture
    >>> print(linear_mixture([[0.9, 0.1], [0.5, 0.5]], weights=[0.5, 0.5]))
    [0.7 0.3]
    """
    if (np.asarray(weights, float) < 0).any():
        raise InputError("a linear mixture has no negative weights")
    return np.tensordot(np.asarray(weights, float), np.asarray(experts, float), 1)


def exponential_mixture(experts: ArrayLike, weights: ArrayLike) -> Floats:
    """Return the normalised, weighted geometric mean of the experts' distributions.

    `experts` has the shape (experts, ..., genotypes), and the result lacks the first axis. `weights` has one
    for each expert. Raise InputError if no genotype is possible under all the experts that have weight. This
    is Shioya and Uchida's eq. 17.

    >>> from maxent_eda.dynamics import exponential_mixture
    >>> print(exponential_mixture([[0.9, 0.1], [0.5, 0.5]], weights=[0.5, 0.5]))
    [0.75 0.25]
    """
    pairs = zip(np.asarray(weights, float), np.asarray(experts, float), strict=True)
    logs = np.asarray(sum(xlogy(weight, expert) for weight, expert in pairs))
    if not np.isfinite(logs.max(axis=-1)).all():
        raise InputError(_NO_MIXTURE)
    return softmax(logs, axis=-1)


@dataclass(frozen=True, eq=False)
class MixtureFit:
    """This is what `fit_mixture` returns."""

    weights: Floats
    loss: float  # the sum of D(y‖mixture) over transitions, each weighted by its size over the mean size
    gain: float  # how far the loss lies below that of equal weights
    residuals: Floats  # 0 where the weight is positive; −min bounds the distance to the least loss
    interchangeable: Ints  # experts among which weight can move without changing any prediction


def fit_mixture(experts: ArrayLike, counts: ArrayLike | csr_array, kind: Kind = "exponential") -> MixtureFit:
    """Find the weights of the mixture of experts under which the observed children are most likely.

    This minimises the Kullback-Leibler loss, Shioya and Uchida's eq. 20. Raise InputError if no such mixture
    makes every child possible.

    >>> from maxent_eda.dynamics import fit_mixture
    >>> print(fit_mixture([[[0.9, 0.1]], [[0.5, 0.5]]], [[80, 20]], "linear").weights.round(2))
    [0.75 0.25]

    Args:
        experts: Their predictions, of shape (experts, transitions, genotypes).
        counts: The children that were observed, of shape (transitions, genotypes), dense or sparse.
        kind: "exponential" or "linear".

    Returns:
        The `weights`, which are not negative and sum to 1, with their `loss` and its diagnostics.
    """
    predictions = np.asarray(experts, float)
    observed = counts if isinstance(counts, csr_array) else np.asarray(counts, float)
    if kind not in KINDS:
        raise InputError(f"a mixture is exponential or linear, not {kind!r}")
    if predictions.ndim != 3 or predictions.shape[1:] != observed.shape:
        raise InputError("experts have the shape (experts, transitions, genotypes), and counts the last two")
    loss = _MixtureLoss(predictions, csr_array(observed), kind)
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
    """Return the weighted mean ("linear") or normalised geometric mean ("exponential") of predictions.

    `experts` has the shape (experts, ..., genotypes), and `weights` has one for each expert. Unlike in
    `exponential_mixture`, a genotype that any expert rules out gets 0 from the exponential kind, even if that
    expert's weight is 0.
    """
    if kind == "linear":
        return linear_mixture(experts, weights)
    return _logs_and_mixture(experts, weights)[1]


class _MixtureLoss:
    """This is a mixture's KL loss. It takes a few transitions at a time, so that it needs little memory."""

    def __init__(self, experts: Floats, counts: csr_array, kind: Kind) -> None:
        self._kind = kind
        self._experts = experts
        self._counts = counts
        self._mean_size = counts.sum() / counts.shape[0]

    def value(self, weights: Floats) -> float:
        """Return the loss of the mixture with these weights, one for each expert, in nats.

        It is the sum, over transitions, of the KL divergence of the children's shares from the mixture, times
        the number of children over the mean number.
        """
        total = 0.0
        for experts, masses in self._chunks():
            predicted = masses.sum(axis=1, keepdims=True) * mixed(experts, weights, self._kind)
            total += float(kl_divergence(masses, predicted).sum())
        return total

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the loss's gradient, of shape (experts,), and its Hessian, of shape (experts, experts).

        They are taken at `weights`, one for each expert. Direction j leads from there to expert j alone.
        """
        terms = _linear_terms if self._kind == "linear" else _exponential_terms
        gradient = np.zeros(len(weights))
        curvature = np.zeros((len(weights), len(weights)))
        for experts, masses in self._chunks():
            slope, root = terms(experts, masses, weights)
            gradient += slope
            curvature += root @ root.T
        return gradient, curvature

    def _chunks(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield a few transitions' predictions, and their children's counts over the mean population size."""
        for rows in row_chunks(self._counts.shape[0], _CHUNK_CELLS // self._experts[:, 0].size):
            yield self._experts[:, rows], self._counts[rows].toarray() / self._mean_size


def _linear_terms(experts: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the gradient of a linear mixture's KL loss, and a matrix R for which R·Rᵀ is the Hessian.

    Entry j of the gradient, and row j of R, are along the line from `weights` to expert j alone. `experts`
    has the predictions, of shape (experts, transitions, genotypes). `masses`, of shape (transitions,
    genotypes), has the children's counts over the mean population size.
    """
    born = masses > 0
    chances = experts[:, born]
    gains = chances / (weights @ chances) - 1
    return -gains @ masses[born], gains * np.sqrt(masses[born])


def _exponential_terms(experts: Floats, masses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the gradient of an exponential mixture's KL loss, and a matrix R for which R·Rᵀ is the Hessian.

    Entry j of the gradient, and row j of R, are along the line from `weights` to expert j alone. `experts`
    has the predictions, of shape (experts, transitions, genotypes). `masses`, of shape (transitions,
    genotypes), has the children's counts over the mean population size.
    """
    logs, mixture = _logs_and_mixture(experts, weights)
    logs -= np.tensordot(weights, logs, 1)
    logs -= np.einsum("jdk,dk->jd", logs, mixture)[..., None]
    flat = logs.reshape(len(weights), -1)
    slope = -(flat @ masses.ravel())
    flat *= np.sqrt(masses.sum(axis=1, keepdims=True) * mixture).ravel()
    return slope, flat


def _logs_and_mixture(experts: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the logarithms of the experts' predictions, and their normalised, weighted geometric mean.

    `experts` and the logarithms have the shape (experts, ..., genotypes), and the mean lacks the first axis.
    `weights` has one for each expert. Where any expert rules a genotype out, both results hold 0. Raise
    InputError if that leaves no genotype.
    """
    possible = experts.min(axis=0) > 0
    if not possible.any(axis=-1).all():
        raise InputError(_NO_MIXTURE)
    logs = np.where(possible, experts, 1.0)
    np.log(logs, out=logs)
    return logs, softmax(np.where(possible, np.tensordot(weights, logs, 1), -np.inf), axis=-1)


def _newton_target(weights: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Return the weights, none negative and with the sum 1, that minimise the loss's quadratic model.

    `gradient`, of shape (experts,), and `curvature`, of shape (experts, experts), are the loss's first and
    second derivatives at the present `weights`.
    """
    # That is the shortest vector in a convex hull, which non-negative least squares finds exactly
    # (Lawson and Hanson, Solving Least Squares Problems, chapter 23).
    scale = np.trace(curvature) + np.abs(gradient).max()
    lower = np.linalg.cholesky(curvature / scale + _RIDGE * np.eye(len(weights)))
    centre = lower.T @ weights - np.linalg.solve(lower, gradient / scale)
    corners = np.vstack([lower.T - centre[:, None], np.ones(len(weights))])
    last_axis = np.append(np.zeros(len(weights)), 1.0)
    return normalised(nnls(corners, last_axis, maxiter=100 * len(weights))[0])


def _interchangeable(curvature: Floats, candidates: Ints) -> Ints:
    """Return those of the experts `candidates` among which weight can move without changing any prediction.

    `candidates` and the result are indices of experts. `curvature` is the loss's Hessian for all experts, of
    shape (experts, experts). Those returned take part in a direction whose weights sum to 0, and along which
    it is flat.
    """
    scale = max(float(np.trace(curvature)), 1e-12)
    sizes, directions = np.linalg.eigh(curvature[np.ix_(candidates, candidates)] / scale + 1)
    flat = directions[:, sizes < _RIDGE]
    return candidates.compress(np.linalg.norm(flat, axis=1) > 1e-4)

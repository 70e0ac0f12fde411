"""An increasing function of the fitness that the model may describe better than the fitness itself.

It is piecewise linear with knots at quantiles, and is fitted by maximum likelihood, as in the warped
Gaussian processes of Snelson, Rasmussen and Ghahramani. That is a convex problem in its rises.
"""

from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.posterior import Posterior

_TAIL = np.array([0.001, 0.003, 0.008, 0.02])
_QUANTILES = np.concatenate([[0], _TAIL, np.linspace(0.04, 0.96, 24), 1 - _TAIL[::-1], [1]])
_NATS_PER_PIECE = 2.0  # the gain in log-likelihood that a bent link needs for each piece


@dataclass(frozen=True)
class Link:
    """It maps `knots` to `heights`, and gives the sample that it was made for mean 0 and variance 1."""

    knots: Floats
    heights: Floats

    @property
    def is_bent(self) -> bool:
        return len(self.knots) > 2

    @property
    def unit(self) -> float:
        """The fitness that one unit of a straight link stands for."""
        return float((self.knots[-1] / 2 - self.knots[0] / 2) / (np.ptp(self.heights) / 2))

    def __call__(self, fitness: Floats) -> Floats:
        values = _extended(fitness, self.knots, self.heights)
        # Past its ends a bend is unknown, and one wild value would spoil the next fit.
        return np.clip(values, self.heights[0] - 1, self.heights[-1] + 1) if self.is_bent else values

    def inverse(self, values: Floats) -> Floats:
        return _extended(values, self.heights, self.knots)


def straight_link(fitness: Floats) -> Link:
    return _unit_link(np.array([fitness.min(), fitness.max()]), np.array([0.0, 1.0]), fitness)


def carried_over(link: Link, fitness: Floats) -> Link:
    """The same shape for a larger sample."""
    return _unit_link(link.knots, link.heights, fitness) if link.is_bent else straight_link(fitness)


def best_link(posterior: Posterior, fitness: Floats) -> Link:
    knots, straight = _knots(fitness), straight_link(fitness)
    if len(knots) < 4 or 3 * len(_distinct(fitness)) < len(fitness):
        return straight
    ramps = _ramps(fitness, knots)
    misfit = posterior.misfit(ramps - ramps.mean(axis=0))
    # A value on a knot counts half for each side.
    bounds = np.searchsorted(np.sort(fitness), knots) + np.searchsorted(np.sort(fitness), knots, "right")
    counts = np.diff([0, *bounds[1:-1], 2 * len(fitness)]) / 2

    def log_likelihood(rises: Floats) -> float:
        spread = max(float(rises @ misfit @ rises), 1e-300)
        return float(counts @ np.log(np.maximum(rises, 1e-300)) - len(fitness) * np.log(spread) / 2)

    rises = _likeliest_rises(misfit, counts)
    gain = log_likelihood(rises) - log_likelihood(np.diff(straight(knots)))
    if gain < _NATS_PER_PIECE * len(rises) + 0.1 * len(fitness):
        return straight
    return _unit_link(knots, np.append(0, np.cumsum(rises)), fitness)


def _likeliest_rises(misfit: Floats, counts: Floats) -> Floats:
    """Minimise ½·rᵀ·misfit·r − counts·log r by damped Newton steps, which keep r positive."""
    rises: Floats = counts * np.sqrt(counts.sum() / (counts @ misfit @ counts))
    for _ in range(100):
        gradient = rises * (misfit @ rises) - counts
        step = np.linalg.solve(misfit * np.outer(rises, rises) + np.diag(counts), gradient)
        rises = rises * (1 - step / max(1, 2 * np.abs(step).max()))
        if np.abs(step).max() < 1e-6:
            break
    return rises


def _knots(fitness: Floats) -> Floats:
    return _distinct(np.quantile(fitness, _QUANTILES, method="nearest"))


def _distinct(values: Floats) -> Floats:
    """Sorted, without those that differ from the one below by no more than a sum's rounding."""
    values = np.unique(values)
    return np.asarray(values[np.append(True, np.diff(values / 2) > 1e-14 * np.abs(values[1:]))])


def _ramps(fitness: Floats, knots: Floats) -> Floats:
    """A column per piece: how far along it each value is."""
    return np.asarray(np.clip(_along(fitness[:, None], knots[:-1], knots[1:]), 0, 1))


def _unit_link(knots: Floats, heights: Floats, fitness: Floats) -> Link:
    values = _extended(fitness, knots, heights)
    return Link(knots, (heights - values.mean()) / values.std())


def _extended(points: Floats, knots: Floats, heights: Floats) -> Floats:
    """Linear interpolation that continues the end pieces."""
    piece = np.clip(np.searchsorted(knots, points) - 1, 0, len(knots) - 2)
    along = _along(points, knots[piece], knots[piece + 1])
    with np.errstate(over="ignore", invalid="ignore"):  # A prediction may pass the largest float.
        return np.asarray((1 - along) * heights[piece] + along * heights[piece + 1])


def _along(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """0 at the start and 1 at the end, and finite whatever the size of the numbers."""
    scale = 0.5 if max(np.abs(part).max() for part in (points, starts, ends)) > 1e300 else 1.0
    with np.errstate(all="ignore"):
        along = (scale * points - scale * starts) / (scale * ends - scale * starts)
    return np.asarray(np.clip(np.nan_to_num(along), -1e6, 1e6))

"""Fits the link by maximum likelihood, as in Snelson, Rasmussen and Ghahramani's Warped Gaussian Processes.

Its knots are at quantiles of the fitness. The likelihood is then convex in the rises of its pieces.
"""

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.regression.posterior import Posterior
from maxent_eda.gibbs.rounding import distinct
from maxent_eda.gibbs.walsh.link import Link, position_between

# The knots lie closer in the tails, where warps are steepest and the best strings are.
_TAIL = np.array([0.001, 0.003, 0.008, 0.02])
_QUANTILES = np.concatenate([[0], _TAIL, np.linspace(0.04, 0.96, 24), 1 - _TAIL[::-1], [1]])
# A bent link must gain so much log-likelihood. It fits chance a little with each piece, and a slight bend
# is not worth losing the fitness's units.
_NATS_PER_PIECE = 2.0
_NATS_PER_VALUE = 0.1


def best_link(posterior: Posterior, fitness: Floats) -> Link:
    """Return the increasing link under which `fitness`, the values of the posterior's genomes, is likeliest.

    A link is a piecewise linear map from fitness to the values that the model fits, with mean 0 and variance
    1. `fitness` is unscaled and must vary. The link is straight if few values are distinct, or no bend is
    clearly better.
    """
    knots = distinct(np.quantile(fitness, _QUANTILES, method="nearest"))
    straight = Link.straight(fitness)
    if len(knots) < 4 or 3 * len(distinct(fitness)) < len(fitness):
        return straight
    # Each piece has a column, which says how far along it each value is.
    ramps = np.clip(position_between(fitness[:, None], knots[:-1], knots[1:]), 0, 1)
    misfit = posterior.misfit(ramps - ramps.mean(axis=0))
    # A value on a knot counts half for each side.
    bounds = np.searchsorted(np.sort(fitness), knots) + np.searchsorted(np.sort(fitness), knots, "right")
    counts = np.diff([0, *bounds[1:-1], 2 * len(fitness)]) / 2

    def log_likelihood(rises: Floats) -> float:
        spread = max(float(rises @ misfit @ rises), 1e-300)
        return float(counts @ np.log(np.maximum(rises, 1e-300)) - len(fitness) * np.log(spread) / 2)

    rises = _likeliest_rises(misfit, counts)
    gain = log_likelihood(rises) - log_likelihood(np.diff(straight(knots)))
    if gain < _NATS_PER_PIECE * len(rises) + _NATS_PER_VALUE * len(fitness):
        return straight
    return Link(knots, np.append(0, np.cumsum(rises))).standardised(fitness)


def _likeliest_rises(misfit: Floats, counts: Floats) -> Floats:
    """Return the vector r > 0 that minimises ½·rᵀ·misfit·r − counts·log r, by damped Newton steps.

    For a link of k straight pieces, r has the rise of each. `misfit` is a (k, k) positive semidefinite
    matrix, and `counts` has the positive number of values on each piece.
    """
    rises: Floats = counts * np.sqrt(counts.sum() / (counts @ misfit @ counts))
    for _ in range(100):
        gradient = rises * (misfit @ rises) - counts
        step = np.linalg.solve(misfit * np.outer(rises, rises) + np.diag(counts), gradient)
        rises = rises * (1 - step / max(1, 2 * np.abs(step).max()))
        if np.abs(step).max() < 1e-6:
            break
    return rises

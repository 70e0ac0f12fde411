"""A Gaussian process that is given some values, and the fit of its covariance to them.

Its prior mean is 0. A covariance is known up to one scale, which the values give.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.process.covariance import DECAY_POWER, Covariance, decay, likeness

_MOST_DEVIATIONS = 5.0  # from a prior's mean; this keeps the noise well above rounding error
_TOLERANCE = 1e-4  # of the relative change in the log posterior; a finer fit chooses the same strings
_LEAD = 2.0  # nats of evidence for a pattern, which chance seldom gives


class Prediction(NamedTuple):
    """The joint posterior of some strings' values, without noise."""

    mean: Floats
    variance: Floats
    # It has a row for each string. Their inner products are what the known values took from the covariance.
    explained: Floats


class Process:
    def __init__(
        self, covariance: Covariance, genomes: Array, values: Floats, matrix: Floats | None = None
    ) -> None:
        """Work out the posterior, given a value for each row of `genomes`. The values must not all be 0.

        `matrix` is their covariance without noise, if the caller has it at hand. It is overwritten.
        """
        self.covariance = covariance
        self.genomes = genomes
        self.values = values
        if matrix is None:
            matrix = covariance.between(genomes, genomes)
        matrix.flat[:: len(matrix) + 1] += covariance.noise
        self.factor = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
        self.loads = self.solve(values)
        self.scale = float(values @ self.loads) / len(values)

    @property
    def log_evidence(self) -> float:
        """The log density of the values, but for a constant."""
        return float(-len(self.values) * np.log(self.scale) / 2 - np.log(self.factor.diagonal()).sum())

    @property
    def lead(self) -> float:
        """How many nats more probable the values are under it than as independent draws with one mean."""
        variance = self.values.var()
        if not variance:
            return np.inf
        scores = self.covariance.scores
        return float(self.log_evidence - scores @ scores / 2 + len(self.values) * np.log(variance) / 2)

    @property
    def beats_chance(self) -> bool:
        return self.lead > _LEAD

    @property
    def own_means(self) -> Floats:
        """The posterior mean of each of its own strings."""
        return self.values - self.covariance.noise * self.loads

    def solve(self, right: Floats) -> Floats:
        """Return C⁻¹·right, where C is the covariance of the known values, with their noise."""
        return np.asarray(lapack.dpotrs(self.factor, right, lower=True)[0])

    def mean(self, genomes: Array) -> Floats:
        return self.covariance.between(genomes, self.genomes) @ self.loads

    def predict(self, genomes: Array) -> Prediction:
        cross = self.covariance.between(genomes, self.genomes)
        mean = cross @ self.loads
        explained = blas.dtrsm(1.0, self.factor, cross.T, lower=True, overwrite_b=True).T
        left = self.covariance.variance - np.einsum("ij,ij->i", explained, explained)
        return Prediction(mean, self.scale * np.maximum(left, 0), explained)

    def believing(self, genomes: Array) -> Self:
        """Return the process as it would be if each of these strings had the value that it expects."""
        if not len(genomes):
            return self
        values = np.append(self.values, self.mean(genomes))
        believer = type(self)(self.covariance, np.vstack([self.genomes, genomes]), values)
        believer.scale = self.scale
        return believer


def fitted(start: Covariance, genomes: Array, values: Floats, steps: int) -> Covariance:
    """Return a covariance whose hyperparameters are more probable, given these strings' values.

    It takes only about so many `steps` of L-BFGS-B from `start`, so a later call can improve on them.
    """
    likenesses = likeness(start.distances, genomes, genomes)

    def objective(scores: Floats) -> tuple[float, Floats]:
        return misfit(Covariance(start.distances, start.is_noisy, scores), genomes, values, likenesses)

    bounds = [(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)] * len(start.scores)
    found = minimize(
        objective,
        start.scores,
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options={"maxfun": steps, "ftol": _TOLERANCE},
    )
    return Covariance(start.distances, start.is_noisy, found.x)


def misfit(
    covariance: Covariance, genomes: Array, values: Floats, likenesses: Floats | None
) -> tuple[float, Floats]:
    """Return the negative log posterior of the covariance's scores, but for a constant, and its gradient.

    `likenesses` is the result of `likeness` for the genomes with themselves.
    """
    distances = covariance.distances.between(covariance.weights, genomes, genomes)
    process = Process(covariance, genomes, values, covariance.at(distances, likenesses))
    lower = lapack.dpotri(process.factor, lower=True)[0]
    # This is the derivative by each entry of the covariance matrix.
    slopes = lower + lower.T - np.outer(process.loads, process.loads / process.scale)
    slopes.flat[:: len(slopes) + 1] -= lower.diagonal()
    slopes /= 2
    longest = covariance.weights.sum()
    along = float(np.vdot(slopes, distances)) / longest
    falls = decay(distances) / (1 + distances / DECAY_POWER) + covariance.additive / longest
    by_gap = covariance.additive * along / longest - covariance.distances.gap_totals(slopes * falls, genomes)
    by_gap *= covariance.weights
    shared = [
        covariance.additive * (slopes.sum() - along),
        0.0 if likenesses is None else covariance.sequence * np.vdot(slopes, likenesses),
        covariance.noise * slopes.trace(),
        by_gap.sum(),
    ]
    scores = covariance.scores
    gradient = covariance.deviations * np.append(shared, by_gap) + scores
    return float(scores @ scores / 2 - process.log_evidence), gradient

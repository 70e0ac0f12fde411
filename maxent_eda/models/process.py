"""Gaussian processes on strings of any alphabet. They ask only whether two letters are equal.

Values have mean 0 and variance about 1. Every covariance is known up to one scale, which the values give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from maxent_eda.compute.arrays import Array, Floats, u64
from maxent_eda.compute.kernel import kernel

# The mean of all strings is unknown, and that of a search's strings is too high an estimate of it.
MEAN_VARIANCE = 1.0

# These are normal priors on logarithms, as (mean, deviation). They matter most while values are few.
_ADDITIVE = (-2.0, 1.5)  # little beyond what the exponential gives single loci, unless the values show more
_NOISE = (-4.0, 2.0)  # a few percent
# Strings that differ everywhere are nearly unrelated. This one is narrow, or large weights would mimic noise.
_TOTAL_WEIGHT = (0.9, 0.4)
_LOCUS_DEVIATION = 0.7  # Some loci matter several times more than others.
_MOST_DEVIATIONS = 5.0  # from a prior's mean; this keeps the noise well above rounding error
_STEPS = 8  # in one fit; the next goes on from there


class Covariance(Protocol):
    @property
    def noise(self) -> float: ...

    def between(self, rows: Array, columns: Array) -> Floats:
        """Return the covariance matrix of two sets of strings, without noise. All variances are equal."""


class Process:
    def __init__(self, covariance: Covariance, genomes: Array, values: Floats) -> None:
        """Work out the posterior, given a value for each row of `genomes`."""
        self.covariance = covariance
        self.genomes = genomes
        self.values = values
        matrix = covariance.between(genomes, genomes)
        self.variance = float(matrix[0, 0])
        matrix.flat[:: len(matrix) + 1] += covariance.noise
        self.factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        self.loads = self.solve(values)
        self.scale = float(values @ self.loads) / len(values)

    @property
    def log_evidence(self) -> float:
        """The log density of the values, but for a constant."""
        return float(-len(self.values) * np.log(self.scale) / 2 - np.log(self.factor.diagonal()).sum())

    def solve(self, right: Floats) -> Floats:
        """Return C⁻¹·right, where C is the covariance of the known values, with their noise."""
        return np.asarray(cho_solve((self.factor, True), right, check_finite=False))

    def mean(self, genomes: Array) -> Floats:
        return self.covariance.between(genomes, self.genomes) @ self.loads


class Prediction:
    """The joint posterior of some strings' noise-free values."""

    def __init__(self, process: Process, genomes: Array) -> None:
        """Work out the `mean` and the `variance` that the process gives each row of `genomes`."""
        self.process = process
        self.genomes = genomes
        cross = process.covariance.between(genomes, process.genomes)
        self.mean: Floats = cross @ process.loads
        # The inner products of its rows are what the known values took from the prior covariance.
        self.explained = solve_triangular(
            process.factor, cross.T, lower=True, overwrite_b=True, check_finite=False
        ).T
        left = process.variance - np.einsum("ij,ij->i", self.explained, self.explained)
        self.variance: Floats = process.scale * np.maximum(left, 0)

    def covariance_with(self, row: int) -> Floats:
        """Return the posterior covariance of genomes[row] with each of the genomes."""
        prior = self.process.covariance.between(self.genomes[row : row + 1], self.genomes)[0]
        return np.asarray(self.process.scale * (prior - self.explained @ self.explained[row]))


@dataclass(frozen=True)
class Hamming:
    """The covariance is a function of d, the summed weights of the loci at which two strings differ.

    exp(−d) holds interactions of every order, and a part linear in d adds to the effects of single loci.
    """

    scores: Floats  # in prior deviations: the additive variance, the noise, all weights, and each weight

    @classmethod
    def prior(cls, n: int) -> Self:
        return cls(np.zeros(3 + n))

    @property
    def additive(self) -> float:
        return float(np.exp(_ADDITIVE[0] + _ADDITIVE[1] * self.scores[0]))

    @property
    def noise(self) -> float:
        return float(np.exp(_NOISE[0] + _NOISE[1] * self.scores[1]))

    @cached_property
    def weights(self) -> Floats:
        each = _TOTAL_WEIGHT[0] + _TOTAL_WEIGHT[1] * self.scores[2] + _LOCUS_DEVIATION * self.scores[3:]
        return np.asarray(np.exp(each) / len(each))

    def between(self, rows: Array, columns: Array) -> Floats:
        """Return the covariance, without noise, of each string of `rows` with each string of `columns`.

        Both hold letters, as (strings, n). The result has the shape (len(rows), len(columns)).
        """
        distances = self._distances(rows, columns)
        result = np.exp(-distances)
        result += MEAN_VARIANCE + self.additive
        result -= self.additive / self.weights.sum() * distances
        return result

    def fitted(self, genomes: Array, values: Floats) -> "Hamming":
        """Return a new covariance whose `scores`, its hyperparameters, fit these strings' values better.

        `genomes` has the letters, (strings, n), and `values` is (strings,). It takes only a few steps of
        L-BFGS-B from the present scores toward the most probable ones, so a later call can improve on them.
        """
        found = minimize(
            lambda scores, *_: Hamming(scores).negative_log_posterior(genomes, values),
            self.scores,
            method="L-BFGS-B",
            jac=True,
            bounds=[(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)] * len(self.scores),
            options={"maxfun": _STEPS, "ftol": 1e-4},
        )
        return Hamming(found.x)

    def negative_log_posterior(self, genomes: Array, values: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior of `self.scores`, but for a constant, and its gradient in them.

        The scores are the covariance's hyperparameters, in deviations from their priors' means. The data are
        the letters `genomes`, (strings, n), and their `values`, (strings,).
        """
        process = Process(self, genomes, values)
        lower = lapack.dpotri(process.factor, lower=True)[0]
        # This is the derivative by each entry of the covariance matrix.
        slopes = lower + np.tril(lower, -1).T - np.outer(process.loads, process.loads / process.scale)
        slopes /= 2
        distances = self._distances(genomes, genomes)
        total = self.weights.sum()
        along = float(np.vdot(slopes, distances)) / total
        by_locus = np.zeros((len(self.weights), len(values)))
        by_distance = -slopes * (np.exp(-distances) + self.additive / total)
        _add_where_different(np.ascontiguousarray(genomes.T), np.ascontiguousarray(by_distance), by_locus)
        by_weight = self.weights * (by_locus.sum(axis=1) + self.additive * along / total)
        shared = [
            _ADDITIVE[1] * self.additive * (slopes.sum() - along),
            _NOISE[1] * self.noise * slopes.trace(),
            _TOTAL_WEIGHT[1] * by_weight.sum(),
        ]
        gradient = np.append(shared, _LOCUS_DEVIATION * by_weight) + self.scores
        return float(self.scores @ self.scores / 2 - process.log_evidence), gradient

    def _distances(self, rows: Array, columns: Array) -> Floats:
        """Return the weighted Hamming distance of each string of `rows` from each of `columns`."""
        distances = np.zeros((len(rows), len(columns)))
        _add_distances(np.ascontiguousarray(rows), np.ascontiguousarray(columns.T), self.weights, distances)
        return distances


@kernel
def _add_distances(rows: Array, by_locus: Array, weights: Floats, distances: Floats) -> None:
    """Add to distances[i, j] the weights of the loci at which rows[i] and by_locus[:, j] differ.

    `rows` is (strings, n), `by_locus` is (n, other strings), and `weights` is (n,).
    """
    for row in range(len(rows)):
        for locus in range(len(weights)):
            letter = rows[row, locus]
            weight = weights[locus]
            letters = by_locus[locus]
            own = distances[row]
            for column in range(u64(len(own))):
                own[column] += weight if letters[column] != letter else 0.0


@kernel
def _add_where_different(by_locus: Array, entries: Floats, totals: Floats) -> None:
    """Add to totals[locus, j] each entries[i, j] whose strings i and j differ at that locus.

    `by_locus` holds the strings as columns, (n, strings). `entries` is (strings, strings), and `totals` is
    (n, strings).
    """
    for row in range(len(entries)):
        for locus in range(len(by_locus)):
            letter = by_locus[locus, row]
            letters = by_locus[locus]
            own = entries[row]
            total = totals[locus]
            for column in range(u64(len(own))):
                entry = own[column]
                total[column] += entry if letters[column] != letter else 0.0

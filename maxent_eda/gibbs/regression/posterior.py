"""Bayesian linear regression on Walsh terms.

Weights are independent Gaussians, and values carry Gaussian noise. With Φ the design, the values have
covariance C = Φᵀ·diag(variances)·Φ + noise·I, up to a common scale that is estimated from them.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.walsh.terms import Design, add_inner_products, inner_products, packed_signs

LEAST_NOISE = 1e-8  # This share of the values' variance keeps every factorisation clear of rounding error.
CONSTANT_VARIANCE = 2.0  # of the term with no loci; a search's mean may be far from that of all strings


class Regression:
    def __init__(self, design: Design, variances: Floats, by_terms: bool = False) -> None:
        """Work out the products that do not depend on the noise, given each term's prior variance.

        Their matrix has a row for each term if `by_terms` or if terms are fewer, and else for each genome.
        """
        self.design = design
        self.variances = variances
        self.by_terms = by_terms or len(variances) <= design.size
        self.products = (
            inner_products(design.packed, design.packed, design.size) if self.by_terms else self._covariance()
        )

    def _covariance(self) -> Floats:
        """Return the prior covariance of the noise-free values, with a row and a column for each genome."""
        size = self.design.size
        covariance = np.zeros((size, size))
        for variance in np.unique(self.variances):
            signs = self.design.signs[self.variances == variance]
            packed = packed_signs(signs.T)
            add_inner_products(covariance, packed, packed, len(signs), variance, np.empty(size, np.int64))
        return covariance


class Posterior:
    def __init__(self, regression: Regression, noise: float) -> None:
        """Factorise the regression's matrix for this variance of the noise. Values are given later."""
        self.design = regression.design
        self.variances = regression.variances
        self.by_terms = regression.by_terms
        self.noise = noise
        matrix = regression.products.copy()
        matrix.flat[:: len(matrix) + 1] += noise / self.variances if self.by_terms else noise
        self.factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    @property
    def work(self) -> float:
        """About how many arithmetic operations a fit like this takes. Moving memory counts for many."""
        return len(self.factor) ** 3 / 3 + 100 * len(self.factor) ** 2 + 100 * self.design.signs.size

    def weights(self, values: Floats) -> Floats:
        """Return the terms' posterior mean weights, given a value for each genome, or columns of those."""
        if self.by_terms:
            return self._solve(self.design.correlate(values))
        return np.asarray((self.variances * self.design.correlate(self._solve(values)).T).T)

    def misfit(self, values: Floats) -> Floats:
        """Return valuesᵀ·C⁻¹·values, where C is their prior covariance. Columns of values give a matrix.

        `values` has an entry for each genome, which gives one number, or is (genomes, k), which gives (k, k).
        C includes the noise.
        """
        if not self.by_terms:
            return values.T @ self._solve(values)
        weights = self.weights(values)
        residuals = values - self.design.predict(weights)
        return np.asarray(residuals.T @ residuals / self.noise + (weights.T / self.variances) @ weights)

    def log_evidence(self, values: Floats) -> float:
        """Return the log marginal likelihood of `values`, one for each genome, up to an additive constant.

        The prior variances and the noise are all scaled by the one factor that makes it highest.
        """
        size = self.design.size
        log_determinant = 2 * np.log(self.factor.diagonal()).sum()
        if self.by_terms:
            log_determinant += np.log(self.variances / self.noise).sum() + size * np.log(self.noise)
        return float(-(size * np.log(self.misfit(values) / size) + log_determinant) / 2)

    def deviations(self, values: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` posterior draws of the weights less their mean, in an array (terms, count).

        `values` has the observed value of each genome. They only set the overall scale of the draws.
        """
        # Each is a draw from the prior, less its estimate from its own noisy values.
        drawn = np.sqrt(self.variances)[:, None] * rng.standard_normal((len(self.variances), count))
        noise = np.sqrt(self.noise) * rng.standard_normal((self.design.size, count))
        scale = np.sqrt(self.misfit(values) / self.design.size)
        return np.asarray(scale * (drawn - self.weights(self.design.predict(drawn) + noise)))

    def _solve(self, right: Floats) -> Floats:
        return np.asarray(cho_solve((self.factor, True), right, check_finite=False))

"""Distances between genotype distributions, and the law of one finite generation.

The last axis runs over genotypes, and logarithms are natural. Equation numbers are Shioya and Uchida's.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, rel_entr, xlogy

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError


def kl_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """D(p‖q); infinite where q rules out something that p allows."""
    divergence: Floats = rel_entr(np.asarray(p, float), np.asarray(q, float)).sum(axis=-1)
    return divergence


def quadratic_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """‖p − q‖²."""
    divergence: Floats = np.square(np.subtract(p, q, dtype=float)).sum(axis=-1)
    return divergence


def alpha_divergence(p: ArrayLike, q: ArrayLike, alpha: float) -> Floats:
    """Eq. 22, for alpha from 0, where it is D(p‖q), to 1, where it is D(q‖p)."""
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha must be between 0 and 1, not {alpha}")
    if alpha in (0, 1):
        return kl_divergence(q, p) if alpha else kl_divergence(p, q)
    overlap: Floats = (np.power(p, 1.0 - alpha) * np.power(q, alpha)).sum(axis=-1)
    return (1 - overlap) / (alpha * (1 - alpha))


def log_transition_probability(counts: ArrayLike, expected: ArrayLike) -> Floats:
    """Eq. 2: the log-probability that the next population has these counts, where G(x) is `expected`."""
    drawn = np.asarray(counts, float)
    terms = xlogy(drawn, np.asarray(expected, float)) - gammaln(drawn + 1)
    log_probability: Floats = gammaln(drawn.sum(axis=-1) + 1) + terms.sum(axis=-1)
    return log_probability


def concentration_bound(population: int, genotypes: int, epsilon: float) -> float:
    """Eq. 3, corrected: an upper bound on the probability that D(y‖G(x)) exceeds epsilon."""
    log_populations = gammaln(population + genotypes) - gammaln(population + 1) - gammaln(genotypes)
    return float(np.exp(min(0.0, log_populations - population * epsilon)))

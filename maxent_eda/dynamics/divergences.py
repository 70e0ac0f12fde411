"""This module has distances between genotype distributions, and the law of one finite generation.

The last axis runs over genotypes, and logarithms are natural. Equation numbers are Shioya and Uchida's.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, rel_entr, xlogy

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError


def kl_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return the Kullback-Leibler divergence D(p‖q), in nats, of distributions along the last axis.

    It is infinite where `q` rules out something that `p` allows.

    >>> from maxent_eda.dynamics import kl_divergence
    >>> print(kl_divergence([1, 0], [0.5, 0.5]).round(3))
    0.693
    """
    divergence: Floats = rel_entr(np.asarray(p, float), np.asarray(q, float)).sum(axis=-1)
    return divergence


def quadratic_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return the squared distance ‖p − q‖² of distributions along the last axis.

    >>> from maxent_eda.dynamics import quadratic_divergence
    >>> print(quadratic_divergence([1, 0], [0.5, 0.5]))
    0.5
    """
    divergence: Floats = np.square(np.subtract(p, q, dtype=float)).sum(axis=-1)
    return divergence


def alpha_divergence(p: ArrayLike, q: ArrayLike, alpha: float) -> Floats:
    """Return the alpha-divergence of the distributions `p` and `q` along the last axis.

    It is (1 − Σ p^(1 − alpha) · q^alpha) / (alpha · (1 − alpha)), Shioya and Uchida's eq. 22. `alpha` goes
    from 0, where the result is the Kullback-Leibler divergence D(p‖q), to 1, where it is D(q‖p).

    >>> from maxent_eda.dynamics import alpha_divergence
    >>> print(alpha_divergence([1, 0], [0.25, 0.75], alpha=0.5))
    2.0
    """
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha must be between 0 and 1, not {alpha}")
    if alpha in (0, 1):
        return kl_divergence(q, p) if alpha == 1 else kl_divergence(p, q)
    overlap: Floats = (np.power(p, 1.0 - alpha) * np.power(q, alpha)).sum(axis=-1)
    return (1 - overlap) / (alpha * (1 - alpha))


def log_transition_probability(counts: ArrayLike, expected: ArrayLike) -> Floats:
    """Return the natural logarithm of the multinomial probability that a population has these `counts`.

    `expected` is the distribution that each child is drawn from. The last axis of both runs over genotypes,
    and the result lacks it. This is Shioya and Uchida's eq. 2.

    >>> from maxent_eda.dynamics import log_transition_probability
    >>> print(log_transition_probability([1, 1], [0.5, 0.5]).round(3))
    -0.693
    """
    drawn = np.asarray(counts, float)
    terms = xlogy(drawn, np.asarray(expected, float)) - gammaln(drawn + 1)
    log_probability: Floats = gammaln(drawn.sum(axis=-1) + 1) + terms.sum(axis=-1)
    return log_probability


def concentration_bound(population: int, genotypes: int, epsilon: float) -> float:
    """Return an upper bound on the chance that a sample strays over `epsilon` nats from its distribution.

    The sample is `population` independent children, out of `genotypes` possible strings. The distance is the
    Kullback-Leibler divergence D(sample's shares‖distribution). This is Shioya and Uchida's eq. 3, corrected.

    >>> from maxent_eda.dynamics import concentration_bound
    >>> round(concentration_bound(population=100, genotypes=2, epsilon=0.1), 4)
    0.0046
    """
    log_populations = gammaln(population + genotypes) - gammaln(population + 1) - gammaln(genotypes)
    return float(np.exp(min(0.0, log_populations - population * epsilon)))

"""These are the stages of Vose's map. Each takes and gives genotype distributions, one to a row.

Variation only adds and multiplies non-negative numbers, so tiny probabilities keep their relative accuracy
and zeros stay exact. Likelihoods need both, which rules out the Walsh transform.

The map is G = mutation ∘ crossover ∘ selection. Below, x is a distribution over the K = 2^l genotypes of l
loci, and s is x after selection. Truncation and tournaments act on classes of exactly equal fitness. They
give a class of mass m a new mass, which its genotypes share in proportion to x.

| stage | result | cost |
|---|---|---|
| truncation, keeping τ | clip(τ − mass of the better classes, 0, m) / τ | K |
| tournament of size t | C^t − (C − m)^t, where C is the mass of this class and all worse ones | K |
| proportional, with power p | x · fitness^p, normalised | K |
| one-point crossover | the mean over the l − 1 cuts of the product of s's marginals on both sides | l·K |
| two-point crossover | the same for the inside and outside of each pair of the ring's l cuts | l²·K |
| uniform crossover | U(s, s), as `_uniform` defines it | 3^l |
| crossover at rate χ | (1 − χ)·s + χ·crossed | K |
| mutation | one 2×2 mixing for each locus | l·K |
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.genotypes import loci_of, to_bits
from maxent_eda.models.maxent import MaxEntModel

_ROUNDING = 1e-12  # relative error of a cumulative sum of shares
_LOCI_PER_PRODUCT = 4  # mutation handles this many loci in one matrix product
_CACHED_CELLS = 2**13


def normalised(weights: Floats) -> Floats:
    """Return the weights scaled to a sum of 1 along the last axis."""
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


class FitnessClasses:
    """This sorts the genotypes into classes of exactly equal fitness, from the worst class to the best."""

    def __init__(self, fitness: Floats) -> None:
        _, self._class_of, sizes = np.unique(fitness, return_inverse=True, return_counts=True)
        self._order = np.argsort(self._class_of, kind="stable")
        self._starts = np.cumsum(sizes) - sizes

    def masses(self, x: Floats) -> Floats:
        """Return the total share of each class, as (rows, classes), for shares `x` of shape (rows,
        genotypes).
        """
        return np.add.reduceat(x.take(self._order, axis=1), self._starts, axis=1)

    def scaled(self, x: Floats, masses: Floats, new_masses: Floats) -> Floats:
        """Return the rows of `x` with each class scaled from its mass to its new mass, and normalised."""
        within = _ratio(x, masses.take(self._class_of, axis=1))
        return normalised(within * new_masses.take(self._class_of, axis=1))


def truncation(x: Floats, classes: FitnessClasses, keep: float) -> Floats:
    """Return the shares after truncation selection, which keeps the fittest share `keep` of each row.

    `x` holds the genotypes' shares, a population in each row. It and the result have the shape (rows,
    genotypes), with rows that sum to 1. `classes` is made from the genotypes' fitness. Ties at the cut are
    kept in proportion to `x`.
    """
    masses = classes.masses(x)
    left = np.full_like(masses, keep)
    left[:, :-1] -= np.cumsum(masses[:, :0:-1], axis=1)[:, ::-1]
    left[left < _ROUNDING * keep] = 0
    return classes.scaled(x, masses, masses if keep == 1 else np.minimum(left, masses))


def tournament(x: Floats, classes: FitnessClasses, size: float) -> Floats:
    """Return the distribution of the winner of a tournament among `size` individuals, any real from 1 up.

    `x` holds the shares that they are drawn from, with replacement. It and the result have the shape (rows,
    genotypes). `classes` is made from the genotypes' fitness.
    """
    masses = classes.masses(x)
    no_better = np.cumsum(masses, axis=1)
    # C^t − (C − m)^t, in a form that does not cancel when the class's mass m is tiny.
    with np.errstate(divide="ignore"):
        wins = -np.expm1(size * np.log1p(-_ratio(masses, no_better)))
    return classes.scaled(x, masses, wins * (no_better / no_better[:, -1:]) ** size)


def proportional(x: Floats, fitness: Floats, power: float) -> Floats:
    """Return the shares `x`, of shape (rows, genotypes), weighted by fitness ** power and normalised.

    `fitness` has one value for each genotype, shared by all rows. Raise InputError if a genotype that is
    present has negative fitness, or all that are present in a row have fitness 0.
    """
    present = np.where(x > 0, fitness, 0.0)
    best = present.max(axis=1, keepdims=True)
    if present.min() < 0 or best.min() == 0:
        raise InputError(
            "proportional selection needs fitness that is not negative, and not 0 for a whole population; "
            "tournament and truncation selection take any fitness"
        )
    return normalised(x * (present / best) ** power)


def segments(loci: int, crossover: str) -> Iterator[tuple[int, int]]:
    """Yield the equally likely ranges (start, stop) of loci that one-point or two-point crossover swaps."""
    if crossover == "one-point":
        return ((cut, loci) for cut in range(1, loci))
    return combinations(range(loci), 2)


def crossed(selected: Floats, crossover: str, bias: float = 0.5) -> Floats:
    """Return the distribution of the child of two independent parents that are always crossed.

    `selected`, the parents' distribution, and the result have the shape (rows, genotypes). `crossover` is
    "one-point", "two-point" or "uniform"; the last takes each locus from the second parent with chance
    `bias`.
    """
    loci = loci_of(selected)
    if loci == 1:
        return selected
    columns = np.ascontiguousarray(selected.T)  # NumPy's inner loops then run over the rows
    if crossover == "uniform":
        return normalised(np.ascontiguousarray(_uniform(columns, columns, bias).T))
    total = np.zeros_like(columns)
    for start, stop in segments(loci, crossover):
        parts = columns.reshape(2**start, 2 ** (stop - start), 2 ** (loci - stop), -1)
        inside = np.einsum("abcr->br", parts)
        outside = np.einsum("abcr->acr", parts)
        total += (inside[None, :, None] * outside[:, None]).reshape(total.shape)
    return normalised(np.ascontiguousarray(total.T))


def _uniform(a: Floats, b: Floats, bias: float) -> Floats:
    """Return the distribution of a child of uniform crossover, whose parents are drawn from `a` and `b`.

    All three have the shape (2^loci genotypes, columns), and each column is a separate case. Each locus comes
    from the parent of `b` with chance `bias`. The first locus splits the work into three problems of half the
    size. Call this function U and the bias u, and let a0 and a1 be the halves of `a` in which that locus is
    0 and 1, and likewise b0 and b1. Then U(a, b) = a·b where no locus is left, and otherwise:

        m0 = U(a0 + (1 − u)·a1, b0)
        m1 = U(a1, u·b0 + b1)
        m2 = U(a0, b1)
        U(a, b) = [m0 + u·m2, m1 + (1 − u)·m2]
    """
    if len(a) == 1:
        return a * b
    half = len(a) // 2
    firsts = (a[:half] + (1 - bias) * a[half:], a[half:], a[:half])
    seconds = (b[:half], bias * b[:half] + b[half:], b[half:])
    if a.size > _CACHED_CELLS:
        zero, one, either = (_uniform(*pair, bias) for pair in zip(firsts, seconds, strict=True))
    else:
        together = _uniform(np.concatenate(firsts, axis=1), np.concatenate(seconds, axis=1), bias)
        zero, one, either = together.reshape(half, 3, -1).swapaxes(0, 1)
    return np.concatenate([zero + bias * either, one + (1 - bias) * either])


def projected(selected: Floats, cliques: Sequence[Sequence[int]], smoothing: float | None) -> Floats:
    """Return, for each row, the maximum-entropy distribution that has its marginals on the `cliques` of loci.

    `selected` and the result have the shape (rows, 2^loci genotypes), with a distribution in each row. Each
    clique lists loci, counted from 0. `smoothing` is passed to `MaxEntModel.fit`, which moves the marginals
    towards uniform by it; 0 keeps them exact, and None takes the default.
    """
    genomes = to_bits(np.arange(selected.shape[1]), loci_of(selected))
    result = np.empty_like(selected)
    for row, weights in enumerate(selected):
        present = weights > 0
        model = MaxEntModel.fit(
            genomes[present], cliques=cliques, weights=weights[present], smoothing=smoothing
        )
        result[row] = np.exp(model.log_prob(genomes))
    return normalised(result)


def mutated(x: Floats, rate: float) -> Floats:
    """Return the distributions `x`, of shape (rows, genotypes), after each bit flips with chance `rate`."""
    loci = loci_of(x)
    rows = len(x)
    for done in range(0, loci, _LOCI_PER_PRODUCT):
        flips = _mutation_matrix(rate, min(_LOCI_PER_PRODUCT, loci - done))
        # Mutate the last loci and rotate them to the front; after l loci the order is restored.
        x = (x.reshape(-1, len(flips)) @ flips).reshape(rows, -1, len(flips)).swapaxes(1, 2)
    return x.reshape(rows, -1)


@lru_cache
def _mutation_matrix(rate: float, loci: int) -> Floats:
    """Return the chance that mutation at `rate` turns each string of `loci` bits into each other one."""
    if loci == 0:
        return np.ones((1, 1))
    one_locus = [[1 - rate, rate], [rate, 1 - rate]]
    return np.asarray(np.kron(one_locus, _mutation_matrix(rate, loci - 1)), float)


def _ratio(part: Floats, whole: Floats) -> Floats:
    """Return part / whole, or 0 where `whole` is 0."""
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)

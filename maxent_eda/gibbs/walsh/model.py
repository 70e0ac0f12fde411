"""A model of the fitness as a sum of Walsh terms, and the record of its predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from maxent_eda.algorithms.annealing import AnnealingSettings
from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.p3 import P3Settings
from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.gibbs.limits import MAX_MIXED_CHANGES
from maxent_eda.gibbs.walsh.link import Link
from maxent_eda.gibbs.walsh.peaks import Peaks
from maxent_eda.gibbs.walsh.terms import Design

# A model is sparse if its loci have more than so many strings for each of its terms. Otherwise it is little
# more than a list of the values.
SPARSITY = 8
DRAWS = 32  # A posterior keeps so many, and their mixtures give further draws.
UNSEEN_KEPT = 100  # predictions; enough for a correlation, and few enough to be of a recent model
# A model that is too wide for a junction tree is searched, with so many evaluations of it per locus. Each
# search takes a small part of the time that learning the model took.
_ANNEALING_SWEEPS = 500
_P3_SWEEPS = 50
_DRAW_SWEEPS = 100  # The maximum of a draw is itself only a guess.


@dataclass(frozen=True)
class Model:
    structure: str  # "windows" or "sparse"
    terms: Ints
    weights: Floats  # in standard deviations of the linked values
    deviations: Floats  # posterior draws less the mean, a column each; their mixtures give further draws
    noise: float  # the share of the variance that the terms leave unexplained
    link: Link
    peaks: Peaks
    evaluations: int  # when it was fitted

    @classmethod
    def noise_free(
        cls, structure: str, terms: Ints, weights: Floats, deviations: Floats, n: int, evaluations: int
    ) -> Self:
        """Return a model of n loci with no noise and no transformation, dated at `evaluations` of the run.

        `structure` is "windows" or "sparse". `terms` has a row of loci for each Walsh term, padded with n,
        with the constant first. `weights` has an entry for each term, and `deviations`, (terms, draws), has
        posterior draws less the mean. Both are given in the fitness's units, and are stored rescaled.
        """
        largest = np.abs(weights[1:]).max()
        unit = largest * np.linalg.norm(weights[1:] / largest) if largest else 1.0
        link = Link(np.array([0.0, unit]), np.array([0.0, 1.0]))
        return cls(structure, terms, weights / unit, deviations / unit, 0, link, Peaks(terms, n), evaluations)

    @property
    def error(self) -> float:
        """The share of the variance that it expects to miss on uniform strings."""
        return float(self.noise + np.sum(self.deviations[1:] ** 2) / self.deviations.shape[1])

    def total_effects(self) -> Floats:
        """Return for each locus the variance, on uniform strings, of the terms that involve it."""
        squares = np.repeat(self.weights**2, self.terms.shape[1])
        return np.asarray(np.bincount(self.terms.ravel(), squares, self.peaks.n + 1)[:-1], np.float64)

    @one_blas_thread
    def predict(self, genomes: Array) -> Floats:
        """Return the predicted fitness of each row of `genomes`, (strings, n) bits."""
        return self.link.inverse(Design(self.terms, genomes).predict(self.weights))

    @one_blas_thread
    def peak(self, effort: int, rival: Array, rng: np.random.Generator) -> Array:
        """Return the string with the highest prediction, which is exact if the model has a junction tree.

        It has n bits, and so has the string `rival`, which is returned unless a better one is found. Without
        a tree it is sought by heuristic searches, whose length the positive number `effort` multiplies.
        """
        searches: list[tuple[AlgorithmSettings, int]] = [(AnnealingSettings(), effort * _ANNEALING_SWEEPS)]
        if self.peaks.n <= MAX_MIXED_CHANGES:
            searches.append((P3Settings(), effort * _P3_SWEEPS))
        found = np.vstack([rival, self.peaks.find(self.weights[:, None], searches, rng)])
        return np.asarray(found[Design(self.terms, found).predict(self.weights).argmax()])

    def draw_peaks(self, count: int, spread: float, rng: np.random.Generator) -> Array:
        """Return, as rows, the maxima of `count` posterior draws whose deviations `spread` multiplies."""
        kept = self.deviations.shape[1]
        mixtures = rng.standard_normal((kept, count)) * (spread / np.sqrt(kept))
        draws = self.weights[:, None] + self.deviations @ mixtures
        return self.peaks.find(draws, [(AnnealingSettings(), _DRAW_SWEEPS)], rng)


class Unseen:
    """It has a row for each of the latest new strings: its fitness, and what a model had predicted for it."""

    def __init__(self) -> None:
        self.pairs = np.empty((0, 2))

    def add(self, fitness: Floats, predicted: Floats) -> None:
        pairs = np.column_stack([fitness, predicted])
        self.pairs = np.vstack([self.pairs, pairs[np.isfinite(pairs).all(axis=1)]])[-UNSEEN_KEPT:]

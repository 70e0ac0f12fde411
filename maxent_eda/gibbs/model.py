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
from maxent_eda.gibbs.link import Link
from maxent_eda.gibbs.peaks import Peaks
from maxent_eda.gibbs.walsh import Design

UNSEEN_KEPT = 100
# Evaluations of the model per locus, where it is too wide for a junction tree.
_ANNEALING_SWEEPS, _MIXING_SWEEPS = 500, 50  # each a small part of the time that learning the model took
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
    evaluations: int

    @classmethod
    def plain(cls, structure: str, terms: Ints, weights: Floats, deviations: Floats, n: int, at: int) -> Self:
        """One without noise, from weights in the fitness's units, the constant first."""
        largest = np.abs(weights[1:]).max()
        unit = largest * np.linalg.norm(weights[1:] / largest) if largest else 1.0
        link = Link(np.array([0.0, unit]), np.array([0.0, 1.0]))
        return cls(structure, terms, weights / unit, deviations / unit, 0, link, Peaks(terms, n), at)

    @property
    def error(self) -> float:
        """The share of the variance that it expects to miss on uniform strings."""
        return float(self.noise + np.sum(self.deviations[1:] ** 2) / self.deviations.shape[1])

    @one_blas_thread
    def predict(self, genomes: Array) -> Floats:
        return self.link.inverse(Design(self.terms, genomes).predict(self.weights))

    @one_blas_thread
    def peak(self, effort: int, rival: Array, rng: np.random.Generator) -> Array:
        """The maximum, or the best of `rival` and what searches of this length find."""
        searches: list[tuple[AlgorithmSettings, int]] = [(AnnealingSettings(), effort * _ANNEALING_SWEEPS)]
        if self.peaks.n <= MAX_MIXED_CHANGES:
            searches.append((P3Settings(), effort * _MIXING_SWEEPS))
        found = np.vstack([rival, self.peaks.find(self.weights[:, None], searches, rng)])
        return np.asarray(found[Design(self.terms, found).predict(self.weights).argmax()])

    def draw_peaks(self, count: int, heat: float, rng: np.random.Generator) -> Array:
        """The maxima of posterior draws whose spread is multiplied by `heat`."""
        kept = self.deviations.shape[1]
        mixtures = rng.standard_normal((kept, count)) * (heat / np.sqrt(kept))
        return self.peaks.find(
            self.weights[:, None] + self.deviations @ mixtures, [(AnnealingSettings(), _DRAW_SWEEPS)], rng
        )


class Unseen:
    """A row for each of the latest new strings: its fitness, and what a model that had not seen it said."""

    def __init__(self) -> None:
        self.pairs = np.empty((0, 2))

    def add(self, fitness: Floats, predicted: Floats) -> None:
        pairs = np.column_stack([fitness, predicted])
        self.pairs = np.vstack([self.pairs, pairs[np.isfinite(pairs).all(axis=1)]])[-UNSEEN_KEPT:]

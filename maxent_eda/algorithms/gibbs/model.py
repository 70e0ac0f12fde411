"""A fitted model of the fitness."""

from dataclasses import dataclass

import numpy as np

from maxent_eda.algorithms.gibbs.link import Link
from maxent_eda.algorithms.gibbs.peaks import Peaks
from maxent_eda.algorithms.gibbs.walsh import Design
from maxent_eda.compute.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Model:
    structure: str  # "windows" or "sparse"
    terms: Ints
    weights: Floats
    deviations: Floats  # posterior draws less the mean, a column each; their mixtures give further draws
    noise: float  # the share of the variance that the terms leave unexplained
    link: Link
    peaks: Peaks
    evaluations: int

    def predict(self, genomes: Array) -> Floats:
        return self.link.inverse(Design(self.terms, genomes).predict(self.weights))

    def slopes(self, genome: Array) -> Floats:
        """How much the model gains by flipping each locus of `genome`."""
        changes = -2 * self.weights * Design(self.terms, genome[None]).signs[:, 0]
        gains = np.bincount(self.terms.ravel(), np.repeat(changes, self.terms.shape[1]))
        return np.asarray(gains[: len(genome)], float)

    def reproduces(self, genomes: Array, fitness: Floats) -> bool:
        if self.noise > 1e-6 or self.link.is_bent:
            return False
        errors = Design(self.terms, genomes).predict(self.weights) - self.link(fitness)
        return bool(np.abs(errors).max() < 1e-4)

    def draw_peaks(self, count: int, heat: float, start: Array, rng: np.random.Generator) -> Array:
        """The maxima of posterior draws whose spread is multiplied by `heat`."""
        kept = self.deviations.shape[1]
        mixtures = rng.standard_normal((kept, count)) * (heat / np.sqrt(kept))
        return self.peaks.find(self.weights[:, None] + self.deviations @ mixtures, start, rng)

"""The covariance of the values of two strings, and the priors of its hyperparameters.

For strings at the distance d it is, up to one scale, the sum of three parts:

    decay(d)                          interactions of every order
    additive · (1 − d / longest d)    more for the effects of single loci
    sequence · decay(d of sequences)  patterns that matter wherever they lie, if the strings are sequences
"""

from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.gibbs.process.distances import Distances

# decay(d) = (1 + d / 16)⁻¹⁶. It is near exp(−d), and four squarings cost far less than an exponential.
DECAY_POWER = 16
_SQUARINGS = 4


class Prior(NamedTuple):
    """A normal prior on the logarithm of a hyperparameter. Priors matter most while values are few."""

    mean: float
    deviation: float


_ADDITIVE = Prior(-1.0, 2.0)
_SEQUENCE = Prior(-1.0, 2.0)
_NOISE = Prior(-6.0, 2.0)  # next to none, unless the function is too rough to follow
_KNOWN_NOISE = Prior(-2.0, 2.0)
_TOTAL_WEIGHT = Prior(0.0, 1.5)  # Two uniform strings lie at a distance of about 1.
_WEIGHT = Prior(0.0, 0.9)  # of one gap, beside the total: some loci matter several times more than others
# This is the weight of unequal letters at an ordered locus. It grows if the order misleads.
_WEIGHT_BESIDE_ORDER = Prior(-3.5, 1.5)
SHARED = 4  # hyperparameters that come before those of the single gaps


class Covariance:
    """Its `scores` say how many prior deviations each hyperparameter lies from its prior's mean.

    They are those of the additive part, the sequence part, the noise, the total weight, and then each gap.
    """

    def __init__(self, distances: Distances, is_noisy: bool, scores: Floats | None = None) -> None:
        """Work out the hyperparameters from `scores`. By default they are the priors' means."""
        self.distances = distances
        self.is_noisy = is_noisy
        priors = np.empty((SHARED + len(distances.mean_gaps), 2))
        priors[:SHARED] = _ADDITIVE, _SEQUENCE, _KNOWN_NOISE if is_noisy else _NOISE, _TOTAL_WEIGHT
        priors[SHARED:] = _WEIGHT
        priors[SHARED + distances.ordered] = _WEIGHT_BESIDE_ORDER
        self.deviations = priors[:, 1]
        self.scores = np.zeros(len(priors)) if scores is None else scores
        values = np.exp(priors[:, 0] + self.deviations * self.scores)
        self.additive = float(values[0])
        self.sequence = float(values[1]) if distances.is_sequence else 0.0
        self.noise = float(values[2])
        self.weights: Floats = values[3] * values[SHARED:] / (distances.n * distances.mean_gaps)
        self.variance = 1 + self.additive + self.sequence  # of any one string, without noise

    def between(self, rows: Array, columns: Array) -> Floats:
        """Return the covariance, without noise, of each string of `rows` with each string of `columns`."""
        distances = self.distances.between(self.weights, rows, columns)
        return self.at(distances, likeness(self.distances, rows, columns))

    def at(self, distances: Floats, likenesses: Floats | None) -> Floats:
        """Return the covariances, without noise, of pairs of strings with these distances and likenesses."""
        result = decay(distances, self.additive, self.additive / self.weights.sum())
        if likenesses is not None:
            result += self.sequence * likenesses
        return result


def likeness(distances: Distances, rows: Array, columns: Array) -> Floats | None:
    """Return how alike each pair of strings is as sequences, from 0 to 1, or None for other strings."""
    return decay(distances.between_sequences(rows, columns)) if distances.is_sequence else None


def decay(distances: Floats, constant: float = 0.0, slope: float = 0.0) -> Floats:
    """Return decay(d) + constant − slope · d for each distance d."""
    result = np.empty(distances.shape)
    _fill_decay(distances.ravel(), constant, slope, result.ravel())
    return result


@kernel
def _fill_decay(distances: Floats, constant: float, slope: float, result: Floats) -> None:
    for place in range(u64(len(distances))):
        power = DECAY_POWER / (DECAY_POWER + distances[place])
        for _ in range(_SQUARINGS):
            power *= power
        result[place] = power + constant - slope * distances[place]

"""The link: an increasing function of the fitness, which a model may describe better than the fitness."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from maxent_eda.compute.arrays import Floats


@dataclass(frozen=True)
class Link:
    """It is piecewise linear, and maps each of the fitness values in `knots` to its entry in `images`."""

    knots: Floats
    images: Floats

    @classmethod
    def straight(cls, fitness: Floats) -> Self:
        """Return the straight link that gives these values mean 0 and variance 1."""
        return cls(np.array([fitness.min(), fitness.max()]), np.array([0.0, 1.0])).standardised(fitness)

    def standardised(self, fitness: Floats) -> Self:
        """Return a link of the same shape that gives these values mean 0 and variance 1."""
        values = _interpolated(fitness, self.knots, self.images)
        return type(self)(self.knots, (self.images - values.mean()) / values.std())

    @property
    def is_bent(self) -> bool:
        return len(self.knots) > 2

    @property
    def unit(self) -> float:
        """The fitness that one unit of a straight link stands for."""
        return float((self.knots[-1] / 2 - self.knots[0] / 2) / (np.ptp(self.images) / 2))

    def __call__(self, fitness: Floats) -> Floats:
        values = _interpolated(fitness, self.knots, self.images)
        # Past its ends a bend is unknown, and one wild value would spoil the next fit.
        return np.clip(values, self.images[0] - 1, self.images[-1] + 1) if self.is_bent else values

    def inverse(self, values: Floats) -> Floats:
        return _interpolated(values, self.images, self.knots)


def position_between(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """Return (points − starts) / (ends − starts), kept finite whatever the size of the numbers."""
    scale = 0.5 if max(np.abs(part).max() for part in (points, starts, ends)) > 1e300 else 1.0
    with np.errstate(all="ignore"):
        along = (scale * points - scale * starts) / (scale * ends - scale * starts)
    return np.asarray(np.clip(np.nan_to_num(along), -1e6, 1e6))


def _interpolated(points: Floats, knots: Floats, images: Floats) -> Floats:
    """Return np.interp(points, knots, images), but with the two end pieces continued in straight lines."""
    piece = np.clip(np.searchsorted(knots, points) - 1, 0, len(knots) - 2)
    along = position_between(points, knots[piece], knots[piece + 1])
    with np.errstate(over="ignore", invalid="ignore"):  # A prediction may pass the largest float.
        return np.asarray((1 - along) * images[piece] + along * images[piece + 1])

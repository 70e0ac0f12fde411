"""What the `gibbs` algorithm found out about a problem."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from maxent_eda.compute.arrays import Floats


@dataclass(frozen=True, repr=False)
class Learned:
    """A summary of the last fitted model, a sum of parity terms.

    A strength is the root of the summed squares of the terms that it covers: the standard deviation
    that they add on uniformly random strings. It is in the fitness's units, or, if the fitness was
    `transformed`, in standard deviations of the transformed values.
    """

    structure: str  # "windows" of adjacent loci, or "sparse" terms on any loci
    order: int  # the most loci in one term
    terms: int
    evaluations: int  # when it was fitted
    transformed: bool  # it models an increasing function of the fitness
    effects: list[float]  # the strength of each locus alone
    interactions: list[tuple[int, int, float]]  # two loci and the strength of all terms with both
    # The latest strings, each predicted by a model that had not seen it. Both lists are in standard
    # deviations of the actual values from their mean, after any transformation; higher is better.
    unseen_actual: list[float]
    unseen_predicted: list[float]
    unseen_r2: float | None  # 1 − squared error / variance on those; None without any variance
    unseen_rank_correlation: float | None

    @property
    def n(self) -> int:
        return len(self.effects)

    def matrix(self) -> Floats:
        """The interactions as a symmetric (n, n) array, with the effects on its diagonal."""
        matrix = np.diag(self.effects)
        for first, second, strength in self.interactions:
            matrix[first, second] = matrix[second, first] = strength
        return matrix

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**{**values, "interactions": [tuple(row) for row in values["interactions"]]})

    def __repr__(self) -> str:
        r2 = "unknown" if self.unseen_r2 is None else f"{self.unseen_r2:.3f}"
        pairs = len(self.interactions)
        return f"<Learned: {pairs} interacting pairs of {self.n} loci, R² on unseen strings {r2}>"

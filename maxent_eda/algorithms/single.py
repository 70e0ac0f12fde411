"""Lets an algorithm written for one trial and plain 0/1 arrays run in the trial loop."""

from typing import Protocol

import numpy as np

from maxent_eda.algorithms.base import Search
from maxent_eda.core.arrays import Array, Floats, Words
from maxent_eda.core.bits import pack, unpack


class AskTell(Protocol):
    def ask(self) -> Array:
        """0/1 values of shape (rows, n)."""

    def tell(self, genomes: Array, fitness: Floats) -> None: ...


class SingleTrial(Search):
    def __init__(self, algorithm: AskTell, n: int) -> None:
        self.algorithm = algorithm
        self.n = n

    def ask(self) -> Words:
        return pack(self.algorithm.ask()[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.algorithm.tell(unpack(genomes[0], self.n).astype(np.int64), fitness[0].copy())

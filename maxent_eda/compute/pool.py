"""Selection hands a `Pool` to a `Breeder`, which makes the children."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.tape import Do, now


class Pool(NamedTuple):
    """The individuals that selection gave a positive weight, for each trial of a batch.

    Only the first `sizes[trial]` columns count. Weights need not sum to 1.
    """

    genomes: Words  # (trials, words, population)
    weights: Floats  # (trials, population)
    sizes: Ints  # (trials,)


class Breeder(Protocol):
    """A breeder makes children that are independent draws, given the pool."""

    def fit(self, pool: Pool) -> None: ...

    def sample(self, streams: Words, count: int) -> Words:
        """Return packed children of shape (trials, words, count), and advance each trial's stream."""


class TapeBreeder(ABC):
    """A breeder whose work can go on a tape."""

    words: int  # of a genome

    @abstractmethod
    def fit(self, pool: Pool, do: Do = now) -> None: ...

    @abstractmethod
    def fill(self, children: Words, streams: Words, do: Do = now) -> None: ...

    def sample(self, streams: Words, count: int) -> Words:
        children = np.empty((len(streams), self.words, count), np.uint64)
        self.fill(children, streams)
        return children

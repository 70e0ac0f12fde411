"""What selection hands to variation."""

from typing import NamedTuple, Protocol

from maxent_eda.compute.arrays import Floats, Ints, Words


class Pool(NamedTuple):
    """The individuals that selection gave a positive weight, for each trial of a batch.

    Only the first `sizes[trial]` columns count. Weights need not sum to 1.
    """

    genomes: Words  # (trials, words, population)
    weights: Floats  # (trials, population)
    sizes: Ints  # (trials,)


class Breeder(Protocol):
    """Makes children that are independent draws, given the pool."""

    def fit(self, pool: Pool) -> None: ...

    def sample(self, streams: Words, count: int) -> Words:
        """Packed children, (trials, words, count). It advances each trial's stream."""

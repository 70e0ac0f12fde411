"""What the search needs of each strategy."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.parts import Part
from maxent_eda.models.learned import Learned


class Evaluated(NamedTuple):
    """One or more strings from one source, with their values. The archive holds them already."""

    genomes: Array  # (strings, n) letters
    fitness: Floats  # higher is better, and −∞ means infeasible
    proposer: "Strategy | None"  # None for the user's strings, and for uniformly random ones
    is_new: bool  # If this is false, they had been evaluated before, and only their proposer sees them.
    is_best: bool = False  # One of them is better than every earlier string.


class Strategy(ABC):
    """A source of strings to evaluate. It needs only a `name` and `propose`."""

    name: ClassVar[str]

    def __init__(self, archive: Archive, without: Part | None) -> None:
        """Start with no values. `without` names the part of `gibbs` that an ablation leaves out."""
        self.archive = archive

    @classmethod
    def suits(cls, space: Space) -> bool:
        """Return whether the strategy can search this space."""
        return True

    @property
    def batch(self) -> int:
        """The number of strings that it prefers to propose at once."""
        return 1

    @abstractmethod
    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return about `count` strings to evaluate, as (strings, n) letters of type uint8.

        Known strings cost nothing: they come straight back to `observe`. With no rows, it passes its turn.
        """

    def observe(self, evaluated: Evaluated) -> None:  # noqa: B027
        """Learn from values, whichever strategy proposed their strings."""

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        """Return the diagnosis with this strategy's findings added. The strategy itself must not change."""
        return diagnosis

    def learned(self, diagnosis: Diagnosis) -> Learned | None:
        """Return the user's summary of its model of Walsh terms, or None if it has none to show."""
        return None

    def importance(self) -> Floats | None:
        """Return the variance that involves each locus in its model, or None unless that model predicts."""
        return None

    def recommendation(self) -> Array | None:
        """Return as one row the string that its model takes for the best under noise, or None."""
        return None

"""What the trial loop needs of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do
from maxent_eda.compute.turns import Poll, never_stop


class Search(ABC):
    """One algorithm's state in a batch of trials that advance in step. It maximises."""

    @abstractmethod
    def ask(self) -> Words:
        """Packed genomes to evaluate, of shape (trials, words, individuals)."""

    def ask_for(self, count: int) -> Words:
        """Exactly so many genomes. Some that were asked for earlier may still be waiting for their values.

        A search that lacks this has its own batches handed out in portions; see rounds.py.
        """
        raise NotImplementedError

    @abstractmethod
    def tell(self, genomes: Words, fitness: Floats) -> None:
        """The fitness, (trials, individuals), of what `ask` gave. The budget may cut the last batch short."""

    def advance_by(self, genomes: Words, fitness: Floats, do: Do) -> bool:
        """`tell` and then `ask` for a tape, with the next batch in place of `genomes`. False if it cannot.

        A search that can do it never converges, keeps within `ones`, and remembers only the last batch told.
        """
        return False

    def has_converged(self) -> Array | None:
        """After `tell`: for each trial, whether it can make no new string. None if none ever converges."""
        return None

    def expect_noise(self) -> None:  # noqa: B027
        """Take it as known from now on that one string can have different values.

        It may be called before the first `ask` or at any later time, and more than once.
        """

    def recommendation(self) -> Words | None:
        """A single trial's best guess under noise, as (words, 1), if it knows better than the best value."""
        return None

    def learned(self) -> str:
        """JSON for what a single trial found out about its problem; empty if the algorithm keeps no model."""
        return ""


@dataclass(frozen=True)
class Start:
    """All that an algorithm is told."""

    space: Space
    seed: int
    trials: Ints
    evaluations: int = 5000  # the budget; for an `Optimizer` only a plan
    never_ends: bool = False  # where it would end for having converged, it must restart
    scopes: Sequence[tuple[int, ...]] | None = None  # only for an algorithm that `is_told_blocks`
    poll: Poll = never_stop  # to call often during long work

    @property
    def n(self) -> int:
        return self.space.n


Starter = Callable[[Start], Search]

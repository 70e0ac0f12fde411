"""What the trial loop needs of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.turns import Poll, never_stop


class Search(ABC):
    """One algorithm's state in a batch of trials that advance in step. It maximises."""

    @abstractmethod
    def ask(self) -> Words:
        """Packed genomes to evaluate, of shape (trials, words, individuals)."""

    @abstractmethod
    def tell(self, genomes: Words, fitness: Floats) -> None:
        """The fitness, (trials, individuals), of what `ask` gave. The budget may cut the last batch short."""

    def recommendation(self) -> Words | None:
        """A single trial's best guess under noise, as (words, 1), if it knows better than the best value."""
        return None

    def learned(self) -> str:
        """JSON for what a single trial found out about its problem; empty if the algorithm keeps no model."""
        return ""


@dataclass(frozen=True)
class Start:
    """All that an algorithm is told."""

    n: int
    seed: int
    trials: Ints
    evaluations: int = 5000  # the budget; for an `Optimizer` only a plan
    restart: bool = False  # it must go on after it has converged
    scopes: Sequence[tuple[int, ...]] | None = None  # only for an algorithm that `is_told_blocks`
    poll: Poll = never_stop  # to call often during long work


Starter = Callable[[Start], Search]

"""What the runner needs of an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from maxent_eda.core.arrays import Floats, Ints, Words
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.problems.base import Problem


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
    scopes: Sequence[tuple[int, ...]] | None = None  # only for an algorithm that `is_told_blocks`


Starter = Callable[[Start], Search]


class AlgorithmSettings(Settings, ABC):
    """One entry of a config's `algorithms`."""

    type: str

    runs_python: ClassVar[bool] = False  # it holds the GIL, and takes one trial at a time
    depends_on: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers

    @abstractmethod
    def start(self, start: Start) -> Search: ...

    def prepare(self) -> tuple[Starter, dict[str, str]]:
        """`start` in a form that can travel to a worker, and the hashes of any files read for it."""
        return self.start, {}

    @property
    def is_told_blocks(self) -> bool:
        return False

    @property
    def batch_size(self) -> int:
        """About how many genomes one `ask` gives."""
        return 1

    def trial_bytes(self, n: int) -> int:
        """About how much memory one trial needs."""
        return 0

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        """Settings that are valid alone, but not on this problem."""
        return iter(())

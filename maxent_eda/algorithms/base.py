"""The base of every algorithm's settings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.engine.search import Search, Start, Starter
from maxent_eda.problems.base import Problem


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

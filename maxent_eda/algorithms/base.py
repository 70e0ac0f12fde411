"""The base of every algorithm's settings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from maxent_eda.compute.space import Space
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.engine.search import Search, Start, Starter
from maxent_eda.problems.base import Problem
from maxent_eda.usercode.loading import UserCode


class Prepared(NamedTuple):
    """An algorithm with its files read, so that it can travel to a worker that has no disk."""

    starter: Starter
    file_hashes: dict[str, str]  # SHA-256 by file name
    code: UserCode | None = None


class AlgorithmSettings(Settings, ABC):
    """One entry of a config's `algorithms`."""

    type: str

    # Raise it with any change that gives some trial other numbers. Old and new trials then never mix.
    revision: ClassVar[int] = 1
    is_binary: ClassVar[bool] = True  # it takes no other alphabet
    runs_python: ClassVar[bool] = False  # it holds the GIL, and takes one trial at a time
    libraries: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers

    @abstractmethod
    def start(self, start: Start) -> Search: ...

    def prepare(self) -> Prepared:
        return Prepared(self.start, {})

    @property
    def is_told_blocks(self) -> bool:
        return False

    @property
    def may_converge(self) -> bool:
        """Whether a trial might come to where it can make no new string."""
        return False

    @property
    def runs_alone(self) -> bool:
        """It takes one trial at a time."""
        return self.runs_python

    @property
    def batch_size(self) -> int:
        """About how many genomes one `ask` gives."""
        return 1

    def trial_bytes(self, space: Space) -> int:
        """About how much memory one trial needs."""
        return 0

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        """Settings that are valid alone, but not on this problem."""
        return iter(())

    def block_mistakes(self, problem: Problem, seed: int, trials: range) -> Iterator[Mistake]:
        """Of one that is told the blocks, where each of these trials has its own."""
        return iter(())

    def misfits(self, problem: Problem) -> Iterator[Mistake]:
        """Its `mistakes`, or first that it cannot search the problem's strings at all."""
        if self.is_binary and not (space := problem.space()).is_binary:
            most = space.sizes.max()
            has = f"{most} letters" if most > 2 else "a locus with one letter; a table's `alphabet` adds more"
            yield "type", f"{self.type} is for binary strings, but the problem has {has}"
        else:
            yield from self.mistakes(problem)


class ConvergingSettings(AlgorithmSettings):
    """An algorithm that converges under some settings."""

    restart: bool = False  # start afresh, within the budget, once no new string is possible

    last_keys: ClassVar[tuple[str, ...]] = ("restart",)

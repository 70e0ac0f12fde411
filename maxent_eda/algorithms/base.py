"""Every algorithm's settings, and the searches that keep a population, derive from the classes here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.core.values import MAY_DEPEND_ON_N, is_code
from maxent_eda.engine.search import Search, Start, Starter
from maxent_eda.operators.users import ARGUMENTS
from maxent_eda.problems.base import Problem
from maxent_eda.usercode.loading import UserCode

MAX_POPULATION = 10_000_000

Population = Annotated[int, Field(ge=1, le=MAX_POPULATION), MAY_DEPEND_ON_N]


class Prepared(NamedTuple):
    """This is an algorithm with its files read, so that it can travel to a worker that has no disk."""

    starter: Starter
    file_hashes: dict[str, str]  # SHA-256 by file name
    codes: dict[str, UserCode]  # the user's, by role: "algorithm", "crossover" or "mutation"


class AlgorithmSettings(Settings, ABC):
    """An instance is one entry of a config's `algorithms`, and can start the search that it describes."""

    type: str

    # Raise it with any change that gives some trial other numbers. Old and new trials then never mix.
    revision: ClassVar[int] = 1
    is_binary: ClassVar[bool] = True  # It takes no other alphabet.
    runs_python: ClassVar[bool] = False  # It holds the GIL, and takes one trial at a time.
    runs_alone: ClassVar[bool] = False  # It takes one trial at a time, even without `runs_python`.
    libraries: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers

    @abstractmethod
    def start(self, start: Start) -> Search:
        """Return a new search for the batch of trials in `start`."""

    def prepare(self) -> Prepared:
        """Read any files that the algorithm needs. `start` gets the code of any `operators` as keywords."""
        codes = {key: UserCode.read(reference) for key, reference in self.operators.items()}
        hashes = {
            f"{name} (its {key})": digest
            for key, code in codes.items()
            for name, digest in code.hashes(()).items()
        }
        start: Callable[..., Search] = self.start
        return Prepared(partial(start, **codes), hashes, codes)

    @property
    def operators(self) -> dict[str, str]:
        """The "file.py:name" of each of `crossover` and `mutation` that is the user's own."""
        return {key: value for key in ARGUMENTS if is_code(value := vars(self).get(key))}

    @property
    def is_told_blocks(self) -> bool:
        """Whether it is given the loci of the problem's blocks, in `Start.scopes`."""
        return False

    @property
    def batch_size(self) -> int:
        """About how many genomes one `ask` gives."""
        return 1

    def trial_bytes(self, space: Space) -> int:
        """Return about how much memory one trial needs."""
        return 0

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        """Yield a key and a message for each setting that is valid alone, but not on this problem."""
        return iter(())

    def block_mistakes(self, problem: Problem, seed: int, trials: range) -> Iterator[Mistake]:
        """Yield the mistakes of an algorithm that is told the blocks, where each trial has its own."""
        return iter(())

    def misfits(self, problem: Problem) -> Iterator[Mistake]:
        """Yield a key and a message for each reason why the algorithm cannot run on this problem.

        The key names the setting at fault. If the algorithm needs bits and the problem is not binary, only
        that is yielded. Otherwise it yields what `self.mistakes(problem)` does.
        """
        if self.is_binary and not problem.space().is_binary:
            most = problem.space().sizes.max()
            has = f"{most} letters" if most > 2 else "a locus with one letter; a table's `alphabet` adds more"
            if problem.parameters:
                odd = next(parameter for parameter in problem.parameters if len(parameter.values) != 2)
                has = f"the parameter `{odd.name}`, whose number of values is {len(odd.values)}"
            yield "type", f"{self.type} is for binary strings, but the problem has {has}"
        else:
            yield from self.mistakes(problem)


class ConvergingSettings(AlgorithmSettings):
    """These algorithms converge under some settings."""

    restart: bool = False  # whether to start afresh, within the budget, once no new string is possible

    last_keys: ClassVar[tuple[str, ...]] = ("restart",)


class DoublingSettings(ConvergingSettings):
    """Without a `population`, these algorithms make runs of doubling size, and so never converge."""

    population: Annotated[int | None, Field(ge=2, le=MAX_POPULATION), MAY_DEPEND_ON_N] = None

    @property
    def may_converge(self) -> bool:
        """Whether a trial might come to where it can make no new string."""
        return self.population is not None


class PopulationSearch(Search):
    """Such a search asks for many strings at once. Its random populations have their own streams."""

    def __init__(self, start: Start) -> None:
        self.space = start.space
        self.first_streams = new_streams(start.seed, Purpose.FIRST_POPULATION, start.trials)
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)

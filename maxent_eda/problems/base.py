"""What the trial loop needs of a problem."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import ValidationError, model_validator

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.compute.tape import Do, now
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.problems.evaluation.formula import Formula
from maxent_eda.problems.evaluation.incremental import RunningSum
from maxent_eda.usercode.loading import UserCode

Scopes = Sequence[tuple[int, ...]]


@dataclass(frozen=True)
class Counts:
    """A table whose entry is how many of its block's loci are 1, so that the block may be of any length."""

    values: Floats  # one more than the block has loci
    negated: tuple[bool, ...]  # for each locus, whether it counts when it is 0 instead

    def __len__(self) -> int:
        return len(self.values)

    def mean(self) -> float:
        """Over all strings. The binomial weights are built from the middle out, so that none overflows."""
        size = len(self.negated)
        counts = np.arange((size + 1) // 2, size)
        upper = np.cumprod(np.append(1.0, (size - counts) / (counts + 1)))
        weights = np.append(upper[::-1], upper[1 - size % 2 :])
        return math.fsum(weights / math.fsum(weights) * self.values)

    def in_full(self) -> Floats:
        counts: Array = np.bitwise_count(np.arange(2 ** len(self.negated)) ^ table_index(self.negated))
        return self.values[counts]


Table = Floats | Counts


class Blocks(NamedTuple):
    """A fitness that is a sum of tables. A scope's first locus is the most significant in its table."""

    n: int
    scopes: Scopes
    tables: Sequence[Table]

    def values(self) -> Floats:
        """The tables end to end."""
        return np.concatenate([table.values if isinstance(table, Counts) else table for table in self.tables])

    def full_tables(self) -> list[Floats]:
        return [table.in_full() if isinstance(table, Counts) else table for table in self.tables]


def table_index(bits: Iterable[int]) -> int:
    return reduce(lambda index, bit: 2 * index + bit, bits, 0)


class Landscapes:
    """The fitness functions of a batch of trials. Values are maximised: a minimised problem's are negated."""

    n: int
    optimum: Floats  # per trial; NaN where unknown
    is_exact: bool = True  # no value has noise or rounding error
    is_compiled: bool = False  # it has `evaluate_by` and a `tracker`
    stop_at: Floats  # per trial, the least value that counts as the optimum; `evaluate` may change it

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        """Fitness of shape (trials, individuals). With `stop`, values after the optimum go unread."""
        return self.evaluate_by(genomes, now)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        """The same for a tape. A compiled problem defines this, and any other `evaluate`."""
        raise NotImplementedError

    def random_mean(self) -> Floats:
        """For each trial, the mean fitness of random strings; NaN where unknown."""
        return np.full(len(self.optimum), np.nan)

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        """Values this close to the genome's, in trial `row`, are equal to it: the rest may be rounding."""
        return 0.0

    def estimate(self, genome: Words, value: float) -> float | None:
        """What a trial's final genome is worth, if its `value` may have been a lucky one."""
        return None

    def blocks(self, row: int) -> Blocks | None:
        """The tables of the batch's trial `row`, if the problem is a sum of tables."""
        return None

    def tracker(self, row: int) -> RunningSum | Formula:
        """What a kernel needs to evaluate one changing string of trial `row`, from all zeros on."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    """A problem with its files read, so that it can travel to a worker that has no disk."""

    lengths: tuple[int, ...]  # each n among its instances
    alphabet: SpaceAlphabet = 2
    ones: tuple[int, ...] | None = None  # the least and the most
    instances: int | None = 1  # trial t gets instance t mod this; None gives each trial its own
    name: str = ""  # where the problem is known by more than its type
    minimize: bool = False
    noise: float = 0.0  # the deviation of Gaussian noise on what the algorithm is told
    has_blocks: bool = True
    scopes_vary: bool = False  # the blocks of trials in one batch may read different loci
    runs_python: bool = False  # evaluation holds the GIL, and takes one trial at a time
    trial_bytes: int = 0  # memory for one trial's landscape
    code: UserCode | None = None
    file_hashes: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name

    @abstractmethod
    def open(self, seed: int, trials: Ints) -> Landscapes:
        """The landscapes of trials that `batches` put together."""

    def space(self, n: int | None = None) -> Space:
        """Of the instances of this length; by default of the longest."""
        return Space(n or max(self.lengths), self.alphabet, self.ones)

    @property
    def is_exact(self) -> bool:
        """Whether every value is a sum of table entries that no rounding touches."""
        return False

    def instance_numbers(self, trials: Ints) -> Ints:
        return trials if self.instances is None else trials % self.instances

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        """n and the blocks' loci, of every instance or of one that stands for the rest."""
        return []

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        """n and the blocks' loci in one trial, without its tables or its optimum."""
        instances = self.typical_scopes()
        return instances[trial % len(instances)]

    def batches(self, trials: Ints) -> list[Ints]:
        """Split trials into groups whose landscapes are alike enough to be evaluated together."""
        return [trials]


@dataclass(frozen=True, kw_only=True)
class InstancesInTurn(Problem):
    """Instances that owe nothing to the seed. The trials of a batch share one."""

    instances: int = 1

    def batches(self, trials: Ints) -> list[Ints]:
        instance = trials % self.instances
        return [trials[instance == number] for number in np.unique(instance)]

    def instance_of(self, batch: Ints) -> int:
        return int(batch[0]) % self.instances


class ProblemSettings(Settings, ABC):
    """The `problem` section of a config."""

    type: str

    # Raise it with any change that gives some trial other numbers. Old and new trials then never mix.
    revision: ClassVar[int] = 1
    libraries: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers
    is_random: ClassVar[bool] = False  # its instances are drawn, and differ by more than a disguise

    @abstractmethod
    def prepare(self) -> Problem:
        """Read any files, raising InputError for bad ones. It never imports a user's code."""

    def mistake(self) -> Mistake | None:
        """Among values that are valid alone."""
        return None

    @model_validator(mode="after")
    def _has_no_mistake(self) -> Self:
        if not (mistake := self.mistake()):
            return self
        key, cause = mistake
        detail: Any = {
            "type": "value_error",
            "loc": (key,),
            "input": getattr(self, key),
            "ctx": {"error": cause},
        }
        raise ValidationError.from_exception_data(type(self).__name__, [detail])

    def as_used(self, problem: Problem) -> Self:
        """The settings that stand for the prepared `problem` in a cell's key."""
        return self

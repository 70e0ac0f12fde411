"""A problem has three stages, each with a base class here.

`ProblemSettings` holds the keys of a config. Its `prepare` reads any files and gives a `Problem`, whose
`open` gives the `Landscapes` that a batch of trials evaluates.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError, model_validator

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.compute.tape import Do, now
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.problems.blocks import Blocks, Scopes
from maxent_eda.problems.evaluation.formula import Formula
from maxent_eda.problems.evaluation.incremental import RunningSum
from maxent_eda.usercode.loading import UserCode

if TYPE_CHECKING:  # No kernel depends on it, so a change there must not have them compiled again.
    from maxent_eda.compute.parameters import Parameter


class Landscapes:
    """These are the fitness functions of a batch of trials.

    Their values are always maximised, so those of a minimised problem are negated.
    """

    n: int
    optimum: Floats  # per trial; NaN where unknown
    is_exact: bool = True  # no value has noise or rounding error
    is_compiled: bool = False  # it has `evaluate_by` and a `tracker`
    stop_at: Floats  # per trial, the least value that counts as the optimum; `evaluate` may change it

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        """Return the fitness (trials, individuals) of packed genomes (trials, words, individuals).

        With `stop`, the caller will not read the values that follow one that reaches the optimum.
        """
        return self.evaluate_by(genomes, now)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        """Return the fitness of packed `genomes`, (trials, words, individuals), as (trials, individuals).

        A subclass computes it only through `do(function, *arguments)`, which makes that call at once or
        records it to be run later. The result is filled only once those calls have run. This base version
        raises NotImplementedError, and a problem that is not compiled overrides `evaluate` instead.
        """
        raise NotImplementedError

    def random_mean(self) -> Floats:
        """Return each trial's mean fitness over uniformly random allowed strings, or NaN where unknown."""
        return np.full(len(self.optimum), np.nan)

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        """Return how far rounding may have moved `value`, the fitness of a packed genome in trial `row`."""
        return 0.0

    def estimate(self, genome: Words, value: float) -> float | None:
        """Return what a trial's final genome is worth if its `value` may have been lucky, or else None."""
        return None

    def blocks(self, row: int) -> Blocks | None:
        """Return the tables of the batch's trial `row`, or None if the problem is no sum of tables."""
        return None

    def tracker(self, row: int) -> RunningSum | Formula:
        """Return the state with which a kernel evaluates one changing string of trial `row`.

        The string is all zeros at first.
        """
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    """This is a problem whose files have been read, so that it can travel to a worker that has no disk."""

    lengths: tuple[int, ...]  # each n among its instances
    alphabet: SpaceAlphabet = 2
    ones: tuple[int, ...] | None = None  # the least and the most
    parameters: tuple["Parameter", ...] = ()  # the name and the values of each locus, if the user gave those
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
        """Return the landscapes of the trials with these numbers, which must be one of the `batches`."""

    def space(self, n: int | None = None) -> Space:
        """Return the space of the instances of length n, by default of the longest."""
        ordered = tuple(locus for locus, parameter in enumerate(self.parameters) if parameter.is_ordered)
        return Space(n or max(self.lengths), self.alphabet, self.ones, ordered, parameters=self.parameters)

    def instance_numbers(self, trials: Ints) -> Ints:
        return trials if self.instances is None else trials % self.instances

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        """Return n and the blocks' scopes for every instance, or for one that stands for the rest."""
        return []

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        """Return n and the blocks' scopes in one trial, without finding its tables or its optimum."""
        instances = self.typical_scopes()
        return instances[trial % len(instances)]

    def batches(self, trials: Ints) -> list[Ints]:
        """Split trials into groups whose landscapes are alike enough to be evaluated together."""
        return [trials]


@dataclass(frozen=True, kw_only=True)
class InstancesInTurn(Problem):
    """This problem has a fixed list of instances, whatever the seed. The trials of a batch share one."""

    instances: int = 1

    def batches(self, trials: Ints) -> list[Ints]:
        instance = self.instance_numbers(trials)
        return [trials[instance == number] for number in np.unique(instance)]


class ProblemSettings(Settings, ABC):
    """These are the keys of the `problem` section of a config."""

    type: str

    # Raise it with any change that gives some trial other numbers. Old and new trials then never mix.
    revision: ClassVar[int] = 1
    libraries: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers
    is_random: ClassVar[bool] = False  # its instances are drawn, and differ by more than a disguise

    @abstractmethod
    def prepare(self) -> Problem:
        """Return the problem, with any files read. It never imports a user's code.

        It raises InputError for a bad file.
        """

    def mistake(self) -> Mistake | None:
        """Return the key and the cause of a conflict between values that are each valid alone, or None."""
        return None

    @model_validator(mode="after")
    def _has_no_mistake(self) -> Self:
        """Return these settings, or raise a ValidationError if `self.mistake()` finds a conflict of values.

        The error is placed at the key that `mistake` names. Pydantic calls this after it has checked each
        field.
        """
        if mistake := self.mistake():
            key, cause = mistake
            detail: Any = {
                "type": "value_error",
                "loc": (key,),
                "input": getattr(self, key),
                "ctx": {"error": cause},
            }
            raise ValidationError.from_exception_data(type(self).__name__, [detail])
        return self

    def as_used(self, problem: Problem) -> Self:
        """Return the settings that identify the prepared `problem` in the key of a stored cell."""
        return self

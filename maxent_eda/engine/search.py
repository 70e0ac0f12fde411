"""This module defines what the trial loop needs of an algorithm, and what it tells the algorithm."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do
from maxent_eda.compute.turns import Poll, never_stop


class LeaveTape(Exception):
    """A call that `advance_by` recorded raises this with the next batch, if that does not fit the tape."""


class Search(ABC):
    """A search is one algorithm's state in a batch of trials that advance in step. It maximises."""

    # Whether the calls that `advance_by` records need `one_blas_thread` around them.
    uses_blas: ClassVar[bool] = False

    @abstractmethod
    def ask(self) -> Words:
        """Return packed genomes to evaluate, of shape (trials, words, individuals)."""

    def ask_for(self, count: int) -> Words:
        """Return exactly `count` genomes, as (1, words, count), even while earlier ones lack their values.

        If a search does not define this, `Portions` hands out its own batches in portions.
        """
        raise NotImplementedError

    @abstractmethod
    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Take in the `fitness`, (trials, individuals), of the `genomes` that `ask` gave.

        A string that has no value, as when its call failed, has the fitness -inf.
        """

    def advance_by(self, genomes: Words, fitness: Floats, do: Do) -> bool:
        """Pass to `do` the kernel calls that `tell` this batch and overwrite `genomes` with the next one.

        `genomes` is (trials, words, individuals), and `fitness` is (trials, individuals).
        `do(function, *args)` makes a call at once, or records it to be replayed in each generation. Return
        False, and do nothing, if the search cannot work so; this default always does that. A search that
        returns True must never converge, and must take the next `tell` after any number of these calls. A
        call may raise `LeaveTape`. Afterwards the loop brings `genomes` within any limit on the ones.
        """
        return False

    def has_converged(self) -> Array | None:
        """Return for each trial whether it can make no new string, or None if no trial ever converges."""
        return None

    def expect_noise(self) -> None:  # noqa: B027
        """Take it as known from now on that one string can have different values.

        It may be called before the first `ask` or at any later time, and more than once.
        """

    def recommendation(self) -> Words | None:
        """Return a single trial's best guess under noise, as (words, 1), or None if it has no model."""
        return None

    def importance(self) -> Floats | None:
        """Return each locus's share, (n,), of the variation that a single trial's model explains.

        It is None without a model that predicts. It is called on a copy of the search, so it may fit one.
        """
        return None

    def attributes(self, names: Sequence[str]) -> list[float]:
        """Return a single trial's numbers of these names, for `record`, with NaN for any that it lacks."""
        return [math.nan] * len(names)

    def learned(self) -> str:
        """Return as JSON what a single trial found out about its problem, or "" if it keeps no model."""
        return ""


@dataclass(frozen=True)
class Start:
    """This is all that an algorithm is told when it starts."""

    space: Space
    seed: int
    trials: Ints
    evaluations: int = 5000  # the budget; for an `Optimizer` only a plan
    never_ends: bool = False  # where it would end for having converged, it must restart
    scopes: Sequence[tuple[int, ...]] | None = None  # only for an algorithm that `is_told_blocks`
    poll: Poll = never_stop  # to call often during long work
    # Rows of letters that the user gave, which `space.feasible` allows. They may have no values yet.
    allowed: Array | None = None

    @property
    def n(self) -> int:
        return self.space.n


Starter = Callable[[Start], Search]

"""Benchmarks, files and `ioh` share the keys `ones`, `shuffle`, `flip` and `noise`."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from maxent_eda.compute.space import Space
from maxent_eda.core.alphabet import Ones, space_mistake
from maxent_eda.core.settings import Loci, Mistake
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.disguise import disguised


class BuiltInSettings(ProblemSettings):
    """The true values of this problem are known, so it can be disguised and noise can be added."""

    ones: Ones | None = None
    shuffle: bool = False
    flip: bool = False
    noise: float = Field(0.0, ge=0, le=1e100)

    last_keys: ClassVar[tuple[str, ...]] = ("ones", "shuffle", "flip", "noise")

    @abstractmethod
    def build(self) -> Problem:
        """Return the problem without its disguise and noise, but with its limit on the ones."""

    def space(self) -> Space | None:
        """Return the search space, or None if it is known only once the problem's files are read."""
        return None

    def mistake(self) -> Mistake | None:
        if self.ones and self.flip:
            return "flip", "cannot be used with `ones`, since it changes the number of ones; use `shuffle`"
        space = self.space()
        return self.mistake_in(space) if space else None

    def mistake_in(self, space: Space) -> Mistake | None:
        """Return the key and the cause of a conflict within this space or with `flip`, or None."""
        mistake = space_mistake(space.n, space.alphabet, space.ones)
        if not mistake and self.flip and not space.is_binary:
            return "flip", "applies only to binary strings; with more letters, use `shuffle`"
        return mistake

    def prepare(self) -> Problem:
        return replace(self.disguise(self.build()), noise=self.noise)

    def disguise(self, plain: Problem) -> Problem:
        # Several files stay the units of observation, with one disguise each. A lone one gets one per trial.
        return disguised(plain, self.shuffle, self.flip, None if plain.instances == 1 else plain.instances)


class GeneratedSettings(BuiltInSettings):
    """This problem can have any number of instances, drawn by itself or made by disguises."""

    n: Loci
    instances: int | None = Field(None, ge=1, lt=2**63)

    last_keys: ClassVar[tuple[str, ...]] = ("ones", "shuffle", "flip", "instances", "noise")

    def space(self) -> Space:
        return Space(self.n, ones=self.ones)

    def disguise(self, plain: Problem) -> Problem:
        return disguised(plain, self.shuffle, self.flip, self.instances)

"""The keys that the built-in problems share."""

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
    """A problem whose true values are known, so that it can be disguised and noise can be added."""

    ones: Ones | None = None
    shuffle: bool = False
    flip: bool = False
    noise: float = Field(0.0, ge=0, le=1e100)

    last_keys: ClassVar[tuple[str, ...]] = ("ones", "shuffle", "flip", "noise")

    @abstractmethod
    def build(self) -> Problem:
        """The problem without its disguise and noise. Its optimum and random mean are those within `ones`."""

    def space(self) -> Space | None:
        """None if only the problem's files tell."""
        return None

    def mistake(self) -> Mistake | None:
        if self.ones and self.flip:
            return "flip", "cannot be used with `ones`, since it changes the number of ones; use `shuffle`"
        return self.mistake_in(space) if (space := self.space()) else None

    def mistake_in(self, space: Space) -> Mistake | None:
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
    """A problem that can have any number of instances, by its own random numbers or by those of disguises."""

    n: Loci
    instances: int | None = Field(None, ge=1, lt=2**63)

    last_keys: ClassVar[tuple[str, ...]] = ("ones", "shuffle", "flip", "instances", "noise")

    def space(self) -> Space:
        return Space(self.n, ones=self.ones)

    def disguise(self, plain: Problem) -> Problem:
        return disguised(plain, self.shuffle, self.flip, self.instances)

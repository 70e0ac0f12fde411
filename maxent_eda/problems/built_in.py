"""The keys that the built-in problems share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.disguise import disguised


class BuiltInSettings(ProblemSettings):
    """A problem whose true values are known, so that it can be disguised and noise can be added."""

    shuffle: bool = False
    flip: bool = False
    noise: float = Field(0.0, ge=0, le=1e100)

    last_keys: ClassVar[tuple[str, ...]] = ("shuffle", "flip", "noise")

    @abstractmethod
    def build(self) -> Problem:
        """The problem without these keys."""

    def prepare(self) -> Problem:
        return replace(self.disguise(self.build()), noise=self.noise)

    def disguise(self, plain: Problem) -> Problem:
        # Several files stay the units of observation, with one disguise each. A lone one gets one per trial.
        return disguised(plain, self.shuffle, self.flip, None if plain.instances == 1 else plain.instances)


class GeneratedSettings(BuiltInSettings):
    """A problem that can have any number of instances, by its own random numbers or by those of disguises."""

    instances: int | None = Field(None, ge=1, lt=2**63)

    last_keys: ClassVar[tuple[str, ...]] = ("shuffle", "flip", "instances", "noise")

    def disguise(self, plain: Problem) -> Problem:
        return disguised(plain, self.shuffle, self.flip, self.instances)

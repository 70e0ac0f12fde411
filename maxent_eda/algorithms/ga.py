"""The simple GA follows Goldberg, Genetic Algorithms in Search, Optimization, and Machine Learning."""

from typing import Literal, cast

from pydantic import ValidationInfo, field_validator

from maxent_eda.algorithms.generational import GenerationalSettings, Generations
from maxent_eda.compute.pool import Breeder
from maxent_eda.core.settings import Probability
from maxent_eda.core.values import Code
from maxent_eda.engine.search import Search, Start
from maxent_eda.operators.crossover import Crossover, CrossoverKind
from maxent_eda.operators.selection import Truncation
from maxent_eda.operators.users import UserCrossover, UserOperator
from maxent_eda.usercode.loading import UserCode


class GASettings(GenerationalSettings):
    type: Literal["ga"] = "ga"
    crossover: CrossoverKind | Code = "one-point"
    crossover_rate: Probability = 1.0
    bias: Probability = 0.5

    @field_validator("bias")
    @classmethod
    def _needs_uniform(cls, bias: float, info: ValidationInfo) -> float:
        if bias != 0.5 and info.data.get("crossover", "uniform") != "uniform":
            raise ValueError("applies to uniform crossover only")
        return bias

    def start(
        self, start: Start, mutation: UserCode | None = None, crossover: UserCode | None = None
    ) -> Search:
        return Generations(self, start, self.breeder(start, crossover), mutation)

    def breeder(self, start: Start, crossover: UserCode | None = None) -> Breeder:
        is_truncated = isinstance(self.selection, Truncation)
        if crossover:
            copies = Crossover(start.space, "one-point", rate=0, bias=0.5, is_truncated=is_truncated)
            return UserCrossover(UserOperator("crossover", crossover, start), self.crossover_rate, copies)
        kind = cast(CrossoverKind, self.crossover)
        return Crossover(start.space, kind, self.crossover_rate, self.bias, is_truncated)

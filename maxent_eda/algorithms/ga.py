"""The simple GA follows Goldberg, Genetic Algorithms in Search, Optimization, and Machine Learning."""

from typing import Literal

from pydantic import ValidationInfo, field_validator

from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.compute.pool import Breeder
from maxent_eda.core.settings import Probability
from maxent_eda.engine.search import Start
from maxent_eda.operators.crossover import Crossover, CrossoverKind
from maxent_eda.operators.selection import Truncation


class GASettings(GenerationalSettings):
    type: Literal["ga"] = "ga"
    crossover: CrossoverKind = "one-point"
    crossover_rate: Probability = 1.0
    bias: Probability = 0.5

    @field_validator("bias")
    @classmethod
    def _needs_uniform(cls, bias: float, info: ValidationInfo) -> float:
        if bias != 0.5 and info.data.get("crossover", "uniform") != "uniform":
            raise ValueError("applies to uniform crossover only")
        return bias

    def breeder(self, start: Start) -> Breeder:
        is_truncated = isinstance(self.selection, Truncation)
        return Crossover(start.space, self.crossover, self.crossover_rate, self.bias, is_truncated)

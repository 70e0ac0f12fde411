"""PBIL is UMDA whose frequencies move part of the way (Baluja, Population-Based Incremental Learning)."""

from typing import Literal

from pydantic import Field

from maxent_eda.algorithms.base import Population
from maxent_eda.algorithms.umda import Univariate, UnivariateSettings
from maxent_eda.engine.search import Search, Start


class PBILSettings(UnivariateSettings):
    type: Literal["pbil"] = "pbil"
    population: Population = 30
    rate: float = Field(0.1, gt=0, le=1)

    def start(self, start: Start) -> Search:
        return Univariate(self, start, self.rate)

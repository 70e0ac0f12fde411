"""Random search draws uniform strings (Brooks, A Discussion of Random Methods for Seeking Maxima)."""

from typing import ClassVar, Literal

from maxent_eda.algorithms.base import AlgorithmSettings, PopulationSearch
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search, Start
from maxent_eda.operators.uniform import random_genomes

_BATCH = 100


class RandomSearchSettings(AlgorithmSettings):
    type: Literal["random"] = "random"

    is_binary: ClassVar[bool] = False

    def start(self, start: Start) -> Search:
        return RandomSearch(start)

    @property
    def batch_size(self) -> int:
        return _BATCH

    def trial_bytes(self, space: Space) -> int:
        return 8 * _BATCH * (3 * space.words + 4)


class RandomSearch(PopulationSearch):
    def ask(self) -> Words:
        return random_genomes(self.first_streams, self.space, _BATCH)

    def tell(self, genomes: Words, fitness: Floats) -> None:
        pass

"""The generation that the GA and the EDAs share: select, breed, mutate, replace."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.pool import Breeder
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.core.rate import Rate, rate_at, rate_mistakes
from maxent_eda.core.settings import Mistake
from maxent_eda.engine.search import Search, Start
from maxent_eda.operators.mutation import Mutation, random_genomes
from maxent_eda.operators.selection import Selection, Truncation, selection_mistakes
from maxent_eda.operators.survival import plus_survivors, unique_children
from maxent_eda.problems.base import Problem

MAX_POPULATION = 10_000_000


class GenerationalSettings(AlgorithmSettings):
    population: int = Field(100, ge=1, le=MAX_POPULATION)
    selection: Selection = Truncation()
    mutation: Rate = 0.01
    survival: Literal["replace", "plus"] = "replace"
    unique: bool = False

    @abstractmethod
    def breeder(self, start: Start) -> Breeder: ...

    def start(self, start: Start) -> Search:
        return Generations(self, start)

    @property
    def batch_size(self) -> int:
        return self.population

    def trial_bytes(self, n: int) -> int:
        return 8 * self.population * (6 * word_count(n) + 12)

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        yield from rate_mistakes("mutation", self.mutation, min(problem.lengths))
        yield from selection_mistakes(self.selection, problem.minimize)


class Generations(Search):
    def __init__(self, settings: GenerationalSettings, start: Start) -> None:
        self.settings = settings
        self.n = start.n
        self.breeder = settings.breeder(start)
        self.mutation = Mutation(start.n, settings.population, rate_at(settings.mutation, start.n))
        self.first_streams = new_streams(start.seed, Purpose.FIRST_POPULATION, start.trials)
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)
        self.population: tuple[Words, Floats] | None = None

    def ask(self) -> Words:
        settings = self.settings
        if self.population is None:
            return random_genomes(self.first_streams, self.n, settings.population)
        self.breeder.fit(settings.selection.select(*self.population))
        if settings.unique:
            return unique_children(self._breed, self.streams, self.population[0], settings.population)
        return self._breed()

    def _breed(self) -> Words:
        children = self.breeder.sample(self.streams, self.settings.population)
        self.mutation.apply(children, self.streams)
        return children

    def tell(self, genomes: Words, fitness: Floats) -> None:
        if self.settings.survival == "plus" and self.population is not None:
            genomes, fitness = plus_survivors(self.population, genomes, fitness, self.settings.population)
        self.population = genomes, fitness

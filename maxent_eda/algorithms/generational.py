"""The GA and the maximum-entropy EDAs share one generation: select, breed, mutate and replace."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from maxent_eda.algorithms.base import ConvergingSettings, Population, PopulationSearch
from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.bits import are_clones
from maxent_eda.compute.pool import Breeder, TapeBreeder
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do
from maxent_eda.core.expressions import value_at
from maxent_eda.core.settings import Mistake
from maxent_eda.core.values import RateOrCode, rate_mistakes
from maxent_eda.engine.limit import repaired
from maxent_eda.engine.search import Search, Start
from maxent_eda.operators.mutation import Mutation
from maxent_eda.operators.selection import Selection, Truncation, selection_mistakes
from maxent_eda.operators.survival import plus_survivors, unique_children
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.operators.users import UserOperator
from maxent_eda.problems.base import Problem
from maxent_eda.usercode.loading import UserCode


class GenerationalSettings(ConvergingSettings):
    population: Population = 100
    selection: Selection = Truncation()
    mutation: RateOrCode = 0.01
    survival: Literal["replace", "plus"] = "replace"
    unique: bool = False

    is_binary: ClassVar[bool] = False

    @abstractmethod
    def breeder(self, start: Start) -> Breeder:
        """Return the crossover or the model that makes children from the selected pool."""

    def start(self, start: Start, mutation: UserCode | None = None) -> Search:
        return Generations(self, start, self.breeder(start), mutation)

    def breeds_true(self, start: Start) -> bool:
        """Return whether, before mutation, the children of clones are more of those clones."""
        return True

    @property
    def batch_size(self) -> int:
        return self.population

    def trial_bytes(self, space: Space) -> int:
        return 8 * self.population * (6 * space.words + 12)

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        yield from rate_mistakes("mutation", self.mutation, problem.lengths)
        yield from selection_mistakes(self.selection, problem.minimize)


class Generations(PopulationSearch):
    def __init__(
        self, settings: GenerationalSettings, start: Start, breeder: Breeder, mutation: UserCode | None
    ) -> None:
        """`mutation` is the user's function, if the settings name one in place of a rate."""
        super().__init__(start)
        self.settings = settings
        self.breeder = breeder
        rate = 0 if mutation else value_at(settings.mutation, start.n)
        self.mutation = Mutation(start.space, settings.population, rate)
        self.users_mutation = UserOperator("mutation", mutation, start) if mutation else None
        self.population: tuple[Words, Floats] | None = None
        self.converges = rate == 0 and not settings.operators and settings.breeds_true(start)
        self.restarting = np.arange(0)  # the trials whose next batch is random

    def ask(self) -> Words:
        """Return the next generation, (trials, words, population), selected, bred and mutated from the last.

        It is random at first, and for a trial that restarts. Children are repaired to be within any limit on
        the ones. With the setting `unique`, they differ from the last population and each other where
        possible.
        """
        size = self.settings.population
        if self.population is None:
            return random_genomes(self.first_streams, self.space, size)
        self.breeder.fit(self.settings.selection.select(*self.population))
        if self.settings.unique:
            children = unique_children(self._breed, self.streams, self.population[0], size)
        else:
            children = self._breed()
        if len(self.restarting):
            streams = self.first_streams[self.restarting]
            children[self.restarting] = random_genomes(streams, self.space, size)
            self.first_streams[self.restarting] = streams
        return children

    def _breed(self) -> Words:
        children = self.breeder.sample(self.streams, self.settings.population)
        unmutated = children.copy() if self.space.ones else None
        if self.users_mutation:
            children = self.users_mutation(children)
        else:
            self.mutation.apply(children, self.streams)
        return children if unmutated is None else repaired(children, self.space, self.streams, unmutated)

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Make the evaluated children the next population.

        `genomes` is (trials, words, individuals), and `fitness` is (trials, individuals). With `survival:
        plus`, the population is the best of the children and their parents. With `restart`, if clones can
        only breed more clones, note the trials that are now all clones, so that `ask` gives them random
        strings.
        """
        if self.settings.survival == "plus" and self.population is not None:
            self.population[1][self.restarting] = -np.inf  # Children win ties, so no parent stays.
            genomes, fitness = plus_survivors(self.population, genomes, fitness, self.settings.population)
        self.population = genomes, fitness
        if self.converges and self.settings.restart:
            self.restarting = np.flatnonzero(are_clones(genomes))

    def advance_by(self, genomes: Words, fitness: Floats, do: Do) -> bool:
        """Hand `do` the calls of one generation, which overwrite the evaluated `genomes` with their children.

        `genomes` is (trials, words, population), and `fitness` is (trials, population). `do` makes a call at
        once or puts it on a tape. Return True if the calls were handed over. Return False, and do nothing,
        with `survival: plus`, `unique`, `ones` or a user's mutation, or if a trial may converge.
        """
        settings = self.settings
        needs_python = settings.survival == "plus" or settings.unique or self.users_mutation
        if needs_python or self.converges or self.space.ones:
            return False
        pool = settings.selection.select(genomes, fitness, do)
        if isinstance(self.breeder, TapeBreeder):
            self.breeder.fit(pool, do)
            self.breeder.fill(genomes, self.streams, do)
        else:
            do(self.breeder.fit, pool)
            do(lambda: np.copyto(genomes, self.breeder.sample(self.streams, settings.population)))
        self.mutation.apply(genomes, self.streams, do)
        return True

    def has_converged(self) -> Array | None:
        if not self.converges or self.settings.restart or self.population is None:
            return None
        return are_clones(self.population[0])

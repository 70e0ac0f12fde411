"""ECGA and hBOA share one generation: hold tournaments, learn a model, sample it and replace."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

import numpy as np

from maxent_eda.algorithms.base import DoublingSettings, PopulationSearch
from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.bits import are_clones, word_count
from maxent_eda.compute.pool import Breeder
from maxent_eda.compute.space import Space
from maxent_eda.compute.turns import Poll
from maxent_eda.core.settings import Mistake
from maxent_eda.engine.search import Start
from maxent_eda.models.cliques import MAX_LEARNED_LOCI
from maxent_eda.operators.doubling import FIRST_POPULATION, Doubling
from maxent_eda.operators.parents import draw_winners
from maxent_eda.operators.selection import Tournament
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.problems.base import Problem


class ModelBuildingSettings(DoublingSettings):
    runs_alone: ClassVar[bool] = True

    @property
    def batch_size(self) -> int:
        return self.population or FIRST_POPULATION

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        if max(problem.lengths) > MAX_LEARNED_LOCI:
            yield "type", f"{self.type} compares all pairs of loci; the limit is {MAX_LEARNED_LOCI:,} loci"


class Run:
    """A run has one population, which is empty at first."""

    def __init__(self, n: int, settings: ModelBuildingSettings, size: int) -> None:
        self.n = n
        self.settings = settings
        self.size = size
        self.generations = 0
        self.genomes: Words = np.empty((word_count(n), 0), np.uint64)
        self.fitness: Floats = np.empty(0)

    @property
    def vacancies(self) -> int:
        return max(0, self.size - len(self.fitness))

    @property
    def has_converged(self) -> bool:
        """Whether it gives way to another run."""
        if self.settings.population is not None:
            return self.settings.restart and bool(are_clones(self.genomes))
        # Niches can last for ever, so n generations end a run too, as in Pelikan and Lin's hBOA.
        return self.generations >= self.n or bool(are_clones(self.genomes))


class ModelBuilding(PopulationSearch):
    """It takes one trial. Each run asks for random strings until it has been told enough to be full."""

    tournament: Tournament
    new_model: Callable[[Space, Words, Poll], Breeder]  # a class, which also gets the trial's stream

    def __init__(self, settings: ModelBuildingSettings, start: Start) -> None:
        super().__init__(start)
        self.poll = start.poll
        self.scheme = Doubling(partial(Run, start.n, settings), settings.population)
        self.run = self.scheme.next_run()

    @abstractmethod
    def replace(self, run: Run, children: Words, fitness: Floats) -> None:
        """Let the children, (words, individuals), take the place of some or all of the run's members."""

    def ask(self) -> Words:
        """Return the next packed strings to evaluate for the population whose turn it is, `self.run`.

        While it has empty places, they are enough random strings to fill those. After that they are a whole
        population, drawn from a model that is fitted to its tournament winners. The shape is (1, words,
        individuals).
        """
        run = self.run
        if run.vacancies:
            return random_genomes(self.first_streams, self.space, run.vacancies)
        pool = self.tournament.select(run.genomes[None], run.fitness[None])
        model = self.new_model(self.space, self.streams, self.poll)
        model.fit(draw_winners(pool, len(run.fitness), self.streams))
        return model.sample(self.streams, run.size)

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Add evaluated strings to the population `self.run`, or let them replace members if it is full.

        `genomes` is (1, words, individuals), and `fitness` is (1, individuals). Once the population is full,
        `self.run` becomes the one that makes the next generation, which may be the same.
        """
        run = self.run
        if run.vacancies:
            run.genomes = np.hstack([run.genomes, genomes[0]])
            run.fitness = np.append(run.fitness, fitness[0])
        else:
            self.replace(run, genomes[0], fitness[0])
            run.generations += 1
        if not run.vacancies:
            self.run = self.scheme.next_run()

    def has_converged(self) -> Array | None:
        if not self.run.settings.may_converge or self.run.vacancies:
            return None
        return np.array([are_clones(self.run.genomes)])

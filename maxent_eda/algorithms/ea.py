"""The (μ+λ) EA: Droste, Jansen and Wegener, On the Analysis of the (1+1) Evolutionary Algorithm.

Its heavy tail is from Doerr, Le, Makhmara and Nguyen, Fast Genetic Algorithms.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.generational import MAX_POPULATION
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, below, new_streams, next_bits
from maxent_eda.core.rate import Rate, rate_at, rate_mistakes
from maxent_eda.core.settings import Mistake
from maxent_eda.engine.candidate import (
    Candidate,
    assign,
    evaluate,
    fitness,
    keep,
    randomise,
)
from maxent_eda.engine.rules import is_limited, letter_width
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.flips import Flips, Rates, draw_flips, mutated_copies
from maxent_eda.operators.moves import make_move, random_move
from maxent_eda.operators.steady_state import Members, replace_worst, worst_fitness
from maxent_eda.operators.survival import plus_survivors
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.problems.base import Problem


class EASettings(AlgorithmSettings):
    type: Literal["ea"] = "ea"
    parents: int = Field(1, ge=1, le=MAX_POPULATION)
    children: int = Field(1, ge=1, le=MAX_POPULATION)
    mutation: Rate = "1/n"
    heavy_tail: float | None = Field(None, gt=1)

    is_binary: ClassVar[bool] = False

    def start(self, start: Start) -> Search:
        return (OneChild if self.children == 1 else ManyChildren)(self, start)

    def rates(self, n: int) -> Rates:
        if self.heavy_tail is None:
            return Rates.fixed(rate_at(self.mutation, n))
        return Rates.heavy_tailed(n, self.heavy_tail)

    @property
    def batch_size(self) -> int:
        return 1 if self.children == 1 else max(self.parents, self.children)

    def trial_bytes(self, space: Space) -> int:
        return 25 * space.n + 8 * (self.parents + self.children) * (3 * space.words + 4)

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        yield from rate_mistakes("mutation", self.mutation, min(problem.lengths))
        if self.heavy_tail is not None and self.mutation != "1/n":
            yield "mutation", "has no effect, as `heavy_tail` draws the rate; leave one of them out"


class Lineage(NamedTuple):
    stream: Words
    members: Members
    rates: Rates
    flips: Flips
    progress: Ints  # how many strings have been made, and how many loci the last one flipped


@kernel
def _breed_one_by_one(lineage: Lineage, candidate: Candidate) -> None:
    members, loci, stream = lineage.members, lineage.flips.loci, lineage.stream
    parents, made, flipped = len(members.fitness), lineage.progress[0], lineage.progress[1]
    if made == 0:
        randomise(candidate, stream)
        made = 1
    while evaluate(candidate):
        survives = fitness(candidate) >= worst_fitness(members)
        if parents > 1:
            if survives:
                replace_worst(members, candidate.genome, fitness(candidate), made)
            if made < parents:
                randomise(candidate, stream)
            else:
                assign(candidate, members.genomes[below(next_bits(stream), parents)])
        elif survives:  # A lone parent lives in the candidate, so nothing is copied.
            members.fitness[0] = fitness(candidate)
        elif is_limited(candidate.rules):  # The repair may have flipped more.
            assign(candidate, candidate.kept)
        else:
            for i in range(flipped):
                make_move(candidate, loci, i)
        if made >= parents:
            if is_limited(candidate.rules):
                keep(candidate, candidate.genome)
            flipped = draw_flips(lineage.flips, lineage.rates, stream)
            for i in range(flipped):
                if letter_width(candidate.rules) > 1:
                    loci[u64(i)] = random_move(candidate, loci[u64(i)], stream)
                make_move(candidate, loci, i)
        made += 1
    lineage.progress[0], lineage.progress[1] = made, flipped


class OneChild(SequentialSearch):
    step = _breed_one_by_one

    def __init__(self, settings: EASettings, start: Start) -> None:
        super().__init__(start)
        self.parents, self.rates = settings.parents, settings.rates(start.n)

    def new_state(self, stream: Words) -> Lineage:
        members = Members.vacant(self.space, self.parents)
        return Lineage(stream, members, self.rates, Flips.new(self.n), np.zeros(2, np.int64))


class ManyChildren(Search):
    """A generation is one batch, so that its children can be evaluated side by side."""

    def __init__(self, settings: EASettings, start: Start) -> None:
        self.settings, self.space, self.rates = settings, start.space, settings.rates(start.n)
        self.first_streams = new_streams(start.seed, Purpose.FIRST_POPULATION, start.trials)
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)
        self.population: tuple[Words, Floats] | None = None

    def ask(self) -> Words:
        if self.population is None:
            return random_genomes(self.first_streams, self.space, self.settings.parents)
        return mutated_copies(
            self.population[0], self.space, self.settings.children, self.rates, self.streams
        )

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.population = plus_survivors(self.population, genomes, fitness, self.settings.parents)

"""The (μ+λ) EA follows Droste, Jansen and Wegener, On the Analysis of the (1+1) Evolutionary Algorithm.

Its heavy tail is from Doerr, Le, Makhmara and Nguyen, Fast Genetic Algorithms.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from maxent_eda.algorithms.base import AlgorithmSettings, Population, PopulationSearch
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, next_bits
from maxent_eda.core.expressions import value_at
from maxent_eda.core.settings import Mistake
from maxent_eda.core.values import RateOrCode, rate_mistakes
from maxent_eda.engine.candidate import (
    Candidate,
    assign,
    evaluate,
    fitness,
    keep,
    randomise,
)
from maxent_eda.engine.limit import repaired
from maxent_eda.engine.rules import is_limited, letter_width
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.flips import Flips, Rates, draw_flips, mutated_copies
from maxent_eda.operators.moves import make_move, random_move
from maxent_eda.operators.steady_state import Members, replace_worst
from maxent_eda.operators.survival import plus_survivors
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.operators.users import UserOperator
from maxent_eda.problems.base import Problem
from maxent_eda.usercode.loading import UserCode

_MADE, _FLIPPED = range(2)  # the entries of `progress`


class EASettings(AlgorithmSettings):
    type: Literal["ea"] = "ea"
    parents: Population = 1
    children: Population = 1
    mutation: RateOrCode = "1/n"
    heavy_tail: float | None = Field(None, gt=1)

    is_binary: ClassVar[bool] = False

    def start(self, start: Start, mutation: UserCode | None = None) -> Search:
        if self.children == 1 and not mutation:
            return OneChild(self, start)
        return ManyChildren(self, start, mutation)

    def rates(self, n: int) -> Rates:
        if self.heavy_tail is None:
            return Rates.fixed(value_at(self.mutation, n))
        return Rates.heavy_tailed(n, self.heavy_tail)

    @property
    def batch_size(self) -> int:
        return 1 if self.children == 1 and not self.operators else max(self.parents, self.children)

    def trial_bytes(self, space: Space) -> int:
        return 25 * space.n + 8 * (self.parents + self.children) * (3 * space.words + 4)

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        yield from rate_mistakes("mutation", self.mutation, problem.lengths)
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
    """Run the (μ+1) EA: mutate a random member, and let the child replace the worst unless it is worse.

    The first μ strings are random. It returns when `evaluate` refuses, because the trial must pause or wait
    for a value. `lineage` changes in place, and lets the next call go on.
    """
    stream, members, rates, flips, progress = lineage
    parents = len(members.fitness)
    made = progress[_MADE]
    flipped = progress[_FLIPPED]
    if made == 0:
        randomise(candidate, stream)
        made = 1
    while evaluate(candidate):
        survives = fitness(candidate) >= members.fitness[0]  # The worst member comes first.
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
                make_move(candidate, flips.loci, i)
        if made >= parents:
            if is_limited(candidate.rules):
                keep(candidate, candidate.genome)
            flipped = draw_flips(flips, rates, stream)
            for i in range(flipped):
                if letter_width(candidate.rules) > 1:
                    flips.loci[u64(i)] = random_move(candidate, flips.loci[u64(i)], stream)
                make_move(candidate, flips.loci, i)
        made += 1
    progress[_MADE] = made
    progress[_FLIPPED] = flipped


class OneChild(SequentialSearch):
    step = _breed_one_by_one

    def __init__(self, settings: EASettings, start: Start) -> None:
        super().__init__(start)
        self.parents = settings.parents
        self.rates = settings.rates(start.n)

    def new_state(self, stream: Words) -> Lineage:
        members = Members.vacant(self.space, self.parents)
        return Lineage(stream, members, self.rates, Flips.new(self.space.n), np.zeros(2, np.int64))


class ManyChildren(PopulationSearch):
    """A generation is one batch, so that its children can be evaluated side by side."""

    def __init__(self, settings: EASettings, start: Start, mutation: UserCode | None) -> None:
        """`mutation` is the user's function, if the settings name one in place of a rate."""
        super().__init__(start)
        self.settings = settings
        self.rates = Rates.fixed(0) if mutation else settings.rates(start.n)
        self.users_mutation = UserOperator("mutation", mutation, start) if mutation else None
        self.population: tuple[Words, Floats] | None = None

    def ask(self) -> Words:
        """Return the next packed strings to evaluate, as (trials, words, individuals).

        Before the first `tell` they are `settings.parents` random strings. After it they are
        `settings.children` mutated copies of uniformly drawn parents, repaired to be within any limit on the
        ones.
        """
        if self.population is None:
            return random_genomes(self.first_streams, self.space, self.settings.parents)
        parents = self.population[0]
        children = mutated_copies(parents, self.space, self.settings.children, self.rates, self.streams)
        if not self.users_mutation:
            return children
        mutated = self.users_mutation(children)
        return repaired(mutated, self.space, self.streams, children) if self.space.is_limited else mutated

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.population = plus_survivors(self.population, genomes, fitness, self.settings.parents)

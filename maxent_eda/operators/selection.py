"""Selection gives each individual a weight. Individuals of equal fitness get equal weights."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from maxent_eda.compute.arrays import Floats, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.tape import Do, now
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.operators.ranking import LANES, RankScratch, add_members, copy_members, threshold

_UNSUITABLE = (
    "proportional selection needs fitness that is finite, non-negative and not all zero, "
    "but met {}; use tournament or truncation selection"
)


class ZeroFitness(InputError):
    """Proportional selection met a population of zeros."""


class Truncation(Settings):
    """The best share is kept, without rounding; those who tie for the last places share them."""

    type: Literal["truncation"] = "truncation"
    keep: float = Field(0.2, gt=0, le=1)

    def select(self, genomes: Words, fitness: Floats, do: Do = now) -> Pool:
        """Return the pool of the fittest share `self.keep` of each trial's genomes.

        Each has the weight 1, but those who tie for the last places, which may be fractional, share them.
        `genomes` is (trials, words, individuals), and `fitness` is (trials, individuals). The work is handed
        to `do`, which does it at once or records it to be replayed.
        """
        trials, size = fitness.shape
        pool = Pool(np.empty_like(genomes), np.empty_like(fitness), np.empty(trials, np.int64))
        do(_truncate, genomes, fitness, _places(self.keep, size), RankScratch.of(size), pool)
        return pool


class Tournament(Settings):
    """A weight is the chance to win a tournament whose players are drawn with replacement."""

    type: Literal["tournament"] = "tournament"
    size: float = Field(2, ge=1, le=1e9)

    def select(self, genomes: Words, fitness: Floats, do: Do = now) -> Pool:
        """Return the pool in which each genome's weight is its exact chance to win a tournament.

        A tournament has `self.size` players, drawn with replacement, and those of equal fitness share their
        chances. Genomes of weight 0 are left out. `genomes` is (trials, words, individuals), and `fitness` is
        (trials, individuals). The work is handed to `do`, which does it at once or records it to be replayed.
        """
        size = fitness.shape[1]
        weights = np.empty_like(fitness)
        ascending = np.empty_like(fitness)
        wins = np.arange(size + 1) / size
        _raise_to(wins, float(self.size))
        do(np.copyto, ascending, fitness)
        do(ascending.sort)
        do(_tournament_weights, fitness, ascending, wins, np.empty((2, size), np.uint64), weights)
        return _pool(genomes, weights, do)


class Proportional(Settings):
    """A weight is the fitness to the `power`."""

    type: Literal["proportional"] = "proportional"
    power: float = Field(1, ge=0, le=1e9)

    def select(self, genomes: Words, fitness: Floats, do: Do = now) -> Pool:
        weights = np.empty(fitness.shape)
        do(self._weigh, fitness, weights)
        return _pool(genomes, weights, do)

    def _weigh(self, fitness: Floats, weights: Floats) -> None:
        """Fill `weights` with (fitness / the trial's best) ** power. Both are (trials, individuals).

        Raise InputError if a value is negative or infinite, or if all of a trial's are zero.
        """
        best = fitness.max(axis=1)
        if fitness.min() < 0 or best.max() == np.inf:
            raise InputError(_UNSUITABLE.format(fitness.min() if fitness.min() < 0 else "inf"))
        if best.min() == 0:
            raise ZeroFitness(_UNSUITABLE.format("a population of zeros"))
        np.divide(fitness, best[:, np.newaxis], out=weights)  # No power of these can overflow.
        _raise_to(weights.reshape(-1), float(self.power))


Selection = Annotated[Truncation | Tournament | Proportional, Field(discriminator="type")]


def selection_mistakes(selection: Selection, minimize: bool) -> Iterator[Mistake]:
    if minimize and isinstance(selection, Proportional):
        yield "selection", "proportional selection cannot minimise; use tournament or truncation"


@lru_cache
def _places(keep: float, size: int) -> float:
    """Multiply in decimal. In binary, 0.07 of 100 is a little over 7, which would admit an eighth."""
    return float(Fraction(str(keep)) * size)


def _pool(genomes: Words, weights: Floats, do: Do) -> Pool:
    """Return the pool of the genomes whose weight is not 0. It takes over the array of weights."""
    pool = Pool(np.empty_like(genomes), weights, np.empty(len(weights), np.int64))
    do(_drop_weightless, genomes, np.empty(weights.shape[1], np.uint64), pool)
    return pool


@kernel
def _drop_weightless(genomes: Words, members: Words, pool: Pool) -> None:
    """Move each trial's nonzero `pool.weights` to the front, and fill in the pool's genomes and sizes.

    `genomes` and `pool.genomes` are (trials, words, individuals). `pool.weights`, (trials, individuals),
    comes in with a weight for each of `genomes`. Those whose weight is not 0 are copied in order to the front
    of `pool.genomes`, and counted in `pool.sizes`. `members` is scratch, (individuals,).
    """
    for trial in range(len(genomes)):
        size = u64(0)
        for i in range(pool.weights.shape[1]):
            weight = pool.weights[trial, size] = pool.weights[trial, i]
            members[size] = i
            size += u64(weight != 0)  # A branch could not be predicted.
        pool.sizes[trial] = size
        copy_members(genomes, trial, members, size, pool.genomes)


@kernel
def _truncate(genomes: Words, fitness: Floats, places: float, scratch: RankScratch, pool: Pool) -> None:
    """Fill `pool` with each trial's best genomes, with weights that sum to `places`, which may be fractional.

    `places` is how many to keep in each trial: above 0, and at most all. Those who are sure of a place come
    first, with weight 1, and then those who tie and share the rest. `pool.sizes` gets their number. `genomes`
    and `pool.genomes` are (trials, words, individuals), and `fitness` and `pool.weights` are
    (trials, individuals).
    """
    count = fitness.shape[1]
    for trial in range(len(fitness)):
        last, better, tied = threshold(fitness[trial], math.ceil(places), scratch)
        size = np.int64(0)
        for first in range(0, count, LANES):
            size = add_members(scratch, size, first, load(scratch.fitness, first, LANES) > last)
        for first in range(0, count, LANES):
            size = add_members(scratch, size, first, load(scratch.fitness, first, LANES) == last)
        pool.sizes[trial] = size
        share = (places - better) / tied
        for i in range(better + tied):
            pool.weights[trial, i] = 1.0 if i < better else share
        copy_members(genomes, trial, scratch.members, size, pool.genomes)


@kernel
def _tournament_weights(
    fitness: Floats, ascending: Floats, wins: Floats, ranks: Words, weights: Floats
) -> None:
    """Fill `weights` with each individual's chance to win a tournament. Those who tie share their chances.

    `fitness` and `weights` are (trials, individuals), and `ascending` is the fitness with each row sorted.
    `wins`, (individuals + 1,), is shared by all trials: `wins[i]` is the chance that one of the worst i wins.
    `ranks` is scratch, (2, individuals).
    """
    # Sorting and searching is faster than `argsort`. Comparisons are used as numbers, to avoid branches.
    size = fitness.shape[1]
    last_tie = ranks[0]
    first_tie = ranks[1]
    for trial in range(len(fitness)):
        # For each rank, find the first rank with the same fitness.
        first = u64(0)
        for i in range(size):
            rises = ascending[trial, i] > ascending[trial, u64(i - 1 if i else 0)]
            first += (u64(i) - first) & u64(-np.int64(rises))
            first_tie[i] = first
            last_tie[i] = 0
        # For each individual, find the last rank with its fitness. All the binary searches go in step.
        span = u64(size)
        while span > 1:
            half = span >> u64(1)
            for i in range(size):
                last_tie[i] += half * u64(ascending[trial, last_tie[i] + half] <= fitness[trial, i])
            span -= half
        for i in range(size):
            start = first_tie[last_tie[i]]
            end = last_tie[i] + u64(1)
            weights[trial, i] = (wins[end] - wins[start]) / np.int64(end - start)


@subroutine
def _power(base: Any, exponent: float) -> Any:
    """Return base ** exponent, for an exponent that is not negative.

    Whole exponents go by multiplication, which rounds alike on every platform.
    """
    if exponent != math.floor(exponent):
        return base**exponent
    result = 1.0
    remaining = int(exponent)
    while remaining:
        if remaining & 1:
            result *= base
        base *= base
        remaining >>= 1
    return result


@kernel
def _raise_to(values: Floats, exponent: float) -> None:
    for i in range(len(values)):
        values[i] = _power(values[i], exponent)

"""Selection gives each individual a weight. Individuals of equal fitness get equal weights."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.tape import Do, now
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.operators.ranking import threshold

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
        trials, size = fitness.shape
        pool = Pool(np.empty_like(genomes), np.empty_like(fitness), np.empty(trials, np.int64))
        members = np.empty(size + 1, np.uint64)
        do(_truncate, genomes, fitness, _places(self.keep, size), np.empty(size), members, pool)
        return pool


class Tournament(Settings):
    """The chance to win a tournament whose entrants are drawn with replacement."""

    type: Literal["tournament"] = "tournament"
    size: float = Field(2, ge=1, le=1e9)

    def select(self, genomes: Words, fitness: Floats, do: Do = now) -> Pool:
        weights, ascending, size = np.empty_like(fitness), np.empty_like(fitness), fitness.shape[1]
        wins = np.arange(size + 1) / size
        _raise_to(wins, float(self.size))
        do(np.copyto, ascending, fitness)
        do(ascending.sort)
        do(_tournament_weights, fitness, ascending, wins, np.empty((2, size), np.uint64), weights)
        return _pool(genomes, weights, do)


class Proportional(Settings):
    type: Literal["proportional"] = "proportional"
    power: float = Field(1, ge=0, le=1e9)

    def select(self, genomes: Words, fitness: Floats, do: Do = now) -> Pool:
        do(self._weigh, fitness, weights := np.empty(fitness.shape))
        return _pool(genomes, weights, do)

    def _weigh(self, fitness: Floats, weights: Floats) -> None:
        best = fitness.max(axis=1)
        if fitness.min() < 0 or best.max() == np.inf:
            raise InputError(_UNSUITABLE.format(fitness.min() if fitness.min() < 0 else "inf"))
        if best.min() == 0:
            raise ZeroFitness(_UNSUITABLE.format("a population of zeros"))
        np.divide(fitness, best[:, np.newaxis], out=weights)  # so that no power overflows
        _raise_to(weights.reshape(-1), float(self.power))


Selection = Annotated[Truncation | Tournament | Proportional, Field(discriminator="type")]


def selection_mistakes(selection: Selection, minimize: bool) -> Iterator[Mistake]:
    if minimize and isinstance(selection, Proportional):
        yield "selection", "proportional selection cannot minimise; use tournament or truncation"


@lru_cache
def _places(keep: float, size: int) -> float:
    """In decimal arithmetic: in binary, 0.07 of 100 is a little over 7, which would admit an eighth."""
    return float(Fraction(str(keep)) * size)


def _pool(genomes: Words, weights: Floats, do: Do) -> Pool:
    pool = Pool(np.empty_like(genomes), weights, np.empty(len(weights), np.int64))
    do(_drop_weightless, genomes, np.empty(weights.shape[1], np.uint64), *pool)
    return pool


@subroutine
def copy_members(genomes: Words, trial: int, members: Words, size: Any, kept: Words) -> None:
    for word in range(genomes.shape[1]):
        for i in range(size):
            kept[trial, word, i] = genomes[trial, word, members[i]]


@kernel
def _drop_weightless(genomes: Words, members: Words, kept: Words, weights: Floats, sizes: Ints) -> None:
    for trial in range(len(weights)):
        size = u64(0)
        for i in range(weights.shape[1]):
            weight = weights[trial, size] = weights[trial, i]
            members[size] = i
            size += u64(weight != 0)
        sizes[trial] = size
        copy_members(genomes, trial, members, size, kept)


@kernel
def _truncate(
    genomes: Words, fitness: Floats, places: float, scratch: Floats, members: Words, pool: Pool
) -> None:
    """Those who are sure of a place come first, and then those who share the rest."""
    count, (kept, weights, sizes) = fitness.shape[1], pool
    for trial in range(len(fitness)):
        last, better, tied = threshold(fitness, trial, math.ceil(places), scratch)
        size = u64(0)
        for i in range(count if better else 0):
            members[size] = i
            size += u64(fitness[trial, i] > last)
        for i in range(count):
            members[size] = i
            size += u64(fitness[trial, i] == last)
        sizes[trial], share = size, (places - better) / tied
        for i in range(better + tied):
            weights[trial, i] = 1.0 if i < better else share
        copy_members(genomes, trial, members, size, kept)


@subroutine
def _power(base: Any, exponent: float) -> Any:
    """Whole exponents go by multiplication, which rounds alike on every platform."""
    if exponent != math.floor(exponent):
        return base**exponent
    result, remaining = 1.0, int(exponent)
    while remaining:
        if remaining & 1:
            result *= base
        base, remaining = base * base, remaining >> 1
    return result


@kernel
def _tournament_weights(
    fitness: Floats, ascending: Floats, wins: Floats, ranks: Words, weights: Floats
) -> None:
    """One of the worst i wins with the chance `wins[i]`. Sorting and searching is faster than `argsort`."""
    size, last_tie, first_tie = fitness.shape[1], ranks[0], ranks[1]
    for trial in range(len(fitness)):
        first, span = u64(0), u64(size)
        for i in range(size):
            first += (u64(i) - first) & u64(
                -np.int64(ascending[trial, i] > ascending[trial, u64(i - (i > 0))])
            )
            first_tie[i], last_tie[i] = first, 0
        while span > 1:
            half = span >> u64(1)
            for i in range(size):
                last_tie[i] += half * u64(ascending[trial, last_tie[i] + half] <= fitness[trial, i])
            span -= half
        for i in range(size):
            start, end = first_tie[last_tie[i]], last_tie[i] + u64(1)
            weights[trial, i] = (wins[end] - wins[start]) / np.int64(end - start)


@kernel
def _raise_to(values: Floats, exponent: float) -> None:
    for i in range(len(values)):
        values[i] = _power(values[i], exponent)

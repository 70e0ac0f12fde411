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
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Mistake, Settings
from maxent_eda.operators.ranking import threshold


class Truncation(Settings):
    """The best share is kept, without rounding; those who tie for the last places share them."""

    type: Literal["truncation"] = "truncation"
    keep: float = Field(0.2, gt=0, le=1)

    def select(self, genomes: Words, fitness: Floats) -> Pool:
        trials, size = fitness.shape
        pool = Pool(np.empty_like(genomes), np.empty_like(fitness), np.empty(trials, np.int64))
        members = np.empty(size + 1, np.uint64)
        _truncate(genomes, fitness, _places(self.keep, size), np.empty(size), members, *pool)
        return pool


class Tournament(Settings):
    """The chance to win a tournament whose entrants are drawn with replacement."""

    type: Literal["tournament"] = "tournament"
    size: float = Field(2, ge=1, le=1e9)

    def select(self, genomes: Words, fitness: Floats) -> Pool:
        weights = np.empty_like(fitness)
        _tournament_weights(fitness, np.argsort(fitness, axis=1), float(self.size), weights)
        return _pool(genomes, weights)


class Proportional(Settings):
    type: Literal["proportional"] = "proportional"
    power: float = Field(1, ge=0, le=1e9)

    def select(self, genomes: Words, fitness: Floats) -> Pool:
        best = fitness.max(axis=1)
        if fitness.min() < 0 or best.max() == np.inf or best.min() == 0:
            found = fitness.min() if fitness.min() < 0 else "inf" if best.min() else "a population of zeros"
            raise InputError(
                "proportional selection needs fitness that is finite, non-negative and not all zero, "
                f"but met {found}; use tournament or truncation selection"
            )
        weights: Floats = fitness / best[:, np.newaxis]  # so that no power overflows
        _raise_to(weights.reshape(-1), float(self.power))
        return _pool(genomes, weights)


Selection = Annotated[Truncation | Tournament | Proportional, Field(discriminator="type")]


def selection_mistakes(selection: Selection, minimize: bool) -> Iterator[Mistake]:
    if minimize and isinstance(selection, Proportional):
        yield "selection", "proportional selection cannot minimise; use tournament or truncation"


@lru_cache
def _places(keep: float, size: int) -> float:
    """In decimal arithmetic: in binary, 0.07 of 100 is a little over 7, which would admit an eighth."""
    return float(Fraction(str(keep)) * size)


def _pool(genomes: Words, weights: Floats) -> Pool:
    """Those without weight move to the end, and do not count."""
    if weights.all():
        return Pool(genomes, weights, np.full(len(genomes), weights.shape[1]))
    order = np.argsort(weights == 0, axis=1, kind="stable")
    return Pool(
        np.take_along_axis(genomes, order[:, np.newaxis], axis=2),
        np.take_along_axis(weights, order, axis=1),
        np.count_nonzero(weights, axis=1),
    )


@kernel
def _truncate(
    genomes: Words,
    fitness: Floats,
    places: float,
    scratch: Floats,
    members: Words,
    kept: Words,
    weights: Floats,
    sizes: Ints,
) -> None:
    """Those who are sure of a place come first, and then those who share the rest."""
    count = fitness.shape[1]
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
        for word in range(genomes.shape[1]):
            for i in range(size):
                kept[trial, word, i] = genomes[trial, word, members[i]]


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
def _tournament_weights(fitness: Floats, ascending: Ints, entrants: float, weights: Floats) -> None:
    size = fitness.shape[1]
    for trial in range(len(fitness)):
        start, wins_below = 0, 0.0
        for end in range(1, size + 1):
            if end == size or fitness[trial, ascending[trial, end]] > fitness[trial, ascending[trial, start]]:
                wins = _power(end / size, entrants)
                for place in range(start, end):
                    weights[trial, ascending[trial, place]] = (wins - wins_below) / (end - start)
                start, wins_below = end, wins


@kernel
def _raise_to(values: Floats, exponent: float) -> None:
    for i in range(len(values)):
        values[i] = _power(values[i], exponent)

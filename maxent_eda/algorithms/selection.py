"""Selection gives each individual a weight. Individuals of equal fitness get equal weights."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from maxent_eda.algorithms.ranking import threshold
from maxent_eda.core.arrays import Floats, Ints, Words, u64
from maxent_eda.core.errors import InputError
from maxent_eda.core.kernel import kernel, subroutine
from maxent_eda.core.pool import Pool
from maxent_eda.core.settings import Settings


class _Selection(Settings, ABC):
    @abstractmethod
    def weights(self, fitness: Floats) -> Floats:
        """A weight for each individual of each trial."""

    def select(self, genomes: Words, fitness: Floats) -> Pool:
        pool = Pool(np.empty_like(genomes), self.weights(fitness), np.empty(len(genomes), np.int64))
        _drop_weightless(genomes, np.empty(fitness.shape[1], np.uint64), *pool)
        return pool


class Truncation(_Selection):
    """The best share is kept, without rounding; those who tie for the last places share them."""

    type: Literal["truncation"] = "truncation"
    keep: float = Field(0.2, gt=0, le=1)

    def weights(self, fitness: Floats) -> Floats:
        weights, size = np.empty_like(fitness), fitness.shape[1]
        _truncation_weights(fitness, _places(self.keep, size), np.empty((3, size)), weights)
        return weights


class Tournament(_Selection):
    """The chance to win a tournament whose entrants are drawn with replacement."""

    type: Literal["tournament"] = "tournament"
    size: float = Field(2, ge=1, le=1e9)

    def weights(self, fitness: Floats) -> Floats:
        weights = np.empty_like(fitness)
        _tournament_weights(fitness, np.argsort(fitness, axis=1), float(self.size), weights)
        return weights


class Proportional(_Selection):
    type: Literal["proportional"] = "proportional"
    power: float = Field(1, ge=0, le=1e9)

    def weights(self, fitness: Floats) -> Floats:
        best = fitness.max(axis=1)
        if fitness.min() < 0 or best.max() == np.inf or best.min() == 0:
            found = fitness.min() if fitness.min() < 0 else "inf" if best.min() else "a population of zeros"
            raise InputError(
                "proportional selection needs fitness that is finite, non-negative and not all zero, "
                f"but met {found}; use tournament or truncation selection"
            )
        weights: Floats = fitness / best[:, np.newaxis]  # so that no power overflows
        _raise_to(weights.reshape(-1), float(self.power))
        return weights


Selection = Annotated[Truncation | Tournament | Proportional, Field(discriminator="type")]


@lru_cache
def _places(keep: float, size: int) -> float:
    """In decimal arithmetic: in binary, 0.07 of 100 is a little over 7, which would admit an eighth."""
    return float(Fraction(str(keep)) * size)


@kernel
def _truncation_weights(fitness: Floats, places: float, scratch: Floats, weights: Floats) -> None:
    for trial in range(len(fitness)):
        last, better, tied = threshold(fitness, trial, math.ceil(places), scratch)
        share = (places - better) / tied
        for i in range(fitness.shape[1]):
            weights[trial, i] = (
                1.0 if fitness[trial, i] > last else share if fitness[trial, i] == last else 0.0
            )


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


@kernel
def _drop_weightless(genomes: Words, members: Words, kept: Words, weights: Floats, sizes: Ints) -> None:
    for trial in range(len(genomes)):
        size = u64(0)
        for i in range(weights.shape[1]):
            weight = weights[trial, i]
            members[size], weights[trial, size] = i, weight
            size += u64(weight > 0)
        sizes[trial] = size
        for word in range(genomes.shape[1]):
            for i in range(size):
                kept[trial, word, i] = genomes[trial, word, members[i]]

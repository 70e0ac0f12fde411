"""The test functions of theory. In each, no string beats the one that has its ones at the front."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ValidationInfo, field_validator

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.space import Space
from maxent_eda.core.alphabet import Alphabet
from maxent_eda.core.settings import Loci
from maxent_eda.problems.base import Blocks, Problem, Scopes, Table
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.counts import by_count
from maxent_eda.problems.evaluation.formula import LEADING_ONES
from maxent_eda.problems.evaluation.formula_problems import Formulas


class OneMaxSettings(GeneratedSettings):
    """The number of loci that have their last letter."""

    type: Literal["onemax"] = "onemax"
    alphabet: Alphabet = 2

    def space(self) -> Space:
        return Space(self.n, self.alphabet, self.ones)

    def build(self) -> Problem:
        sizes = self.space().sizes.tolist()
        of_size = {size: np.append(np.zeros(size - 1), 1.0) for size in set(sizes)}
        tables = [of_size[size] for size in sizes]
        return _summed(self.space(), _consecutive(self.n, 1), tables, np.arange(self.n + 1))


class TrapSettings(GeneratedSettings):
    type: Literal["trap"] = "trap"
    size: Loci

    @field_validator("size")
    @classmethod
    def _divides_n(cls, size: int, info: ValidationInfo) -> int:
        if info.data.get("n", size) % size:
            raise ValueError(f"must divide n, which is {info.data['n']}")
        return size

    def build(self) -> Problem:
        size, blocks, ones = self.size, self.n // self.size, np.arange(self.n + 1)
        table = by_count(np.append(np.arange(size - 1.0, -1, -1), size))
        best = blocks * (size - 1) + ones // size - ones % size
        return _summed(self.space(), _consecutive(self.n, size), [table] * blocks, best)


class LeadingOnesSettings(GeneratedSettings):
    type: Literal["leading-ones"] = "leading-ones"

    def build(self) -> Problem:
        return Formulas.single(LEADING_ONES, self.space(), _optimum(self.space(), np.arange(self.n + 1)))


class JumpSettings(GeneratedSettings):
    """Droste, Jansen and Wegener, "On the analysis of the (1+1) evolutionary algorithm"."""

    type: Literal["jump"] = "jump"
    size: Loci

    @field_validator("size")
    @classmethod
    def _at_most_n(cls, size: int, info: ValidationInfo) -> int:
        if size > info.data.get("n", size):
            raise ValueError(f"must be at most n, which is {info.data['n']}")
        return size

    def build(self) -> Problem:
        n, ones = self.n, np.arange(self.n + 1.0)
        values = np.where((n - self.size < ones) & (ones < n), n - ones, self.size + ones)
        return _summed(self.space(), [tuple(range(n))], [by_count(values)], values)


class HiffSettings(GeneratedSettings):
    """Watson, Hornby and Pollack, "Modeling building-block interdependency"."""

    type: Literal["hiff"] = "hiff"

    @field_validator("n")
    @classmethod
    def _is_power_of_two(cls, n: int) -> int:
        if n.bit_count() != 1:
            raise ValueError(f"must be a power of 2, such as {2 ** (n.bit_length() - 1)}")
        return n

    def build(self) -> Problem:
        n, levels = self.n, self.n.bit_length()
        scopes: list[tuple[int, ...]] = []
        tables: list[Table] = []
        best = np.full(n + 1, n * levels)
        # Single loci are always uniform. The whole string's table holds their n, which saves n blocks.
        for size in [2**level for level in range(1, levels)] or [1]:
            values = np.full(size + 1, float(n if size == n > 1 else 0))
            values[[0, size]] += size
            scopes += _consecutive(n, size)
            tables += [by_count(values)] * (n // size)
            best -= size * (np.arange(n + 1) % size > 0)
        return _summed(self.space(), scopes, tables, best)


def _summed(space: Space, scopes: Scopes, tables: Sequence[Table], best: Array) -> Problem:
    blocks, known = Blocks(space.n, scopes, tables), _optimum(space, best)
    return FixedInstances.of([blocks], {}, known=known, alphabet=space.alphabet, ones=space.ones)


def _optimum(space: Space, best: Array) -> float:
    """`best` has the best fitness for each number of ones."""
    low, high = space.ones or (0, space.n)
    return float(best[low : high + 1].max())


def _consecutive(n: int, size: int) -> list[tuple[int, ...]]:
    return [tuple(range(start, start + size)) for start in range(0, n, size)]

"""The test functions of theory. A string of ones is optimal in each."""

from typing import Literal

import numpy as np
from pydantic import ValidationInfo, field_validator

from maxent_eda.core.settings import Loci
from maxent_eda.problems.additive import FixedInstances
from maxent_eda.problems.base import Blocks, Problem, Table
from maxent_eda.problems.built_in import GeneratedSettings
from maxent_eda.problems.counts import by_count
from maxent_eda.problems.formula import LEADING_ONES
from maxent_eda.problems.formula_problems import Formulas


class OneMaxSettings(GeneratedSettings):
    type: Literal["onemax"] = "onemax"
    n: Loci

    def build(self) -> Problem:
        return _traps(self.n, 1)


class TrapSettings(GeneratedSettings):
    type: Literal["trap"] = "trap"
    n: Loci
    size: Loci

    @field_validator("size")
    @classmethod
    def _divides_n(cls, size: int, info: ValidationInfo) -> int:
        if info.data.get("n", size) % size:
            raise ValueError(f"must divide n, which is {info.data['n']}")
        return size

    def build(self) -> Problem:
        return _traps(self.n, self.size)


class LeadingOnesSettings(GeneratedSettings):
    type: Literal["leading-ones"] = "leading-ones"
    n: Loci

    def build(self) -> Problem:
        return Formulas.single(LEADING_ONES, self.n, self.n)


class JumpSettings(GeneratedSettings):
    """Droste, Jansen and Wegener, "On the analysis of the (1+1) evolutionary algorithm"."""

    type: Literal["jump"] = "jump"
    n: Loci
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
        return FixedInstances.of([Blocks(n, [tuple(range(n))], [by_count(values)])], {}, known=n + self.size)


class HiffSettings(GeneratedSettings):
    """Watson, Hornby and Pollack, "Modeling building-block interdependency"."""

    type: Literal["hiff"] = "hiff"
    n: Loci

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
        # Single loci are always uniform. The whole string's table holds their n, which saves n blocks.
        for size in [2**level for level in range(1, levels)] or [1]:
            values = np.full(size + 1, float(n if size == n > 1 else 0))
            values[[0, size]] += size
            scopes += _consecutive(n, size)
            tables += [by_count(values)] * (n // size)
        return FixedInstances.of([Blocks(n, scopes, tables)], {}, known=n * levels)


def _traps(n: int, size: int) -> Problem:
    """A trap of one locus is that locus's value, so OneMax is the case of size 1."""
    table = by_count(np.append(np.arange(size - 1.0, -1, -1), size))
    return FixedInstances.of([Blocks(n, _consecutive(n, size), [table] * (n // size))], {}, known=n)


def _consecutive(n: int, size: int) -> list[tuple[int, ...]]:
    return [tuple(range(start, start + size)) for start in range(0, n, size)]

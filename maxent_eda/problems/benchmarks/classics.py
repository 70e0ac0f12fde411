"""These are the test functions of theory.

In each, the best string with a given number of ones has them at the front. That gives the optimum under
`ones`.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ValidationInfo, field_validator

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.space import Space
from maxent_eda.core.alphabet import Alphabet
from maxent_eda.core.settings import Loci
from maxent_eda.problems.base import Problem
from maxent_eda.problems.blocks import Blocks, Scopes, Table, by_count
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.formula import LEADING_ONES
from maxent_eda.problems.evaluation.formula_problems import Formulas


class OneMaxSettings(GeneratedSettings):
    """The fitness is the number of loci that have their last letter."""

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
        scopes = _consecutive(self.n, self.size)
        table = by_count(np.append(np.arange(self.size - 1.0, -1, -1), self.size))
        ones = np.arange(self.n + 1)
        best = len(scopes) * (self.size - 1) + ones // self.size - ones % self.size
        return _summed(self.space(), scopes, [table] * len(scopes), best)


class LeadingOnesSettings(GeneratedSettings):
    type: Literal["leading-ones"] = "leading-ones"

    def build(self) -> Problem:
        return Formulas.single(LEADING_ONES, self.space(), _optimum(self.space(), np.arange(self.n + 1)))


class JumpSettings(GeneratedSettings):
    """See Droste, Jansen and Wegener, "On the analysis of the (1+1) evolutionary algorithm"."""

    type: Literal["jump"] = "jump"
    size: Loci

    @field_validator("size")
    @classmethod
    def _at_most_n(cls, size: int, info: ValidationInfo) -> int:
        if size > info.data.get("n", size):
            raise ValueError(f"must be at most n, which is {info.data['n']}")
        return size

    def build(self) -> Problem:
        ones = np.arange(self.n + 1.0)
        values = np.where((self.n - self.size < ones) & (ones < self.n), self.n - ones, self.size + ones)
        return _summed(self.space(), [tuple(range(self.n))], [by_count(values)], values)


class HiffSettings(GeneratedSettings):
    """See Watson, Hornby and Pollack, "Modeling building-block interdependency"."""

    type: Literal["hiff"] = "hiff"

    @field_validator("n")
    @classmethod
    def _is_power_of_two(cls, n: int) -> int:
        if n.bit_count() != 1:
            raise ValueError(f"must be a power of 2, such as {2 ** (n.bit_length() - 1)}")
        return n

    def build(self) -> Problem:
        """Return the hierarchical if-and-only-if problem on n bits, with its known optimum.

        The string is halved again and again, down to single bits. The whole string and each of those parts
        add their length to the fitness if their bits are all equal.
        """
        n = self.n
        scopes: list[tuple[int, ...]] = []
        tables: list[Table] = []
        best = np.full(n + 1, n * n.bit_length())
        sizes = [2**level for level in range(1, n.bit_length())] if n > 1 else [1]
        for size in sizes:
            # Single loci always agree. The whole string's table holds their n, which saves n blocks.
            values = np.full(size + 1, float(n if size == n > 1 else 0))
            values[[0, size]] += size
            scopes += _consecutive(n, size)
            tables += [by_count(values)] * (n // size)
            best[np.arange(n + 1) % size > 0] -= size
        return _summed(self.space(), scopes, tables, best)


def _summed(space: Space, scopes: Scopes, tables: Sequence[Table], best: Array) -> Problem:
    """Return the sum of these tables as a problem. `best[u]` is its best fitness with u ones."""
    blocks = Blocks(space.n, scopes, tables)
    return FixedInstances.of(
        [blocks], {}, known=_optimum(space, best), alphabet=space.alphabet, ones=space.ones
    )


def _optimum(space: Space, best: Array) -> float:
    """Return the best fitness that the space allows, where `best[u]` is the best with u ones."""
    return float(best[space.limit.low : space.limit.high + 1].max())


def _consecutive(n: int, size: int) -> list[tuple[int, ...]]:
    return [tuple(range(start, start + size)) for start in range(0, n, size)]

"""The fitness is the number of satisfied clauses of a random 3-SAT formula with a planted solution.

The formulas have the distribution of those in Goldman and Punch, "Parameter-less Population Pyramid".
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blocks import Scopes
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.evaluation.generated import (
    Generated,
    GeneratedLandscapes,
    SlotLayout,
    draw_below,
    with_other_loci,
)
from maxent_eda.problems.evaluation.optimum import optima, optimum_plan

# Which literals of a clause the solution satisfies, all six being as likely. That is half of them on
# average, so counting a variable's signs tells nothing of its value.
_TRUE_LITERALS = np.array([0b001] * 4 + [0b011, 0b111])


class MaxSatSettings(GeneratedSettings):
    type: Literal["maxsat"] = "maxsat"
    n: int = Field(ge=3, le=MAX_LOCI)
    ratio: float = Field(4.27, gt=0, le=1e6)

    is_random: ClassVar[bool] = True

    @field_validator("ratio")
    @classmethod
    def _gives_a_clause(cls, ratio: float, info: ValidationInfo) -> float:
        if "n" in info.data and not _clause_count(info.data["n"], ratio):
            raise ValueError(f"gives no clause, since n is {info.data['n']}")
        return ratio

    def build(self) -> Problem:
        """Return the problem, which draws the formula of an instance only when a trial opens it."""
        clauses = _clause_count(self.n, self.ratio)
        return _MaxSat(
            clauses=clauses,
            lengths=(self.n,),
            ones=self.ones,
            instances=self.instances,
            scopes_vary=True,
            trial_bytes=512 * clauses + 16 * self.n,
        )


def _clause_count(n: int, ratio: float) -> int:
    """Return ratio * n rounded down, from the decimal as written: as floats, 4.27 * 100 is under 427."""
    return int(Fraction(str(ratio)) * n)


@dataclass(frozen=True, kw_only=True)
class _MaxSat(Generated):
    clauses: int

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        space = self.space()
        loci = _formulas(space.n, self.clauses, seed, self.instance_numbers(np.array([trial])))[0]
        return space.n, _layout(space, self.clauses).scopes(loci[0])

    def draw(self, seed: int, numbers: Ints) -> Landscapes:
        """Return the landscapes of random 3-SAT formulas, one for each instance in `numbers`.

        `seed` and an instance's number fix its formula. The optimum is the number of clauses, unless `ones`
        rules out the planted solution. It is then searched for, and is NaN if it is out of reach.
        """
        space = self.space()
        loci, tables, solutions = _formulas(space.n, self.clauses, seed, numbers)
        optimum = np.full(len(numbers), float(self.clauses))
        for row in np.flatnonzero(~space.allows(solutions)):
            optimum[row] = _limited_optimum(space, self.clauses, seed, int(numbers[row]))
        return GeneratedLandscapes(_layout(space, self.clauses), tables, loci, optimum)


def _formulas(n: int, clauses: int, seed: int, numbers: Ints) -> tuple[Ints, Floats, Ints]:
    """Draw a random 3-SAT formula of `clauses` clauses on n variables for each instance in `numbers`.

    It returns the clauses' loci (instances, 3 * clauses), their tables (instances, 8 * clauses), and the bits
    of a planted solution that satisfies them all (instances, n). A table is 0 for the one pattern that breaks
    its clause, and otherwise 1. `seed` and an instance's number fix its formula.
    """
    count = len(numbers)
    streams = new_streams(seed, Purpose.TABLES, numbers)
    solution = draw_below(streams, n, 2)
    loci = with_other_loci(draw_below(streams, clauses, n), 2, n, streams).reshape(count, -1)
    solved = np.take_along_axis(solution, loci, axis=1).reshape(count, -1, 3) @ [4, 2, 1]
    broken = solved ^ _TRUE_LITERALS[draw_below(streams, clauses, len(_TRUE_LITERALS))]
    return loci, (broken[:, :, np.newaxis] != np.arange(8)).astype(float).reshape(count, -1), solution


@lru_cache(maxsize=2**16)
def _limited_optimum(space: Space, clauses: int, seed: int, number: int) -> float:
    """Return the best fitness of instance `number` within the limit on the ones; NaN if out of reach."""
    loci, tables, _ = _formulas(space.n, clauses, seed, np.array([number]))
    return float(optima(optimum_plan(space, _layout(space, clauses).scopes(loci[0])), tables)[0])


@lru_cache(maxsize=8)
def _layout(space: Space, clauses: int) -> SlotLayout:
    return SlotLayout(space, np.arange(3 * clauses).reshape(-1, 3), relabelled=True)

"""An Ising spin glass lies on a square torus, with couplings of ±1. Its energy is minimised."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import field_validator

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams, random_words
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blocks import Scopes
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.evaluation.generated import Generated, GeneratedLandscapes, SlotLayout, draw_below
from maxent_eda.problems.evaluation.optimum import Solver, optima, optimum_plan

_MOST_SPINS_SOLVED = 100  # Past that, every order of elimination needs too many cells.
_NUMBERINGS = 8


class IsingSettings(GeneratedSettings):
    type: Literal["ising"] = "ising"

    is_random: ClassVar[bool] = True

    @field_validator("n")
    @classmethod
    def _is_square(cls, n: int) -> int:
        if n < 4 or math.isqrt(n) ** 2 != n:
            raise ValueError(f"must be a square of at least 4, such as {max(2, round(math.sqrt(n))) ** 2}")
        return n

    def build(self) -> Problem:
        """Return the problem, which draws the couplings of an instance only when a trial opens it."""
        return _Ising(
            lengths=(self.n,),
            ones=self.ones,
            instances=self.instances,
            minimize=True,
            trial_bytes=2048 * self.n,
        )


@dataclass(frozen=True, kw_only=True)
class _Ising(Generated):
    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        return self.lengths[0], _torus(self.space()).scopes()

    def draw(self, seed: int, numbers: Ints) -> Landscapes:
        space = self.space()
        optimum = np.array([_optimum(space, seed, int(number)) for number in numbers])
        return GeneratedLandscapes(_torus(space), _tables(space.n, seed, numbers), None, optimum)


@lru_cache(maxsize=8)
def _torus(space: Space) -> SlotLayout:
    """Return the coupled pairs. Spins go row by row, and each meets the next on its right and below."""
    spins = np.arange(space.n).reshape(math.isqrt(space.n), -1)
    ends = np.stack([spins, np.roll(spins, -1, axis=1), spins, np.roll(spins, -1, axis=0)], axis=2)
    return SlotLayout(space, ends.reshape(-1, 2), relabelled=False)


def _tables(n: int, seed: int, numbers: Ints) -> Floats:
    """Return a row of tables for each instance in `numbers`. They sum to minus the energy."""
    couplings = 2.0 * draw_below(new_streams(seed, Purpose.TABLES, numbers), 2 * n, 2) - 1
    return (couplings[:, :, np.newaxis] * [1, -1, -1, 1]).reshape(len(numbers), -1)


@lru_cache(maxsize=8)
def _plan(space: Space) -> Solver | None:
    """Return a solver for the optimum of any spin glass on the square torus of `space.n` spins.

    It tries several numberings of the spins and keeps the cheapest solver, or returns None if all cost too
    much. The solver's maximum is right, but its best string is in that other numbering.
    """
    # The search for an order of elimination meets many ties. Renumbering breaks them, and keeps the optimum.
    streams = new_streams(0, Purpose.STRUCTURE, np.arange(_NUMBERINGS))
    numberings = np.argsort(random_words(streams, space.n), axis=1)
    solvers = (optimum_plan(space, _torus(space).scopes(loci)) for loci in numberings)
    return min(filter(None, solvers), key=lambda solver: solver.cost, default=None)


@lru_cache(maxsize=2**16)
def _optimum(space: Space, seed: int, number: int) -> float:
    """Return minus the least energy of instance `number`, or NaN if it is out of reach."""
    if space.n > _MOST_SPINS_SOLVED:
        return np.nan
    return float(optima(_plan(space), _tables(space.n, seed, np.array([number])))[0])

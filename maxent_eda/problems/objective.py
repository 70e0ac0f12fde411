"""Calls a Python function as the fitness, and holds it to its contract."""

import inspect
import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from maxent_eda.core.arrays import Array, Floats, Ints, Words
from maxent_eda.core.bits import unpack
from maxent_eda.core.errors import RunError
from maxent_eda.core.streams import Purpose, new_generator
from maxent_eda.core.usercode import describe
from maxent_eda.problems.base import Landscapes, Problem

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class ObjectiveProblem(Problem):
    load: Callable[[], Function]  # called once for each trial
    vectorized: bool
    optimum: float | None  # as declared, in the problem's own direction
    scale: float | None = None
    has_blocks: bool = False
    runs_python: bool = True

    def open(self, seed: int, trials: Ints) -> Landscapes:
        (trial,) = trials
        return _Objective(self, seed, int(trial))


class _Objective(Landscapes):
    def __init__(self, problem: ObjectiveProblem, seed: int, trial: int) -> None:
        (self.n,) = problem.lengths
        self.trial = trial
        self.function = problem.load()
        self.vectorized = problem.vectorized
        self.sign = -1.0 if problem.minimize else 1.0
        declared = problem.optimum
        self.optimum = np.array(
            [self.sign * declared if declared is not None and math.isfinite(declared) else np.nan]
        )
        size_of_optimum = np.nan_to_num(abs(self.optimum[0]) or 1.0)
        self.scale = np.array([problem.scale or size_of_optimum])
        offered = {"trial": trial, "rng": new_generator(seed, Purpose.OBJECTIVE, trial)}
        self.extras = {name: offered[name] for name in _parameters(self.function) if name in offered}

    def evaluate(self, genomes: Words, stop_at: Floats) -> Floats:
        rows = unpack(genomes[0], self.n)
        if self.vectorized:
            return np.atleast_2d(self.sign * self._call(rows))
        fitness = np.full((1, len(rows)), -np.inf)
        for number, row in enumerate(rows):
            fitness[0, number] = value = self.sign * self._call(row)
            if value >= stop_at[0]:
                break
        return fitness

    def _call(self, rows: Array) -> Any:
        try:
            returned = self.function(rows.astype(np.int64), **self.extras)
        except (Exception, SystemExit) as error:
            raise self._failure(f"raised {describe(error)}", rows) from error
        if rows.ndim == 1 and isinstance(returned, float | np.integer) and not math.isnan(returned):
            return float(returned)
        values = as_numbers(returned)
        if values is None:
            raise self._failure(f"returned {reprlib.repr(returned)}, which is not a real number,", rows)
        if values.shape != rows.shape[:-1]:
            wanted = "one number" if rows.ndim == 1 else f"shape {rows.shape[:-1]}"
            raise self._failure(f"returned shape {values.shape} in place of {wanted}", rows)
        if np.isnan(values).any():
            raise self._failure("returned NaN", np.atleast_2d(rows)[np.isnan(values).argmax()])
        return values

    def _failure(self, what: str, rows: Array) -> RunError:
        genome = "genome 0b" + "".join(map(str, np.atleast_2d(rows)[0]))
        where = genome if rows.ndim == 1 else f"the {len(rows)} genomes that start with {genome}"
        return RunError(f"trial {self.trial}: the objective {what} on {where}")


def as_numbers(returned: Any) -> Floats | None:
    """As floats, or None for what only a cast would make numbers of: text, None, complex values."""
    try:
        values = np.asarray(returned)
        if values.dtype.kind == "O":
            return np.array([float(value + 0) for value in values.flat]).reshape(values.shape)
    except (TypeError, ValueError, OverflowError):
        return None
    return values.astype(float) if values.dtype.kind in "biuf" else None


def _parameters(function: Function) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)[1:]
    except (TypeError, ValueError):  # Compiled callables have no signature.
        return []

"""Calls a Python function as the fitness, holds it to its contract, and notices if it is noisy."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user, key_text
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import RunError
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.fitness_values import BadFitness, as_fitness
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER, BlackBoxRounding
from maxent_eda.stats.units import safe_mean
from maxent_eda.usercode.loading import describe, parameters

FINAL_CALLS = 30  # on the final string of a noisy trial

_REMEMBERED_BYTES = 2**23  # of the latest genomes, to notice when one of them gives another value
_LOCI_PER_ARRAY = 2**13  # A function that keeps one row of an array keeps all of it in memory.
_PLAIN_NUMBERS = frozenset([float, int, bool, np.float64, np.int64, np.bool_])
_LARGEST_PLAIN = float(LARGEST_EXACT_INTEGER)  # Floats compare faster with floats.

Function = Callable[..., Any]


class Exhausted(Exception):
    """Every string has been called, and no noise was seen."""


@dataclass(frozen=True, kw_only=True)
class ObjectiveProblem(Problem):
    load: Callable[[], Function]  # called once for each trial
    vectorized: bool
    takes_one_string: bool = False  # of shape (n,), although it is vectorized
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords for the function
    optimum: float | None  # as declared, in the problem's own direction
    random_mean: float = math.nan  # Finding it for a user's objective would cost calls.
    scale: float | None = None
    noisy: bool | None = False  # None: not known to be, so repeated strings are compared
    has_blocks: bool = False
    runs_python: bool = True

    def open(self, seed: int, trials: Ints) -> "Objective":
        (trial,) = trials
        return Objective(self, int(trial), new_generator(seed, Purpose.OBJECTIVE, trial))


@dataclass
class Coverage:
    size: int  # of the space
    seen: set[bytes]


class Objective(Landscapes):
    """The function in one trial. Values are maximised."""

    is_exact = False

    def __init__(self, problem: ObjectiveProblem, trial: int, rng: np.random.Generator) -> None:
        (self.n,) = problem.lengths
        self.space, self.trial, self.vectorized = problem.space(), trial, problem.vectorized
        function, offered = problem.load(), {"trial": trial, "rng": rng}
        extras = {name: offered[name] for name in parameters(function) if name in offered}
        extras |= copy.deepcopy(dict(problem.options))  # A trial that changes them must not affect the next.
        self._function = partial(function, **extras) if extras else function
        if self.space.letters:
            self._function = partial(_on_text, self._function, self.space)
        is_for_rows = problem.vectorized and not problem.takes_one_string
        self._of_one = partial(_as_batch, self._function) if is_for_rows else self._function
        self._sign = -1.0 if problem.minimize else 1.0
        declared = math.inf if problem.optimum is None else float(problem.optimum)
        optimum = self._sign * declared if math.isfinite(declared) else math.nan
        self.optimum, self.stop_at = np.array([optimum]), np.array([np.nan])
        self._random_mean = self._sign * problem.random_mean
        self.rounding = BlackBoxRounding(self.n, optimum, problem.scale)
        self.history: History | None = None
        self.noisy = bool(problem.noisy)
        self.is_tested = problem.noisy is not None  # Noise was declared, or a repeat has tested for it.
        self.reached = False  # a noise-free value has reached the optimum
        self.best = -math.inf  # the highest value so far
        self._remembered: dict[bytes, float] | None = {} if problem.noisy is None else None
        self._most_remembered = max(16, _REMEMBERED_BYTES // (128 + 8 * self.space.words))
        # The calls that `flush` has yet to see: a key, its value, the next key, and so on.
        self._unflushed: list[Any] = []
        self._flushed = 0
        self.coverage: Coverage | None = None  # With it, a call raises `Exhausted` once no string is new.
        # A higher value may be the optimum, so `flush` must see it before the next call.
        self._flush_above = math.inf if math.isnan(optimum) else -math.inf

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        rows, keys = self.space.unpack(genomes[0]), genome_bytes(genomes[0])
        if self.vectorized:
            self._expect(keys)
            try:
                returned = self._function(rows.astype(np.int64))
            except (Exception, SystemExit) as error:
                raise self._failure(f"raised {describe(error)}", keys) from error
            fitness = self._values(returned, keys)
            self.note(keys, fitness.tolist())
            self.flush()
            return fitness[np.newaxis]
        values, value, step, before = [], self.value, 1 + _LOCI_PER_ARRAY // self.n, self.best
        strings = chain.from_iterable(
            rows[at : at + step].astype(np.int64) for at in range(0, len(rows), step)
        )
        for x, key in zip(strings, keys, strict=True):
            values.append(value(x, key))
            if stop and self.reached and self.best > before:  # A trial stops only at an improvement.
                values += [-math.inf] * (len(keys) - len(values))
                break
        self.flush()
        return np.array(values, float, ndmin=2)

    def value(self, x: Ints, key: bytes) -> float:
        """Of one genome, as an array that the function may keep, and packed. Call `flush` later."""
        if self.coverage:
            self._expect([key])
        try:
            number = returned = self._of_one(x)
        except (Exception, SystemExit) as error:
            raise self._failure(f"raised {describe(error)}", [key]) from error
        # The usual kinds of number skip the slower checks.
        try:
            if type(number) in _PLAIN_NUMBERS or type(number := _lone_item(returned)) in _PLAIN_NUMBERS:
                value = self._sign * float(number)
            else:
                value = math.nan
        except OverflowError:
            value = math.nan
        if not abs(value) < _LARGEST_PLAIN:
            value = self._values(returned, [key]).item()
        self._unflushed += key, value
        if value > self._flush_above:
            self.flush()
        return value

    def note(self, keys: list[bytes], values: list[float]) -> None:
        """Calls that were made elsewhere. Those that gave NaN are left out. Call `flush` later."""
        if math.isnan(sum(values)):
            has_value = [not math.isnan(value) for value in values]
            keys, values = list(compress(keys, has_value)), list(compress(values, has_value))
        calls: list[Any] = keys * 2
        calls[::2], calls[1::2] = keys, values
        self._unflushed += calls

    @property
    def calls(self) -> int:
        return self._flushed + len(self._unflushed) // 2

    def repeat(self, genome: Words, count: int) -> Floats:
        return self.evaluate(np.tile(genome[np.newaxis, :, np.newaxis], count)).ravel()

    def random_mean(self) -> Floats:
        return np.array([self._random_mean])

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        rounding = self.rounding
        to_optimum = abs(value - rounding.optimum) if rounding.are_equal(value, rounding.optimum) else 0.0
        return max(rounding.tolerance(value), to_optimum)

    def estimate(self, genome: Words, value: float) -> float | None:
        if self._remembered is not None:
            # Noise may be rare, or show only on good strings. Either way, the best string shows it soonest.
            self._remembered[genome.tobytes()] = value
            self.repeat(genome, 1)  # `flush` compares the two values.
        return safe_mean(self.repeat(genome, FINAL_CALLS)) if self.noisy else None

    def _expect(self, keys: list[bytes]) -> None:
        if self.coverage:
            if len(self.coverage.seen) >= self.coverage.size:
                self.flush()
                if not self.noisy:
                    raise Exhausted
            self.coverage.seen.update(keys)

    def _values(self, returned: Any, keys: list[bytes]) -> Floats:
        values, failure = self._read(returned, keys)
        if failure:
            self.note(keys, values.tolist())  # The history keeps the rest of the batch.
            raise failure
        return values

    def _read(self, returned: Any, keys: list[bytes]) -> tuple[Floats, RunError | None]:
        """The values, with NaN for those that are lost, and what was wrong."""
        if getattr(returned, "dtype", None) == np.float32:
            self.rounding.epsilon = 2.0**-23
        try:
            return self._sign * as_fitness(returned, len(keys)), None
        except BadFitness as error:
            values = np.full(len(keys), np.nan) if error.values is None else self._sign * error.values
            return values, self._failure(
                f"returned {error}", keys if error.row is None else [keys[error.row]]
            )

    def flush(self) -> None:
        """Note the latest calls: in the history, for noise, and for the optimum. It is cheaper in bulk."""
        if not self._unflushed:
            return
        keys, values = self._unflushed[::2], self._unflushed[1::2]
        if self.history is not None:
            self.history.extend(keys, values, after=self._flushed)
        self._unflushed, self._flushed = [], self._flushed + len(keys)
        self.rounding.observe(values)
        if self._remembered is not None:
            count_if_all_new = len(self._remembered) + len(keys)
            earlier = list(map(self._remembered.setdefault, keys, values))
            self.is_tested |= len(self._remembered) < count_if_all_new
            if earlier != values and not all(map(self.rounding.are_equal, earlier, values)):
                self.noisy, self._remembered = True, None
            elif len(self._remembered) > self._most_remembered:
                self._remembered = {}
        self.best, optimum = max(self.best, max(values)), self.rounding.optimum
        if self.noisy or math.isnan(optimum):
            self.reached, self.stop_at[0], self._flush_above = False, np.nan, math.inf
        elif not self.reached:
            self.reached = self.best >= optimum or self.rounding.may_stop_at(self.best)
            self.stop_at[0], self._flush_above = (
                min(self.best, optimum) if self.reached else np.nan,
                self.best,
            )

    def _failure(self, what: str, keys: list[bytes]) -> RunError:
        genome = f"genome {key_text(keys[0], self.space)}"
        where = genome if len(keys) == 1 else f"the {len(keys)} genomes that start with {genome}"
        return RunError(f"trial {self.trial}: the objective {what} on {where}")


def _as_batch(function: Function, x: Ints) -> Any:
    return function(x[np.newaxis])


def _lone_item(returned: Any) -> Any:
    """None unless it is a plain sequence of one."""
    kind = type(returned)
    is_lone = returned.shape == (1,) if kind is np.ndarray else kind in (tuple, list) and len(returned) == 1
    return returned[0] if is_lone else None


def _on_text(function: Function, space: Space, x: Ints) -> Any:
    words = for_user(np.atleast_2d(x), space)
    return function(words if x.ndim == 2 else words[0])

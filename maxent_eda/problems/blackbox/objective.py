"""An objective calls a Python function as the fitness, and checks what it returns."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user, key_text
from maxent_eda.compute.kernel import bound
from maxent_eda.compute.packing import unpack_into
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.compute.tape import Do
from maxent_eda.core.errors import RunError
from maxent_eda.problems.base import Landscapes
from maxent_eda.problems.blackbox.observations import BlackBox, Observations
from maxent_eda.problems.blackbox.optimum import users_optimum
from maxent_eda.problems.fitness_values import PLAIN_NUMBERS, BadFitness, as_fitness
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER, SINGLE_EPSILON
from maxent_eda.stats.units import safe_mean
from maxent_eda.usercode.loading import UserCode, describe, parameters

FINAL_CALLS = 30  # on the final string of a noisy trial

_LOCI_PER_ARRAY = 2**13  # A function that keeps one row of an array keeps all of it in memory.
_MOST_UNFLUSHED = 512
_LARGEST_PLAIN = float(LARGEST_EXACT_INTEGER)  # Floats compare faster with floats.

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class ObjectiveProblem(BlackBox):
    load: Callable[[], Function]  # called once for each trial
    vectorized: bool
    takes_one_string: bool = False  # of shape (n,), although it is vectorized
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords for the function
    random_mean: float = math.nan  # Finding it for a user's objective would cost calls.
    # In a study, the code of the "problem" itself, and of any "feasible" and "optimum".
    codes: Mapping[str, UserCode] = field(default_factory=dict)
    has_trials: bool = True  # The one search of `maximize` is no trial to its user, so errors name none.

    def open(self, seed: int, trials: Ints) -> "Objective":
        (trial,) = trials
        return Objective(self, int(trial), new_generator(seed, Purpose.OBJECTIVE, trial))


class Objective(Observations, Landscapes):
    """Calls the function in one trial. Values are maximised, and a key is the bytes of a packed genome."""

    is_exact = False

    def __init__(self, problem: ObjectiveProblem, trial: int, rng: np.random.Generator) -> None:
        """Load the problem's function. It will get `trial` and `rng` if it has parameters of those names."""
        if "optimum" in problem.codes:
            optimum = users_optimum(problem.codes["optimum"], problem.lengths[0], trial, problem.options)
            problem = replace(problem, optimum=optimum)
        super().__init__(problem)
        self.n = self.space.n
        self._name = f"trial {trial}: the objective" if problem.has_trials else "the objective"
        self.vectorized = problem.vectorized
        function = problem.load()
        offered = {"trial": trial, "rng": rng}
        self._keywords = {name: offered[name] for name in parameters(function) if name in offered}
        # A trial that changes its options must not affect the next.
        self._keywords |= copy.deepcopy(dict(problem.options))
        self._function = partial(function, **self._keywords) if self._keywords else function
        if self.space.letters or self.space.parameters:
            self._function = partial(_in_users_form, self._function, self.space)
        is_for_rows = problem.vectorized and not problem.takes_one_string
        self._of_one = partial(_as_batch, self._function) if is_for_rows else self._function
        self.optimum = np.array([self.rounding.optimum])
        self._random_mean = self._sign * problem.random_mean
        # It is shown the keys of strings before they are called, and may raise to prevent that.
        self.before_calls: Callable[[list[bytes]], None] | None = None

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        """Call the function on `genomes`, (1, words, individuals), and return the values, (1, individuals).

        The values are negated if the problem is minimised, and the calls are recorded. With `stop`, a
        function that takes one string at a time is not called after the optimum, and the remaining values are
        -inf. A call that fails raises RunError.
        """
        rows = self.space.unpack(genomes[0])
        keys = genome_bytes(genomes[0])
        if self.vectorized:
            if self.before_calls:
                self.before_calls(keys)
            try:
                returned = self._function(rows.astype(np.int64))
            except (Exception, SystemExit) as error:
                raise self._failure(f"raised {describe(error)}", keys) from error
            fitness = self._values(returned, keys)
            self.note(keys, fitness.tolist())
            self.flush()
            return fitness[np.newaxis]
        values = []
        value_of = self.value
        best_before = self.best
        step = 1 + _LOCI_PER_ARRAY // self.n
        strings = chain.from_iterable(
            rows[at : at + step].astype(np.int64) for at in range(0, len(rows), step)
        )
        for x, key in zip(strings, keys, strict=True):
            values.append(value_of(x, key))
            if stop and self.reached and self.best > best_before:  # A trial stops only at an improvement.
                values += [-math.inf] * (len(keys) - len(values))
                break
        self.flush()
        return np.array(values, float, ndmin=2)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        """Hand `do` a call of the function on one string, (1, words, 1). Return its value's place, (1, 1)."""
        fitness = np.empty((1, 1))
        rows = np.empty((1, self.n), np.int64)
        letters = rows[0]
        unpack = bound(unpack_into, genomes[0].T, self.space.width, rows)

        def call() -> None:
            unpack()
            fitness[0, 0] = self.value(letters.copy(), genomes.tobytes())
            if len(self._unflushed) > _MOST_UNFLUSHED:
                self.flush()

        do(call)
        return fitness

    def value(self, x: Ints, key: bytes) -> float:
        """Call the function on one string, and return its maximised value. Call `flush` later.

        `x` has the n letters, in an array that the function may keep. `key` is the packed genome's bytes. The
        value is negated if the problem is minimised, and the call is queued for `flush`. A call that fails
        raises RunError.
        """
        if self.before_calls:
            self.before_calls([key])
        try:
            returned = self._of_one(x)
        except (Exception, SystemExit) as error:
            raise self._failure(f"raised {describe(error)}", [key]) from error
        # The usual kinds of number skip the slower checks.
        try:
            value = self._sign * float(
                returned if type(returned) in PLAIN_NUMBERS else _lone_number(returned)
            )
        except OverflowError:
            value = math.nan
        if not abs(value) < _LARGEST_PLAIN:
            value = self._values(returned, [key]).item()
        self._unflushed += key, value
        if value > self._flush_above:
            self.flush()
        return value

    def repeat(self, genome: Words, count: int) -> Floats:
        """Call the function `count` times on one packed genome, (words,), and return the values."""
        return self.evaluate(np.tile(genome[np.newaxis, :, np.newaxis], count)).ravel()

    def random_mean(self) -> Floats:
        return np.array([self._random_mean])

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        """Return how far `value` may be off through rounding. It covers the optimum if the two are equal."""
        is_optimal = self.rounding.are_equal(value, self.rounding.optimum)
        return max(self.rounding.tolerance(value), abs(value - self.rounding.optimum) if is_optimal else 0.0)

    def estimate(self, genome: Words, value: float) -> float | None:
        """Return the mean of fresh calls on the packed `genome` if the function is noisy, and otherwise None.

        `genome` has the shape (words,). The mean is of FINAL_CALLS maximised values. If noise was neither
        declared nor seen, one fresh call is first compared with `value`, the genome's earlier one.
        """
        if self._remembered is not None:
            # Noise may be rare, or show only on good strings. Either way, the best string shows it soonest.
            self._remembered[genome.tobytes()] = value
            self.repeat(genome, 1)  # `flush` compares the two values.
        return safe_mean(self.repeat(genome, FINAL_CALLS)) if self.noisy else None

    def _values(self, returned: Any, keys: list[bytes]) -> Floats:
        """Return as maximised values what the objective `returned` for some strings, or raise RunError.

        `keys` has the bytes of each string's packed genome, and `returned` must hold one real number for
        each. If the only fault is that some are NaN, the others are queued for `flush` before it raises.
        """
        values, failure = self._read(returned, keys)
        if failure:
            has_value = ~np.isnan(values)  # The history keeps the rest of the batch.
            self.note(list(compress(keys, has_value)), values[has_value].tolist())
            raise failure
        return values

    def _read(self, returned: Any, keys: list[bytes]) -> tuple[Floats, RunError | None]:
        """Return as maximised values what the objective `returned` for some strings, and an error or None.

        `keys` has the bytes of each string's packed genome. The error, which is not raised, is None if there
        is one valid number for each. If the only fault is that some are NaN, the others keep their values;
        after any other fault all are NaN. A float32 result also makes the rounding tolerance that of float32.
        """
        if getattr(returned, "dtype", None) == np.float32:
            self.rounding.epsilon = SINGLE_EPSILON
        try:
            return self._sign * self._as_fitness(returned, len(keys)), None
        except BadFitness as error:
            values = np.full(len(keys), np.nan) if error.values is None else self._sign * error.values
            return values, self._failure(
                f"returned {error}", keys if error.row is None else [keys[error.row]]
            )

    def _as_fitness(self, returned: Any, count: int) -> Floats:
        return as_fitness(returned, count)

    def _failure(self, what: str, keys: list[bytes]) -> RunError:
        """Return the error that says `what` the objective did on these strings, such as "returned NaN"."""
        genome = key_text(keys[0], self.space)
        if not self.space.parameters:
            genome = f"genome {genome}"
        where = genome if len(keys) == 1 else f"the {len(keys)} genomes that start with {genome}"
        return RunError(f"{self._name} {what} on {where}")


def _as_batch(function: Function, x: Ints) -> Any:
    return function(x[np.newaxis])


def _lone_number(returned: Any) -> Any:
    """Return the plain number that is alone in a tuple, list or array, or NaN for anything else."""
    kind = type(returned)
    is_lone = returned.shape == (1,) if kind is np.ndarray else kind in (tuple, list) and len(returned) == 1
    number = returned[0] if is_lone else None
    return number if type(number) in PLAIN_NUMBERS else math.nan


def _in_users_form(function: Function, space: Space, x: Ints) -> Any:
    """Call the function with a `str` or a dict for the letters `x`, (n,), or with a list for (rows, n)."""
    strings = for_user(np.atleast_2d(x), space)
    return function(strings if x.ndim == 2 else strings[0])

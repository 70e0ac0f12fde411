"""This module checks the keywords of `maximize`, `minimize` and `Optimizer`."""

import math
import os
from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.parameters import alphabet_of, parameters_of
from maxent_eda.compute.space import Space
from maxent_eda.config.counts import with_counts
from maxent_eda.config.limits import MAX_EVALUATIONS
from maxent_eda.config.loader import load_algorithm, load_space
from maxent_eda.config.validate import misfits
from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import count_at, is_expression
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.optimize.failures import Catch, are_exceptions
from maxent_eda.optimize.log_columns import check_names
from maxent_eda.optimize.strings import users_fitness, users_genomes
from maxent_eda.problems.blackbox.feasibility import GivenTest
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.blackbox.observations import BlackBox
from maxent_eda.usercode.loading import parameters, taking_objects
from maxent_eda.workers.call_pool import cluster_threads, size_of

Algorithm = str | Mapping[str, Any]
UsersSpace = Mapping[str, Collection[Any]]
DEFAULT_ALGORITHM = "gibbs"
MAX_BATCH = 1_000_000
MAX_WORKERS = 10_000

# For each keyword that is used as it was given: whether a value is valid, and the words for what is.
_RULES: dict[str, tuple[Any, str]] = {
    "f": (callable, "a function"),
    "callback": (lambda value: not value or callable(value), "a function"),
    "feasible": (lambda value: value is None or callable(value), "a function"),
    "catch": (lambda value: value is None or are_exceptions(value), "an exception class, or a tuple of them"),
    "direction": (lambda value: value in ("maximize", "minimize"), "'maximize' or 'minimize'"),
    "noisy": (lambda value: value in (True, False, "auto"), "True, False or 'auto'"),
    "optimum": (lambda value: isinstance(value, Real | None), "a number"),
    "scale": (lambda value: value is None or (_is_positive(value) and value < math.inf), "a positive number"),
    "timeout": (lambda value: value is None or _is_positive(value), "a positive number of seconds"),
    "log": (lambda value: isinstance(value, str | os.PathLike | None), "the path of a CSV file"),
    "executor": (
        lambda value: isinstance(value, Executor | None),
        "a concurrent.futures.Executor (a Dask client gives one with .get_executor())",
    ),
}


class Arguments:
    """The checked arguments that `maximize` and `Optimizer` share."""

    @taking_objects()
    def __init__(self, given: Mapping[str, Any], minimize: bool) -> None:
        """Check the arguments of a call, `given` by their names, and raise InputError for a bad one."""
        for name, (is_valid, wanted) in _RULES.items():
            if name in given and not is_valid(given[name]):
                raise InputError(f"{name} must be {wanted}, not {given[name]!r}")
        self.seed = whole_argument("seed", given["seed"], 0)
        self.log: str | Path | None = given["log"]
        space = _strings(given)
        self.evaluations = _budget(given["evaluations"], space.n)
        self.problem = BlackBox(
            lengths=(space.n,),
            alphabet=space.alphabet,
            ones=space.ones,
            parameters=space.parameters,
            load_feasible=None if given["feasible"] is None else GivenTest(given["feasible"]),
            minimize=minimize,
            optimum=None if given.get("optimum") is None else float(given["optimum"]),
            scale=None if given.get("scale") is None else float(given["scale"]),
            noisy=None if given["noisy"] == "auto" else bool(given["noisy"]),
        )
        self.space = self.problem.space()
        self.algorithm = load_algorithm(given["algorithm"])
        mistakes = [
            f"{key}: {cause}" if key else cause for key, cause in misfits(self.algorithm, self.problem)
        ]
        if mistakes:
            raise InputError("\n".join(mistakes))
        self.algorithm = with_counts(self.algorithm, space.n)
        self.starter = self.algorithm.prepare().starter


class MaximizeArguments(Arguments):
    """The checked arguments of `maximize` or `minimize`."""

    problem: ObjectiveProblem

    def __init__(self, given: Mapping[str, Any], minimize: bool) -> None:
        """Check the arguments of a call, `given` by their names, and raise InputError for a bad one."""
        super().__init__(given, minimize)
        self.f = given["f"]
        self.problem = ObjectiveProblem(
            **vars(self.problem), load=lambda: self.f, vectorized=given["vectorized"], has_trials=False
        )
        self.callback = given["callback"]
        self.timeout = given["timeout"]
        self.executor = given["executor"]
        self.catch = None if given["catch"] is None else Catch(given["catch"], self.executor is not None)
        self.first, self.known = _initial_strings(given["initial"], self.space, minimize)
        self.batch = _optional_count("batch", given["batch"], MAX_BATCH)
        self.workers = _optional_count("workers", given["workers"], MAX_WORKERS)
        self.parallel_calls = self.workers or size_of(self.executor) or cluster_threads(self.executor) or 1
        # Whether a batch is finished whatever its calls give.
        self.in_rounds = bool(self.batch or self.executor or self.parallel_calls > 1)
        if given["vectorized"] and self.batch and self.parallel_calls > 1 and "rng" in parameters(self.f):
            raise InputError(
                "what a vectorized function draws from `rng` would depend on how the workers split a batch. "
                "Let it take one string at a time, or leave out `batch` or the workers"
            )


def whole_argument(name: str, value: Any, lowest: int, highest: float = np.inf) -> int:
    """Return `value` as an int, or raise InputError unless it is whole and from `lowest` to `highest`.

    Both ends are allowed. A float such as 3.0 passes, but a bool does not. `name` is for the message.
    """
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    if not is_number or not lowest <= value <= highest or value % 1 != 0:
        upto = "up" if highest == np.inf else f"to {highest:,}"
        raise InputError(f"{name} must be a whole number from {lowest} {upto}, not {value!r}")
    return int(value)


def _budget(evaluations: Any, n: int) -> int:
    """Return the keyword `evaluations`, a whole number or an expression in n, as a checked number."""
    if isinstance(evaluations, str) and is_expression(evaluations):
        try:
            evaluations = count_at(evaluations, n)
        except InputError as error:
            raise InputError(f"evaluations: {error}") from None
    return whole_argument("evaluations", evaluations, 1, MAX_EVALUATIONS)


def _strings(given: Mapping[str, Any]) -> Space:
    """Return the strings that `space`, or else `n`, `alphabet` and `ones`, describe among the arguments."""
    if given["space"] is None:
        if given["n"] is None or isinstance(given["n"], Mapping):
            raise InputError("give the length of the strings as n, or named parameters as space={...}")
        alphabet = 2 if given["alphabet"] is None else given["alphabet"]
        return load_space(whole_argument("n", given["n"], 1, MAX_LOCI), alphabet, given["ones"])
    for name in ("n", "alphabet", "ones"):
        if given[name] is not None:
            raise InputError(f"{name} cannot stand beside space, which replaces n, alphabet and ones")
    try:
        parameters = parameters_of(given["space"])
        check_names(parameters)
    except InputError as error:
        raise InputError(f"space: {error}") from None
    return Space(len(parameters), alphabet_of(parameters), parameters=parameters)


def _optional_count(name: str, value: Any, highest: int) -> int | None:
    return None if value is None else whole_argument(name, value, 1, highest)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0


def _initial_strings(
    initial: Any, space: Space, minimize: bool
) -> tuple[list[bytes], list[tuple[bytes, float]]]:
    """Return from the keyword `initial` the distinct strings to evaluate first, and the known values.

    `initial` is None, one or more strings as a user writes them, or a pair (strings, values). Strings alone
    give the first list, and a pair gives the second, as (string, value). The other list is empty. Strings
    become the bytes of packed genomes, and values keep their signs, since `minimize` only words a message.
    A failure has the value NaN. Raise InputError for a bad string or value.
    """
    genomes, fitness = initial if _is_pair(initial) else (initial, None)
    if genomes is None or (hasattr(genomes, "__len__") and not len(genomes)):
        return [], []
    try:
        keys = genome_bytes(users_genomes(genomes, space))
        if fitness is None:
            return list(dict.fromkeys(keys)), []
        return [], list(zip(keys, users_fitness(fitness, len(keys), minimize), strict=True))
    except InputError as error:
        raise InputError(f"initial: {error}") from None


def _is_pair(initial: Any) -> bool:
    """Return whether `initial` is (genomes, values), and not two genomes or one genome of two letters."""
    if not isinstance(initial, tuple | list) or len(initial) != 2 or isinstance(initial[1], str | Mapping):
        return False
    genomes, fitness = (np.asarray(part, object) for part in initial)
    return (
        not genomes.size or isinstance(genomes.flat[0], str | Mapping) or genomes.ndim > min(1, fitness.ndim)
    )

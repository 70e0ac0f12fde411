"""`problem` gives one instance of a study's problem as a function, for other programs to optimise."""

import math
import threading
from collections.abc import Mapping
from numbers import Integral
from typing import Any
from uuid import uuid4

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.genome_text import from_user
from maxent_eda.compute.packing import pack_checked
from maxent_eda.compute.tape import Tape
from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError
from maxent_eda.engine.ledger import SPENT, Ledger, add_noise
from maxent_eda.engine.recorder import Recorder
from maxent_eda.problems.base import Problem
from maxent_eda.problems.blackbox.objective import Objective, ObjectiveProblem
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.imports import imports
from maxent_eda.usercode.loading import taking_objects

_CALLS_PER_FLUSH = 1024  # An objective queues its calls until then.
_FAST_TYPES = frozenset(map(np.dtype, (np.int64, np.int32, np.int8, np.uint8, np.bool_, np.float64)))


def problem(settings: Mapping[str, Any], seed: int = 1, trial: int = 0) -> "Instance":
    """Return the instance that one trial of a study meets, so that any other program can be run on it.

        import maxent_eda as me

        f = me.problem({"type": "nk", "n": 4, "k": 1}, seed=1, trial=7)
        print(f([0, 1, 1, 0]), f([[0, 0, 0, 0], [1, 1, 1, 1]]), f.n, f.optimum, f.direction)

    Args:
        settings: The keys of a config's `problem`. Paths are relative to the working folder.
        seed: The study's seed.
        trial: The trial's number, from 0.

    Returns:
        A function that gives a float for one string, or an array for rows of them. Strings are written as for
        `maximize`. It has `n`, `optimum`, which is None if unknown, and `direction`, which is "maximize" or
        "minimize". With `noise`, its i-th value has the noise of the trial's i-th evaluation.

    Raises:
        InputError: An argument is wrong. The function raises it for a string that the problem does not allow.
    """
    if not isinstance(trial, Integral) or not 0 <= trial < 2**62:
        raise InputError(f"trial must be a whole number from 0, not {trial!r}")
    with taking_objects():
        (point,) = load_study({"problem": settings, "seed": seed, "algorithms": ["random"]}).points
    return Instance(point.problem, point.seed, int(trial))


class Instance:
    """One instance of a problem, as a function. `problem` makes it, and says how to call it."""

    def __init__(self, prepared: Problem, seed: int, trial: int) -> None:
        self._arguments = prepared, seed, trial
        trials = np.array([trial])
        # A new run imports the user's code afresh, as each study does.
        with imports.running(uuid4().hex, prepared.codes if isinstance(prepared, ObjectiveProblem) else {}):
            self._landscapes = prepared.open(seed, trials)
            self._space = prepared.space(self._landscapes.n)
        self.n = self._space.n
        optimum = float(signed(self._landscapes.optimum[0], prepared.minimize))
        self.optimum = None if math.isnan(optimum) else optimum
        self.direction = "minimize" if prepared.minimize else "maximize"
        self._sign = -1.0 if prepared.minimize else 1.0
        self._noise = None
        if prepared.noise:
            recorder = Recorder(self._landscapes, self._space, 1, False, False)
            recorder.add_noise(prepared.noise, seed, trials)
            self._noise = recorder.ledger
        self._has_rules = self._space.is_limited or self._space.feasible is not None
        self._takes_numbers = not (self._space.letters or self._space.parameters)
        self._turn = threading.Lock()  # Calls share arrays, and a count of evaluations.
        # One string is evaluated in these arrays, by calls that are set up once.
        self._genome = np.zeros((1, self._space.words, 1), np.uint64)
        self._fitness = np.zeros((1, 1))
        self._tape = Tape()
        if self._landscapes.is_compiled:
            self._fitness = self._landscapes.evaluate_by(self._genome, self._tape.add)

    def __call__(self, strings: Any) -> Any:
        """Return the fitness of one string as a float, or of several as an array."""
        space = self._space
        letters = _as_array(strings, self.n) if self._takes_numbers else None
        with self._turn:
            if letters is not None and letters.ndim == 1:
                if pack_checked(letters, space.sizes, space.width, self._genome):
                    return self._value(letters)
            elif letters is not None:
                genomes = np.empty((1, space.words, len(letters)), np.uint64)
                if pack_checked(letters, space.sizes, space.width, genomes):
                    return self._values(letters, genomes)
            rows = from_user(strings, space)  # It reads every other form, or says what is wrong.
            values = self._values(rows, space.pack(rows[np.newaxis]))
        return values.item() if _is_one(strings) else values

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a copy, such as another process gets, open the instance again."""
        return Instance, self._arguments

    def __repr__(self) -> str:
        return f"<Instance with n={self.n}, optimum={self.optimum}, direction={self.direction!r}>"

    def _value(self, letters: Array) -> float:
        """Return the fitness of one string, (n,), which is already packed in `self._genome`."""
        if self._has_rules:
            self._check_rules(letters)
        if isinstance(self._landscapes, Objective):
            self._fitness[0, 0] = self._landscapes.value(letters.astype(np.int64), self._genome.tobytes())
            if self._landscapes.calls % _CALLS_PER_FLUSH == 0:
                self._landscapes.flush()
        for call in self._tape:
            call()
        fitness = self._fitness if self._noise is None else _with_noise(self._fitness, self._noise)
        return self._sign * float(fitness.item()) + 0.0  # Adding turns -0.0 into 0.0.

    def _values(self, rows: Array, genomes: Words) -> Floats:
        """Return the fitness of `rows` of letters, which `genomes` has packed as (1, words, individuals)."""
        if self._has_rules:
            self._check_rules(rows)
        fitness = self._landscapes.evaluate(genomes)
        values: Floats = (fitness if self._noise is None else _with_noise(fitness, self._noise))[0]
        return self._sign * values + 0.0

    def _check_rules(self, letters: Array) -> None:
        allowed = self._space.allows(letters.astype(np.uint8))
        if not allowed.all():
            raise InputError(f"genome {allowed.argmin()} is ruled out by `ones` or `feasible`")


def _as_array(strings: Any, n: int) -> Array | None:
    """Return numbers as an array, (n,) or (rows, n), that a kernel can read, or None if they are not such."""
    try:
        is_list_of_ints = type(strings) is list and len(strings) == n and type(strings[0]) is int
        # Python converts a list of small whole numbers several times faster than NumPy does.
        array = np.asarray(bytearray(strings) if is_list_of_ints else strings, order="C")
    except (TypeError, ValueError):
        return None
    is_readable = array.dtype in _FAST_TYPES and array.ndim in (1, 2) and array.shape[-1] == n
    return array if is_readable and array.size else None


def _is_one(strings: Any) -> bool:
    """Return whether valid `strings` are one string, and not a list or rows of them."""
    if isinstance(strings, str | Mapping):
        return True
    return not isinstance(next(iter(strings)), str | Mapping) and np.ndim(strings) == 1


def _with_noise(fitness: Floats, ledger: Ledger) -> Floats:
    """Return `fitness`, (1, individuals), plus the noise of the ledger's next evaluations. Count those."""
    told = np.empty_like(fitness)
    add_noise(ledger, fitness, told)
    ledger.counts[0, SPENT] += fitness.shape[1]
    return told

"""The arguments of `maximize` and `minimize`."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.config.limits import MAX_EVALUATIONS
from maxent_eda.config.loader import load_space
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.optimize.arguments import (
    DEFAULT_ALGORITHM,
    Algorithm,
    users_fitness,
    users_genomes,
    whole_argument,
)
from maxent_eda.optimize.best import Best
from maxent_eda.problems.blackbox.objective import ObjectiveProblem

MAX_BATCH = 1_000_000
MAX_WORKERS = 10_000


@dataclass
class Request:
    f: Callable[..., Any]
    n: int
    evaluations: int = 5000
    seed: int = 1
    _: KW_ONLY
    algorithm: Algorithm = DEFAULT_ALGORITHM
    alphabet: int | Sequence[int] | str = 2
    ones: int | Sequence[int] | None = None
    vectorized: bool = False
    optimum: float | None = None
    scale: float | None = None
    noisy: bool | Literal["auto"] = "auto"
    log: str | Path | None = None
    initial: Any = None
    batch: int | None = None
    workers: int | None = None
    executor: Executor | None = None
    timeout: float | None = None
    callback: Callable[[Best], object] | None = None

    def __post_init__(self) -> None:
        for name, function in (("f", self.f), ("callback", self.callback or bool)):
            if not callable(function):
                raise InputError(f"{name} must be a function, not {function!r}")
        if not isinstance(self.optimum, Real | None):
            raise InputError(f"optimum must be a number, not {self.optimum!r}")
        if self.scale is not None and not (isinstance(self.scale, Real) and 0 < float(self.scale) < math.inf):
            raise InputError(f"scale must be a positive number, not {self.scale!r}")
        if self.timeout is not None and not (isinstance(self.timeout, Real) and float(self.timeout) > 0):
            raise InputError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
        if self.noisy not in (True, False, "auto"):
            raise InputError(f"noisy must be True, False or 'auto', not {self.noisy!r}")
        if not isinstance(self.executor, Executor | None):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, not a {type(self.executor).__name__}; "
                "a Dask client gives one with .get_executor()"
            )
        self.n = whole_argument("n", self.n, 1, MAX_LOCI)
        self.seed = whole_argument("seed", self.seed, 0)
        self.evaluations = whole_argument("evaluations", self.evaluations, 1, MAX_EVALUATIONS)
        if self.batch is not None:
            self.batch = whole_argument("batch", self.batch, 1, MAX_BATCH)
        if self.workers is not None:
            self.workers = whole_argument("workers", self.workers, 1, MAX_WORKERS)

    def problem(self, minimize: bool) -> ObjectiveProblem:
        space = load_space(self.n, self.alphabet, self.ones)
        return ObjectiveProblem(
            load=self._function,
            lengths=(self.n,),
            alphabet=space.alphabet,
            ones=space.ones,
            vectorized=self.vectorized,
            minimize=minimize,
            optimum=None if self.optimum is None else float(self.optimum),
            scale=None if self.scale is None else float(self.scale),
            noisy=None if self.noisy == "auto" else bool(self.noisy),
        )

    def _function(self) -> Callable[..., Any]:
        return self.f

    def initial_strings(self, space: Space, minimize: bool) -> tuple[Words, Floats | None]:
        """With their values in the problem's own direction, if they came with some."""
        genomes, fitness = self.initial if _is_pair(self.initial) else (self.initial, None)
        if genomes is None or (hasattr(genomes, "__len__") and not len(genomes)):
            return np.empty((space.words, 0), np.uint64), None
        try:
            words = users_genomes(genomes, space)
            return words, None if fitness is None else users_fitness(fitness, words.shape[1], minimize)
        except InputError as error:
            raise InputError(f"initial: {error}") from None


def _is_pair(initial: Any) -> bool:
    """Of genomes and values, and not of two genomes or two letters."""
    if not isinstance(initial, tuple | list) or len(initial) != 2 or isinstance(initial[1], str):
        return False
    genomes, fitness = (np.asarray(part, object) for part in initial)
    is_text = any(isinstance(item, str) for item in genomes.flat[:1])
    return is_text or not genomes.size or genomes.ndim > 1 or genomes.ndim > fitness.ndim

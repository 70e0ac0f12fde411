"""Lets an algorithm written for one trial and plain arrays of letters run in the trial loop."""

import sys
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def one_blas_thread(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Threaded BLAS rounds differently with the number of threads, and the results would follow."""

    @wraps(function)
    def limited(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with _loaded_libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
            return function(*arguments, **options)

    return limited


class AskTell(Protocol):
    def ask(self) -> Array:
        """Letters, as numbers from 0, of shape (rows, n)."""

    def tell(self, genomes: Array, fitness: Floats) -> None: ...


class SingleTrial(Search):
    def __init__(self, algorithm: AskTell, space: Space) -> None:
        self.algorithm = algorithm
        self.space = space

    @one_blas_thread
    def ask(self) -> Words:
        return self.space.pack(self.algorithm.ask()[np.newaxis])

    @one_blas_thread
    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.algorithm.tell(self.space.unpack(genomes[0]).astype(np.int64), fitness[0].copy())


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()

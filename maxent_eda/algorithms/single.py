"""Lets an algorithm written for one trial and plain 0/1 arrays run in the trial loop."""

import sys
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.engine.search import Search


class AskTell(Protocol):
    def ask(self) -> Array:
        """0/1 values of shape (rows, n)."""

    def tell(self, genomes: Array, fitness: Floats) -> None: ...


class SingleTrial(Search):
    def __init__(self, algorithm: AskTell, n: int) -> None:
        self.algorithm = algorithm
        self.n = n

    def ask(self) -> Words:
        with _one_blas_thread():
            return pack(self.algorithm.ask()[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        with _one_blas_thread():
            self.algorithm.tell(unpack(genomes[0], self.n).astype(np.int64), fitness[0].copy())


def _one_blas_thread() -> Any:
    """Threaded BLAS rounds differently with the number of threads, and the results would follow."""
    return _loaded_libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()

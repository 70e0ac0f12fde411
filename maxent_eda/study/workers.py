"""Where tasks run: this thread, other threads, other processes, or a Dask cluster."""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point
from maxent_eda.core.errors import RunError
from maxent_eda.study.tasks import runs_python, worker_thread
from maxent_eda.workers.call_pool import serve

Result = TypeVar("Result")

# Kernels release the GIL but the loop around them needs it, which caps what threads can gain. Processes
# take a second or two to start, which only a long run repays.
_EVALUATED_BITS_WORTH_PROCESSES = 1e10


@dataclass(frozen=True)
class Backend:
    submit: Callable[..., Future[Any]]  # takes a function that can be pickled, and its arguments
    count: Callable[[], int]


class Workers(ExitStack):
    """They start with the first task, so a study that lacks nothing starts none."""

    def __init__(self, count: int, cluster: Callable[[], AbstractContextManager[Backend]] | None) -> None:
        super().__init__()
        self._count, self._cluster, self.is_remote = count, cluster, cluster is not None
        self._runs_python, self._is_long = True, False

    def expect(self, cases: Sequence[tuple[Point, AlgorithmSettings]], trials: int) -> None:
        """What is coming decides the kind of worker, unless some have started. `trials` is of all cases."""
        bits = fmean(point.evaluations * max(point.problem.lengths) for point, _ in cases) * trials
        self._count = min(self._count, trials)
        self._runs_python = any(runs_python(*case) for case in cases)
        self._is_long = bits > _EVALUATED_BITS_WORTH_PROCESSES

    def count(self) -> int:
        """Call it every second or so: that is how a lost scheduler is noticed."""
        return self._backend.count()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._backend.submit(function, *arguments)

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        self.count()
        future = self.submit(function, *arguments)
        while not wait([future], timeout=1).done:
            self.count()
        return future.result()

    @cached_property
    def _backend(self) -> Backend:
        if self._cluster:
            return self.enter_context(self._cluster())
        if self._count == 1:
            return self.enter_context(_this_thread() if self._runs_python else _threads(1))
        return self.enter_context(
            (_processes if self._runs_python or self._is_long else _threads)(self._count)
        )


def usable_cores() -> int:
    """It heeds CPU affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


@contextmanager
def _this_thread() -> Iterator[Backend]:
    """Users' code then runs where debuggers, signals and their own counters expect it."""

    def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future

    yield Backend(submit, lambda: 1)


@contextmanager
def _threads(count: int) -> Iterator[Backend]:
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=lambda: setattr(worker_thread, "cancelled", cancelled))
    try:
        yield Backend(pool.submit, lambda: count)
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _serve_tasks(parent: int) -> None:
    serve(parent)
    gc.freeze()  # loky collects garbage every second, and searching our imports would take a tenth of that.


@contextmanager
def _processes(count: int) -> Iterator[Backend]:
    # Unlike multiprocessing, loky neither forks our threads nor runs the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(count, initializer=_serve_tasks, initargs=(os.getpid(),))
    try:
        yield Backend(pool.submit, lambda: count)
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise RunError(
                "a worker process died, perhaps for lack of memory or in a crash of the objective"
            ) from error
        raise
    pool.shutdown()

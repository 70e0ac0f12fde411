"""One executor that runs calls in this thread, in other threads or processes, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from typing import Any, TypeVar

from maxent_eda.core.errors import RunError

Result = TypeVar("Result")


class _ThreadState(threading.local):
    """Each thread has its own copy. The default here is faster to read than a missing attribute."""

    is_closed: threading.Event | None = None  # In a pool's thread, the pool sets this when it closes.


_thread = _ThreadState()


class Pool(Executor):
    """Workers that start with the first call, so that a pool without work costs nothing.

    Use it in a `with` statement, which stops the workers.
    """

    def __init__(
        self, size: int, prepare: Callable[[], object], connect: Callable[[], Any] | None = None
    ) -> None:
        """Make a pool of at most `size` local workers. Each worker process first calls `prepare`.

        If `connect` is given, the calls go instead to the `Cluster` that it returns.
        """
        self.is_remote = connect is not None
        self._size = size
        self._prepare = prepare
        self._connect = connect
        self._runs_python = True
        self._is_long = False
        self._is_closed = threading.Event()
        self._executor: Any = None

    def expect(self, calls: int, runs_python: bool, is_long: bool) -> None:
        """Describe the coming work, which decides the kind and number of workers unless they have started.

        There will be no more local workers than `calls`, the number of calls to come. If there are several,
        they are processes for work that holds the GIL (`runs_python`) or is long enough to repay their start
        (`is_long`), and otherwise threads. A cluster is not affected.
        """
        if self._executor is None:
            self._size = min(self._size, calls)
            self._runs_python = runs_python
            self._is_long = is_long

    def count(self) -> int:
        """Return how many calls can run at once. On a cluster, this also notices a lost scheduler."""
        executor = self._started()
        return int(executor.count()) if self.is_remote else self._size

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:  # type: ignore[override]
        """Start a call. The function and its arguments must be picklable."""
        future: Future[Result] = self._started().submit(function, *arguments)
        return future

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Have a worker call the function on these arguments, wait for it, and return its result."""
        self.count()
        future = self.submit(function, *arguments)
        while not wait([future], timeout=1).done:
            self.count()
        return future.result()

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """Stop the workers, abandoning any calls under way. A worker's death becomes a `RunError`."""
        self._is_closed.set()
        if self._executor and self._needs_processes():
            self._executor.shutdown(kill_workers=error is not None)
        elif self._executor:
            self._executor.shutdown(wait=False, cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise RunError(
                "a worker process died, perhaps for lack of memory or in a crash of the objective"
            ) from error

    def _needs_processes(self) -> bool:
        return not self.is_remote and self._size > 1 and (self._runs_python or self._is_long)

    def _started(self) -> Any:
        if self._executor is None:
            self._executor = self._new_executor()
        return self._executor

    def _new_executor(self) -> Any:
        """Return the executor that suits the expected work: a cluster, this thread, processes or threads.

        A pool that was given `connect` uses the cluster. One worker runs Python code in this thread. Several
        workers are processes if the work runs Python code or is long. Anything else gets threads.
        """
        if self._connect:
            return self._connect()
        if self._size == 1 and self._runs_python:
            return _ThisThread()
        if self._needs_processes():
            return new_processes(self._size, self._prepare)
        return ThreadPoolExecutor(
            self._size, initializer=setattr, initargs=(_thread, "is_closed", self._is_closed)
        )


class _ThisThread(Executor):
    """Makes each call at once, so that users' code runs where debuggers and signals expect it."""

    def submit(self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*arguments, **keywords))
        return future


def stop_if_cancelled() -> None:
    """Raise a `RunError` in a thread whose pool has closed. A long call must ask, as nothing can kill it."""
    if _thread.is_closed and _thread.is_closed.is_set():
        raise RunError("cancelled")


def usable_cores() -> int:
    """Return the number of cores that CPU affinity and any container's quota allow."""
    import loky

    return int(loky.cpu_count())


def new_processes(count: int, prepare: Callable[[], object]) -> Any:
    """Return a loky executor of `count` processes, each of which first calls `prepare`."""
    # Unlike multiprocessing, loky neither forks our threads nor runs the caller's script again.
    import loky

    return loky.ProcessPoolExecutor(count, initializer=_start_worker, initargs=(_lifeline()[0], prepare))


@cache
def _lifeline() -> tuple[Any, Any]:
    """Return the reading and the writing end of a silent pipe, which closes when this process ends."""
    return Pipe(duplex=False)


def _start_worker(lifeline: Any, prepare: Callable[[], object]) -> None:
    """Make this worker process ignore Ctrl-C and exit when its parent does, and then call `prepare()`.

    `lifeline` is the reading end of the parent's pipe. The parent's id would not do, since on Windows it
    outlasts the parent.
    """

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    prepare()

"""Makes many calls of one function: in this thread, in processes of our own, or in the user's executor."""

import os
import pickle
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

from maxent_eda.core.errors import InputError
from maxent_eda.usercode.generators import KeptGenerators


class Call(NamedTuple):
    argument: Any
    keywords: dict[str, Any]
    seed: tuple[int, ...]  # its own, for any random generator that the function holds


class CallPool:
    def __init__(self, function: Callable[..., Any], workers: int | None, executor: Executor | None) -> None:
        """With an `executor`, `workers` is the most calls that it is given at a time."""
        self._function, self._workers, self._executor = function, workers, executor
        self._has_processes = executor is None and workers not in (None, 1)
        self._name, self._pickled = uuid.uuid4().hex, b""
        if self._has_processes or (executor and not isinstance(executor, ThreadPoolExecutor)):
            self._pickled = _pickled(function)
        self._idle: list[Any] = []
        self._running: dict[Future[Any], tuple[int, Any]] = {}  # the place of each call, and its executor

    def __enter__(self) -> Self:
        """Our processes start while the caller gets ready."""
        self._idle = [self._process() for _ in range(self._workers or 0) if self._has_processes]
        return self

    def __exit__(self, *_: object) -> None:
        for future, (_place, executor) in self._running.items():
            if self._has_processes:
                executor.shutdown(kill_workers=True)
            else:
                future.cancel()
        for executor in self._idle:
            executor.shutdown(wait=False)

    def outcomes(self, calls: Iterable[Call]) -> Iterator[tuple[int, Callable[[], Any]]]:
        """As each call ends, its place and a function that returns or raises what it did.

        The next is taken from `calls` only when it can start.
        """
        if not self._has_processes and not self._executor:
            for place, call in enumerate(calls):
                yield place, lambda call=call: self._function(call.argument, **call.keywords)  # type: ignore[misc]
            return
        waiting, ended = enumerate(calls), SimpleQueue[Future[Any]]()
        while True:
            while len(self._running) != self._workers and (following := next(waiting, None)):
                self._start(*following).add_done_callback(ended.put)
            if not self._running:
                return
            place, executor = self._running.pop(future := ended.get())
            if self._has_processes:
                is_dead = isinstance(future.exception(), BrokenExecutor)
                self._idle.append(self._process() if is_dead else executor)
            yield place, future.result

    def _start(self, place: int, call: Call) -> Future[Any]:
        executor = self._executor or self._idle.pop()
        future: Future[Any]
        try:
            if self._pickled:
                # Dask would take two calls with the same arguments for one, were it not for their seeds.
                future = executor.submit(
                    _call_copy, self._name, self._pickled if self._executor else b"", call
                )
            else:
                future = executor.submit(self._function, call.argument, **call.keywords)
        except RuntimeError as error:  # It is broken or shut down, and other calls may still be under way.
            future = Future()
            future.set_exception(error)
        self._running[future] = place, executor
        return future

    def _process(self) -> Any:
        """An executor for each, since a crash fails every call of its executor."""
        import loky

        # loky replaces a worker whose memory has grown, and only the initializer reaches the new one.
        arguments = os.getpid(), self._name, self._pickled
        executor = loky.ProcessPoolExecutor(1, initializer=_serve_function, initargs=arguments)
        executor.submit(int)  # to start it now
        return executor


def size_of(executor: Executor | None) -> int | None:
    """How many calls it can make at once, if that is fixed, as it is in the standard library and in loky."""
    return getattr(executor, "_max_workers", None)


def cluster_threads(executor: Executor | None) -> int | None:
    """Of a Dask executor, at this moment."""
    client = getattr(executor, "_client", None)
    return sum(client.nthreads().values()) if client and hasattr(client, "nthreads") else None


def _pickled(function: Callable[..., Any]) -> bytes:
    # Every worker imports this module as it starts, and needs neither.
    from maxent_eda.usercode.fingerprint import Fingerprint
    from maxent_eda.usercode.pickling import pickle_by_value

    advice = "Make what cannot be pickled inside the function, or pass executor=ThreadPoolExecutor(workers)"
    with suppress(InputError):
        return pickle_by_value(function, Fingerprint(function).modules, advice)
    return pickle_by_value(function, (), advice)  # The workers can import its module for themselves.


def serve(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive it even if it is killed."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


class _Copy:
    """The function in a worker."""

    def __init__(self, pickled: bytes) -> None:
        self.function = pickle.loads(pickled)
        self.generators = KeptGenerators(self.function)
        self.has_been_called = False

    def __call__(self, call: Call) -> Any:
        # Every worker has a copy of a generator. If the function draws from it, all would get one noise.
        self.generators.note_use()
        with self.generators.seeded(call.seed):
            returned = self.function(call.argument, **call.keywords)
        if not self.has_been_called:
            self.has_been_called = True
            self.generators.look_for_new()
        return returned


_pickles: dict[str, bytes] = {}
_copies = threading.local()  # A cluster's worker has many threads, and outlives many searches.


def _serve_function(parent: int, name: str, pickled: bytes) -> None:
    serve(parent)
    _pickles[name] = pickled


def _call_copy(name: str, pickled: bytes, call: Call) -> Any:
    if getattr(_copies, "name", None) != name:
        _copies.copy, _copies.name = _Copy(pickled or _pickles[name]), name
    return _copies.copy(call)

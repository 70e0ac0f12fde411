"""Makes many calls of one function of the user's: in this thread, in our processes, or in their executor."""

import pickle
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import parent_process
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from maxent_eda.core.errors import InputError
from maxent_eda.usercode.generators import GLOBAL_GENERATORS, KeptGenerators
from maxent_eda.workers.pool import new_processes

_pickles: dict[str, bytes] = {}  # in one of our processes, the function that it serves, by the pool's name
_latest = threading.local()  # A cluster's worker has many threads, and outlives many searches.


class Call(NamedTuple):
    argument: Any
    keywords: dict[str, Any]
    seed: tuple[int, ...]  # this call's own seed, for any random generator that the function keeps


class CallPool:
    """Use it in a `with` statement, which starts and stops any processes."""

    def __init__(self, function: Callable[..., Any], workers: int | None, executor: Executor | None) -> None:
        """Prepare to call `function` in so many processes of our own, or in this thread for None or 1.

        If an `executor` is given, it makes the calls, and gets at most `workers` at a time (None: no limit).
        """
        self._function = function
        self._workers = workers
        self._executor = executor
        self._has_processes = executor is None and workers not in (None, 1)
        self._name = uuid.uuid4().hex
        needs_copy = self._has_processes or (executor and not isinstance(executor, ThreadPoolExecutor))
        self._pickled = _pickled(function) if needs_copy else b""
        self._idle: list[Any] = []  # an executor for each of our processes that has no call
        self._running: dict[Future[Any], tuple[int, Any]] = {}  # the index of each call, and its executor

    def __enter__(self) -> Self:
        self._idle = [self._new_process() for _ in range(self._workers or 0) if self._has_processes]
        return self

    def __exit__(self, *_: object) -> None:
        """Stop our own processes, killing any that are busy, and cancel calls in the user's executor."""
        for future, (_index, executor) in self._running.items():
            if self._has_processes:
                executor.shutdown(kill_workers=True)
            else:
                future.cancel()
        for executor in self._idle:
            executor.shutdown(wait=False)

    def outcomes(self, calls: Iterable[Call]) -> Iterator[tuple[int, Callable[[], Any]]]:
        """Make the calls. As each ends, yield its index and a function that returns or raises what it did.

        The index is the call's position in `calls`. The next call is taken from there only when it can start.
        If the pool has neither processes nor an executor, the yielded function itself makes the call.
        """
        waiting = enumerate(calls)
        if not self._has_processes and not self._executor:
            for index, call in waiting:
                yield index, partial(self._function, call.argument, **call.keywords)
            return
        ended = SimpleQueue[Future[Any]]()
        while True:
            while len(self._running) != self._workers and (following := next(waiting, None)):
                self._start(*following).add_done_callback(ended.put)
            if not self._running:
                return
            future = _next_of(ended)
            index, executor = self._running.pop(future)
            if self._has_processes:
                has_died = isinstance(future.exception(), BrokenExecutor)
                self._idle.append(self._new_process() if has_died else executor)
            yield index, future.result

    def _start(self, index: int, call: Call) -> Future[Any]:
        """Submit the call, note it as running under `index`, and return its future, which holds any error."""
        executor = self._executor or self._idle.pop()
        future: Future[Any]
        try:
            if self._pickled:
                # Our own processes have the function already. The call's seed keeps Dask from taking two
                # calls with the same arguments for one.
                pickled = self._pickled if self._executor else b""
                future = executor.submit(_call_copy, self._name, pickled, call)
            else:
                future = executor.submit(self._function, call.argument, **call.keywords)
        except RuntimeError as error:  # It is broken or shut down, and other calls may still be under way.
            future = Future()
            future.set_exception(error if isinstance(error, BrokenExecutor) else BrokenExecutor(error))
        self._running[future] = index, executor
        return future

    def _new_process(self) -> Any:
        """Start one process in an executor of its own, since a crash fails every call of its executor."""
        # loky replaces a worker whose memory has grown, and only the initializer reaches the new one.
        executor = new_processes(1, partial(_keep_pickle, self._name, self._pickled))
        executor.submit(int)  # This starts the process while the caller gets ready.
        return executor


def _next_of(ended: SimpleQueue[Future[Any]]) -> Future[Any]:
    """Wait for the next future. On Windows, Ctrl-C is seen only between waits, so each of them is short."""
    while True:
        with suppress(Empty):
            return ended.get(timeout=0.2)


def size_of(executor: Executor | None) -> int | None:
    """Return the fixed number of workers of an executor of the standard library or loky, or else None."""
    return getattr(executor, "_max_workers", None)


def cluster_threads(executor: Executor | None) -> int | None:
    """Return how many threads a Dask executor's workers have at this moment, or None for any other."""
    client = getattr(executor, "_client", None)
    return sum(client.nthreads().values()) if client and hasattr(client, "nthreads") else None


def _pickled(function: Callable[..., Any]) -> bytes:
    """Return a pickle of the function, with the user's modules if possible, or raise an `InputError`."""
    # Every worker imports this module as it starts, and needs neither of these.
    from maxent_eda.usercode.fingerprint import Fingerprint
    from maxent_eda.usercode.pickling import pickle_by_value

    advice = "Make what cannot be pickled inside the function, or pass executor=ThreadPoolExecutor(workers)"
    with suppress(InputError):
        return pickle_by_value(function, Fingerprint(function).modules, advice)
    return pickle_by_value(function, (), advice)  # The workers can import its module for themselves.


def _keep_pickle(name: str, pickled: bytes) -> None:
    _pickles[name] = pickled


def _call_copy(name: str, pickled: bytes, call: Call) -> Any:
    """In a worker, make the call on this thread's copy of the pickled function, and return the result.

    `name` identifies the function, which is unpickled only if this thread's last call had another name. An
    empty `pickled` means that the process got it at its start. Any random generator that the function keeps,
    and has drawn from in an earlier call, is seeded from `call.seed` for this call.
    """
    if getattr(_latest, "name", None) != name:
        _latest.function = pickle.loads(pickled or _pickles[name])
        # Forked processes begin with equal global generators. Threads share theirs, and need no seeds.
        is_alone = threading.current_thread() is threading.main_thread() and bool(parent_process())
        _latest.generators = KeptGenerators(_latest.function, GLOBAL_GENERATORS if is_alone else ())
        _latest.name = name
        _latest.has_returned = False
    # Every worker has a copy of each generator, so without new seeds all would draw the same noise.
    _latest.generators.note_use()
    with _latest.generators.seeded(call.seed):
        returned = _latest.function(call.argument, **call.keywords)
    if not _latest.has_returned:
        _latest.has_returned = True
        _latest.generators.look_for_new()
    return returned

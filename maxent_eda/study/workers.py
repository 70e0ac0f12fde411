"""Where tasks run: this thread, other threads, other processes, or a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from maxent_eda.core.errors import RunError
from maxent_eda.study.tasks import Job, Outcome, run_task

# Kernels release the GIL but the loop around them needs it, which caps what threads can gain. Processes
# take a second or two to start, which only a long run repays.
_EVALUATED_BITS_WORTH_PROCESSES = 1e10


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Job, range], Future[Outcome]]
    count: Callable[[], int]


def usable_cores() -> int:
    """It heeds CPU affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


def local_workers(count: int, jobs: Sequence[Job], trials: int) -> AbstractContextManager[Workers]:
    runs_python = any(job.runs_python for job in jobs)
    if count == 1:
        return _this_thread() if runs_python else _threads(1)
    bits = trials * sum(job.setup.evaluations * max(job.setup.problem.lengths) for job in jobs)
    return _processes(count) if runs_python or bits > _EVALUATED_BITS_WORTH_PROCESSES else _threads(count)


@contextmanager
def _this_thread() -> Iterator[Workers]:
    """Users' code then runs where debuggers, signals and their own counters expect it."""

    def submit(job: Job, trials: range) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(run_task(job, trials))
        return future

    yield Workers(submit, lambda: 1)


@contextmanager
def _threads(count: int) -> Iterator[Workers]:
    pool, cancelled = ThreadPoolExecutor(count), threading.Event()
    try:
        yield Workers(lambda job, trials: pool.submit(run_task, job, trials, cancelled), lambda: count)
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    # Unlike multiprocessing, loky neither forks our threads nor runs the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),))
    try:
        yield Workers(lambda job, trials: pool.submit(run_task, job, trials), lambda: count)
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise RunError(
                "a worker process died, perhaps for lack of memory or in a crash of the objective"
            ) from error
        raise
    pool.shutdown()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()

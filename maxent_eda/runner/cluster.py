"""Workers of a dask.distributed scheduler."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.version import VERSION
from maxent_eda.runner.tasks import run_task
from maxent_eda.runner.workers import Workers
from maxent_eda.store.manifest import STREAM_VERSION


@contextmanager
def cluster_workers(address: str, libraries: dict[str, str]) -> Iterator[Workers]:
    """`libraries` gives the versions that the results depend on; every worker must have those."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(
            f"{address} is not a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except OSError as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            notices.info("Waiting for workers to join %s.", address)
        executor, call = client.get_executor(pure=False), _checked_call(libraries)
        try:
            yield Workers(
                submit=lambda job, trials: executor.submit(call, pickle.dumps((run_task, job, trials))),
                count=lambda: max(1, sum(client.nthreads().values())),
            )
        except ImportError as error:
            raise RunError(f"{error}. Install the same versions on every worker.") from None
        except KilledWorker as error:
            raise RunError(f"one task was running on several workers when they died: {error}") from None


def _checked_call(libraries: dict[str, str]) -> Callable[[bytes], Any]:
    """A closure travels by value, so it can refuse a worker that could not even unpickle the task."""
    wanted = {"maxent-eda": f"{VERSION} (streams {STREAM_VERSION})", **libraries}

    def trials(task: bytes) -> Any:
        from importlib.metadata import version

        try:
            from maxent_eda.core.version import VERSION
            from maxent_eda.store.manifest import STREAM_VERSION

            found = {"maxent-eda": f"{VERSION} (streams {STREAM_VERSION})"}
            found |= {name: version(name) for name in libraries}
        except ImportError as error:
            raise ImportError(f"a worker lacks what the run needs: {error}") from None
        for name in wanted:
            if found[name] != wanted[name]:
                raise ImportError(f"a worker has {name} {found[name]}, but this run has {wanted[name]}")
        function, *arguments = pickle.loads(task)
        return function(*arguments)

    return trials

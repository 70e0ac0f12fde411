"""Workers of a dask.distributed scheduler."""

import asyncio
import inspect
import logging
import pickle
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.study import remote
from maxent_eda.study.parcels import Lacking, Packer, unpack_and_call
from maxent_eda.study.workers import Backend

_CLOSING_SECONDS = 5
# `eval` is a function that every worker has, whatever its Python and packages.
_RUN_REMOTE = "exec(source, globals()) or run_if_alike(*arguments)"


@contextmanager
def cluster_workers(address: str, libraries: dict[str, str]) -> Iterator[Backend]:
    """`libraries` gives the versions that the results depend on; every worker must have those."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(
            f"{address} is not a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except (OSError, ImportError) as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {str(error) or 'no answer'}") from None
    try:
        cluster = _Cluster(client, address, libraries)
        yield Backend(cluster.submit, cluster.count)
    finally:
        _close(client)


def _close(client: Any) -> None:
    """Without a scheduler, Dask logs a traceback for each attempt to reconnect that closing cuts short."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        client.close(timeout=_CLOSING_SECONDS)
    except OSError:
        pass
    finally:
        log.disabled = was_disabled


class _Cluster:
    """Whatever goes wrong in Dask comes out as a RunError that names the cause."""

    def __init__(self, client: Any, address: str, libraries: dict[str, str]) -> None:
        import dask

        self.client, self.address = client, address
        self.libraries, self.wanted = list(libraries), dict(remote.versions([])) | libraries
        self.source = inspect.getsource(remote)
        self.patience = dask.config.get("distributed.comm.timeouts.connect")
        self.threads: int | None = None
        self.packer = Packer()

    def count(self) -> int:
        """The run asks about every second, so this is also where a silent scheduler is noticed."""
        if self.client.status != "running":
            raise self._lost()
        try:
            threads = sum(self.client.nthreads(callback_timeout=self.patience).values())
        except TimeoutError:
            raise RunError(
                f"the Dask scheduler at {self.address} gave no answer in {self.patience}"
            ) from None
        except (OSError, RuntimeError, CancelledError) as error:
            raise self._lost() from error
        if not threads and self.threads is None:
            notices.info("Waiting for workers to join %s.", self.address)
        elif not threads and self.threads:
            notices.warning("All workers have left %s. Waiting for new ones.", self.address)
        self.threads = threads
        return max(1, threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        result = self._result(*self.packer.pack(function, *arguments))
        # Dask's own executor leaves a future pending for ever if fetching its result fails.
        return asyncio.run_coroutine_threadsafe(result, self.client.loop.asyncio_loop)

    async def _result(self, call: bytes, parcels: dict[str, Any]) -> Any:
        """The call goes without its parcels first, so that those travel once to each worker."""
        answer = await self._attempt(call, dict.fromkeys(parcels))
        if not isinstance(answer, Lacking):
            return answer
        pickled = {key: pickle.dumps(parcel) for key, parcel in parcels.items()}
        return await self._attempt(call, pickled, workers=[answer.worker], allow_other_workers=True)

    async def _attempt(self, call: bytes, parcels: Mapping[str, bytes | None], **placement: Any) -> Any:
        from distributed import KilledWorker

        task = pickle.dumps((unpack_and_call, call, parcels))
        names = {"source": self.source, "arguments": (self.wanted, self.libraries, task)}
        try:
            run = partial(eval, _RUN_REMOTE, names)
            return pickle.loads(await self.client.submit(run, pure=False, **placement))
        except ImportError as error:
            raise RunError(f"{error}. Install the same versions on every worker.") from None
        except KilledWorker as error:
            raise RunError(f"one task was running on several workers when they died: {error}") from None
        except (Exception, asyncio.CancelledError) as error:
            if self.client.status != "running":
                raise self._lost() from error
            raise RunError(f"a task failed on the cluster with {type(error).__name__}: {error}") from error

    def _lost(self) -> RunError:
        return RunError(f"lost the connection to the Dask scheduler at {self.address}")

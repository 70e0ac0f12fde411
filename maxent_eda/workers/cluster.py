"""An executor on the workers of a dask.distributed scheduler."""

import asyncio
import inspect
import logging
import pickle
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.wording import error_text
from maxent_eda.workers import remote
from maxent_eda.workers.payloads import LacksPayloads, Packer, unpack_and_call

_CLOSING_SECONDS = 5
# `eval` is a function that every worker has, whatever its Python and packages.
_RUN_REMOTE = "exec(source, globals()) or run_if_alike(*arguments)"


class Cluster(Executor):
    """Whatever goes wrong in Dask comes out as a `RunError` that names the cause."""

    def __init__(
        self, address: str, find_versions: Callable[[], dict[str, str]], payload_types: tuple[type, ...]
    ) -> None:
        """Connect to the scheduler at `address`, such as tcp://host:8786.

        `find_versions` is a picklable function that must return the same on every worker as it does here.
        Objects of the `payload_types`, anywhere within a call's arguments, travel once to each worker.
        """
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
        # Dask would log a traceback if the scheduler died in the middle of a message.
        logging.getLogger("distributed.batched").setLevel(logging.WARNING)
        self._address = address
        self._find_versions = pickle.dumps(find_versions)
        self._wanted = dict(remote.versions(self._find_versions))
        self._source = inspect.getsource(remote)
        self._timeout = dask.config.get("distributed.comm.timeouts.connect")
        self._threads: int | None = None  # at the last count
        self._packer = Packer(payload_types)
        try:
            self._client: Any = Client(address, set_as_default=False)
        except ValueError as error:
            raise InputError(
                f"{address} is not a scheduler's address, such as tcp://host:8786: {error}"
            ) from None
        except (OSError, ImportError) as error:
            cause = str(error) or "no answer"
            raise RunError(f"cannot reach a Dask scheduler at {address}: {cause}") from None

    def count(self) -> int:
        """Return the total number of threads of the cluster's workers, or 1 while there are none.

        A notice tells once that it waits for workers. Raise a `RunError` if the scheduler is lost or silent.
        """
        if self._client.status != "running":
            raise self._lost()
        try:
            threads: int = sum(self._client.nthreads(callback_timeout=self._timeout).values())
        except TimeoutError:
            raise RunError(
                f"the Dask scheduler at {self._address} gave no answer in {self._timeout}"
            ) from None
        except (OSError, RuntimeError, CancelledError) as error:
            raise self._lost() from error
        if not threads and self._threads is None:
            notices.info("Waiting for workers to join %s.", self._address)
        elif not threads and self._threads:
            notices.warning("All workers have left %s. Waiting for new ones.", self._address)
        self._threads = threads
        return max(1, threads)

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        result = self._result(*self._packer.pack(function, *arguments))
        # Dask's own executor leaves a future pending for ever if fetching its result fails.
        return asyncio.run_coroutine_threadsafe(result, self._client.loop.asyncio_loop)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Close the connection within a few seconds, abandoning any calls. The arguments have no effect."""
        # Without a scheduler, Dask logs a traceback for each attempt to reconnect that closing cuts short.
        log = logging.getLogger("distributed.client")
        was_disabled = log.disabled
        log.disabled = True
        try:
            with suppress(OSError):
                self._client.close(timeout=_CLOSING_SECONDS)
        finally:
            log.disabled = was_disabled

    async def _result(self, call: bytes, payloads: dict[str, Any]) -> Any:
        """Return the result of what `Packer.pack` gave. Payloads are sent only if the worker lacks them."""
        answer = await self._attempt(call, dict.fromkeys(payloads))
        if not isinstance(answer, LacksPayloads):
            return answer
        pickled = {key: pickle.dumps(payload) for key, payload in payloads.items()}
        return await self._attempt(call, pickled, workers=[answer.worker], allow_other_workers=True)

    async def _attempt(self, call: bytes, payloads: Mapping[str, bytes | None], **placement: Any) -> Any:
        """Run a packed call on a worker, and return its result or `LacksPayloads`. Failures are `RunError`s.

        `payloads` has each one's pickle by its hash, or None for one that the worker should have already.
        `placement` has keywords of Dask's `submit` that choose the worker.
        """
        from distributed import KilledWorker

        task = pickle.dumps((unpack_and_call, call, payloads))
        names = {"source": self._source, "arguments": (self._wanted, self._find_versions, task)}
        try:
            run = partial(eval, _RUN_REMOTE, names)
            return pickle.loads(await self._client.submit(run, pure=False, **placement))
        except ImportError as error:
            raise RunError(f"{error}. Install the same versions on every worker.") from None
        except KilledWorker as error:
            raise RunError(f"one task was running on several workers when they died: {error}") from None
        except (Exception, asyncio.CancelledError) as error:
            if self._client.status != "running":
                raise self._lost() from error
            raise RunError(f"a task failed on the cluster with {error_text(error)}") from error

    def _lost(self) -> RunError:
        return RunError(f"lost the connection to the Dask scheduler at {self._address}")

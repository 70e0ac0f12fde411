"""Calls for a cluster's workers, pickled apart from their problems and code, which each worker keeps."""

import hashlib
import io
import pickle
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from maxent_eda.problems.base import Problem
from maxent_eda.usercode.loading import UserCode

MAX_KEPT_BYTES = 2**28  # of pickles, in a worker, beside those of the present call

_kept: dict[str, tuple[Any, int]] = {}  # by hash, each parcel and its size; the one used last comes last
_lock = threading.Lock()


class Lacking(NamedTuple):
    """What a worker answers if it needs the parcels."""

    worker: str


class Packer:
    def __init__(self) -> None:
        # Each parcel's hash, by its id. Holding the parcel keeps that id from being reused.
        self._known: dict[int, tuple[str, Any]] = {}

    def pack(self, *call: Any) -> tuple[bytes, dict[str, Any]]:
        """A function and its arguments without their parcels, and those by hash."""
        parcels = {}

        def set_aside(item: Any) -> str | None:
            if not isinstance(item, Problem | UserCode):
                return None
            if id(item) not in self._known:
                self._known[id(item)] = hashlib.sha256(pickle.dumps(item)).hexdigest(), item
            key = self._known[id(item)][0]
            parcels[key] = item
            return key

        class Pickler(pickle.Pickler):
            persistent_id = staticmethod(set_aside)

        Pickler(file := io.BytesIO()).dump(call)
        return file.getvalue(), parcels


def unpack_and_call(call: bytes, parcels: dict[str, bytes | None]) -> Any:
    """In a worker. A parcel that is None should be there already."""
    with _lock:
        if not all(pickled or key in _kept for key, pickled in parcels.items()):
            from distributed import get_worker

            return Lacking(get_worker().address)
        for key, pickled in parcels.items():
            _kept[key] = (pickle.loads(pickled), len(pickled)) if pickled else _kept.pop(key)
        others = [key for key in _kept if key not in parcels]
        while sum(_kept[key][1] for key in others) > MAX_KEPT_BYTES:
            del _kept[others.pop(0)]
        present = {key: _kept[key][0] for key in parcels}

    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(present.__getitem__)

    function: Callable[..., Any]
    function, *arguments = Unpickler(io.BytesIO(call)).load()
    return function(*arguments)

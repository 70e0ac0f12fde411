"""Pickles a call apart from its *payloads*: the large objects that each worker of a cluster keeps.

A Dask worker keeps the 256 MiB of payloads that it used last, beside those of its present call. It asks again
for one that it has dropped.
"""

import hashlib
import io
import pickle
import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_KEPT_BYTES = 2**28  # the size of the pickles that a worker keeps, beside those of the present call

_kept: dict[str, tuple[Any, int]] = {}  # each payload and its size, by hash, with the latest used last
_lock = threading.Lock()


class LacksPayloads(NamedTuple):
    """The answer of a worker that needs the payloads. It holds the worker's address."""

    worker: str


@dataclass
class Packer:
    payload_types: tuple[type, ...]
    # This has each payload's hash, by its id. Holding the payload keeps that id from being reused.
    _known: dict[int, tuple[str, Any]] = field(default_factory=dict)

    def pack(self, *call: Any) -> tuple[bytes, dict[str, Any]]:
        """Pickle `call`, a function and then its arguments, without the objects of `payload_types` in it.

        Return the pickle, and those large objects by their SHA-256, so that a worker need get each only once.
        """
        payloads = {}

        def set_aside(item: Any) -> str | None:
            """Add a payload to `payloads` and return its hash. Return None for any other object."""
            if not isinstance(item, self.payload_types):
                return None
            if id(item) not in self._known:
                self._known[id(item)] = hashlib.sha256(pickle.dumps(item)).hexdigest(), item
            key = self._known[id(item)][0]
            payloads[key] = item
            return key

        class Pickler(pickle.Pickler):
            persistent_id = staticmethod(set_aside)

        file = io.BytesIO()
        Pickler(file).dump(call)
        return file.getvalue(), payloads


def unpack_and_call(call: bytes, payloads: dict[str, bytes | None]) -> Any:
    """In a Dask worker, make a call that `Packer.pack` pickled, and return its result.

    `payloads` has the large objects that were left out of `call`, by hash. Each is a pickle, which is kept
    for later calls, or None if it was sent before. If such a one is not here, return `LacksPayloads` and make
    no call.
    """
    with _lock:
        if not all(pickled or key in _kept for key, pickled in payloads.items()):
            from distributed import get_worker

            return LacksPayloads(get_worker().address)
        for key, pickled in payloads.items():
            _kept[key] = (pickle.loads(pickled), len(pickled)) if pickled else _kept.pop(key)
        others = [key for key in _kept if key not in payloads]
        while sum(_kept[key][1] for key in others) > MAX_KEPT_BYTES:
            del _kept[others.pop(0)]
        present = {key: _kept[key][0] for key in payloads}

    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(present.__getitem__)

    function, *arguments = Unpickler(io.BytesIO(call)).load()
    return function(*arguments)

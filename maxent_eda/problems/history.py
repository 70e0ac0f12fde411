"""Every call of an objective, kept packed."""

import math
import struct

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.bits import word_count

MAX_HISTORY_BYTES = 2**28

_pack_call = struct.Struct("=qd").pack


class History:
    """Past MAX_HISTORY_BYTES it keeps only improvements, and past twice that only the last of them."""

    def __init__(self, n: int) -> None:
        self.calls = 0
        self._row = np.dtype([("evaluation", "i8"), ("fitness", "f8"), ("genome", "u8", (word_count(n),))])
        self._data = bytearray()
        self._best = -math.inf

    def add(self, genome: bytes, value: float) -> None:
        """One statement changes the data, so that Ctrl-C cannot leave half a row."""
        self.calls += 1
        size = len(self._data)
        if value > self._best:
            self._best = value
            start = size if size < 2 * MAX_HISTORY_BYTES else size - self._row.itemsize
            self._data[start:] = _pack_call(self.calls, value) + genome
        elif size < MAX_HISTORY_BYTES:
            self._data += _pack_call(self.calls, value) + genome

    def rows(self) -> Array:
        """`evaluation`, from 1; `fitness`, as maximised; and the packed `genome`."""
        return np.frombuffer(bytes(self._data), self._row)

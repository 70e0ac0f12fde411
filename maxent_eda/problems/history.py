"""Every call of an objective, kept packed."""

import math
from collections.abc import Sequence

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.bits import word_count

MAX_HISTORY_BYTES = 2**28


class History:
    """Past MAX_HISTORY_BYTES it keeps only improvements, and past twice that only the last of them."""

    def __init__(self, n: int) -> None:
        self.calls = 0
        self._row = np.dtype([("evaluation", "i8"), ("fitness", "f8"), ("genome", "u8", (word_count(n),))])
        self._data = bytearray()
        self._best = -math.inf

    def extend(self, genomes: Sequence[bytes], values: list[float], after: int) -> None:
        """Add the calls that came after so many. Repeating it, as after Ctrl-C, does no harm."""
        if self.calls > after:
            return
        rows, size = np.empty(len(values), self._row), len(self._data)
        rows["evaluation"], rows["fitness"] = self.calls + 1 + np.arange(len(values)), values
        rows["genome"] = np.frombuffer(b"".join(genomes), np.uint64).reshape(len(values), -1)
        if size + rows.nbytes > MAX_HISTORY_BYTES:
            improves = rows["fitness"] > np.maximum.accumulate([self._best, *values[:-1]])
            rows = rows[improves | (size + np.arange(len(rows)) * rows.itemsize < MAX_HISTORY_BYTES)]
        if size >= 2 * MAX_HISTORY_BYTES and len(rows):
            size, rows = size - rows.itemsize, rows[-1:]
        calls, best = after + len(values), max(self._best, *values)
        self._data[size:], self.calls, self._best = rows.tobytes(), calls, best

    def rows(self) -> Array:
        """`evaluation`, from 1; `fitness`, as maximised; and the packed `genome`."""
        return np.frombuffer(bytes(self._data), self._row)

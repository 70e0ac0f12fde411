"""Every call of an objective, kept packed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array

MAX_HISTORY_BYTES = 2**28
_MOST_WAITING_BYTES = 2**16


class History:
    """Past MAX_HISTORY_BYTES it keeps only improvements, and past twice that only the last of them."""

    def __init__(self, words: int) -> None:
        self.calls, self._size, self._best = 0, 0, -math.inf
        self._top = self._written = 0
        self._keeps_all = False
        self._waiting: list[tuple[Sequence[bytes], list[float]]] = []  # Rows are cheaper to write in bulk.
        self._rows = np.empty(0, [("evaluation", "i8"), ("fitness", "f8"), ("genome", "u8", (words,))])

    def extend(self, genomes: Sequence[bytes], values: list[float], after: int) -> None:
        """Add the calls that came after so many. Repeating it, as after Ctrl-C, does no harm."""
        if self.calls <= after:
            calls = after + len(values)
            self._waiting += [(genomes, values)]  # Ctrl-C cannot come between this line and the next.
            self.calls = calls
        if (self.calls - self._written) * self._rows.itemsize > _MOST_WAITING_BYTES:
            self._write()

    @contextmanager
    def keeping_all(self) -> Iterator[None]:
        """Keep the calls that are added within this block, however long the history is."""
        self._write()
        self._keeps_all = True
        try:
            yield
        finally:
            self._write()
            self._keeps_all = False

    def rows(self) -> Array:
        """A view, with `evaluation`, from 1; `fitness`, as maximised; and the packed `genome`."""
        self._write()
        return self._rows[: self._size]

    def top(self) -> Any:
        """The first row with the highest value."""
        return self.rows()[self._top]

    def _write(self) -> None:
        if not self._waiting:
            return
        genomes, values = (list(chain.from_iterable(column)) for column in zip(*self._waiting, strict=True))
        rows, size = np.empty(len(values), self._rows.dtype), self._size
        rows["evaluation"], rows["fitness"] = self._written + 1 + np.arange(len(values)), values
        rows["genome"] = np.frombuffer(b"".join(genomes), np.uint64).reshape(len(values), -1)
        room = math.inf if self._keeps_all else math.ceil(MAX_HISTORY_BYTES / rows.itemsize)
        if size + len(rows) > room:
            improves = rows["fitness"] > np.maximum.accumulate([self._best, *values[:-1]])
            rows = rows[improves | (size + np.arange(len(rows)) < room)]
        if size >= 2 * room and len(rows):
            size, rows = size - 1, rows[-1:]
        if (end := size + len(rows)) > len(self._rows):
            larger = np.empty(2 * end, rows.dtype)
            larger[:size] = self._rows[:size]
            self._rows = larger
        self._rows[size:end], best = rows, max(self._best, max(values))
        top = size + int(rows["fitness"].argmax()) if best > self._best else self._top
        self._size, self._written, self._waiting, self._best, self._top = end, self.calls, [], best, top

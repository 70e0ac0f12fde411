"""A history keeps every call of an objective, with the genomes packed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import numpy as np

from maxent_eda.compute.arrays import Array, grown

MAX_HISTORY_BYTES = 2**28
_MOST_WAITING_BYTES = 2**16


class History:
    """Past MAX_HISTORY_BYTES it keeps only improvements, and past twice that only the last of them.

    A call that failed is counted and numbered like any other, but it is kept apart, in `failures`.
    """

    def __init__(self, words: int) -> None:
        """Start an empty history for packed genomes of so many words."""
        self.calls = 0
        self._waiting: list[tuple[Sequence[bytes], list[float]]] = []  # Rows are cheaper to write in bulk.
        self._written = 0  # calls that are no longer waiting
        self._rows = np.empty(0, [("evaluation", "i8"), ("fitness", "f8"), ("genome", "u8", (words,))])
        self._failures = self._rows[:0]
        self._size = 0  # rows in use
        self._best = -math.inf
        self.top = 0  # the place in `rows()` of the first call with that value
        self._keeps_all = False

    def extend(self, genomes: Sequence[bytes], values: list[float], after: int) -> None:
        """Add calls of the objective, given as the bytes of each packed genome and its maximised value.

        The value of a call that failed is NaN.
        `after` is the number of calls that came before these. If the history already counts more than that,
        as may happen after Ctrl-C, these are taken to be in it and are not added again.
        """
        if self.calls <= after:
            calls = after + len(values)
            self._waiting += [(genomes, values)]  # Ctrl-C cannot come between this line and the next.
            self.calls = calls
        if (self.calls - self._written) * self._rows.itemsize > _MOST_WAITING_BYTES:
            self._write()

    @contextmanager
    def keeping_all(self) -> Iterator[None]:
        """Give a `with` block in which every call that is added is kept, however long the history is.

        Outside it, a history that has passed MAX_HISTORY_BYTES keeps only improvements.
        """
        self._write()
        self._keeps_all = True
        try:
            yield
        finally:
            self._write()
            self._keeps_all = False

    def rows(self) -> Array:
        """Return a view of the kept calls: `evaluation`, from 1; `fitness`, as maximised; and `genome`."""
        self._write()
        return self._rows[: self._size]

    def failures(self) -> Array:
        """Return the calls that failed, in the form of `rows`, with the fitness NaN."""
        self._write()
        return self._failures

    def _write(self) -> None:
        """Move the waiting calls into the array of rows. Once that is too large, keep only improvements.

        That is past MAX_HISTORY_BYTES; past twice that, each improvement overwrites the last row. Neither
        limit holds within `keeping_all`. It also updates `top`, the row of the best call.
        """
        if not self._waiting:
            return
        genomes, values = (list(chain.from_iterable(column)) for column in zip(*self._waiting, strict=True))
        rows = np.empty(len(values), self._rows.dtype)
        rows["evaluation"] = self._written + 1 + np.arange(len(values))
        rows["fitness"] = values
        rows["genome"] = np.frombuffer(b"".join(genomes), np.uint64).reshape(len(values), -1)
        failures = self._failures
        has_failed = np.isnan(rows["fitness"])
        if has_failed.any():
            failures = np.concatenate([failures, rows[has_failed]])
            rows = rows[~has_failed]
            values = rows["fitness"].tolist()
        start = self._size
        room = math.inf if self._keeps_all else math.ceil(MAX_HISTORY_BYTES / rows.itemsize)
        if start + len(rows) > room:
            improves = rows["fitness"] > np.maximum.accumulate([self._best, *values[:-1]])
            rows = rows[improves | (start + np.arange(len(rows)) < room)]
        if start >= 2 * room and len(rows):
            start -= 1
            rows = rows[-1:]
        end = start + len(rows)
        if end > len(self._rows):
            self._rows = grown(self._rows[:start], 2 * end)
        self._rows[start:end] = rows
        best = max(self._best, max(values, default=-math.inf))
        top = start + int(rows["fitness"].argmax()) if best > self._best else self.top
        # Ctrl-C cannot come between these six lines, since they make no call.
        self._failures = failures
        self._size = end
        self._written = self.calls
        self._waiting = []
        self._best = best
        self.top = top

"""This module tells whether a search has used every allowed string, and finds one that it has not."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import packed
from maxent_eda.compute.space import Space
from maxent_eda.engine.feasible import guesses, is_listable, nearby

_MOST_COUNTED = 2**40
_MOST_NEARBY = 2**13  # strings of each kind that are tried round one used string
_MOST_IDLE = 2**17  # strings in a row that are tried round used ones in vain


class Coverage:
    """Callers add to `used` the packed bytes of allowed strings.

    With a `feasible`, the allowed strings cannot be counted. An unused one is then sought near the used ones,
    and by guessing. That is sure to find it only if the space `is_listable`.
    """

    def __init__(self, space: Space, used: Iterable[bytes] = ()) -> None:
        self.space = space
        self.used = set(used)
        self._size = space.count(_MOST_COUNTED) or math.inf
        self._rng = np.random.default_rng(0)
        self._found: list[bytes] = []  # allowed strings that were unused when they were found
        self._met: set[bytes] = set()  # `used`, as it was at the last look
        self._rows: set[bytes] = set()  # the same strings, as the bytes of their letters
        self._unexplored: list[bytes] = []  # those of `_rows` that may have an unused string nearby
        self._has_listed = False  # `_found` has had every allowed string that is unused.
        self._gave_up_at = -1  # the size of `used` when a look last found nothing

    @property
    def is_complete(self) -> bool:
        """Whether some string has been used, and no allowed one is left, as far as can be told."""
        if self.space.feasible is None:
            return len(self.used) >= self._size
        return bool(self.used) and self.unused() is None

    def unused(self) -> bytes | None:
        """Return the packed bytes of an allowed string that is not in `used`, or None if none is found."""
        while self._found and self._found[-1] in self.used:
            self._found.pop()
        if not self._found and not self._has_listed and self._gave_up_at != len(self.used):
            self._found = self._look()
            if not self._found:
                self._gave_up_at = len(self.used)
        return self._found[-1] if self._found else None

    def _look(self) -> list[bytes]:
        """Return the packed bytes of some unused allowed strings: one near the used ones, or else guesses."""
        new = sorted(self.used - self._met)
        self._met.update(new)
        rows = [row.tobytes() for row in self.space.unpack(packed(new, self.space))]
        self._rows.update(rows)
        self._unexplored += rows
        found = next(filter(self._is_new, self._near_used()), None)
        if found is not None:
            return [self.space.pack(found[np.newaxis]).tobytes()]
        guessed = dict.fromkeys(row.tobytes() for row in guesses(self.space, self._rng) if self._is_new(row))
        self._has_listed = is_listable(self.space)
        letters = np.frombuffer(b"".join(guessed), np.uint8).reshape(-1, self.space.n)
        return genome_bytes(self.space.pack(letters))

    def _near_used(self) -> Iterator[Array]:
        """Yield a limited number of strings near used ones, and strike off each centre that is done."""
        left = min(_MOST_IDLE, self._size)
        while self._unexplored and left > 0:
            place = int(self._rng.integers(len(self._unexplored)))
            centre = np.frombuffer(self._unexplored[place], np.uint8)
            for row in nearby(self.space, centre, _MOST_NEARBY, self._rng):
                left -= 1
                yield row
            del self._unexplored[place]

    def _is_new(self, row: Array) -> bool:
        return row.tobytes() not in self._rows and self.space.allows_one(row)

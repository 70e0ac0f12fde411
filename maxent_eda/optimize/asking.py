"""This module has the state of an `Optimizer`'s search, and chooses the strings that it asks for.

A key is the bytes of a packed genome.
"""

import math
from collections import Counter
from collections.abc import Container

import numpy as np

from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.repair import Repair
from maxent_eda.engine.search import Start
from maxent_eda.optimize.arguments import Arguments
from maxent_eda.optimize.best import SearchRecord
from maxent_eda.optimize.log import Log
from maxent_eda.optimize.log_rows import Row
from maxent_eda.optimize.repeats import due_repeats, repeatable, repeats_between
from maxent_eda.optimize.strings import starting_points
from maxent_eda.problems.blackbox.observations import Observations
from maxent_eda.problems.fitness_values import signed

_TRIES_FOR_NEW_STRINGS = 20
_MOST_FAILED_IN_A_ROW = 1000  # that a sequential algorithm asks for
_TOLD_IN_BULK = 1000  # values that may wait for a flush, which is cheaper for many at once


class Asker:
    """Holds an algorithm and all that it was told. It is made afresh when someone else edits the log."""

    def __init__(self, arguments: Arguments, rows: list[Row]) -> None:
        """Start the algorithm, tell it the outcomes in a log's `rows`, and await the pending ones."""
        self._arguments = arguments
        space = arguments.space
        trial = np.array([len(rows)])  # Each length of log has its own random numbers, so rounds differ.
        allowed = starting_points([row.key for row in rows], space)
        start = Start(space, arguments.seed, trial, arguments.evaluations, never_ends=True, allowed=allowed)
        self.portions = Portions(arguments.starter(start), arguments.algorithm.batch_size, Repair(start))
        self._told = Observations(arguments.problem)
        self.record = SearchRecord(self._told, self.portions)
        self._coverage = Coverage(space)
        self._repeats: list[bytes] = []  # strings that are still to be asked for again, under noise
        self._planned_until = len(rows)  # Repeats have been planned for all earlier calls.
        self._until_flush = _TOLD_IN_BULK
        self.pending = Counter(row.key for row in rows if row.is_pending)
        ended = [row for row in rows if not row.is_pending]
        self.note([row.key for row in ended], [row.value for row in ended])

    def ask(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the keys of `count` strings, or of a batch of the algorithm's own size for None."""
        if count is None:
            self.portions.pass_on()
        if self.pending and self.portions.is_sequential:
            self.pending.clear()  # It asks for one string until it is told something.
        if self._arguments.problem.noisy:
            return self._with_repeats(count, log)
        return self._from_search(count, log)

    def note(self, keys: list[bytes], values: list[float]) -> None:
        """Give values, in the problem's own direction and NaN for failures, to the algorithm and the history.

        The value of a repeat that a sequential algorithm did not choose goes only to the history.
        """
        if self._told.minimize or 0.0 in values:  # `signed` also turns -0.0 into 0.0.
            values = [signed(value, self._told.minimize) for value in values]
        may_have_failed = math.isnan(sum(values))
        if self.portions.is_sequential and self._repeats and keys == self._repeats[:1]:
            self._repeats.pop(0)  # The algorithm would take this value for that of its own string.
        else:
            self.portions.tell_keys(keys, np.fmax(values, -np.inf).tolist() if may_have_failed else values)
        self._told.note(keys, values)
        self._until_flush -= len(keys)
        if may_have_failed or self._until_flush < 0:
            self._until_flush = _TOLD_IN_BULK
            self._told.flush()
            self._repeats = [key for key in self._repeats if key not in self._told.failed]

    @property
    def is_exhausted(self) -> bool:
        """Whether every allowed string has been told."""
        self._told.flush()
        self._coverage.used.update(genome_bytes(self.record.history.rows()["genome"].T), self._told.failed)
        return self._coverage.is_complete

    def _from_search(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the keys of the algorithm's next `count` strings, or of its own batch for None.

        If noise is known, the algorithm is first told to expect it. Strings that have failed, or that the
        `log` already has, are replaced as `_untaken` describes. A sequential algorithm is the exception: it
        gives one string, which is returned even if the log has it, and the latest values are not first
        examined for noise.
        """
        failed = self._told.failed
        if not self.portions.is_sequential:
            self._told.flush()
        if self._told.noisy:
            self.portions.search.expect_noise()
        keys = self.portions.ask_keys(count)
        if not self.portions.is_sequential:
            return self._untaken(keys, log) if log or failed else keys
        for _ in range(_MOST_FAILED_IN_A_ROW if failed else 0):
            if keys[0] not in failed:
                break
            self.portions.tell_keys(keys, [-math.inf])
            keys = self.portions.ask_keys(count)
        return keys

    def _with_repeats(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the keys of `count` strings: any repeats that are due, and then the algorithm's.

        A repeat is an earlier string that is asked for again, to average out noise. For None, the repeats
        come before a whole batch of the algorithm's own size. Before any value is known, the repeats are
        copies of the batch's first string. A sequential algorithm always gives one string in all.
        """
        self._told.flush()
        if self.portions.is_sequential:
            count = 1
        size = count or self._arguments.algorithm.batch_size
        start = self._planned_until
        stop = self._told.calls + self.pending.total() + size
        self._planned_until = max(start, stop)
        if not self._told.calls:
            # There is no leader yet, but any string's repeats show how large the noise is.
            due = min(repeats_between(start, stop), size // 4)
            keys = self._from_search(count - due if count else None, log)
            return keys[:1] * due + keys
        if not self._repeats:
            calls = repeatable(self.record.history.rows(), self._told.failed)
            due_keys = genome_bytes(due_repeats(calls, start, stop))
            self._repeats = [key for key in due_keys if key not in self.pending]
        repeats = self._repeats[:count]
        if not self.portions.is_sequential:
            del self._repeats[:count]
        if len(repeats) == count:
            return repeats
        return repeats + self._from_search(count - len(repeats) if count else None, log)

    def _untaken(self, keys: list[bytes], log: Log | None) -> list[bytes]:
        """Return as many keys as `keys`, with new ones in place of those that have failed or are in the log.

        The others come first, once each, and the algorithm is asked for more to fill the rest. Under noise,
        a logged string counts as new unless it has a pending or failed row. If the algorithm gives too few in
        `_TRIES_FOR_NEW_STRINGS` tries, those that it gave fill the gap, and failed ones only if it gave no
        other.
        """
        failed = self._told.failed
        logged: Container[bytes] = () if log is None else log.pending if self._told.noisy else log.keys
        count = len(keys)

        def untaken(keys: list[bytes]) -> list[bytes]:
            return list(dict.fromkeys(key for key in keys if key not in failed and key not in logged))

        new = untaken(keys)
        for _ in range(_TRIES_FOR_NEW_STRINGS):
            if len(new) < count:
                more = self.portions.ask_keys(count - len(new))
                new = untaken(new + more)
                keys = keys + more
        spare = [key for key in keys if key not in failed] or keys
        return (new + spare * (1 + count // len(spare)))[:count]

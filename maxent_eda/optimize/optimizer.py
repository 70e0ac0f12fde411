"""Optimising step by step, in a loop of the user's."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.core.errors import InputError
from maxent_eda.engine.limit import repaired
from maxent_eda.engine.rounds import Portions
from maxent_eda.engine.search import Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.models.learned import Learned
from maxent_eda.optimize.arguments import (
    DEFAULT_ALGORITHM,
    Algorithm,
    algorithm_for,
    check_batch,
    packed,
    users_fitness,
    users_genomes,
    whole_argument,
)
from maxent_eda.optimize.best import Best, SearchRecord
from maxent_eda.optimize.log import Log, opened
from maxent_eda.optimize.log_rows import Row
from maxent_eda.optimize.noisy import due_repeats, repeats_between
from maxent_eda.optimize.request import MAX_BATCH, Request
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.loading import taking_objects

_TRIES_FOR_NEW_STRINGS = 20
_TOLD_IN_BULK = 1000
_NO_LOG = nullcontext()
_INT64 = np.dtype(np.int64)


class _Asked(NamedTuple):
    genomes: Words
    keys: list[bytes]
    content: bytes  # of the array that the user got


class Optimizer:
    """An algorithm for a loop of your own. It can be pickled between calls, or keep its state in a `log`.

    optimizer = Optimizer(n=64, algorithm={"type": "maxent", "order": 4}, seed=1)
    genomes = optimizer.ask()
    optimizer.tell(genomes, genomes.sum(axis=1))
    """

    _latest: _Asked | None  # awaited, beside `_pending`. Told back as it is, it needs no checks or counts.
    _repeats: list[bytes]  # strings that are still to be asked for again, under noise
    _planned_until: int  # Repeats have been planned for all earlier calls.

    @taking_objects()
    def __init__(
        self,
        n: int,
        algorithm: Algorithm = DEFAULT_ALGORITHM,
        seed: int = 1,
        *,
        evaluations: int = 5000,
        alphabet: int | Sequence[int] | str = 2,
        ones: int | Sequence[int] | None = None,
        direction: Literal["maximize", "minimize"] = "maximize",
        noisy: bool | Literal["auto"] = "auto",
        log: str | Path | None = None,
    ) -> None:
        """`evaluations` is a plan, for algorithms that pace themselves, and not a limit."""
        if direction not in ("maximize", "minimize"):
            raise InputError(f"direction must be 'maximize' or 'minimize', not {direction!r}")
        # `sum` is never called.
        request = Request(sum, n, evaluations, seed, alphabet=alphabet, ones=ones, noisy=noisy)
        self.n, self.direction, self._seed, self._planned = (
            request.n,
            direction,
            request.seed,
            request.evaluations,
        )
        self._problem = request.problem(minimize=direction == "minimize")
        self._space = self._problem.space()
        self._algorithm = algorithm_for(algorithm, self._problem)
        self._starter = self._algorithm.prepare().starter
        self._log, self._logged = log, ""  # and the rows of it that the search is up to date with
        self._start([])
        with self._up_to_date() as opened_log:
            self._log = opened_log.path if opened_log else None

    def ask(self, count: int | None = None) -> Any:
        """Strings to evaluate: the rows of an array, or a list of `str`. By default, its own batch.

        Strings that were asked for earlier may still be waiting for their values.
        """
        with self._up_to_date() as log:
            if count is None:
                self._portions.pass_on()
            else:
                count = whole_argument("count", count, 1, MAX_BATCH)
                check_batch(self._portions.search, self._algorithm.type, count)
            self._count_latest()
            if self._is_sequential:
                self._pending.clear()  # It asks for one string until it is told something.
            if self._problem.noisy:
                keys = self._with_repeats(count, log)
            else:
                keys = self._from_search(count, log)
            genomes = packed(keys, self._space)
            shown = self._shown(genomes)
            self._latest = _Asked(genomes, keys, self._content_of(shown))
            if log:
                waiting = {row.key for row in log.rows if row.is_pending and self._is_sequential}
                self._add(log, [(key, math.nan) for key in keys if key not in waiting])
        return shown

    def tell(self, genomes: ArrayLike, fitness: ArrayLike) -> None:
        """Any strings, in any order. All that is told before the next `ask()` is one generation."""
        told = self._latest
        if not (told and told.content and told.content == self._content_of(genomes)):
            words = users_genomes(genomes, self._space)
            told = _Asked(words, genome_bytes(words), b"")
        values = users_fitness(fitness, len(told.keys), self._problem.minimize)
        with self._up_to_date() as log:
            if log:
                self._add(log, log.fill(list(zip(told.keys, values.tolist(), strict=True))))
            self._note(told.genomes, told.keys, values)
            if told is self._latest:
                self._latest = None
                return
            self._count_latest()
            for key in told.keys:
                if (left := self._pending.pop(key, 0) - 1) > 0:
                    self._pending[key] = left

    @property
    def best(self) -> Best | None:
        """The best string of all that were told, or None before the first. Under noise it is an estimate."""
        with self._up_to_date():
            return self._record.best(self._portions.search.learned())

    @property
    def pending(self) -> Any:
        """The strings that were asked for, and have no value yet."""
        with self._up_to_date():
            self._count_latest()
            keys = [key for key, count in self._pending.items() for _ in range(count)]
            return self._shown(packed(keys, self._space))

    @property
    def learned(self) -> Learned | None:
        """As of the last `ask`. Reading it does not change the search."""
        return self._record.learned(self._portions.search.learned())

    def _from_search(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the algorithm's next strings. Tell it first if repeats have shown noise."""
        if not self._is_sequential:
            self._told.flush()
        if self._told.noisy:
            self._portions.search.expect_noise()
        keys = genome_bytes(self._portions.ask(count))
        return self._not_in(log, keys) if log and not self._is_sequential else keys

    def _with_repeats(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return a batch that begins with any repeats of the leading string that are due."""
        self._told.flush()
        if self._is_sequential:
            count = 1
        stop = self._history.calls + sum(self._pending.values()) + (count or self._algorithm.batch_size)
        start = self._planned_until
        self._planned_until = max(start, stop)
        if not self._history.calls:
            # There is no leader yet, but any string's repeats show how large the noise is.
            due = min(repeats_between(start, stop), (count or self._algorithm.batch_size) // 4)
            keys = self._from_search(count and count - due, log)
            return keys[:1] * due + keys
        if not self._repeats:
            due_keys = genome_bytes(due_repeats(self._history.rows(), start, stop))
            self._repeats = [key for key in due_keys if key not in self._pending]
        repeats = self._repeats[:count]
        if not self._is_sequential:
            del self._repeats[:count]
        if len(repeats) == count:
            return repeats
        return repeats + self._from_search(count and count - len(repeats), log)

    def _start(self, rows: list[Row]) -> None:
        """From a log's rows. Each length of log has its own random numbers, so no round repeats another."""
        trial, space = np.array([len(rows)]), self._space
        search = self._starter(Start(space, self._seed, trial, self._planned, never_ends=True))
        repair = partial(repaired, space=space, streams=new_streams(self._seed, Purpose.REPAIR, trial))
        self._portions = Portions(search, self._algorithm.batch_size, repair)
        self._is_sequential = isinstance(search, SequentialSearch)
        self._told = self._problem.open(self._seed, trial)  # It notices noise, and is never called.
        self._history = self._told.history = History(space.words)
        self._record = SearchRecord(self._told, self._problem.minimize)
        self._repeats = []
        self._planned_until = len(rows)
        self._pending: dict[bytes, int] = {}  # how often each is awaited
        self._latest = None
        valued = [row for row in rows if not math.isnan(row.value)]
        keys = [row.key for row in valued]
        self._note(packed(keys, space), keys, np.array([row.value for row in valued]))
        self._await([row.key for row in rows if row.is_pending])

    def _await(self, keys: list[bytes]) -> None:
        for key in keys:
            self._pending[key] = self._pending.get(key, 0) + 1

    def _count_latest(self) -> None:
        if self._latest:
            self._await(self._latest.keys)
            self._latest = None

    def _content_of(self, genomes: Any) -> bytes:
        """Of an array such as `ask` gives, or one of its rows; otherwise empty."""
        is_like_ours = type(genomes) is np.ndarray and genomes.dtype == _INT64 and genomes.ndim <= 2
        return genomes.tobytes() if is_like_ours and genomes.shape[-1:] == (self.n,) else b""

    def _note(self, genomes: Words, keys: list[bytes], values: Floats) -> None:
        values = signed(values, self._problem.minimize)
        if self._is_sequential and self._repeats and keys == self._repeats[:1]:
            self._repeats.pop(0)  # The algorithm would take this value for that of its own string.
        else:
            self._portions.tell(genomes, values)
        self._told.note(keys, values.tolist())
        if self._told.calls > self._history.calls + _TOLD_IN_BULK:
            self._told.flush()

    def _up_to_date(self) -> AbstractContextManager[Log | None]:
        return _NO_LOG if self._log is None else self._following(self._log)

    @contextmanager
    def _following(self, path: str | Path) -> Iterator[Log]:
        """A person or another process may have written to the log."""
        with opened(path, self._space, self._problem.minimize, None) as log:
            if self._logged != _content(log):
                self._start(log.rows)
            self._logged = ""  # in case what follows fails
            yield log
            self._logged = _content(log)

    def _not_in(self, log: Log, keys: list[bytes]) -> list[bytes]:
        """Others in place of strings that the log has, unless few are left or repeats have shown noise."""
        self._told.flush()
        taken = {row.key for row in log.rows if math.isnan(row.value) or not self._told.noisy}
        count, new = len(keys), list(dict.fromkeys(key for key in keys if key not in taken))
        for _ in range(_TRIES_FOR_NEW_STRINGS):
            if len(new) < count:
                more = genome_bytes(self._portions.ask(count - len(new)))
                new = list(dict.fromkeys(new + [key for key in more if key not in taken]))
        return (new + keys)[:count]

    def _add(self, log: Log, calls: list[tuple[bytes, float]]) -> None:
        rows = [
            Row(number, key, value, math.isnan(value))
            for number, (key, value) in enumerate(calls, log.last + 1)
        ]
        if rows:
            log.add(rows, None if log.settings else {"algorithm": self._algorithm.type, "seed": self._seed})

    def _shown(self, genomes: Words) -> Any:
        return for_user(self._space.unpack(genomes), self._space)


def _content(log: Log) -> str:
    return repr([row[:4] for row in log.rows])

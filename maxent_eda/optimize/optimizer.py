"""An `Optimizer` searches step by step, in a loop of the user's."""

import math
from collections import Counter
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
from maxent_eda.engine.limit import repaired
from maxent_eda.engine.rounds import Portions
from maxent_eda.engine.search import Start
from maxent_eda.models.learned import Learned
from maxent_eda.optimize.arguments import DEFAULT_ALGORITHM, MAX_BATCH, Algorithm, Arguments, whole_argument
from maxent_eda.optimize.best import Best, SearchRecord
from maxent_eda.optimize.log import Log, opened
from maxent_eda.optimize.log_rows import Row
from maxent_eda.optimize.noisy import due_repeats, repeats_between
from maxent_eda.optimize.strings import packed, users_fitness, users_genomes
from maxent_eda.problems.blackbox.observations import Observations
from maxent_eda.problems.fitness_values import signed

_TRIES_FOR_NEW_STRINGS = 20
_TOLD_IN_BULK = 1000
_NO_LOG = nullcontext()
_INT64 = np.dtype(np.int64)


class _Asked(NamedTuple):
    genomes: Words
    keys: list[bytes]
    content: bytes  # of the array that the user got


class Optimizer:
    """An algorithm for a loop of your own: `ask` for strings, evaluate them, and `tell` their values.

    It can be pickled between calls, or keep its state in a `log`.

    >>> import maxent_eda as me
    >>> optimizer = me.Optimizer(n=10, evaluations=80)
    >>> for _ in range(10):
    ...     genomes = optimizer.ask(8)
    ...     optimizer.tell(genomes, genomes.sum(axis=1))
    >>> optimizer.best.fitness, optimizer.best.evaluations
    (10.0, 80)

    Args:
        n: The length of the strings.
        algorithm: A type's name, or its settings, such as {"type": "maxent", "order": 4}.
        seed: The seed of the search. The same seed and values give the same strings.
        evaluations: How many values you mean to tell. Some algorithms plan by it, but it is no limit.
        alphabet: The number of letters, a number for each locus, or the letters as text, such as "ACGT".
        ones: The number of ones that a binary string must have, or [least, most].
        direction: "maximize" or "minimize".
        noisy: With True, batches include repeats. With "auto", only repeats that you tell can show noise.
        log: A CSV file with a row for each string. People and other processes may fill in its values.
    """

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
        """Start a search for strings of n letters, from the rows of `log` if it has any.

        `evaluations` is a plan, for algorithms that pace themselves, and not a limit.
        """
        self._arguments = Arguments(locals(), minimize=direction == "minimize")
        self._space = self._arguments.space
        self.n = self._space.n
        self.direction = direction
        self._log = log
        self._logged = ""  # the rows of the log that the search is up to date with
        self._start([])
        with self._up_to_date() as opened_log:
            self._log = opened_log.path if opened_log else None

    def _start(self, rows: list[Row]) -> None:
        """Start the algorithm afresh, tell it the values in a log's `rows`, and await the pending ones."""
        arguments = self._arguments
        trial = np.array([len(rows)])  # Each length of log has its own random numbers, so rounds differ.
        search = arguments.starter(
            Start(self._space, arguments.seed, trial, arguments.evaluations, never_ends=True)
        )
        repair = partial(
            repaired, space=self._space, streams=new_streams(arguments.seed, Purpose.REPAIR, trial)
        )
        self._portions = Portions(search, arguments.algorithm.batch_size, repair)
        self._told = Observations(arguments.problem)
        self._record = SearchRecord(self._told)
        self._repeats: list[bytes] = []  # strings that are still to be asked for again, under noise
        self._planned_until = len(rows)  # Repeats have been planned for all earlier calls.
        self._pending = Counter(row.key for row in rows if row.is_pending)
        self._latest: _Asked | None = None  # the last batch, which is awaited beside `_pending`
        valued = [row for row in rows if not math.isnan(row.value)]
        keys = [row.key for row in valued]
        self._note(packed(keys, self._space), keys, np.array([row.value for row in valued]))

    def ask(self, count: int | None = None) -> Any:
        """Return `count` strings to evaluate, or by default a batch of the algorithm's own size.

        They are the rows of an int64 array, or a list of `str` if the alphabet is text. Strings that were
        asked for earlier may still be waiting for their values. With a log, each string gets a row with an
        empty fitness. An algorithm that needs each value before its next string raises InputError for a
        `count` above 1.
        """
        with self._up_to_date() as log:
            if count is None:
                self._portions.pass_on()
            else:
                count = whole_argument("count", count, 1, MAX_BATCH)
                self._portions.check_count(count, self._arguments.algorithm.type)
            self._move_latest_to_pending()
            if self._portions.is_sequential:
                self._pending.clear()  # It asks for one string until it is told something.
            keys = (
                self._with_repeats(count, log)
                if self._arguments.problem.noisy
                else self._from_search(count, log)
            )
            genomes = packed(keys, self._space)
            shown = self._shown(genomes)
            self._latest = _Asked(genomes, keys, self._content_of(shown))
            if log:
                waiting = {row.key for row in log.rows if row.is_pending and self._portions.is_sequential}
                self._add_rows(log, [(key, math.nan) for key in keys if key not in waiting])
        return shown

    def tell(self, genomes: ArrayLike, fitness: ArrayLike) -> None:
        """Take in the `fitness` of one string or of many, in any order, whether or not they were asked for.

        `genomes` are written as `ask` gives them, and `fitness` has a number for each, in the problem's own
        direction. All that is told before the next `ask()` is one generation. With a log, each value fills
        its string's pending row, or gets a new row. A bad string or value raises InputError, and nothing is
        taken in.
        """
        told = self._latest  # If it comes back as it was given, it needs no checks or counts.
        if not (told and told.content and told.content == self._content_of(genomes)):
            words = users_genomes(genomes, self._space)
            told = _Asked(words, genome_bytes(words), b"")
        values = users_fitness(fitness, len(told.keys), self._told.minimize)
        with self._up_to_date() as log:
            if log:
                self._add_rows(log, log.fill(list(zip(told.keys, values.tolist(), strict=True))))
            self._note(told.genomes, told.keys, values)
            if told is self._latest:
                self._latest = None
                return
            self._move_latest_to_pending()
            for key in told.keys:
                times = self._pending.pop(key, 0)
                if times > 1:
                    self._pending[key] = times - 1

    @property
    def best(self) -> Best | None:
        """The best string of all that were told, or None before the first. Under noise it is an estimate."""
        with self._up_to_date():
            return self._record.best(self._portions.search.learned())

    @property
    def pending(self) -> Any:
        """The strings that were asked for, and have no value yet."""
        with self._up_to_date():
            self._move_latest_to_pending()
            return self._shown(packed(list(self._pending.elements()), self._space))

    @property
    def learned(self) -> Learned | None:
        """What the algorithm had found out at the last `ask`, or None if it keeps no model."""
        return self._record.learned(self._portions.search.learned())

    def _from_search(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the packed bytes of the algorithm's next `count` strings, or of its own batch for None.

        If noise is known, the algorithm is first told to expect it. With a `log`, strings that it already has
        are replaced as `_not_in` describes. A sequential algorithm is the exception: it gives one string,
        which is returned even if the log has it, and the latest values are not first examined for noise.
        """
        if not self._portions.is_sequential:
            self._told.flush()
        if self._told.noisy:
            self._portions.search.expect_noise()
        keys = genome_bytes(self._portions.ask(count))
        return self._not_in(log, keys) if log and not self._portions.is_sequential else keys

    def _with_repeats(self, count: int | None, log: Log | None) -> list[bytes]:
        """Return the packed bytes of `count` strings: any repeats that are due, and then the algorithm's.

        A repeat is an earlier string that is asked for again, to average out noise. For None, the repeats
        come before a whole batch of the algorithm's own size. Before any value is known, the repeats are
        copies of the batch's first string. A sequential algorithm always gives one string in all.
        """
        self._told.flush()
        if self._portions.is_sequential:
            count = 1
        size = count or self._arguments.algorithm.batch_size
        start = self._planned_until
        stop = self._told.calls + self._pending.total() + size
        self._planned_until = max(start, stop)
        if not self._told.calls:
            # There is no leader yet, but any string's repeats show how large the noise is.
            due = min(repeats_between(start, stop), size // 4)
            keys = self._from_search(count - due if count else None, log)
            return keys[:1] * due + keys
        if not self._repeats:
            due_keys = genome_bytes(due_repeats(self._record.history.rows(), start, stop))
            self._repeats = [key for key in due_keys if key not in self._pending]
        repeats = self._repeats[:count]
        if not self._portions.is_sequential:
            del self._repeats[:count]
        if len(repeats) == count:
            return repeats
        return repeats + self._from_search(count - len(repeats) if count else None, log)

    def _move_latest_to_pending(self) -> None:
        if self._latest:
            self._pending.update(self._latest.keys)
            self._latest = None

    def _content_of(self, genomes: Any) -> bytes:
        """Return the bytes of `genomes` if it is an array such as `ask` gives, or one row; otherwise b""."""
        is_like_ours = type(genomes) is np.ndarray and genomes.dtype == _INT64 and genomes.ndim <= 2
        return genomes.tobytes() if is_like_ours and genomes.shape[-1:] == (self.n,) else b""

    def _note(self, genomes: Words, keys: list[bytes], values: Floats) -> None:
        """Give values, in the problem's own direction, to the algorithm and the history.

        `genomes` is (words, individuals), and `keys` has the bytes of each of them. The value of a repeat
        that a sequential algorithm did not choose goes only to the history.
        """
        values = signed(values, self._told.minimize)
        if self._portions.is_sequential and self._repeats and keys == self._repeats[:1]:
            self._repeats.pop(0)  # The algorithm would take this value for that of its own string.
        else:
            self._portions.tell(genomes, values)
        self._told.note(keys, values.tolist())
        if self._told.calls > self._record.history.calls + _TOLD_IN_BULK:
            self._told.flush()

    def _up_to_date(self) -> AbstractContextManager[Log | None]:
        """Return a context that gives the locked log, or None without one, with the search up to date."""
        return _NO_LOG if self._log is None else self._following(self._log)

    @contextmanager
    def _following(self, path: str | Path) -> Iterator[Log]:
        """Lock the log and yield it. If someone else has changed its rows, first start afresh from them."""
        with opened(path, self._space, self._told.minimize, None) as log:
            if self._logged != _content(log):
                self._start(log.rows)
            self._logged = ""  # in case what follows fails
            yield log
            self._logged = _content(log)

    def _not_in(self, log: Log, keys: list[bytes]) -> list[bytes]:
        """Return as many packed strings as `keys`, with new ones in place of those that the log has.

        `keys` are the bytes of packed genomes. Those that the log lacks come first, once each, and the
        algorithm is asked for more to fill the rest. Under noise, a string counts as new unless it has a
        pending or failed row. If the algorithm gives too few in `_TRIES_FOR_NEW_STRINGS` tries, the first of
        `keys` fill the gap.
        """
        self._told.flush()
        taken = {row.key for row in log.rows if math.isnan(row.value) or not self._told.noisy}
        count = len(keys)
        new = list(dict.fromkeys(key for key in keys if key not in taken))
        for _ in range(_TRIES_FOR_NEW_STRINGS):
            if len(new) < count:
                more = genome_bytes(self._portions.ask(count - len(new)))
                new = list(dict.fromkeys(new + [key for key in more if key not in taken]))
        return (new + keys)[:count]

    def _add_rows(self, log: Log, calls: list[tuple[bytes, float]]) -> None:
        """Append a numbered row for each (packed genome, value). The value NaN makes a pending row.

        A genome is given as bytes, and a value in the problem's own direction. The numbers go on from the
        log's last. A log that has no settings yet also gets the algorithm's name and the seed.
        """
        rows = [
            Row(number, key, value, math.isnan(value))
            for number, (key, value) in enumerate(calls, log.last + 1)
        ]
        if rows:
            settings = {"algorithm": self._arguments.algorithm.type, "seed": self._arguments.seed}
            log.add(rows, None if log.settings else settings)

    def _shown(self, genomes: Words) -> Any:
        return for_user(self._space.unpack(genomes), self._space)


def _content(log: Log) -> str:
    return repr([row[:4] for row in log.rows])

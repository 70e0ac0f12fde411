"""An `Optimizer` searches step by step, in a loop of the user's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user, packed
from maxent_eda.core.errors import notices
from maxent_eda.models.learned import Learned
from maxent_eda.optimize.arguments import (
    DEFAULT_ALGORITHM,
    MAX_BATCH,
    Algorithm,
    Arguments,
    UsersSpace,
    whole_argument,
)
from maxent_eda.optimize.asking import Asker
from maxent_eda.optimize.best import Best
from maxent_eda.optimize.log import Log, opened
from maxent_eda.optimize.log_rows import Row
from maxent_eda.optimize.strings import users_fitness, users_genomes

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
        space: The values of each parameter, by name, in place of `n`, `alphabet` and `ones`. A string is
            then a dict.
        alphabet: The number of letters (2), a number for each locus, or the letters as text, such as "ACGT".
        ones: The number of ones that a binary string must have, or [least, most].
        feasible: A cheap function of one string. No string for which it is false is asked for or accepted.
        direction: "maximize" or "minimize".
        noisy: With True, batches include repeats. With "auto", only repeats that you tell can show noise.
        log: A CSV file with a row for each string. People and other processes may fill in its values.
    """

    def __init__(
        self,
        n: int | None = None,
        algorithm: Algorithm = DEFAULT_ALGORITHM,
        seed: int = 1,
        *,
        evaluations: int | str = 5000,
        space: UsersSpace | None = None,
        alphabet: int | Sequence[int] | str | None = None,
        ones: int | Sequence[int] | None = None,
        feasible: Callable[[Any], object] | None = None,
        direction: Literal["maximize", "minimize"] = "maximize",
        noisy: bool | Literal["auto"] = "auto",
        log: str | Path | None = None,
    ) -> None:
        """Start a search, from the rows of `log` if it has any.

        `evaluations` is a plan, for algorithms that pace themselves, and not a limit.
        """
        self._arguments = Arguments(locals(), minimize=direction == "minimize")
        self._space = self._arguments.space
        self.n = self._space.n
        self.direction = direction
        self._log = log
        self._logged = ""  # the rows of the log that the search is up to date with
        self._noticed = ""  # the latest notice about rows that are not used
        self._asker = Asker(self._arguments, [])
        self._latest: _Asked | None = None  # the last batch, which is awaited beside the asker's `pending`
        with self._up_to_date() as opened_log:
            self._log = opened_log.path if opened_log else None

    def ask(self, count: int | None = None) -> Any:
        """Return `count` strings to evaluate, or by default a batch of the algorithm's own size.

        They are a list of dicts with a `space`, a list of `str` if the alphabet is text, and otherwise the
        rows of an int64 array. Strings that were asked for earlier may still be waiting for their values.
        With a log, each string gets a row with an empty fitness. An algorithm that needs each value before
        its next string raises InputError for a `count` above 1. With no new string left, it gives old ones.
        """
        with self._up_to_date() as log:
            portions = self._asker.portions
            if count is not None:
                count = whole_argument("count", count, 1, MAX_BATCH)
                portions.check_count(count, self._arguments.algorithm.type)
            self._move_latest_to_pending()
            keys = self._asker.ask(count, log)
            genomes = packed(keys, self._space)
            shown = self._shown(genomes)
            self._latest = _Asked(genomes, keys, self._content_of(shown))
            if log:
                waiting = {row.key for row in log.rows if row.is_pending and portions.is_sequential}
                self._add_rows(log, [(key, np.nan) for key in keys if key not in waiting], is_pending=True)
        return shown

    def tell(self, genomes: Any, fitness: Any) -> None:
        """Take in the `fitness` of one string or of many, in any order, whether or not they were asked for.

        `genomes` are written as `ask` gives them, and `fitness` has a number for each, in the problem's own
        direction, or None or "failed" where there is none. All that is told before the next `ask()` is one
        generation. With a log, each value fills its string's pending row, or gets a new row. A bad or
        infeasible string, or a bad value, raises InputError, and nothing is taken in.
        """
        told = self._latest  # If it comes back as it was given, it needs no checks or counts.
        if not (told and told.content and told.content == self._content_of(genomes)):
            words = users_genomes(genomes, self._space)
            told = _Asked(words, genome_bytes(words), b"")
        values = users_fitness(fitness, len(told.keys), self._arguments.problem.minimize)
        with self._up_to_date() as log:
            if log:
                self._add_rows(log, log.fill(list(zip(told.keys, values.tolist(), strict=True))))
            self._asker.note(told.genomes, told.keys, values)
            if told is self._latest:
                self._latest = None
                return
            self._move_latest_to_pending()
            for key in told.keys:
                times = self._asker.pending.pop(key, 0)
                if times > 1:
                    self._asker.pending[key] = times - 1

    @property
    def best(self) -> Best | None:
        """The best string of all that were told, or None before any value. Under noise it is an estimate."""
        with self._up_to_date():
            return self._asker.record.best(self._asker.portions.search.learned())

    @property
    def pending(self) -> Any:
        """The strings that were asked for, and have no value yet."""
        with self._up_to_date():
            self._move_latest_to_pending()
            return self._shown(packed(list(self._asker.pending.elements()), self._space))

    @property
    def exhausted(self) -> bool:
        """Whether every allowed string has been told, with a value or as failed."""
        with self._up_to_date():
            return self._asker.is_exhausted

    @property
    def learned(self) -> Learned | None:
        """What the algorithm had found out at the last `ask`, or None if it keeps no model."""
        return self._asker.record.learned(self._asker.portions.search.learned())

    def _move_latest_to_pending(self) -> None:
        if self._latest:
            self._asker.pending.update(self._latest.keys)
            self._latest = None

    def _content_of(self, genomes: Any) -> bytes:
        """Return the bytes of `genomes` if it is an array such as `ask` gives, or one row; otherwise b""."""
        is_like_ours = type(genomes) is np.ndarray and genomes.dtype == _INT64 and genomes.ndim <= 2
        return genomes.tobytes() if is_like_ours and genomes.shape[-1:] == (self.n,) else b""

    def _up_to_date(self) -> AbstractContextManager[Log | None]:
        """Return a context that gives the locked log, or None without one, with the search up to date."""
        return _NO_LOG if self._log is None else self._following(self._log)

    @contextmanager
    def _following(self, path: str | Path) -> Iterator[Log]:
        """Lock the log and yield it. If someone else has changed its rows, first start afresh from them."""
        with opened(path, self._space, self._arguments.problem.minimize, None) as log:
            if self._logged != _content(log):
                self._asker = Asker(self._arguments, log.rows)
                self._latest = None
            if log.unused_notice and log.unused_notice != self._noticed:
                notices.warning("%s", log.unused_notice)
            self._noticed = log.unused_notice
            self._logged = ""  # in case what follows fails
            yield log
            self._logged = _content(log)

    def _add_rows(self, log: Log, calls: list[tuple[bytes, float]], is_pending: bool = False) -> None:
        """Append a numbered row for each (packed genome, value). NaN is the value of a pending or failed one.

        A genome is given as bytes, and a value in the problem's own direction. The numbers go on from the
        log's last. A log that has no settings yet also gets the algorithm's name and the seed.
        """
        rows = [
            Row(number, key, value, is_pending) for number, (key, value) in enumerate(calls, log.last + 1)
        ]
        if rows:
            settings = {"algorithm": self._arguments.algorithm.type, "seed": self._arguments.seed}
            log.add(rows, None if log.settings else settings)

    def _shown(self, genomes: Words) -> Any:
        return for_user(self._space.unpack(genomes), self._space)


def _content(log: Log) -> str:
    return repr([row[:4] for row in log.rows])

"""An `Optimizer` searches step by step, in a loop of the user's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import users_strings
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

_INT64 = np.dtype(np.int64)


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
            The default is 100 with a `space`, and otherwise 5,000.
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
        evaluations: int | str | None = None,
        space: UsersSpace | None = None,
        alphabet: int | Sequence[int] | str | None = None,
        ones: int | Sequence[int] | None = None,
        feasible: Callable[[Any], object] | None = None,
        direction: Literal["maximize", "minimize"] = "maximize",
        noisy: bool | Literal["auto"] = "auto",
        log: str | Path | None = None,
    ) -> None:
        """Start a search, from the rows of `log` if it has any."""
        if evaluations is None:
            evaluations = 5000 if space is None else 100
        self._arguments = Arguments(locals(), minimize=direction == "minimize")
        self._space = self._arguments.space
        self.n = self._space.n
        self.direction = direction
        self._log = log
        self._followed: Log | None = None  # the log as it was when the search was last up to date with it
        self._noticed = ""  # the latest notice about rows that are not used
        self._asker = Asker(self._arguments, [])
        self._latest: list[bytes] = []  # the last batch, which is awaited beside the asker's `pending`
        self._latest_content: bytes | None = None  # of the array that the user got for it
        with self._up_to_date() as opened_log:
            self._log = opened_log.path if opened_log else None

    def ask(self, count: int | None = None) -> Any:
        """Return `count` strings to evaluate, or by default a batch of the algorithm's own size.

        They are a list of dicts with a `space`, a list of `str` if the alphabet is text, and otherwise the
        rows of an int64 array. Strings that were asked for earlier may still be waiting for their values.
        With a log, each string gets a row with an empty fitness. An algorithm that needs each value before
        its next string raises InputError for a `count` above 1. With no new string left, it gives old ones.
        """
        if self._log is None:  # Even an empty `with` would cost a tenth of a sequential algorithm's step.
            return self._ask(count, None)
        with self._up_to_date() as log:
            return self._ask(count, log)

    def tell(self, genomes: Any, fitness: Any) -> None:
        """Take in the `fitness` of one string or of many, in any order, whether or not they were asked for.

        `genomes` are written as `ask` gives them, and `fitness` has a number for each, in the problem's own
        direction, or None or "failed" where there is none. All that is told before the next `ask()` is one
        generation. With a log, each value fills its string's pending row, or gets a new row. A bad or
        infeasible string, or a bad value, raises InputError, and nothing is taken in.
        """
        keys = self._latest  # If it comes back as it was given, it needs no checks or counts.
        if not (keys and self._is_latest(genomes)):
            keys = genome_bytes(users_genomes(genomes, self._space))
        values = users_fitness(fitness, len(keys), self._arguments.problem.minimize)
        if self._log is None:
            self._tell(keys, values, None)
        else:
            with self._up_to_date() as log:
                self._tell(keys, values, log)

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
            return users_strings(list(self._asker.pending.elements()), self._space)

    @property
    def exhausted(self) -> bool:
        """Whether every allowed string has been told, with a value or as failed."""
        with self._up_to_date():
            return self._asker.is_exhausted

    @property
    def learned(self) -> Learned | None:
        """What the algorithm had found out at the last `ask`, or None if it keeps no model."""
        return self._asker.record.learned(self._asker.portions.search.learned())

    def _ask(self, count: int | None, log: Log | None) -> Any:
        portions = self._asker.portions
        if count is not None:
            count = whole_argument("count", count, 1, MAX_BATCH)
            portions.check_count(count, self._arguments.algorithm.type)
        if self._latest:
            self._move_latest_to_pending()
        self._latest = keys = self._asker.ask(count, log)
        shown = users_strings(keys, self._space)
        self._latest_content = shown.tobytes() if type(shown) is np.ndarray else None
        if log:
            new = [key for key in keys if not (portions.is_sequential and key in log.pending)]
            self._add_rows(log, [(key, np.nan) for key in new], is_pending=True)
        return shown

    def _tell(self, keys: list[bytes], values: list[float], log: Log | None) -> None:
        if log:
            self._add_rows(log, log.fill(list(zip(keys, values, strict=True))))
        self._asker.note(keys, values)
        if keys is self._latest:
            self._latest = []
            return
        self._move_latest_to_pending()
        for key in keys:
            times = self._asker.pending.pop(key, 0)
            if times > 1:
                self._asker.pending[key] = times - 1

    def _move_latest_to_pending(self) -> None:
        self._asker.pending.update(self._latest)
        self._latest = []

    def _is_latest(self, genomes: Any) -> bool:
        """Return whether `genomes` is an array equal to the one that `ask` last gave, or to its only row."""
        return (
            type(genomes) is np.ndarray
            and genomes.dtype is _INT64
            and 0 < genomes.ndim <= 2
            and genomes.shape[-1] == self.n
            and genomes.tobytes() == self._latest_content
        )

    @contextmanager
    def _up_to_date(self) -> Iterator[Log | None]:
        """Lock the log and yield it, or None without one.

        If someone else has changed its rows, the search first starts afresh from them.
        """
        if self._log is None:
            yield None
            return
        followed = self._followed
        with opened(self._log, self._space, self._arguments.problem.minimize, None, followed) as log:
            self._followed = None  # in case what follows fails
            if log is not followed and (followed is None or _content(followed) != _content(log)):
                self._asker = Asker(self._arguments, log.rows)
                self._latest = []
            if log.unused_notice and log.unused_notice != self._noticed:
                notices.warning("%s", log.unused_notice)
            self._noticed = log.unused_notice
            yield log
            self._followed = log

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
            log.add(rows, None if log.settings else settings, must_sync=not is_pending)


def _content(log: Log) -> str:
    """Return the log's rows, without their rounding, as a text. NaN equals itself only as text."""
    return repr([(row.call, row.value, row.is_pending) for row in log.rows])

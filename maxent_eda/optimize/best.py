"""`Best` is the result of a search, and `SearchRecord` makes it from the calls."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.genome_text import for_user, genome_texts
from maxent_eda.compute.space import Space
from maxent_eda.models.learned import Learned
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.blackbox.observations import Observations
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.noise import Estimate, estimate_best

_MOST_LAG = 0.02


@dataclass(frozen=True)
class Best:
    """The result that `maximize`, `minimize` and `Optimizer.best` give.

    >>> import maxent_eda as me
    >>> best = me.maximize(lambda x: x.sum(), n=8, evaluations=60)
    >>> best.x.tolist(), best.fitness, best.error
    ([1, 1, 1, 1, 1, 1, 1, 1], 8.0, 0.0)
    >>> best.history["genome"][best.found_at - 1]
    '0b11111111'

    Attributes:
        x: The best string: an int64 array, or a `str` if the alphabet is text.
        fitness: Its value. Under noise, this is an estimate that is free of the luck of the choice.
        evaluations: The number of calls that were made.
        found_at: The number of the first call on `x`, from 1, or 0 if it came with its value in `initial`.
        learned: What the algorithm found out about the function, or None if it keeps no model.
        error: The standard error of `fitness`: 0 without noise, and NaN until that has been settled.
        history: A table of every call.
    """

    x: Any
    fitness: float
    evaluations: int
    found_at: int
    learned: Learned | None
    error: float
    _make_history: Callable[[], dict[str, Array]] = field(repr=False, compare=False)

    @cached_property
    def history(self) -> dict[str, Array]:
        """Columns with a row for each call: `evaluation`, from 1; `genome`, as text; and `fitness`."""
        return self._make_history()


class SearchRecord:
    """Keeps the history of a search, and turns it into the result that the user sees."""

    def __init__(self, observations: Observations, free: int = 0) -> None:
        """Start to keep the history of `observations`, which must have no calls yet.

        Their first `free` values will be ones that the user gave, which do not count as calls.
        """
        self._observations = observations
        self.history = observations.history = History(observations.space.words)
        self.free = free
        self._estimate = Estimate(0, math.nan, math.nan)
        self._estimated_at = 0  # the length of the history at that time

    def best(self, learned: str, may_lag: bool = False) -> Best | None:
        """Return the result so far, or None before the first value.

        `learned` is the algorithm's model as JSON, or "" if it has none. With `may_lag`, a noisy result may
        ignore the last fiftieth of the calls. Asking for it after every call then takes time in proportion to
        the calls, and not to their square.
        """
        seen = self._observations
        seen.flush()
        rows = self.history.rows()
        if not len(rows):
            return None
        if seen.noisy:
            if not may_lag or len(rows) > self._estimated_at * (1 + _MOST_LAG):
                self._estimate = estimate_best(rows["genome"], rows["fitness"])
                self._estimated_at = len(rows)
            call, fitness, error = self._estimate
        else:
            call = self.history.top
            fitness = float(rows["fitness"][call])
            error = 0.0 if seen.is_tested else math.nan
        return Best(
            x=for_user(seen.space.unpack(rows["genome"][call, :, np.newaxis]), seen.space)[0],
            fitness=signed(fitness, seen.minimize),
            evaluations=self.history.calls - self.free,
            found_at=max(0, int(rows["evaluation"][call]) - self.free),
            learned=self.learned(learned),
            error=error,
            _make_history=partial(_table_of_calls, rows, seen.space, seen.minimize, self.free),
        )

    def learned(self, text: str) -> Learned | None:
        """Return the model in the algorithm's JSON `text`, or None if that is empty.

        If it claims to be exact, it is checked against every value in the history, and loses the claim if it
        fails.
        """
        seen = self._observations
        learned = Learned.from_json(text, seen.minimize) if text else None
        if learned is None or not learned.exact:
            return learned
        seen.flush()
        rows = self.history.rows()
        return learned.checked(seen.space.unpack(rows["genome"].T), signed(rows["fitness"], seen.minimize))


def _table_of_calls(rows: Array, space: Space, minimize: bool, free: int) -> dict[str, Array]:
    """Return the columns of `Best.history` from the rows of a `History`, without the first `free`.

    `rows` has the fields `evaluation`, from 1, the packed `genome`, and the maximised `fitness`. The result
    has the same keys. Evaluations up to `free` are values that the user gave, and the rest are numbered again
    from 1. Genomes become text, and with `minimize` the fitness is negated.
    """
    calls = rows[rows["evaluation"] > free]
    texts = []
    if space.letters:
        texts = list(for_user(space.unpack(calls["genome"].T), space))
    elif len(calls):
        written = genome_texts(calls["genome"], np.full(len(calls), space.n), space.alphabet)
        texts = [text.decode() for text in written.tolist()]
    return {
        "evaluation": calls["evaluation"] - free,
        "genome": np.array(texts, object),
        "fitness": signed(calls["fitness"], minimize),
    }

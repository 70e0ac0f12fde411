"""`Best` is the result of a search, and `SearchRecord` makes it from the calls."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.genome_text import for_user, genome_texts
from maxent_eda.compute.space import Space
from maxent_eda.engine.portions import Portions
from maxent_eda.models.learned import Learned
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.blackbox.observations import Observations
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.noise import Estimate, estimate_best

_MOST_LAG = 0.02  # the share of the calls that a callback's estimate may leave out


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
        x: The best string: a dict with a `space`, a `str` if the alphabet is text, or else an int64 array.
        fitness: Its value. Under noise, this is an estimate that is free of the luck of the choice.
        evaluations: The number of calls that were made, with those that failed.
        found_at: The number of the first call on `x`, from 1, or 0 if it came with its value in `initial`.
        learned: What the algorithm found out about the function, or None if it keeps no model.
        error: The standard error of `fitness`: 0 without noise, and NaN until that has been settled.
        failures: The number of calls that failed.
        history: A table of every call.
        importance: How much each parameter or locus matters, or None while no model predicts.
    """

    x: Any
    fitness: float
    evaluations: int
    found_at: int
    learned: Learned | None
    error: float
    failures: int
    _make_history: Callable[[], dict[str, Array]] = field(repr=False, compare=False)
    _find_importance: Callable[[], dict[Any, float] | None] | None = field(repr=False, compare=False)

    @cached_property
    def history(self) -> dict[str, Array]:
        """Columns with a row for each call: `evaluation`, `genome` or each parameter, and `fitness`.

        Evaluations count from 1, a genome is text, and the fitness of a call that failed is NaN.
        """
        return self._make_history()

    @cached_property
    def importance(self) -> dict[Any, float] | None:
        """Each parameter's or locus's share of the variation that the model explains, by name or number.

        It is found when it is first read, from all that the search knows by then.
        """
        return self._find_importance() if self._find_importance else None

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle or copy, which has the importance in place of the whole search."""
        return {"importance": self.importance} | vars(self) | {"_find_importance": None}


class SearchRecord:
    """Keeps the history of a search, and turns it into the result that the user sees."""

    def __init__(self, observations: Observations, portions: Portions, free: int = 0) -> None:
        """Start to keep the history of `observations`, which must have no calls yet.

        `portions` has the algorithm. The first `free` values will be ones that the user gave, which do not
        count as calls.
        """
        self._observations = observations
        self.history = observations.history = History(observations.space.words)
        self._portions = portions
        # A result holds no code of the user's.
        self._plain_space = replace(observations.space, feasible=None)
        self.free = free
        self._estimate = Estimate(0, math.nan, math.nan)
        self._estimated_at = 0  # the length of the history at that time

    def best(
        self, learned: str, may_lag: bool = False, untold: tuple[Words, Floats] | None = None
    ) -> Best | None:
        """Return the result so far, or None before the first value.

        `learned` is the algorithm's model as JSON, or "" if it has none. With `may_lag`, a noisy result may
        ignore the last fiftieth of the calls. Asking for it after every call then takes time in proportion to
        the calls, and not to their square. `untold` is a last batch that the algorithm was not told.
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
        failures = self.history.failures()
        has_model = self._portions.has_importance
        return Best(
            x=for_user(seen.space.unpack(rows["genome"][call, :, np.newaxis]), seen.space)[0],
            fitness=signed(fitness, seen.minimize),
            evaluations=self.history.calls - self.free,
            found_at=max(0, int(rows["evaluation"][call]) - self.free),
            learned=self.learned(learned),
            error=error,
            failures=int((failures["evaluation"] > self.free).sum()),
            _make_history=partial(
                _table_of_calls, rows, failures, self._plain_space, seen.minimize, self.free
            ),
            _find_importance=partial(_importance, self._portions, untold, seen.space) if has_model else None,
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


def with_safe_importance(best: Best) -> Best:
    """Return the result of a search that was interrupted, whose importance is None if its model is broken."""

    def find_importance() -> dict[Any, float] | None:
        with suppress(Exception):
            return best.importance
        return None

    return replace(best, _find_importance=find_importance)


def _importance(
    portions: Portions, untold: tuple[Words, Floats] | None, space: Space
) -> dict[Any, float] | None:
    """Return the algorithm's share for each parameter's name or locus's number, or None if it has none."""
    shares = portions.importance(untold)
    names = [parameter.name for parameter in space.parameters] or range(space.n)
    return None if shares is None else dict(zip(names, shares.tolist(), strict=True))


def _table_of_calls(
    rows: Array, failures: Array, space: Space, minimize: bool, free: int
) -> dict[str, Array]:
    """Return the columns of `Best.history` from the `rows` and `failures` of a `History`.

    Both have the fields `evaluation`, from 1, the packed `genome`, and the maximised `fitness`. Evaluations
    up to `free` are values that the user gave. They are left out, and the rest are numbered again from 1.
    With `minimize` the fitness is negated.
    """
    if len(failures):
        rows = np.concatenate([rows, failures])
        rows = rows[rows["evaluation"].argsort()]
    calls = rows[rows["evaluation"] > free]
    return {
        "evaluation": calls["evaluation"] - free,
        **_string_columns(calls["genome"], space),
        "fitness": signed(calls["fitness"], minimize),
    }


def _string_columns(genomes: Words, space: Space) -> dict[str, Array]:
    """Return packed `genomes`, (calls, words), as a column for each parameter, or as text in `genome`."""
    if space.parameters:
        columns = zip(space.parameters, space.unpack(genomes.T).T, strict=True)
        return {parameter.name: parameter.column(letters) for parameter, letters in columns}
    texts: list[Any] = []
    if space.letters:
        texts = list(for_user(space.unpack(genomes.T), space))
    elif len(genomes):
        written = genome_texts(genomes, np.full(len(genomes), space.n), space.alphabet)
        texts = [text.decode() for text in written.tolist()]
    return {"genome": np.array(texts, object)}

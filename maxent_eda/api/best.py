"""What `maximize` and `minimize` return."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.genome_text import for_user, genome_texts
from maxent_eda.compute.space import Space
from maxent_eda.engine.noisy import ranked
from maxent_eda.models.learned import Learned
from maxent_eda.problems.history import History
from maxent_eda.problems.values import signed
from maxent_eda.stats.intervals import mean_and_error


@dataclass(frozen=True)
class Best:
    x: Any  # an int64 array, or a `str` if the alphabet is a text
    fitness: float  # under noise, the mean of fresh calls on x
    evaluations: int  # how many were spent
    found_at: int  # the first call on x; 0 if it came with its value in `initial`
    learned: Learned | None  # what the algorithm found out about the function, if it keeps a model
    error: float  # the standard error of `fitness`: 0 without noise, NaN if a noisy search was cut short
    _rows: Array = field(repr=False)
    _space: Space = field(repr=False)
    _minimize: bool = field(repr=False)
    _free: int = field(repr=False)

    @cached_property
    def history(self) -> dict[str, Array]:
        """A row for each call: `evaluation`, from 1; `genome`, as text; and `fitness`."""
        space, minimize, free = self._space, self._minimize, self._free
        calls = self._rows[self._rows["evaluation"] > free]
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


class SearchRecord(NamedTuple):
    """A search's history, and what it takes to show that to the user."""

    history: History
    space: Space
    minimize: bool
    free: int = 0  # So many of the first rows are values that the user gave, and no calls.

    def learned(self, text: str) -> Learned | None:
        """Return what the search learned, checked against the values that it was never told too."""
        if not text:
            return None
        if not (learned := Learned.from_json(text, self.minimize)).exact:
            return learned
        rows = self.history.rows()
        return learned.checked(self.space.unpack(rows["genome"].T), signed(rows["fitness"], self.minimize))

    def highest(self, noisy: bool, learned: str = "") -> Best:
        """The single best value. It takes no longer for a long history."""
        top = self.history.top()
        estimate = float(top["fitness"]), math.nan if noisy else 0.0
        return _best(self, learned, top["genome"], estimate, int(top["evaluation"]))

    def best(self, noisy: bool, learned: str, winner: tuple[Words, Floats] | None = None) -> Best | None:
        """From the history alone, so it holds wherever the search was interrupted. None before any value."""
        calls = self.history.rows()
        if not len(calls):
            return None
        if not noisy:
            return self.highest(noisy, learned)
        genome = ranked(calls)[:, 0] if winner is None else winner[0]
        own = calls[(calls["genome"] == genome).all(axis=1)]
        estimate = mean_and_error(winner[1]) if winner else (mean_and_error(own["fitness"])[0], math.nan)
        found_at = int(own["evaluation"][0]) if len(own) else self.history.calls
        return _best(self, learned, genome, estimate, found_at)


def _best(
    record: SearchRecord, learned: str, genome: Words, estimate: tuple[float, float], found_at: int
) -> Best:
    (history, space, minimize, free), (fitness, error) = record, estimate
    return Best(
        x=for_user(space.unpack(genome[:, np.newaxis]), space)[0],
        fitness=signed(fitness, minimize),
        evaluations=history.calls - free,
        found_at=max(0, found_at - free),
        learned=record.learned(learned),
        error=error,
        _rows=history.rows(),
        _space=space,
        _minimize=minimize,
        _free=free,
    )

"""What `maximize` and `minimize` return."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.genome_text import for_user, genome_texts
from maxent_eda.compute.space import Space
from maxent_eda.models.learned import Learned
from maxent_eda.problems.blackbox.objective import Objective
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.noise import Estimate, estimate_best

_MOST_LAG = 0.02


@dataclass(frozen=True)
class Best:
    x: Any  # an int64 array, or a `str` if the alphabet is a text
    fitness: float  # under noise, an estimate that is free of the luck of the choice
    evaluations: int  # how many were spent
    found_at: int  # the first call on x; 0 if it came with its value in `initial`
    learned: Learned | None  # what the algorithm found out about the function, if it keeps a model
    error: float  # the standard error of `fitness`: 0 without noise, NaN until a repeat has tested for noise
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


class SearchRecord:
    """Turns the history of an objective into the result that the user sees."""

    def __init__(self, objective: Objective, minimize: bool, free: int = 0) -> None:
        """The first `free` rows of the history are values that the user gave, and were not calls."""
        assert objective.history is not None
        self._objective = objective
        self._history = objective.history
        self._minimize = minimize
        self.free = free
        self._estimate = Estimate(0, math.nan, math.nan)
        self._estimated_at = 0  # the length of the history at that time

    def best(self, learned: str, may_lag: bool = False) -> Best | None:
        """Return the result so far, or None before the first value. `learned` is the algorithm's JSON.

        With `may_lag`, a noisy result may ignore the last fiftieth of the calls. Asking for it after
        every call then takes time in proportion to the calls, and not to their square.
        """
        objective = self._objective
        objective.flush()
        rows = self._history.rows()
        if not len(rows):
            return None
        if objective.noisy:
            if not may_lag or len(rows) > self._estimated_at * (1 + _MOST_LAG):
                self._estimate = estimate_best(rows["genome"], rows["fitness"])
                self._estimated_at = len(rows)
            call, fitness, error = self._estimate
            row = rows[call]
        else:
            row = self._history.top()
            fitness = float(row["fitness"])
            error = 0.0 if objective.is_tested else math.nan
        return Best(
            x=for_user(objective.space.unpack(row["genome"][:, np.newaxis]), objective.space)[0],
            fitness=signed(fitness, self._minimize),
            evaluations=self._history.calls - self.free,
            found_at=max(0, int(row["evaluation"]) - self.free),
            learned=self.learned(learned),
            error=error,
            _rows=rows,
            _space=objective.space,
            _minimize=self._minimize,
            _free=self.free,
        )

    def learned(self, text: str) -> Learned | None:
        """Read the algorithm's JSON, and check any exact model against every value in the history."""
        if not text:
            return None
        learned = Learned.from_json(text, self._minimize)
        if not learned.exact:
            return learned
        self._objective.flush()
        rows = self._history.rows()
        letters = self._objective.space.unpack(rows["genome"].T)
        return learned.checked(letters, signed(rows["fitness"], self._minimize))

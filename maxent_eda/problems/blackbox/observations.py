"""This module draws conclusions from a black box's values: whether it is noisy, or at its optimum."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Ints
from maxent_eda.compute.space import Space
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blackbox.feasibility import Feasibility, Test
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.rounding_error import BlackBoxRounding

_REMEMBERED_BYTES = 2**23  # of the latest genomes, to notice when one of them gives another value


@dataclass(frozen=True, kw_only=True)
class BlackBox(Problem):
    """A problem that is known only by its values. That of an `Optimizer` has no function to call."""

    optimum: float | None  # as declared, in the problem's own direction
    scale: float | None = None
    noisy: bool | None = False  # None: not known to be, so repeated strings are compared
    load_feasible: Callable[[], Test] | None = None  # gives the user's test of a string
    has_blocks: bool = False
    runs_python: bool = True

    def space(self, n: int | None = None) -> Space:
        space = super().space(n)
        if self.load_feasible is None:
            return space
        return replace(space, feasible=Feasibility(self.load_feasible, space))

    def open(self, seed: int, trials: Ints) -> Landscapes:
        raise NotImplementedError("its user evaluates the strings")


class Observations:
    """Takes in the calls of one trial, wherever they were made. Values are maximised.

    A key is the bytes of a packed genome. The attributes are up to date only after `flush`.
    """

    def __init__(self, problem: BlackBox) -> None:
        """Start with no calls, and with what the problem declares of its optimum and noise."""
        self.space = problem.space()
        self.minimize = problem.minimize
        self._sign = -1.0 if problem.minimize else 1.0
        declared = math.inf if problem.optimum is None else float(problem.optimum)
        optimum = self._sign * declared if math.isfinite(declared) else math.nan
        self.rounding = BlackBoxRounding(self.space.n, optimum, problem.scale)
        self.history: History | None = None
        self.noisy = bool(problem.noisy)
        self.is_tested = problem.noisy is not None  # Noise was declared, or a repeat has tested for it.
        self.failed: set[bytes] = set()  # the strings on which a call has failed
        self.best = -math.inf  # the highest value so far
        self.reached = False  # A noise-free value has reached the optimum.
        self.stop_at = np.array([np.nan])
        self._remembered: dict[bytes, float] | None = {} if problem.noisy is None else None
        self._most_remembered = max(16, _REMEMBERED_BYTES // (128 + 8 * self.space.words))
        # The calls that `flush` has yet to see: a key, its value, the next key, and so on.
        self._unflushed: list[Any] = []
        self._flushed = 0
        # A higher value may be the optimum, so `flush` must see it before the next call.
        self._flush_above = math.inf if math.isnan(optimum) else -math.inf

    @property
    def calls(self) -> int:
        return self._flushed + len(self._unflushed) // 2

    def note(self, keys: list[bytes], values: list[float]) -> None:
        """Queue calls for the next `flush`: the bytes of their packed genomes, and their maximised values.

        The value of a call that failed is NaN. Such a call is counted, but says nothing about noise.
        """
        if len(keys) == 1:
            self._unflushed += keys[0], values[0]
            return
        calls: list[Any] = keys * 2
        calls[::2] = keys
        calls[1::2] = values
        self._unflushed += calls

    def flush(self) -> None:
        """Take in the queued calls of the objective and empty the queue. It does nothing if there are none.

        They are added to the history, if there is one, and inform the rounding tolerance. It updates `best`,
        the highest value; `noisy`, if noise is being tested for and a repeated string gave another value;
        `reached`, whether a noise-free value has reached the optimum; and `stop_at`, the value that then
        counts as it.
        """
        if not self._unflushed:
            return
        keys = self._unflushed[::2]
        values = self._unflushed[1::2]
        if self.history is not None:
            self.history.extend(keys, values, after=self._flushed)
        self._flushed += len(keys)  # Ctrl-C cannot come between this line and the next.
        self._unflushed = []
        if math.isnan(sum(values)):
            has_value = [not math.isnan(value) for value in values]
            self.failed.update(key for key, is_kept in zip(keys, has_value, strict=True) if not is_kept)
            keys = list(compress(keys, has_value))
            values = list(compress(values, has_value))
            if not values:
                return
        self.rounding.observe(values)
        if self._remembered is not None:
            count_if_all_new = len(self._remembered) + len(keys)
            earlier = list(map(self._remembered.setdefault, keys, values))
            self.is_tested |= len(self._remembered) < count_if_all_new
            if earlier != values and not all(map(self.rounding.are_equal, earlier, values)):
                self.noisy = True
                self._remembered = None
            elif len(self._remembered) > self._most_remembered:
                self._remembered = {}
        self.best = max(self.best, max(values))
        optimum = self.rounding.optimum
        if self.noisy or math.isnan(optimum):
            self.reached = False
            self.stop_at[0] = np.nan
            self._flush_above = math.inf
        elif not self.reached:
            self.reached = self.best >= optimum or self.rounding.may_stop_at(self.best)
            self.stop_at[0] = min(self.best, optimum) if self.reached else np.nan
            self._flush_above = self.best

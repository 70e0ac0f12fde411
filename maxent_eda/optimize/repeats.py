"""This module says which strings a noisy search should call again, and when, and makes such calls."""

from contextlib import nullcontext

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.rounds import Rounds
from maxent_eda.problems.blackbox.history import History
from maxent_eda.problems.blackbox.objective import Objective
from maxent_eda.stats.noise import outlier_limit, rank_strings

LEAST_GAP = 12  # calls between one run of repeats and the next
RECENT_CALLS = 256  # among which outliers, or values of only two kinds, are looked for

_MOST_REPEATS = 10  # in one run
_MOST_OUTLIERS = 2  # that are repeated at once


def repeats_between(start: int, stop: int) -> int:
    """Return how often a noisy search repeats its leading string, from call `start` to just before `stop`.

    Calls count from 0. The repeats come in runs, at calls 0, 12, 24, 36 and 48, and then at gaps of a quarter
    of the calls so far. A run has a twelfth of the gap that follows it, but at least 2. The result is the sum
    of the runs in the range, but at most `_MOST_REPEATS`.
    """
    moment = 0
    count = 0
    while moment < stop:
        gap = max(LEAST_GAP, moment // 4)
        if moment >= start:
            count += max(2, gap // LEAST_GAP)
        moment += gap
    return min(count, _MOST_REPEATS)


def due_repeats(calls: Array, start: int, stop: int) -> Words:
    """Return the strings that a noisy search should repeat now, as (words, repeats).

    `calls` are the rows of its `History`, with packed `genome` and maximised `fitness`. The best-ranked
    string comes as often as the schedule of `repeats_between` has repeats from call `start` to just before
    `stop`. Up to two recent strings follow, once each, whose only recent value stands far above the others,
    since that may be rare noise. There may be no repeats.
    """
    count = repeats_between(start, stop)
    repeats: Words = calls["genome"][:0].T
    if count:
        repeats = np.tile(leaders(calls)[:, :1], count)
    recent = calls[-RECENT_CALLS:]
    outliers = recent["genome"][recent["fitness"] > outlier_limit(recent["fitness"])]
    for outlier in outliers[-_MOST_OUTLIERS:]:
        if (recent["genome"] == outlier).all(axis=1).sum() == 1:
            repeats = np.hstack([repeats, outlier[:, np.newaxis]])
    return repeats


def leaders(calls: Array) -> Words:
    """Return the distinct strings of a noisy `History`'s rows, best first, as (words, strings)."""
    if not len(calls):
        return calls["genome"].T
    return calls["genome"][rank_strings(calls["genome"], calls["fitness"]).first_calls].T


def repeatable(calls: Array, failed: set[bytes]) -> Array:
    """Return the rows of a `History` without those of strings that have `failed`, given as packed bytes."""
    if not failed:
        return calls
    kept: Array = calls[np.array([key not in failed for key in genome_bytes(calls["genome"].T)], bool)]
    return kept


class Repeater:
    """Calls strings of one search of `maximize` again, within its budget, without telling the algorithm."""

    def __init__(self, loop: Loop, rounds: Rounds, objective: Objective, history: History) -> None:
        """Begin before the first call of `loop`. What is already in the objective's `history` is free."""
        self.loop = loop
        self.rounds = rounds
        self.given = history.calls
        self._objective = objective
        self._history = history
        self._budget = loop.budget
        self._given_rows = len(history.rows())

    @property
    def spent(self) -> int:
        return self._history.calls - self.given

    @property
    def left(self) -> int:
        return self._budget - self.spent

    def own_calls(self) -> Array:
        """Return the history's rows of this search's own calls, on strings that have never failed."""
        return repeatable(self._history.rows()[self._given_rows :], self._objective.failed)

    def repeatable_calls(self) -> Array:
        """Return all the history's rows on strings that have never failed."""
        return repeatable(self._history.rows(), self._objective.failed)

    def leaders(self) -> Words:
        """Return the distinct strings that may be repeated, best first, as (words, strings)."""
        return leaders(self.repeatable_calls())

    def highest(self) -> Words:
        """Return the string with the highest value in `own_calls`, as (words, 1), or else (words, 0)."""
        # A string that came with its value must not be paid for.
        calls = self.own_calls()
        return calls["genome"][[calls["fitness"].argmax()] if len(calls) else []].T.copy()

    def call(self, genomes: Words, count: int) -> None:
        """Make `count` calls, on the columns of `genomes` in turn, or fewer if they all fail."""
        with self._history.keeping_all() if self._objective.noisy else nullcontext():
            self.rounds.evaluate(genomes, count)

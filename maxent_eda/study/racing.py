"""Choosing among configurations by as few trials as will do. It runs nothing itself.

A search is a generator. It yields the entrants that need trials, and goes on once they have them.
The race is like that of Birattari, Stützle, Paquete and Varrentrapp, "A Racing Algorithm for Configuring
Metaheuristics", with paired t tests in place of Friedman's.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.config.study import Configuration, Metric
from maxent_eda.stats.intervals import t_quantile
from maxent_eda.stats.runtime import Runtimes
from maxent_eda.stats.units import SQUARABLE, safe_unit

# More tuning trials buy a surer choice: the first look comes later, and a drop needs more evidence.
FIRST_TRIALS, FIRST_SHARE = 4, 1 / 10
DROP_LEVEL, TRIALS_AT_THAT_LEVEL = 0.05, 30  # of the one-sided test against the leader
GROWTH = 1.25  # of the trials, from one look at them to the next
SMALLEST_POPULATION = 4
PRECISION = 1.1  # of a bisected population


class Performance(NamedTuple):
    """A value for each trial."""

    fitness: Floats  # as maximised
    evaluations: Ints
    spent: Ints  # those of them that count toward the ERT
    solved: Array
    is_solvable: Array  # the optimum is known and unbeaten, and the objective has no noise
    aocc: Floats  # NaN without bounds

    def first(self, count: int) -> "Performance":
        return Performance._make(column[:count] for column in self)

    @property
    def ert(self) -> float:
        return Runtimes(self.spent.astype(float), self.solved, len(self.solved)).mean


@dataclass(eq=False)
class Entrant:
    configuration: Configuration
    trials: int = 0  # that it is to have had
    performance: Performance = field(init=False)
    # A tiny population may have no fitness for proportional selection to go by. A larger one is then tried.
    may_fail: bool = False
    has_failed: bool = False


class Choice(NamedTuple):
    winner: Entrant
    metric: Metric  # that decided


def race(entrants: Sequence[Entrant], trials: int, metric: Metric) -> Generator[list[Entrant], None, Choice]:
    """The best by the metric. One that is clearly behind the leader gets no more trials."""
    running, level = list(entrants), DROP_LEVEL * min(1, TRIALS_AT_THAT_LEVEL / trials)
    for count in _looks(trials, max(FIRST_TRIALS, int(FIRST_SHARE * trials)), GROWTH):
        yield from _run(running, count)
        performances = [entrant.performance.first(count) for entrant in running]
        usable = _usable(metric, performances)
        losses = _losses(performances, usable)
        leader = _leader(losses, [each.ert for each in performances])
        choice = Choice(running[leader], usable)
        if count < trials and len(running) > 1:
            behind = _are_behind(losses, leader, level)
            running = [entrant for entrant, is_out in zip(running, behind, strict=True) if not is_out]
        if len(running) == 1:
            break
    return choice


def bisect(
    with_population: Callable[[int], Entrant], largest: int, trials: int
) -> Generator[list[Entrant], None, Entrant | None]:
    """The smallest population that solves every trial, or None if none up to `largest` does."""
    failed, size = 0, SMALLEST_POPULATION
    while not (yield from _solves_all(winner := with_population(size), trials, 2 * size <= largest)):
        failed, size = size, 2 * size
        if size > largest:
            return None
    while failed and size > max(PRECISION * failed, failed + 1):
        middle = (failed + size) // 2
        if (yield from _solves_all(entrant := with_population(middle), trials, may_fail=True)):
            size, winner = middle, entrant
        else:
            failed = middle
    return winner


def _solves_all(entrant: Entrant, trials: int, may_fail: bool) -> Generator[list[Entrant], None, bool]:
    for count in _looks(trials, first=1, growth=2):
        entrant.may_fail = may_fail
        yield from _run([entrant], count)
        entrant.may_fail = False
        if entrant.has_failed or not entrant.performance.solved.all():
            return False
    return True


def _looks(trials: int, first: int, growth: float) -> Iterator[int]:
    count = first
    while count < trials:
        yield count
        count = math.ceil(count * growth)
    yield trials


def _run(entrants: list[Entrant], count: int) -> Iterator[list[Entrant]]:
    if short := [entrant for entrant in entrants if entrant.trials < count]:
        for entrant in short:
            entrant.trials = count
        yield short


def _usable(metric: Metric, performances: list[Performance]) -> Metric:
    knows_successes = all(each.is_solvable.all() for each in performances)
    if metric == "evaluations" and not (knows_successes and any(each.solved.any() for each in performances)):
        return "fitness"
    if metric == "aocc" and any(np.isnan(each.aocc).any() for each in performances):
        return "fitness"
    return metric


def _losses(performances: list[Performance], metric: Metric) -> Floats:
    """A row for each entrant and a column for each trial. The best entrant's row has the least mean."""
    if metric == "evaluations":
        # The mean is 0 at the least ERT, and positive at any other.
        least = min(each.ert for each in performances)
        return np.array([each.spent - least * each.solved for each in performances])
    values = np.array([each.aocc if metric == "aocc" else each.fitness for each in performances])
    return -values / safe_unit(values.ravel(), SQUARABLE)


def _leader(losses: Floats, erts: list[float]) -> int:
    """Infinite means would all tie, so the count of trials that ended infeasible comes first.

    The ERT breaks ties, as when every trial ends at the optimum.
    """
    is_infinite = np.isinf(losses)
    infeasible = np.sign(losses).sum(axis=1, where=is_infinite)
    return int(np.lexsort((erts, np.where(is_infinite, 0, losses).mean(axis=1), infeasible))[0])


@np.errstate(invalid="ignore")
def _are_behind(losses: Floats, leader: int, level: float) -> Array:
    """A few differences can be alike by luck, so their variance is at least that among all entrants."""
    entrants, count = losses.shape
    differences, freedom = losses - losses[leader], (entrants - 1) * (count - 1)
    residuals = differences - differences.mean(axis=0)
    pooled = 2 * residuals.var(axis=1).sum() * count / freedom
    errors = np.sqrt(np.fmax(differences.var(axis=1, ddof=1), pooled) / count)
    behind: Array = differences.mean(axis=1) > t_quantile(freedom + 1, 2 * level) * errors
    return behind

"""Chooses among configurations with as few trials as will do. It runs nothing itself.

A search is a generator. It yields the candidates that need trials, and goes on once they have them.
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
FIRST_TRIALS = 4
FIRST_SHARE = 1 / 10
DROP_LEVEL = 0.05  # the level of the one-sided test against the leader
TRIALS_AT_THAT_LEVEL = 30
GROWTH = 1.25  # the factor by which the trials grow from one look at them to the next
SMALLEST_POPULATION = 4
PRECISION = 1.1  # the factor within which bisection finds a population


class Performance(NamedTuple):
    """How one configuration did. Each array has a value for each trial."""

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
class Candidate:
    configuration: Configuration
    trials: int = 0  # how many it is to have had
    performance: Performance = field(init=False)
    # A tiny population may have no fitness for proportional selection to go by. A larger one is then tried.
    may_fail: bool = False
    has_failed: bool = False


class Choice(NamedTuple):
    winner: Candidate
    metric: Metric  # the one that decided


def race(
    candidates: Sequence[Candidate], trials: int, metric: Metric
) -> Generator[list[Candidate], None, Choice]:
    """Race the candidates for up to `trials` trials each. Return the winner and the metric that decided.

    Clear losers drop out early, and the race ends once one is left. Fitness decides if the trials give
    `metric` nothing to go by. Each round yields the candidates whose `trials` have been raised. The caller
    must set the `performance` of each on that many trials before resuming.
    """
    running = list(candidates)
    level = DROP_LEVEL * min(1, TRIALS_AT_THAT_LEVEL / trials)
    for count in _looks(trials, max(FIRST_TRIALS, int(FIRST_SHARE * trials)), GROWTH):
        yield from _run(running, count)
        performances = [candidate.performance.first(count) for candidate in running]
        usable = _usable(metric, performances)
        losses = _losses(performances, usable)
        leader = _leader(losses, [each.ert for each in performances])
        choice = Choice(running[leader], usable)
        if count < trials and len(running) > 1:
            behind = _are_behind(losses, leader, level)
            running = [candidate for candidate, is_out in zip(running, behind, strict=True) if not is_out]
        if len(running) == 1:
            break
    return choice


def bisect(
    with_population: Callable[[int], Candidate], largest: int, trials: int
) -> Generator[list[Candidate], None, Candidate | None]:
    """Return the candidate with the smallest population, to within 10%, that solves all of `trials` trials.

    `with_population(size)` makes a candidate. Sizes double from 4 and are then bisected, and the result is
    None if doubling passes the size `largest` first. Each round yields a list of one candidate. Before
    resuming, the caller must set its `performance` on as many trials as its `trials` says, or `has_failed`.
    """
    failed = 0
    size = SMALLEST_POPULATION
    winner = with_population(size)
    while not (yield from _solves_all(winner, trials, may_fail=2 * size <= largest)):
        failed = size
        size *= 2
        if size > largest:
            return None
        winner = with_population(size)
    while failed and size > max(PRECISION * failed, failed + 1):
        middle = (failed + size) // 2
        candidate = with_population(middle)
        if (yield from _solves_all(candidate, trials, may_fail=True)):
            size = middle
            winner = candidate
        else:
            failed = middle
    return winner


def _solves_all(candidate: Candidate, trials: int, may_fail: bool) -> Generator[list[Candidate], None, bool]:
    """Return whether the candidate finds the optimum in all of `trials` trials, stopping once one fails.

    This yields `[candidate]` with its `trials` raised to 1, 2, 4 and so on, and the caller must then set its
    `performance`. With `may_fail`, the caller may set `has_failed` instead, for a population that has no
    fitness to select by. That counts as not solving.
    """
    for count in _looks(trials, first=1, growth=2):
        candidate.may_fail = may_fail
        yield from _run([candidate], count)
        candidate.may_fail = False
        if candidate.has_failed or not candidate.performance.solved.all():
            return False
    return True


def _looks(trials: int, first: int, growth: float) -> Iterator[int]:
    """Yield growing counts of trials after which to compare results, ending with `trials` itself.

    The counts below `trials` start at `first`. Each is `growth` (above 1) times the last, rounded up.
    """
    count = first
    while count < trials:
        yield count
        count = math.ceil(count * growth)
    yield trials


def _run(candidates: list[Candidate], count: int) -> Iterator[list[Candidate]]:
    """Raise each candidate's `trials` to `count`, and yield the list of those that had fewer, if any had."""
    short = [candidate for candidate in candidates if candidate.trials < count]
    if short:
        for candidate in short:
            candidate.trials = count
        yield short


def _usable(metric: Metric, performances: list[Performance]) -> Metric:
    """Return `metric` if it can rank these candidates' performances, and otherwise "fitness".

    "evaluations" needs a known optimum in every trial, and at least one success. "aocc", the area over the
    convergence curve, needs a value in every trial.
    """
    knows_successes = all(each.is_solvable.all() for each in performances)
    if metric == "evaluations" and not (knows_successes and any(each.solved.any() for each in performances)):
        return "fitness"
    if metric == "aocc" and any(np.isnan(each.aocc).any() for each in performances):
        return "fitness"
    return metric


def _losses(performances: list[Performance], metric: Metric) -> Floats:
    """Return losses of shape (candidates, trials), such that the best by the metric has the least mean.

    `performances` has one entry for each candidate, all with equally many trials. For "fitness" and "aocc", a
    loss is the value negated and scaled. For "evaluations", it is the evaluations spent, less the best
    candidate's expected running time if the trial found the optimum.
    """
    if metric == "evaluations":
        # The mean is 0 at the least ERT, and positive at any other.
        least = min(each.ert for each in performances)
        return np.array([each.spent - least * each.solved for each in performances])
    values = np.array([each.aocc if metric == "aocc" else each.fitness for each in performances])
    return -values / safe_unit(values.ravel(), SQUARABLE)


def _leader(losses: Floats, erts: list[float]) -> int:
    """Return the index of the best candidate, given `losses` of shape (candidates, trials).

    The fewest infinite losses (infeasible trials) win, and a loss of -inf cancels one of +inf. Ties go to the
    least mean loss, with infinite ones as 0, and then to the least of `erts`, which has each candidate's
    expected running time.
    """
    is_infinite = np.isinf(losses)
    infeasible = np.sign(losses).sum(axis=1, where=is_infinite)
    return int(np.lexsort((erts, np.where(is_infinite, 0, losses).mean(axis=1), infeasible))[0])


@np.errstate(invalid="ignore")
def _are_behind(losses: Floats, leader: int, level: float) -> Array:
    """Return, for each row of `losses` (candidates, trials), whether it is clearly worse than row `leader`.

    The result is a boolean array of shape (candidates,), from one-sided paired t tests at the significance
    `level`, such as 0.05. There must be at least two candidates and two trials.
    """
    candidates, count = losses.shape
    differences = losses - losses[leader]
    freedom = (candidates - 1) * (count - 1)
    # A few differences can be alike by luck, so their variance is at least that among all candidates.
    residuals = differences - differences.mean(axis=0)
    pooled = 2 * residuals.var(axis=1).sum() * count / freedom
    errors = np.sqrt(np.fmax(differences.var(axis=1, ddof=1), pooled) / count)
    behind: Array = differences.mean(axis=1) > t_quantile(freedom + 1, 2 * level) * errors
    return behind

"""Stored trials as they stood at a budget, and when each reached its goal: a target, or else the optimum.

Everything in a report is made from what `judge` returns, so nothing else needs to know of the stored budget.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.config.reporting import Target
from maxent_eda.engine.trials import Trials
from maxent_eda.stats.runtime import reached_since
from maxent_eda.store.manifest import StoredPoint

_BOUNDS_ROUNDING = 1e-12  # of their distance. Half-way from 0.1 to 0.7 must not come out above 0.4.


class Terms(NamedTuple):
    """The budget and the target by which the trials at one point are judged."""

    budget: int
    stored_budget: int
    target: Target | None

    @property
    def is_cut(self) -> bool:
        return self.budget < self.stored_budget

    @property
    def goal(self) -> str:
        """The word for what a trial must reach to count as solved."""
        return "optimum" if self.target is None else "target"


@dataclass(frozen=True)
class JudgedTrials(Trials):
    """Here `evaluations_to_optimum` counts to the goal. The populations' curves are whole, as stored."""

    goal: Floats  # the fitness that solves the trial; NaN where unknown
    effort: Array  # the evaluations that the trial adds to the ERT
    has_genome: Array  # False where the trial later found a better string, which replaced it in the store
    stored_best: Floats  # `best_fitness` at the stored budget


def judge(stored: Trials, point: StoredPoint, terms: Terms) -> JudgedTrials:
    """Return the trials of a point as they stood at the budget, with the times at which they were solved."""
    trials = _cut(stored, terms.budget) if terms.is_cut else stored
    goal, margin = _goal(trials, point, terms.target)
    if terms.is_cut or terms.target is not None:
        trials = _timed(trials, goal, margin, point.minimize)
    # A trial that was stopped at an optimum short of the target would have searched on in vain.
    was_stopped = (stored.evaluations_to_optimum > 0) & point.stop_at_optimum
    is_hopeless = was_stopped & (trials.evaluations_to_optimum == 0) & (trials.converged_at == 0)
    return JudgedTrials(
        **trials.columns(),
        goal=goal,
        effort=np.where(is_hopeless, terms.budget, trials.search_evaluations),
        has_genome=trials.improvement_count == stored.improvement_count,
        stored_best=stored.best_fitness,
    )


def _cut(trials: Trials, budget: int) -> Trials:
    """Return the trials without what happened after `budget` evaluations. Their times are not yet redone."""
    is_kept = trials.improvement_at <= budget
    starts = np.cumsum(trials.improvement_count) - trials.improvement_count
    counts = np.add.reduceat(is_kept, starts, dtype=np.int64)
    had_ended = trials.evaluations <= budget
    return replace(
        trials,
        # A noisy function's best value is a lucky draw, and only its final string was called afresh.
        best_fitness=np.where(trials.estimated, np.nan, trials.improvement_to[starts + counts - 1]),
        evaluations=np.minimum(trials.evaluations, budget),
        converged_at=np.where(trials.converged_at < budget, trials.converged_at, 0),
        improvement_count=counts,
        improvement_at=trials.improvement_at[is_kept],
        improvement_to=trials.improvement_to[is_kept],
        learned_length=np.where(had_ended, trials.learned_length, 0),
        learned_text=trials.learned_text[np.repeat(had_ended, trials.learned_length)],
    )


@np.errstate(invalid="ignore")
def _goal(trials: Trials, point: StoredPoint, target: Target | None) -> tuple[Floats, Floats]:
    """Return the fitness that solves each trial, and by how much a value may miss it through rounding."""
    if target is None:
        return trials.optimum, trials.tolerance
    if not isinstance(target, str):
        return np.full(len(trials), target), trials.tolerance
    worst, best = trials.aocc_bounds(point.bounds, point.minimize)
    rest = (100 - float(target.removesuffix("%"))) / 100
    half_span = best / 2 - worst / 2  # Halving first keeps the difference finite.
    if rest == 0:
        return best, trials.tolerance
    goal = 2 * (best / 2 - rest * half_span)
    return goal, np.maximum(trials.tolerance, 2 * _BOUNDS_ROUNDING * np.abs(half_span))


@np.errstate(invalid="ignore", over="ignore")
def _timed(trials: Trials, goal: Floats, margin: Floats, minimize: bool) -> Trials:
    """Return the trials with the evaluations at which they came within `margin` of `goal`, or passed it."""
    counts = trials.improvement_count
    shortfall = (-1 if minimize else 1) * (np.repeat(goal, counts) - trials.improvement_to)
    times = reached_since(shortfall <= np.repeat(margin, counts), trials.improvement_at, np.cumsum(counts))
    return replace(trials, evaluations_to_optimum=np.where(trials.estimated, 0, times))

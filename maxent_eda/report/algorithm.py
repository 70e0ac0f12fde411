"""One algorithm's results at one sweep point, reduced chunk by chunk to what the tables need."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.config.study import Metric, attribute_names
from maxent_eda.engine.trials import Trials, checkpoints, joined_rows
from maxent_eda.report.judged import JudgedTrials, Terms
from maxent_eda.stats.anytime import progress
from maxent_eda.stats.design import CurveIntervals, CurveMeans, Design
from maxent_eda.stats.intervals import UNKNOWN, Interval
from maxent_eda.stats.ranks import midranks
from maxent_eda.stats.runtime import Runtimes
from maxent_eda.stats.units import safe_unit
from maxent_eda.store.manifest import StoredPoint

# These columns of `JudgedTrials` are kept whole. The curves are averaged as they are read.
_PER_TRIAL = (
    "best_genome",
    "best_fitness",
    "optimum",
    "tolerance",
    "estimated",
    "evaluations",
    "evaluations_to_optimum",
    "converged_at",
    "n",
    "goal",
    "effort",
    "has_genome",
    "stored_best",
)
_AOCC_ROUNDING = 1e-12  # Areas this close are equal.


class Curve(NamedTuple):
    """Means over the trials at each checkpoint. A mean that is unknown is NaN."""

    evaluations: Ints
    best: Floats  # (3, checkpoints): the mean best fitness so far, and the two ends of its interval
    progress: Floats  # the ECDF over all targets between the AOCC's bounds, if the AOCC is known
    recorded_at: Ints  # The checkpoints of the rest are those of the stored budget, up to the report's.
    population_mean: Floats
    entropy: Floats
    attributes: list[Floats]  # of a user's class, one for each that `record` names; otherwise empty

    def recorded(self, name: str, record: Sequence[str]) -> Floats:
        """Return at `recorded_at` the curve of one name in the study's `record`, or NaN if it has none."""
        if name == "entropy":
            return self.entropy
        if not self.attributes:
            return np.full(len(self.recorded_at), np.nan)
        return self.attributes[attribute_names(record).index(name)]

    def at_evaluations(self, recorded: Floats) -> Floats:
        """Return a curve that has a value at each of `recorded_at` at `evaluations`, with NaN in its gaps."""
        values = np.full(len(self.evaluations), np.nan)
        is_shared = np.isin(self.recorded_at, self.evaluations)
        values[np.isin(self.evaluations, self.recorded_at)] = recorded[is_shared]
        return values


@dataclass(frozen=True)
class AlgorithmResults:
    """Arrays have a row for each trial. A statistic that needs optima is NaN unless all trials have one."""

    label: str
    design: Design
    sign: int  # 1 when maximising, -1 when minimising
    terms: Terms
    curve: Curve
    is_estimated: bool  # The objective is noisy, so final values are means of fresh calls.
    best_genome: Words
    best_fitness: Floats
    optimum: Floats
    tolerance: Floats
    evaluations: Ints
    evaluations_to_optimum: Ints  # to the goal; 0 for a trial that did not reach it
    converged_at: Ints  # 0 for a trial that did not converge
    n: Ints
    goal: Floats  # These four are as in `JudgedTrials`.
    effort: Ints
    has_genome: Array
    stored_best: Floats
    areas: Floats  # each trial's AOCC

    @property
    def best(self) -> Interval:
        """The mean best fitness."""
        if self.is_estimated:
            return self.design.mean_interval(self.best_fitness)
        return Interval(*self.curve.best[:, -1].tolist())

    @np.errstate(over="ignore")
    def gaps(self, unit: float = 1.0) -> Floats:
        """Return how far short of its optimum each trial ended, divided by `unit`. It may be negative."""
        gaps = self.sign * (self.optimum / unit - self.best_fitness / unit)
        return np.where(np.abs(gaps) <= self.tolerance / unit, 0.0, gaps)

    @property
    @np.errstate(over="ignore", invalid="ignore")
    def beats_optimum(self) -> Array:
        """Whether each trial passed its optimum, even after the report's budget. An estimate passes none."""
        return (self.sign * (self.stored_best - self.optimum) > self.tolerance) & (not self.is_estimated)

    @cached_property
    def gap(self) -> Interval:
        """The mean gap. It is computed in a unit in which no single gap overflows."""
        unit = float(safe_unit(np.concatenate([self.optimum, self.best_fitness])))
        return Interval(*(part * unit for part in self.design.mean_interval(self.gaps(unit))))

    @cached_property
    def knows_optima(self) -> bool:
        return not np.isnan(self.optimum).any()

    @property
    def successes(self) -> int:
        return int(np.count_nonzero(self.evaluations_to_optimum))

    @property
    def success_rate(self) -> float:
        return self.successes / self.design.trials if self.has("evaluations") else math.nan

    @property
    def mostly_succeeds(self) -> bool:
        return self.success_rate >= 0.5

    @property
    def solving_times(self) -> Floats:
        """Each trial's evaluations to the optimum, which are infinite if it did not get there."""
        return np.where(self.evaluations_to_optimum, self.evaluations_to_optimum, np.inf)

    @property
    def median_evaluations_to_optimum(self) -> float:
        median = float(np.median(self.solving_times))
        return median if self.has("evaluations") and math.isfinite(median) else math.nan

    @property
    def converged(self) -> int:
        """The number of trials that could make no new string, and had not reached the optimum."""
        return int(np.count_nonzero(self.converged_at[self.evaluations_to_optimum == 0]))

    @cached_property
    def runtimes(self) -> Runtimes:
        return Runtimes.of(self.design, self.effort, self.evaluations_to_optimum > 0)

    @cached_property
    def ert(self) -> Interval:
        """Return the expected running time, which is the evaluations spent per success, with its interval.

        Without a success the mean is NaN, but the interval has a lower end. All of it is NaN if any trial's
        optimum is unknown or the final fitness is only an estimate.
        """
        if not self.has("evaluations"):
            return UNKNOWN
        return self.runtimes.ert if self.successes else self.runtimes.ert._replace(mean=math.nan)

    @cached_property
    def aocc(self) -> Interval:
        return self.design.mean_interval(self.areas)

    def has(self, metric: Metric) -> bool:
        """Return whether every trial can be judged by the metric."""
        if metric == "aocc":
            return not np.isnan(self.areas).any()
        if metric == "fitness":
            return not np.isnan(self.best_fitness).any()
        return not (self.is_estimated or np.isnan(self.goal).any())

    def score(self, metric: Metric) -> Interval:
        """Return the mean best fitness, the ERT or the mean AOCC, whichever the metric asks for."""
        if metric == "fitness":
            return self.best
        return self.aocc if metric == "aocc" else self.ert

    def direction(self, metric: Metric) -> int:
        """Return 1 if a higher score is better, and -1 if a lower one is."""
        return {"fitness": self.sign, "evaluations": -1, "aocc": 1}[metric]

    def merit(self, metric: Metric) -> float:
        """Return the score with the sign that makes more better, or minus infinity if there is no score."""
        merit = self.direction(metric) * self.score(metric).mean
        return -math.inf if math.isnan(merit) else merit

    def tolerances(self, metric: Metric) -> Floats:
        """Return, for each trial, the distance within which two values of the metric are equal."""
        if metric == "fitness":
            return self.tolerance
        return np.full(self.design.trials, _AOCC_ROUNDING if metric == "aocc" else 0.0)

    def without_optimum(self, trials: Array, point: StoredPoint) -> "AlgorithmResults":
        """Return a copy in which some trials have no known optimum, nor anything that is derived from it.

        `trials` has a boolean for each trial, and is true for those. A target that is a fitness still holds.
        So do the AOCC and a percentage, if `point.bounds` scales them in place of the optimum.
        """
        target = self.terms.target
        needs_optimum = target is None or (isinstance(target, str) and not point.bounds)
        has_no_goal = trials & needs_optimum
        return replace(
            self,
            optimum=np.where(trials, np.nan, self.optimum),
            goal=np.where(has_no_goal, np.nan, self.goal),
            evaluations_to_optimum=np.where(has_no_goal, 0, self.evaluations_to_optimum),
            areas=self.areas if point.bounds else np.where(trials, np.nan, self.areas),
        )


def ranks_by(metric: Metric, algorithms: Sequence[AlgorithmResults]) -> Floats:
    """Return each algorithm's rank by its score, from 1 for the best.

    Scores that are equal but for rounding share their mean rank.
    """
    costs = np.array([-each.merit(metric) for each in algorithms])
    return midranks(costs, np.array([each.tolerances(metric).mean() for each in algorithms]))


@np.errstate(invalid="ignore", over="ignore")
def read_algorithm(
    label: str, point: StoredPoint, design: Design, terms: Terms, chunks: Iterable[JudgedTrials]
) -> AlgorithmResults:
    """Return the summary of one algorithm's trials at a sweep point: its mean curves and final results.

    `chunks` must yield all the trials of the algorithm `label` in order, and is read once. `design` says how
    many trials there are, and which of them share an instance.
    """
    marks = checkpoints(terms.budget)
    stored_marks = checkpoints(terms.stored_budget)
    recorded_at = stored_marks[stored_marks <= terms.budget]
    best = CurveIntervals(design, len(marks))
    means = {name: CurveMeans(design, len(recorded_at)) for name in ("population_mean", "entropy")}
    means["progress"] = CurveMeans(design, len(marks))
    attributes: dict[int, CurveMeans] = defaultdict(lambda: CurveMeans(design, len(recorded_at)))
    kept = defaultdict(list)
    for chunk in chunks:
        for name in _PER_TRIAL:
            kept[name].append(getattr(chunk, name).copy())  # A view would keep the whole chunk alive.
        kept["areas"].append(chunk.aocc(terms.budget, point.bounds, point.minimize))
        latest = latest_at_marks(chunk, marks)
        best.add(int(chunk.trial[0]), latest(chunk.improvement_to))
        means["population_mean"].add(chunk.trial, chunk.population_mean[:, : len(recorded_at)])
        if chunk.entropy.size:
            means["entropy"].add(chunk.trial, chunk.entropy[:, : len(recorded_at)])
        for index in range(chunk.attributes.shape[1]):
            attributes[index].add(chunk.trial, chunk.attributes[:, index, : len(recorded_at)])
        bounds = chunk.aocc_bounds(point.bounds, point.minimize)
        if np.isfinite(bounds).all():
            worst, top = (np.repeat(bound, chunk.improvement_count) for bound in bounds)
            means["progress"].add(chunk.trial, latest(progress(chunk.improvement_to, worst, top)))
    algorithm = AlgorithmResults(
        label=label,
        design=design,
        sign=-1 if point.minimize else 1,
        terms=terms,
        curve=Curve(
            marks,
            best.finish(),
            recorded_at=recorded_at,
            attributes=[mean.finish() for mean in attributes.values()],
            **{name: mean.finish() for name, mean in means.items()},
        ),
        is_estimated=bool(np.concatenate(kept.pop("estimated")).any()),
        best_genome=joined_rows(kept.pop("best_genome")),
        **{name: np.concatenate(parts) for name, parts in kept.items()},
    )
    return algorithm.without_optimum(~np.isfinite(algorithm.optimum), point)


def latest_at_marks(trials: Trials, marks: Ints) -> Callable[[Floats], Floats]:
    """Return a function that looks up each trial's latest value at each of the evaluation counts `marks`.

    It takes a flat array with a value for each improvement, laid out like `trials.improvement_at`, and
    returns (trials, marks): the value of the last improvement made by each mark. `marks` must ascend, and the
    last must be no earlier than any improvement.
    """
    # In the flattened array, each improvement is repeated until the next one starts.
    row_starts = np.repeat(np.arange(len(trials)) * len(marks), trials.improvement_count)
    first_cells = row_starts + np.searchsorted(marks, trials.improvement_at)
    repeats = np.diff(first_cells, append=len(trials) * len(marks))
    return lambda values: np.repeat(values, repeats).reshape(len(trials), len(marks))

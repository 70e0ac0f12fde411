"""One algorithm's results at one sweep point, reduced chunk by chunk to what the tables need."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.config.study import Metric
from maxent_eda.engine.trials import Trials, joined_rows
from maxent_eda.report.curves import Curve, CurveReader
from maxent_eda.stats.design import Design
from maxent_eda.stats.intervals import UNKNOWN, Interval
from maxent_eda.stats.runtime import Runtimes
from maxent_eda.stats.units import safe_unit
from maxent_eda.store.manifest import StoredPoint

# The columns of `Trials` that are kept whole. The curves are reduced as they are read.
_PER_TRIAL = (
    "best_fitness",
    "optimum",
    "tolerance",
    "estimated",
    "evaluations",
    "evaluations_to_optimum",
    "converged_at",
    "search_evaluations",
    "n",
)
_AOCC_ROUNDING = 1e-12  # areas this close are equal


@dataclass(frozen=True)
class AlgorithmResults:
    """Arrays have a row per trial. A statistic that needs optima is NaN unless all trials have one."""

    label: str
    design: Design
    sign: int  # 1 when maximising, -1 when minimising
    curve: Curve
    has_learned: bool
    best_genome: Words
    best_fitness: Floats
    optimum: Floats
    tolerance: Floats
    estimated: Array
    evaluations: Ints
    evaluations_to_optimum: Ints
    converged_at: Ints
    search_evaluations: Ints
    n: Ints
    areas: Floats  # each trial's AOCC
    has_own_bounds: bool  # the AOCC's bounds were set, and do not depend on the optimum

    @cached_property
    def is_estimated(self) -> bool:
        """The objective is noisy. Final values are means of fresh calls, and curves show single calls."""
        return bool(self.estimated.any())

    @property
    def best(self) -> Interval:
        if self.is_estimated:
            return self.design.mean_interval(self.best_fitness)
        curve = self.curve
        return Interval(float(curve.best_mean[-1]), float(curve.best_low[-1]), float(curve.best_high[-1]))

    @property
    def gaps(self) -> Floats:
        """How far each trial ended from its optimum; negative if it beat it, or an estimate is too high."""
        return self._gaps_in(1.0)

    @cached_property
    def gap(self) -> Interval:
        unit = float(safe_unit(np.concatenate([self.optimum, self.best_fitness])))
        return Interval(*(part * unit for part in self.design.mean_interval(self._gaps_in(unit))))

    @np.errstate(over="ignore")
    def _gaps_in(self, unit: float) -> Floats:
        gaps = self.sign * (self.optimum / unit - self.best_fitness / unit)
        return np.where(np.abs(gaps) <= self.tolerance / unit, 0.0, gaps)

    @cached_property
    def knows_optima(self) -> bool:
        return not np.isnan(self.optimum).any()

    @property
    def knows_successes(self) -> bool:
        return self.knows_optima and not self.is_estimated

    @property
    def successes(self) -> int:
        return int(np.count_nonzero(self.evaluations_to_optimum))

    @property
    def success_rate(self) -> float:
        return self.successes / self.design.trials if self.knows_successes else math.nan

    @property
    def mostly_succeeds(self) -> bool:
        return self.success_rate >= 0.5

    @property
    def median_evaluations_to_optimum(self) -> float:
        median = float(np.median(self.solving_times))
        return median if self.knows_optima and math.isfinite(median) else math.nan

    @property
    def solving_times(self) -> Floats:
        """Evaluations to the optimum; infinite for a trial that did not reach it."""
        return np.where(self.evaluations_to_optimum, self.evaluations_to_optimum, np.inf)

    @property
    def converged(self) -> int:
        """How many trials came to where no new string was possible, without having reached the optimum."""
        return int(np.count_nonzero(self.converged_at[self.evaluations_to_optimum == 0]))

    @cached_property
    def runtimes(self) -> Runtimes:
        return Runtimes.of(self.design, self.search_evaluations, self.evaluations_to_optimum > 0)

    @cached_property
    def ert(self) -> Interval:
        """The expected running time: evaluations spent in search of the optimum, per success.

        Without a success it is NaN, and its interval still has a lower end.
        """
        if not self.knows_successes:
            return UNKNOWN
        ert = self.runtimes.ert
        return ert if self.successes else ert._replace(mean=math.nan)

    @cached_property
    def aocc(self) -> Interval:
        return self.design.mean_interval(self.areas)

    def has(self, metric: Metric) -> bool:
        if metric == "aocc":
            return not np.isnan(self.areas).any()
        return metric == "fitness" or self.knows_successes

    def score(self, metric: Metric) -> Interval:
        return self.best if metric == "fitness" else self.aocc if metric == "aocc" else self.ert

    def direction(self, metric: Metric) -> int:
        """1 if a higher score is better, -1 if a lower."""
        return {"fitness": self.sign, "evaluations": -1, "aocc": 1}[metric]

    def tolerances(self, metric: Metric) -> Floats:
        """For each trial, how close two values of the metric are when they are equal."""
        if metric == "fitness":
            return self.tolerance
        return np.full(self.design.trials, _AOCC_ROUNDING if metric == "aocc" else 0.0)

    def without_optimum(self, trials: Array) -> "AlgorithmResults":
        """A copy in which the optimum is unknown where the mask `trials` is set."""
        if not trials.any():
            return self
        unknown = np.full(len(self.curve.evaluations), np.nan)
        progress = self.curve.progress if self.has_own_bounds else unknown
        return replace(
            self,
            optimum=np.where(trials, np.nan, self.optimum),
            evaluations_to_optimum=np.where(trials, 0, self.evaluations_to_optimum),
            areas=self.areas if self.has_own_bounds else np.where(trials, np.nan, self.areas),
            curve=replace(self.curve, progress=progress),
        )


def read_algorithm(
    label: str, point: StoredPoint, design: Design, chunks: Iterable[Trials]
) -> AlgorithmResults:
    curve = CurveReader(point, design)
    kept: dict[str, list[Array]] = {name: [] for name in _PER_TRIAL}
    genomes, areas, has_learned = [], [], False
    for chunk in chunks:
        curve.add(chunk)
        for name, parts in kept.items():
            parts.append(getattr(chunk, name).copy())  # A view would keep the whole chunk alive.
        genomes.append(chunk.best_genome.copy())
        areas.append(chunk.aocc(point.evaluations, point.bounds, point.minimize))
        has_learned |= bool(chunk.learned_length.any())
    algorithm = AlgorithmResults(
        label=label,
        design=design,
        sign=-1 if point.minimize else 1,
        curve=curve.finish(),
        has_learned=has_learned,
        best_genome=joined_rows(genomes),
        areas=np.concatenate(areas),
        has_own_bounds=point.bounds is not None,
        **{name: np.concatenate(parts) for name, parts in kept.items()},
    )
    return algorithm.without_optimum(~np.isfinite(algorithm.optimum))

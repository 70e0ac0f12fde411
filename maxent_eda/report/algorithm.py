"""One algorithm's results at one sweep point, reduced chunk by chunk to what the tables need."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.stats.design import CurveIntervals, CurveMeans, Design
from maxent_eda.stats.intervals import Interval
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
    "n",
)


@dataclass(frozen=True)
class Curve:
    evaluations: Ints
    best_mean: Floats
    best_low: Floats
    best_high: Floats
    population_mean: Floats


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
    n: Ints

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
        median = float(np.median(np.where(self.evaluations_to_optimum, self.evaluations_to_optimum, np.inf)))
        return median if self.knows_optima and math.isfinite(median) else math.nan

    @property
    def ert(self) -> float:
        """The expected running time: evaluations spent in search of the optimum, per success."""
        spent = np.where(self.evaluations_to_optimum, self.evaluations_to_optimum, self.evaluations)
        return int(spent.sum()) / self.successes if self.knows_optima and self.successes else math.nan

    def without_optimum(self, trials: Array) -> "AlgorithmResults":
        """A copy in which the optimum is unknown where the mask `trials` is set."""
        return replace(
            self,
            optimum=np.where(trials, np.nan, self.optimum),
            evaluations_to_optimum=np.where(trials, 0, self.evaluations_to_optimum),
        )


def read_algorithm(
    label: str, point: StoredPoint, design: Design, chunks: Iterable[Trials]
) -> AlgorithmResults:
    marks = checkpoints(point.evaluations)
    best, population = CurveIntervals(design, len(marks)), CurveMeans(design, len(marks))
    kept: dict[str, list[Array]] = {name: [] for name in _PER_TRIAL}
    genomes, has_learned = [], False
    for chunk in chunks:
        best.add(int(chunk.trial[0]), values_at(chunk, marks))
        population.add(chunk.trial, chunk.population_mean)
        for name, parts in kept.items():
            parts.append(getattr(chunk, name).copy())  # A view would keep the whole chunk alive.
        genomes.append(chunk.best_genome.copy())
        has_learned |= bool(chunk.learned_length.any())
    mean, low, high = best.finish()
    algorithm = AlgorithmResults(
        label=label,
        design=design,
        sign=-1 if point.minimize else 1,
        curve=Curve(marks, mean, low, high, population.finish()),
        has_learned=has_learned,
        best_genome=_stack(genomes),
        **{name: np.concatenate(parts) for name, parts in kept.items()},
    )
    return algorithm.without_optimum(~np.isfinite(algorithm.optimum))


def values_at(chunk: Trials, marks: Ints) -> Floats:
    """Each trial's latest improvement at each of the evaluation counts `marks`, as (trials, marks)."""
    # In the flattened result, each improvement is repeated until the next one starts.
    row_starts = np.repeat(np.arange(len(chunk)) * len(marks), chunk.improvement_count)
    first_cells = row_starts + np.searchsorted(marks, chunk.improvement_at)
    cells_filled = np.diff(first_cells, append=len(chunk) * len(marks))
    return np.repeat(chunk.improvement_to, cells_filled).reshape(len(chunk), len(marks))


def _stack(genomes: list[Words]) -> Words:
    """One array of all chunks' genomes, the shorter ones padded with zeros."""
    if len(genomes) == 1:
        return genomes[0]
    words = max(part.shape[1] for part in genomes)
    return np.concatenate([np.pad(part, ((0, 0), (0, words - part.shape[1]))) for part in genomes])

"""Means over trials at each checkpoint, from trials that arrive in chunks."""

from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.stats.anytime import progress
from maxent_eda.stats.design import CurveIntervals, CurveMeans, Design
from maxent_eda.store.manifest import StoredPoint


@dataclass(frozen=True)
class Curve:
    """A value for each checkpoint. What cannot be had is NaN."""

    evaluations: Ints
    best_mean: Floats
    best_low: Floats
    best_high: Floats
    population_mean: Floats
    entropy: Floats
    progress: Floats  # between the AOCC's bounds: the ECDF over all targets


class CurveReader:
    def __init__(self, point: StoredPoint, design: Design) -> None:
        self._point, self._marks = point, checkpoints(point.evaluations)
        self._best = CurveIntervals(design, len(self._marks))
        self._population, self._entropy, self._progress = (
            CurveMeans(design, len(self._marks)) for _ in range(3)
        )
        self._has_bounds = True

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, chunk: Trials) -> None:
        first, counts, values = int(chunk.trial[0]), chunk.improvement_count, chunk.improvement_to
        at_marks = LatestAtMarks(chunk, self._marks)
        self._best.add(first, at_marks(values))
        self._population.add(chunk.trial, chunk.population_mean)
        if chunk.entropy.size:
            self._entropy.add(chunk.trial, chunk.entropy)
        worst, best = chunk.aocc_bounds(self._point.bounds, self._point.minimize)
        self._has_bounds &= bool(np.isfinite([worst, best]).all())
        if self._has_bounds:
            shares = progress(values, np.repeat(worst, counts), np.repeat(best, counts))
            self._progress.add(chunk.trial, at_marks(shares))

    def finish(self) -> Curve:
        best, unknown = self._best.finish(), np.full(len(self._marks), np.nan)
        return Curve(
            evaluations=self._marks,
            best_mean=best[0],
            best_low=best[1],
            best_high=best[2],
            population_mean=self._population.finish(),
            entropy=self._entropy.finish(),
            progress=self._progress.finish() if self._has_bounds else unknown,
        )


class LatestAtMarks:
    """Turns a value for each improvement into each trial's latest one at each mark, as (trials, marks)."""

    def __init__(self, chunk: Trials, marks: Ints) -> None:
        # In the flattened result, each improvement is repeated until the next one starts.
        row_starts = np.repeat(np.arange(len(chunk)) * len(marks), chunk.improvement_count)
        first_cells = row_starts + np.searchsorted(marks, chunk.improvement_at)
        self._cells_filled = np.diff(first_cells, append=len(chunk) * len(marks))
        self._shape = len(chunk), len(marks)

    def __call__(self, values: Floats) -> Floats:
        return np.repeat(values, self._cells_filled).reshape(self._shape)

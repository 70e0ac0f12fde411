"""The four tables of a run, as CSV files and as columns of NumPy arrays."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.bits import genome_texts
from maxent_eda.report.csvfile import write_columns
from maxent_eda.report.points import PointResults, is_number, read_points, value_text
from maxent_eda.store.reader import StoredRun

Block = Sequence[Any]  # some rows, column by column; a column is an array, or one value for all the rows
Table = dict[str, Array]

_BLOCK_LETTERS = 1 << 20  # about how much text a block of trials makes


def _trial_blocks(point: PointResults) -> Iterator[Block]:
    for outcome in point.outcomes:
        trials, gaps = np.arange(point.design.trials), outcome.gaps
        step = 1 + _BLOCK_LETTERS // (100 + int(outcome.n.max()))
        for start in range(0, len(trials), step):
            rows = slice(start, start + step)
            yield (
                outcome.label,
                trials[rows],
                outcome.best_fitness[rows],
                outcome.optimum[rows],
                gaps[rows],
                outcome.evaluations[rows],
                np.ma.masked_equal(outcome.evaluations_to_optimum[rows], 0),
                genome_texts(outcome.best_genome[rows], outcome.n[rows]),
            )


def _curve_blocks(point: PointResults) -> Iterator[Block]:
    for outcome in point.outcomes:
        curve = outcome.curve
        best = curve.best_mean, curve.best_low, curve.best_high
        yield outcome.label, curve.evaluations, *best, curve.population_mean


def _summary_blocks(point: PointResults) -> Iterator[Block]:
    for outcome in point.outcomes:
        solving = outcome.success_rate, outcome.median_evaluations_to_optimum, outcome.ert
        yield outcome.label, point.design.trials, *outcome.best, outcome.gap.mean, *solving


def _comparison_blocks(point: PointResults) -> Iterator[Block]:
    for pair in point.comparisons:
        counts = pair.wins, pair.ties, pair.losses
        yield pair.algorithm, pair.baseline, *pair.difference, pair.p_value, pair.p_holm, *counts


class _Layout(NamedTuple):
    columns: list[str]
    blocks: Callable[[PointResults], Iterator[Block]]


_LAYOUTS = {
    "trials": _Layout(
        [
            "algorithm",
            "trial",
            "best_fitness",
            "optimum",
            "gap",
            "evaluations",
            "evaluations_to_optimum",
            "best_genome",
        ],
        _trial_blocks,
    ),
    "curves": _Layout(
        ["algorithm", "evaluations", "best_mean", "best_ci_low", "best_ci_high", "population_mean"],
        _curve_blocks,
    ),
    "summary": _Layout(
        [
            "algorithm",
            "trials",
            "best_mean",
            "best_ci_low",
            "best_ci_high",
            "gap_mean",
            "success_rate",
            "median_evaluations_to_optimum",
            "ert",
        ],
        _summary_blocks,
    ),
    "comparisons": _Layout(
        [
            "algorithm",
            "baseline",
            "difference",
            "ci_low",
            "ci_high",
            "p_value",
            "p_holm",
            "wins",
            "ties",
            "losses",
        ],
        _comparison_blocks,
    ),
}
CSV_FILES = tuple(f"{name}.csv" for name in _LAYOUTS)


class Results:
    """`trials`, `curves`, `summary` and `comparisons`: each maps the names of a CSV's columns to arrays.

    An empty cell is NaN. A table is built when first used, and needs nothing on disk.
    """

    def __init__(self, name: str, points: list[PointResults]) -> None:
        self.name = name
        self.points = points
        self.swept_keys = list(points[0].settings.swept)

    def __repr__(self) -> str:
        return f"<Results of {self.name!r}: {', '.join(_LAYOUTS)}>"

    @cached_property
    def trials(self) -> Table:
        return self._table("trials")

    @cached_property
    def curves(self) -> Table:
        return self._table("curves")

    @cached_property
    def summary(self) -> Table:
        return self._table("summary")

    @cached_property
    def comparisons(self) -> Table:
        return self._table("comparisons")

    def write_csvs(self, folder: Path) -> None:
        for name in _LAYOUTS:
            write_columns(folder / f"{name}.csv", self._header(name), self._blocks(name))

    def _header(self, name: str) -> list[str]:
        # A key has one name in all four tables, so that they can be joined on it.
        taken = {column for layout in _LAYOUTS.values() for column in layout.columns}
        return [f"sweep.{key}" if key in taken else key for key in self.swept_keys] + _LAYOUTS[name].columns

    def _blocks(self, name: str) -> Iterator[Block]:
        needs_text = {
            key: _needs_text([point.settings.swept[key] for point in self.points]) for key in self.swept_keys
        }
        for point in self.points:
            swept = [
                value_text(value) if needs_text[key] else value for key, value in point.settings.swept.items()
            ]
            for block in _LAYOUTS[name].blocks(point):
                yield *swept, *block

    def _table(self, name: str) -> Table:
        parts: dict[str, list[Array]] = {column: [] for column in self._header(name)}
        for block in self._blocks(name):
            for column, values in zip(parts.values(), np.broadcast_arrays(*map(_array, block)), strict=True):
                column.append(values)
        return {column: np.concatenate(arrays) if arrays else np.empty(0) for column, arrays in parts.items()}


def read_results(run: StoredRun) -> Results:
    """The tables of a run, with nothing written or drawn."""
    return Results(run.manifest.name, read_points(run))


def _needs_text(values: list[Any]) -> bool:
    return not (all(map(is_number, values)) or all(isinstance(value, bool) for value in values))


def _array(column: Any) -> Array:
    if isinstance(column, np.ma.MaskedArray):
        return np.where(column.mask, np.nan, column.data)
    if not isinstance(column, np.ndarray):
        return np.array([column], object if isinstance(column, str) else None)
    if column.dtype.kind == "S":
        return np.array([text.decode() for text in column.tolist()], object)
    return column

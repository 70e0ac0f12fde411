"""The tables of a run, as CSV files and as arrays. A new table is a function and an entry in `LAYOUTS`."""

import json
import math
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.genome_text import genome_texts
from maxent_eda.report.comparison import Comparison
from maxent_eda.report.csvfile import Columns, write_columns
from maxent_eda.report.labels import is_size_key
from maxent_eda.report.points import PointResults
from maxent_eda.store.manifest import StoredPoint

if TYPE_CHECKING:
    from maxent_eda.report.results import Results

Table = dict[str, Array]
Rows = Iterator[tuple[StoredPoint, Columns]]  # each with the point that gives its leading columns

_CHUNK_LETTERS = 1 << 20  # trials.csv is written about this much text at a time


def _trial_rows(point: PointResults) -> Iterator[Columns]:
    for algorithm in point.algorithms:
        trials, gaps = np.arange(point.design.trials), algorithm.gaps
        step = 1 + _CHUNK_LETTERS // (100 + int(algorithm.n.max()))
        for start in range(0, len(trials), step):
            rows = slice(start, start + step)
            yield (
                algorithm.label,
                trials[rows],
                algorithm.best_fitness[rows],
                algorithm.optimum[rows],
                gaps[rows],
                algorithm.evaluations[rows],
                np.ma.masked_equal(algorithm.evaluations_to_optimum[rows], 0),
                genome_texts(algorithm.best_genome[rows], algorithm.n[rows], point.settings.alphabet),
                np.ma.masked_equal(algorithm.converged_at[rows], 0),
            )


def _curve_rows(point: PointResults) -> Iterator[Columns]:
    for algorithm in point.algorithms:
        curve = algorithm.curve
        best = curve.best_mean, curve.best_low, curve.best_high
        yield algorithm.label, curve.evaluations, *best, curve.population_mean, curve.entropy


def _summary_rows(point: PointResults) -> Iterator[Columns]:
    for algorithm in point.algorithms:
        solving = algorithm.success_rate, algorithm.median_evaluations_to_optimum, *algorithm.ert
        best = *algorithm.best, algorithm.gap.mean
        yield algorithm.label, point.design.trials, *best, *solving, algorithm.aocc.mean


def _comparison_rows(comparisons: list[Comparison]) -> Iterator[Columns]:
    for pair in comparisons:
        counts = pair.wins, pair.ties, pair.losses
        yield pair.algorithm, pair.baseline, *pair.difference, pair.p_value, pair.p_holm, *counts


def _aocc_rows(point: PointResults) -> Iterator[Columns]:
    return _comparison_rows(point.aocc_comparisons if point.metric == "aocc" else [])


def _tuning_rows(point: PointResults) -> Iterator[Columns]:
    tunings = point.settings.tuning
    for label in (label for label in point.by_label if label in tunings):
        for tried in tunings[label].tried:
            settings = json.dumps(tried.settings, ensure_ascii=False)
            score = math.nan if tried.score is None else tried.score
            yield label, settings, tried.trials, score, tried.chosen, tunings[label].metric, tried.evaluations


def _scaling_rows(results: "Results") -> Rows:
    for scaling in results.scalings:
        kinds = {"fitted": scaling.sizes, "unsolved": scaling.unsolved, "no known optimum": scaling.unknown}
        # A word comes first, or a spreadsheet might read a date or one long number.
        sizes = "; ".join(f"{kind}: {' '.join(map(str, ns))}" for kind, ns in kinds.items() if ns)
        yield scaling.points[0].settings, (scaling.algorithm, *scaling.exponent, sizes)


def _rank_rows(results: "Results") -> Rows:
    if ranking := results.ranking:
        for label, rank in ranking.mean_ranks.items():
            yield results.points[0].settings, (label, rank, ranking.critical_difference, ranking.friedman_p)


def _at_each_point(rows: Callable[[PointResults], Iterator[Columns]]) -> Callable[["Results"], Rows]:
    return lambda results: ((point.settings, row) for point in results.points for row in rows(point))


class TableLayout(NamedTuple):
    columns: str  # with spaces between them
    rows: Callable[["Results"], Rows]
    leads_with: Callable[[str], bool] = lambda key: True  # which swept keys have a column
    is_optional: bool = True  # it has no file if it has no rows


_TESTED = "ci_low ci_high p_value p_holm wins ties losses"
LAYOUTS = {
    "trials": TableLayout(
        "algorithm trial best_fitness optimum gap evaluations evaluations_to_optimum best_genome "
        "converged_at",
        _at_each_point(_trial_rows),
    ),
    "curves": TableLayout(
        "algorithm evaluations best_mean best_ci_low best_ci_high population_mean entropy_mean",
        _at_each_point(_curve_rows),
    ),
    "summary": TableLayout(
        "algorithm trials best_mean best_ci_low best_ci_high gap_mean success_rate "
        "median_evaluations_to_optimum ert ert_ci_low ert_ci_high aocc",
        _at_each_point(_summary_rows),
    ),
    "comparisons": TableLayout(
        f"algorithm baseline difference {_TESTED}",
        _at_each_point(lambda point: _comparison_rows(point.comparisons)),
        is_optional=False,
    ),
    "runtimes": TableLayout(
        f"algorithm baseline ert_ratio {_TESTED}",
        _at_each_point(lambda point: _comparison_rows(point.runtimes)),
    ),
    "aocc_comparisons": TableLayout(f"algorithm baseline difference {_TESTED}", _at_each_point(_aocc_rows)),
    "tuning": TableLayout(
        "algorithm settings trials score chosen metric evaluations", _at_each_point(_tuning_rows)
    ),
    "scaling": TableLayout(
        "algorithm exponent ci_low ci_high sizes", _scaling_rows, lambda key: not is_size_key(key)
    ),
    "ranks": TableLayout("algorithm mean_rank critical_difference friedman_p", _rank_rows, lambda key: False),
}
# A swept key has the same name in every table, so that they can be joined on it.
COLUMN_NAMES = {column for layout in LAYOUTS.values() for column in layout.columns.split()}


def write_table(name: str, results: "Results", folder: Path) -> None:
    path, (header, rows) = folder / f"{name}.csv", _table(name, results)
    first = list(islice(rows, 1))
    if first or not LAYOUTS[name].is_optional:
        write_columns(path, header, chain(first, rows))


def build_table(name: str, results: "Results") -> Table:
    header, rows = _table(name, results)
    parts: dict[str, list[Array]] = {column: [] for column in header}
    for columns in rows:
        for part, values in zip(parts.values(), np.broadcast_arrays(*map(_array, columns)), strict=True):
            part.append(values)
    return {column: np.concatenate(arrays) if arrays else np.empty(0) for column, arrays in parts.items()}


def _table(name: str, results: "Results") -> tuple[list[str], Iterator[Columns]]:
    """The header, and the rows behind their leading columns."""
    layout, leading = LAYOUTS[name], results.leading
    keys, own = list(filter(layout.leads_with, leading.names)), layout.columns.split()
    if "entropy" not in results.record and own[-1] == "entropy_mean":
        own.pop()
    rows = (
        (*(leading.cell(point, key) for key in keys), *columns[: len(own)])
        for point, columns in layout.rows(results)
    )
    return [*(leading.names[key] for key in keys), *own], rows


def _array(column: Any) -> Array:
    if isinstance(column, np.ma.MaskedArray):
        return np.where(column.mask, np.nan, column.data)
    if not isinstance(column, np.ndarray):
        return np.array([column], object if isinstance(column, str) else None)
    if column.dtype.kind == "S":
        return np.array([text.decode() for text in column.tolist()], object)
    return column

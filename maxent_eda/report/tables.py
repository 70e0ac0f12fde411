"""The tables of a run, as CSV files and as arrays. A new table is a function and an entry in `LAYOUTS`."""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words
from maxent_eda.compute.genome_text import genome_texts
from maxent_eda.compute.parameters import Parameter, as_dicts, as_json
from maxent_eda.compute.space import Space
from maxent_eda.config.study import Metric
from maxent_eda.report.csvfile import Columns, write_columns
from maxent_eda.report.labels import is_size_key
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults
from maxent_eda.report.summary_columns import SUMMARY_COLUMNS
from maxent_eda.report.view import View
from maxent_eda.store.manifest import StoredPoint

Table = dict[str, Array]
Rows = Iterator[tuple[PointResults, Columns]]  # some rows at a time, with the point that they belong to

VIEW_COLUMNS = ("budget", "target")  # Each ends every table of a report that has one.

_CHUNK_LETTERS = 1 << 20  # trials.csv is written about this much text at a time.


class TableLayout(NamedTuple):
    columns: str  # their names, with spaces between them
    rows: Callable[[StudyResults], Rows]
    has_swept_key: Callable[[str], bool] = lambda key: True  # whether that key gets a column in front
    is_optional: bool = True  # It has no file if it has no rows.


def _trial_rows(results: StudyResults) -> Rows:
    """Yield the rows of trials.csv as (point, columns), many trials of one algorithm at a time.

    A column is an array with a value for each of those trials, or one value for them all.
    """
    for point in results.points:
        for algorithm in point.algorithms:
            trials = np.arange(point.design.trials)
            gaps = algorithm.gaps()
            step = 1 + _CHUNK_LETTERS // (100 + int(algorithm.n.max()))
            for start in range(0, len(trials), step):
                rows = slice(start, start + step)
                genomes = _genome_column(algorithm.best_genome[rows], algorithm.n[rows], point.settings)
                genomes[~algorithm.has_genome[rows]] = ""
                columns = (
                    algorithm.label,
                    trials[rows],
                    algorithm.best_fitness[rows],
                    algorithm.optimum[rows],
                    gaps[rows],
                    algorithm.evaluations[rows],
                    np.ma.masked_equal(algorithm.evaluations_to_optimum[rows], 0),
                    genomes,
                    np.ma.masked_equal(algorithm.converged_at[rows], 0),
                )
                yield point, columns


def _genome_column(genomes: Words, lengths: Ints, point: StoredPoint) -> Array:
    """Return the text of each packed genome, (trials, words): a JSON object if the problem has parameters."""
    if not genomes.size:  # Imported trials have none.
        return np.full(len(genomes), b"")
    if not point.parameters:
        return genome_texts(genomes, lengths, point.alphabet)
    parameters = [Parameter(name, tuple(values)) for name, values in point.parameters.items()]
    rows = Space(len(parameters), point.alphabet).unpack(genomes.T)
    return np.array([as_json(string) for string in as_dicts(rows, parameters)], object)


def _improvement_rows(results: StudyResults) -> Rows:
    """Yield a row for each improvement of each trial, and one for its last evaluation if that was none."""
    for point in results.points:
        for label in point.by_label:
            for chunk in point.chunks(label):
                ends = np.cumsum(chunk.improvement_count)
                goes_on = chunk.improvement_at[ends - 1] < chunk.evaluations
                places = ends[goes_on]
                columns = (
                    label,
                    np.repeat(chunk.trial, chunk.improvement_count + goes_on),
                    np.insert(chunk.improvement_at, places, chunk.evaluations[goes_on]),
                    np.insert(chunk.improvement_to, places, chunk.improvement_to[places - 1]),
                )
                yield point, columns


def _in_column_order(record: list[str]) -> list[str]:
    return sorted(record, key=lambda name: name != "entropy")


def _curve_rows(results: StudyResults) -> Rows:
    """Yield the rows of curves.csv, one algorithm at a time."""
    for point in results.points:
        for label, algorithm in point.by_label.items():
            curve = algorithm.curve
            chosen = [curve.recorded(name, results.record) for name in _in_column_order(results.record)]
            recorded = map(curve.at_evaluations, (curve.population_mean, *chosen))
            yield point, (label, curve.evaluations, *curve.best, *recorded)


def _summary_rows(results: StudyResults) -> Rows:
    for point in results.points:
        for label, algorithm in point.by_label.items():
            yield point, (label, *(column.value(algorithm) for column in SUMMARY_COLUMNS))


def _comparison_rows(results: StudyResults, metric: Metric) -> Rows:
    """Yield (point, row) for each pair of algorithms that is compared in the metric at each point.

    A row has the two labels, the difference (for "evaluations", the ratio) and its interval, the raw and
    corrected p, the wins, ties and losses, and A12. For "aocc" there are rows only if that is the metric.
    """
    if metric != "aocc" or results.metric == "aocc":
        for point in results.points:
            for pair in point.compared_by(metric):
                counts = (pair.wins, pair.ties, pair.losses)
                yield point, (*pair.labels, *pair.difference, pair.p_value, pair.p_holm, *counts, pair.a12)


def _tuning_rows(results: StudyResults) -> Rows:
    """Yield (point, row of tuning.csv) for each combination of settings that tuning tried."""
    for point in results.points:
        for label, tuning in point.tunings.items():
            for tried in tuning.tried:
                settings = json.dumps(tried.settings, ensure_ascii=False)
                score = math.nan if tried.score is None else tried.score
                yield (
                    point,
                    (label, settings, tried.trials, score, tried.chosen, tuning.metric, tried.evaluations),
                )


def _scaling_rows(results: StudyResults) -> Rows:
    """Yield (point, row of scaling.csv) for each fit in `results.scalings`.

    The point is that of the fit's smallest size. The row has the algorithm, the exponent, the ends of its
    interval, and a text that lists the sizes.
    """
    for fit in results.scalings:
        kinds = {"fitted": list(fit.erts), "unsolved": fit.unsolved, "no known optimum": fit.unknown}
        # A word comes first, or a spreadsheet might read a date or one long number.
        text = "; ".join(f"{kind}: {' '.join(map(str, sizes))}" for kind, sizes in kinds.items() if sizes)
        yield fit.point, (fit.algorithm, *fit.exponent, text)


def _rank_rows(results: StudyResults) -> Rows:
    if ranking := results.ranking:
        for label, rank in ranking.mean_ranks.items():
            yield results.points[0], (label, rank, ranking.critical_difference, ranking.friedman_p)


_TESTED = "ci_low ci_high p_value p_holm wins ties losses a12"
LAYOUTS = {
    "trials": TableLayout(
        "algorithm trial best_fitness optimum gap evaluations evaluations_to_optimum best_genome "
        "converged_at",
        _trial_rows,
    ),
    "curves": TableLayout(
        "algorithm evaluations best_mean best_ci_low best_ci_high population_mean", _curve_rows
    ),
    "summary": TableLayout("algorithm " + " ".join(column.name for column in SUMMARY_COLUMNS), _summary_rows),
    "comparisons": TableLayout(
        f"algorithm baseline difference {_TESTED}",
        partial(_comparison_rows, metric="fitness"),
        is_optional=False,
    ),
    "runtimes": TableLayout(
        f"algorithm baseline ert_ratio {_TESTED}", partial(_comparison_rows, metric="evaluations")
    ),
    "aocc_comparisons": TableLayout(
        f"algorithm baseline difference {_TESTED}", partial(_comparison_rows, metric="aocc")
    ),
    "tuning": TableLayout("algorithm settings trials score chosen metric evaluations", _tuning_rows),
    "scaling": TableLayout(
        "algorithm exponent ci_low ci_high sizes", _scaling_rows, lambda key: not is_size_key(key)
    ),
    "ranks": TableLayout("algorithm mean_rank critical_difference friedman_p", _rank_rows, lambda key: False),
}
# A run does not write this table, which can be as large as the store.
IMPROVEMENTS = TableLayout("algorithm trial evaluations best_fitness", _improvement_rows)
INTERACTION_COLUMNS = "algorithm trial locus_a locus_b strength unit unseen_r2"
# A swept key avoids all these names, so that all tables can be joined on one name for it.
_COLUMN_NAMES = {column for layout in LAYOUTS.values() for column in layout.columns.split()}


def swept_column(key: str) -> str:
    """Return the name of a swept key's column: `sweep.KEY` if the key, in any case, names another column."""
    return f"sweep.{key}" if key.lower() in _COLUMN_NAMES else key


def write_table(layout: TableLayout, results: StudyResults, path: Path) -> None:
    """Write the table as a CSV file, unless it is optional and has no rows."""
    header, rows = _header_and_rows(layout, results)
    first = list(islice(rows, 1))
    if first or not layout.is_optional:
        write_columns(path, header, chain(first, rows))


def build_table(layout: TableLayout, results: StudyResults) -> Table:
    """Return the table that `layout` describes, filled from `results`, as an array for each column name."""
    header, rows = _header_and_rows(layout, results)
    chunks = [np.broadcast_arrays(*map(_array, columns)) for columns in rows]
    return {
        name: np.concatenate([chunk[index] for chunk in chunks]) if chunks else np.empty(0)
        for index, name in enumerate(header)
    }


def _header_and_rows(layout: TableLayout, results: StudyResults) -> tuple[list[str], Iterator[Columns]]:
    """Return the table's header and its chunks of rows, both with the columns of the swept keys in front.

    A chunk has an item for each column: an array with a value for each row, or one value for all its rows.
    """
    keys = list(filter(layout.has_swept_key, results.points[0].names.csv_cells))
    own = layout.columns.split()
    if layout is LAYOUTS["curves"]:
        own += [f"{name}_mean" for name in _in_column_order(results.record)]
    terms = {} if layout is LAYOUTS["tuning"] else _view_cells(results.view)  # Tuning is as it was run.
    rows = (
        (*(point.names.csv_cells[key] for key in keys), *columns, *terms.values())
        for point, columns in layout.rows(results)
    )
    return list(map(swept_column, keys)) + own + list(terms), rows


def _view_cells(view: View) -> dict[str, Any]:
    """Return by column the budget and the target that the view has, as the user gave them."""
    target = json.dumps(view.target, ensure_ascii=False) if isinstance(view.target, dict) else view.target
    cells = zip(VIEW_COLUMNS, (view.budget, target), strict=True)
    return {name: cell for name, cell in cells if cell is not None}


def _array(column: Any) -> Array:
    """Return a table's column as an array, in which masked numbers are NaN and bytes are decoded to `str`.

    A single value becomes an array of length 1.
    """
    if isinstance(column, np.ma.MaskedArray):
        return np.where(column.mask, np.nan, column.data)
    if not isinstance(column, np.ndarray):
        return np.array([column], object if isinstance(column, str) else None)
    if column.dtype.kind == "S":
        return np.array([text.decode() for text in column.tolist()], object)
    return column

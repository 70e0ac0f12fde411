"""Reads CSV files like improvements.csv, which have a row for each improvement or each evaluation."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.config.limits import MAX_EVALUATIONS
from maxent_eda.core.errors import InputError
from maxent_eda.imported.logs import Files, Log, Run
from maxent_eda.report.labels import name_points, problem_label, value_text
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.tabular.cells import value_in
from maxent_eda.tabular.numerals import check_mark, decimal_mark, plain_number, whole_number
from maxent_eda.tabular.table import Table

_HEAD = 2**20  # characters, which hold the header and enough rows to show the decimal mark
_VALUES = ("best_fitness", "fitness")
_OWN_COLUMNS = ("trial", "evaluations", *_VALUES, "algorithm", "converged_at")
_SYNONYMS = {
    "run": "trial",
    "evaluation": "evaluations",
    "evals": "evaluations",
    "best": "best_fitness",
    "best fitness": "best_fitness",
    "best_so_far": "best_fitness",
    "dimension": "problem.n",
    "n": "problem.n",
}


class CSVLogs:
    """The logs in some CSV files, for the points of one study."""

    def __init__(self, paths: Sequence[Path], files: Files, points: Sequence[StoredPoint]) -> None:
        swept = [names.csv_cells for names in name_points(points)]
        self._labels = list(map(_labels_of, points, swept))
        columns = list(dict.fromkeys(column for labels in self._labels for column in labels))
        short_names = {key.lower().removeprefix("problem."): key.lower() for key in swept[0]}
        synonyms = {
            short: key for short, key in short_names.items() if short not in (*columns, *_OWN_COLUMNS)
        }
        self.logs = [log for path in paths for log in _read(path, files, columns, _SYNONYMS | synonyms)]
        self.algorithms = {log.algorithm for log in self.logs if log.algorithm is not None}
        # Logs are looked up by their algorithm and labels, for each set of columns that some log has filled.
        self._by_labels: dict[tuple[str, ...], dict[Hashable, list[Log]]] = {}
        for log in self.logs:
            of_columns = self._by_labels.setdefault(tuple(log.labels), {})
            of_columns.setdefault((log.algorithm, *log.labels.values()), []).append(log)

    def at(self, index: int, point: StoredPoint, lengths: Sequence[int], algorithm: str) -> list[Log]:
        """Return the algorithm's logs whose labels all agree with point number `index`."""
        variants = [self._labels[index] | {"problem.n": _comparable(str(n))} for n in dict.fromkeys(lengths)]
        found = (
            log
            for columns, logs in self._by_labels.items()
            for labels in variants
            for name in (algorithm, None)
            for log in logs.get((name, *map(labels.get, columns)), [])
        )
        return list(dict.fromkeys(found))

    def wanted(self, index: int, point: StoredPoint, lengths: Sequence[int]) -> dict[str, object]:
        """Return the labels that a log of this point would have, for a message."""
        labels = self._labels[index] | {"problem.n": " or ".join(map(str, lengths))}
        return {column: labels.get(column) for columns in self._by_labels for column in columns}


def _labels_of(point: StoredPoint, swept: dict[str, Any]) -> dict[str, Hashable]:
    """Return what a file's columns may say of this point, whose cells for the swept keys are `swept`."""
    cells = {"problem": problem_label(point), "problem.n": ""}
    cells |= {f"problem.{key}": value_text(value) for key, value in point.problem.items()}
    for key, cell in swept.items():
        cells[f"sweep.{key}" if key.lower() in _OWN_COLUMNS else key] = str(cell)
    return {column.lower(): _comparable(cell) for column, cell in cells.items()}


def _comparable(cell: str) -> str:
    """Return a text that is the same for a cell and for whatever a spreadsheet makes of it."""
    value = value_in(cell.strip().removeprefix("'"))
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:.14g}"
    return str(value)


def _read(path: Path, files: Files, known: list[str], synonyms: dict[str, str]) -> list[Log]:
    """Return a log for each combination of cells in a file's `algorithm` and `known` columns."""
    text = files.text(path)
    head = text[:_HEAD]
    optional = [*_OWN_COLUMNS[2:], *known]
    found = Table(path, ["trial", "evaluations"], optional, synonyms=synonyms, text=head)
    value_column = next((name for name in _VALUES if name in found.columns), None)
    with found.naming_line():
        if value_column is None:
            raise InputError("needs a column `best_fitness`, or `fitness` if it has every evaluation")
        if "evaluations_to_optimum" in found.header:
            raise InputError("has only the end of each trial; `export --to csv` writes their improvements")
    others = [name for name in found.columns[2:] if name not in _VALUES]
    numerals = Table(
        path, [value_column, "trial", "evaluations"], optional, synonyms=synonyms, text=head
    ).preview(1000)
    mark = decimal_mark(numerals, found.separator)
    numeral = next(filter(None, map(plain_number, numerals)), "")
    table = Table(path, ["trial", *others, "evaluations", value_column], synonyms=synonyms, text=text)
    runs = defaultdict(list)
    for (trial, *cells), (line, at, values) in _rows_by_run(table, mark).items():
        named = dict(zip(others, cells, strict=True))
        with table.naming_line(line):
            converged_at = _count(named.pop("converged_at", "") or "0", "converged_at", 0)
        order = np.argsort(at, kind="stable")
        run = Run(
            f"the run that starts at {path}:{line}",
            trial,
            np.asarray(at)[order],
            np.asarray(values)[order],
            value_column == "best_fitness",
            numeral,
            converged_at=converged_at,
        )
        runs[tuple(named.items())].append(run)
    return [_log(path, dict(named), its_runs) for named, its_runs in runs.items()]


def _log(path: Path, cells: dict[str, str], runs: list[Run]) -> Log:
    """Return the log of the runs that have these `cells`, by column. An empty cell says nothing."""
    algorithm = cells.pop("algorithm").removeprefix("'") if "algorithm" in cells else None
    labels: dict[str, Hashable] = {column: _comparable(cell) for column, cell in cells.items() if cell}
    return Log((path,), algorithm, labels, lambda: runs)


def _rows_by_run(table: Table, mark: str) -> dict[tuple[Any, ...], tuple[int, "array[int]", "array[float]"]]:
    """Return each run's first line, evaluations and values, by the cells that come before those in its rows.

    The table's last two columns are the evaluation and the value, and `mark` is its decimal mark.
    """
    runs: dict[tuple[Any, ...], tuple[int, array[int], array[float]]] = {}
    current = None
    with table.naming_line():
        for row in table.rows(refuse_short="The file may be cut short"):
            value = _value(row.pop(), mark)
            count = _count(row.pop(), "evaluations", 1)
            if row != current:
                current = row
                key = (_count(row[0], "trial", 0), *row[1:])
                _, at, values = runs.setdefault(key, (table.line, array("q"), array("d")))
            at.append(count)
            values.append(value)
    return runs


def _count(cell: str, column: str, least: int) -> int:
    """Return the whole number in a cell of this column, or raise InputError."""
    number = int(cell) if cell.isdecimal() and len(cell) < 20 else whole_number(cell)
    if number is None or not least <= number <= MAX_EVALUATIONS:
        raise InputError(f"`{column}` must be a whole number from {least}, without marks, not {cell!r:.40}")
    return int(number)


def _value(cell: str, mark: str) -> float:
    """Return the number in a cell, which may be infinite, or raise InputError."""
    try:
        value: object = float(cell) if mark == "." else None
    except ValueError:
        value = None
    if value is None:
        check_mark(cell, mark)
        number = plain_number(cell)
        value = float(number) if number else value_in(cell)
    if not isinstance(value, float) or math.isnan(value):
        raise InputError(
            f"the fitness must be a number, not {cell!r:.40}; for an infeasible string, write ±inf"
        )
    return value

"""Reads CSV files like improvements.csv, which have a row for each improvement or each evaluation."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.core.errors import InputError
from maxent_eda.imported.csv_rows import careful_rows, count_in, plain_rows
from maxent_eda.imported.logs import Log, Run
from maxent_eda.report.labels import name_points, problem_label, value_text
from maxent_eda.report.tables import swept_column
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.tabular.cells import value_in
from maxent_eda.tabular.numerals import decimal_mark, plain_number
from maxent_eda.tabular.table import Table
from maxent_eda.tabular.text import Files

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

    def at(self, index: int, lengths: Sequence[int], algorithm: str) -> list[Log]:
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

    def wanted(self, index: int, lengths: Sequence[int]) -> dict[str, object]:
        """Return the labels that a log of this point would have, for a message."""
        labels = self._labels[index] | {"problem.n": " or ".join(map(str, lengths))}
        return {column: labels.get(column) for columns in self._by_labels for column in columns}


def _labels_of(point: StoredPoint, swept: dict[str, Any]) -> dict[str, Hashable]:
    """Return what a file's columns may say of this point, whose cells for the swept keys are `swept`."""
    cells = {"problem": problem_label(point), "problem.n": ""}
    cells |= {f"problem.{key}": value_text(value) for key, value in point.problem.items()}
    cells |= {swept_column(key): str(cell) for key, cell in swept.items()}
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
    table = partial(Table, path, synonyms=synonyms)
    head = table(["trial", "evaluations"], [*_OWN_COLUMNS[2:], *known], text=text[:_HEAD])
    value_column = next((name for name in _VALUES if name in head.columns), None)
    with head.naming_line():
        if value_column is None:
            raise InputError("needs a column `best_fitness`, or `fitness` if it has every evaluation")
        if "evaluations_to_optimum" in head.header:
            raise InputError("has only the end of each trial; `export --to csv` writes their improvements")
    others = [name for name in head.columns[2:] if name not in _VALUES]
    columns = ["trial", *others, "evaluations", value_column]
    numerals = table(columns[::-1], text=text[:_HEAD]).preview(1000)
    mark = decimal_mark(numerals, head.separator)
    numeral = next(filter(None, map(plain_number, numerals)), "")
    by_run = plain_rows(head, columns, text) if mark == "." else None
    runs = defaultdict(list)
    for (trial, *cells), rows in (by_run or careful_rows(table(columns, text=text), mark)).items():
        named = dict(zip(others, cells, strict=True))
        converged_at = 0
        if cell := named.pop("converged_at", ""):
            with head.naming_line(rows.line):
                converged_at = count_in(cell, "converged_at", 0)
        at = np.asarray(rows.at)
        order = at.argsort(kind="stable")
        run = Run(
            f"the run that starts at {path}:{rows.line}",
            trial,
            at[order],
            np.asarray(rows.values)[order],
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

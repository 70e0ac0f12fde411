"""Reads the rows of a CSV file of runs, and groups them by run."""

import math
import re
import warnings
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.config.limits import MAX_EVALUATIONS
from maxent_eda.core.errors import InputError
from maxent_eda.tabular.cells import value_in
from maxent_eda.tabular.numerals import check_mark, plain_number, whole_number
from maxent_eda.tabular.table import Table

_CHUNK = 2**22  # characters


class Rows(NamedTuple):
    """The rows of one run, in the order of the file."""

    line: int  # of the first
    at: "array[int]"
    values: "array[float]"


RowsByRun = dict[tuple[Any, ...], Rows]  # by the trial's number, and then the cells of any other columns


def careful_rows(table: Table, mark: str) -> RowsByRun:
    """Read a table as people save it. `mark` is its decimal mark.

    Its columns are the trial, any others, the evaluation and the value.
    """
    runs: RowsByRun = {}
    current = None
    with table.naming_line():
        for row in table.rows(refuse_short="The file may be cut short"):
            value = _value(row.pop(), mark)
            evaluation = count_in(row.pop(), "evaluations", 1)
            if row != current:
                current = row
                key = (count_in(row[0], "trial", 0), *row[1:])
                rows = runs.setdefault(key, Rows(table.line, array("q"), array("d")))
            rows.at.append(evaluation)
            rows.values.append(value)
    return runs


def plain_rows(head: Table, columns: Sequence[str], text: str) -> RowsByRun | None:
    """Return what `careful_rows` would, six times as fast, or None unless each line is a plain, valid row.

    `head` has the header of the file's `text`, and `columns` are as for `careful_rows`.
    """
    kinds = dict.fromkeys(columns, "O") | {"trial": "i8", "evaluations": "i8", columns[-1]: "f8"}
    fields = [(name, kinds[name]) if name in kinds else ("", "U1") for name in head.header]
    if ' "' in text or "\0" in text:  # NumPy would read those otherwise.
        return None
    runs: RowsByRun = {}
    # Some versions of NumPy only warn of a fraction where a whole number belongs.
    with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
        for line, lines in _chunks(text, head.header_line):
            table = np.loadtxt(lines, fields, delimiter=head.separator, quotechar='"', comments=None, ndmin=1)
            trials, *others, at, values = (table[name] for name in columns)
            is_valid = (trials >= 0) & (at >= 1) & (np.maximum(trials, at) <= MAX_EVALUATIONS)
            if len(table) < len(lines) or not is_valid.all() or np.isnan(values).any():
                return None
            changes = np.any([column[1:] != column[:-1] for column in (trials, *others)], axis=0)
            for start, end in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(table)]):
                key = (int(trials[start]), *(column[start].strip() for column in others))
                rows = runs.setdefault(key, Rows(line + start, array("q"), array("d")))
                rows.at.frombytes(at[start:end].tobytes())
                rows.values.frombytes(values[start:end].tobytes())
        return runs
    return None


def count_in(cell: str, column: str, least: int) -> int:
    """Return the whole number in a cell of this column, or raise InputError."""
    number = int(cell) if cell.isdecimal() and len(cell) < 20 else whole_number(cell)
    if number is None or not least <= number <= MAX_EVALUATIONS:
        raise InputError(f"`{column}` must be a whole number from {least}, without marks, not {cell!r:.40}")
    return int(number)


def _chunks(text: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the lines after the first `skipped`, in lists, each with the number of its first line."""
    above = re.match(rf"(.*\n?){{{skipped}}}", text)
    start = above.end() if above else 0
    line = skipped + 1
    while start < len(text):
        end = text.find("\n", start + _CHUNK) + 1 or len(text)
        lines = text[start:end].removesuffix("\n").split("\n")
        if lines[-1].count('"') % 2:  # NumPy would close it.
            raise ValueError("a quote is open")
        yield line, lines
        line += len(lines)
        start = end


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

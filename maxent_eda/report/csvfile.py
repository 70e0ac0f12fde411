"""Writing CSV files whose numbers round-trip and whose text a spreadsheet does not run."""

import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from maxent_eda.compute.arrays import Array
from maxent_eda.core.files import replacing

# Some rows, column by column. A column is an array of numbers, an array of bytes that need no escaping,
# or one value for all the rows.
Columns = Sequence[Any]

# A leading apostrophe stops a spreadsheet from running a formula. Text that starts with an apostrophe
# gets one too, so that removing one always gives the text back.
_NEEDS_APOSTROPHE = re.compile(r"\s*[=+\-@]|[\t\r']")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets also split at semicolons and tabs
_NUMBERS = TypeAdapter(list[Any])  # writes None, NaN and infinities as null


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Replace `path` atomically. None and NaN become empty cells."""
    _write(path, header, (",".join(map(cell, row)) for row in rows))


def write_columns(path: Path, header: Sequence[str], chunks: Iterable[Columns]) -> None:
    """Like `write_csv`, but several times faster than it or the `csv` module on long arrays."""
    _write(path, header, filter(None, map(_lines, chunks)))


def cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value))
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    text = "" if value is None else str(value)
    if _NEEDS_APOSTROPHE.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write(path: Path, header: Sequence[str], lines: Iterable[str]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(cell, header)) + "\n")
        file.writelines(line + "\n" for line in lines)


def _lines(columns: Columns) -> str:
    length = max((len(column) for column in columns if isinstance(column, np.ndarray)), default=1)
    if length == 0:
        return ""
    return "\n".join(map(",".join, zip(*(_cells(column, length) for column in columns), strict=True)))


def _cells(column: Any, length: int) -> Iterable[str]:
    if not isinstance(column, np.ndarray):
        return repeat(cell(column), length)
    if column.dtype.kind == "S":
        return map(bytes.decode, column.tolist())
    return _number_cells(column)


def _number_cells(column: Array) -> list[str]:
    """What `cell` gives for each number, and nothing for a masked one.

    pydantic finds the same digits as `repr`, four times faster, but writes exponents differently.
    """
    numbers = column.tolist()
    cells = _NUMBERS.dump_json(numbers).decode()[1:-1].replace("null", "").split(",")
    if column.dtype.kind == "f":
        sizes = np.abs(column)
        for row in np.flatnonzero(((sizes > 0) & (sizes < 1e-4)) | (sizes >= 1e16)).tolist():
            cells[row] = cell(numbers[row])
    return cells

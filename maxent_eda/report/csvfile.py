"""Writing CSV files whose numbers keep every digit, and whose text a spreadsheet does not run."""

import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from maxent_eda.core.files import replacing

# Some rows, column by column. A column is an array of numbers, an array of bytes that need no escaping,
# an array of other objects, or one value for all the rows.
Columns = Sequence[Any]

# A leading apostrophe stops a spreadsheet from running a formula. Text that starts with an apostrophe
# gets one too, so that removing one always gives the text back.
_NEEDS_APOSTROPHE = re.compile(r"\s*[=+\-@]|[\t\r']")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # Some spreadsheets also split at semicolons and tabs.
_NUMBERS = TypeAdapter(list[Any])  # It writes None, NaN and infinities as null.


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table as a UTF-8 CSV file, in which floats keep every digit.

        from pathlib import Path

        write_csv(Path("gaps.csv"), ["algorithm", "gap"], [("ga", 0.25), ("ea", None)])

    Args:
        path: The file. An earlier one is replaced only once the new one is complete.
        header: The names of the columns.
        rows: A value for each column, row by row. None and NaN become empty cells. Text that a spreadsheet
            would run as a formula gets a leading apostrophe.
    """
    _write(path, header, (",".join(map(_cell, row)) for row in rows))


def write_columns(path: Path, header: Sequence[str], chunks: Iterable[Columns]) -> None:
    """Write a CSV file as `write_csv` does, but from chunks of rows, which is several times faster.

    A chunk has an item for each column: an array with a value for each row, or one value for all its rows.
    """
    _write(path, header, filter(None, map(_lines, chunks)))


def _write(path: Path, header: Sequence[str], lines: Iterable[str]) -> None:
    """Replace the file with the header and the lines, whose cells are already escaped."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_cell, header)) + "\n")
        file.writelines(line + "\n" for line in lines)


def _cell(value: Any) -> str:
    """Return a value as the text of a CSV cell, quoted if need be, and safe from being run as a formula.

    None and NaN give an empty cell, booleans give `true` or `false`, and floats keep every digit.
    """
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value))
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    text = "" if value is None else str(value)
    if _NEEDS_APOSTROPHE.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _lines(columns: Columns) -> str:
    """Return the rows of a chunk as lines of CSV, without a final newline."""
    length = max((len(column) for column in columns if isinstance(column, np.ndarray)), default=1)
    rows = zip(*(_cells(column, length) for column in columns), strict=True) if length else ()
    return "\n".join(map(",".join, rows))


def _cells(column: Any, length: int) -> Iterable[str]:
    """Return the text of a column's `length` CSV cells.

    `column` is one value, which is repeated, or an array of `length` values. Bytes must need no
    escaping. NaN and masked numbers give empty cells.
    """
    if not isinstance(column, np.ndarray):
        return repeat(_cell(column), length)
    values = column.tolist()
    if column.dtype.kind == "S":
        return map(bytes.decode, values)
    if column.dtype.kind == "O":
        return map(_cell, values)
    # pydantic finds the same digits as `repr`, four times faster, but writes exponents differently.
    cells = _NUMBERS.dump_json(values).decode()[1:-1].replace("null", "").split(",")
    if column.dtype.kind == "f":
        sizes = np.abs(column)
        for row in np.flatnonzero(((sizes > 0) & (sizes < 1e-4)) | (sizes >= 1e16)).tolist():
            cells[row] = _cell(values[row])
    return cells

"""This module mends a log whose last line has no line end.

A spreadsheet or an editor may have left it so, and then it is whole. Or a crash cut it as we wrote it.
"""

import csv
from contextlib import suppress

from maxent_eda.core.errors import InputError, notices
from maxent_eda.optimize.log_columns import Cells, GenomeColumn, Outside
from maxent_eda.optimize.log_rows import Notation
from maxent_eda.tabular.table import Table


def mended_last_line(text: str, table: Table, columns: GenomeColumn, minimize: bool, settings: str) -> str:
    """Return what should stand for the last line of a log's `text`, which has no line end.

    `text` is the whole file, and `table` is that text as a table. A line that is whole, or that the program
    cannot have written, is returned with a line end. One that a crash cut after its string is completed, with
    the JSON `settings` as its cell of that name. One that was cut earlier gives "", with a notice. `columns`
    and `minimize` are the problem's. Raise InputError if the line ends in a value that may have been cut.
    """
    lines = [line + "\n" for line in text.split("\n")]
    last = lines[-1]
    if len(lines) <= table.header_line or "check" not in table.header:
        return last  # We never wrote it.
    # The empty line at the end comes as a row of its own, unless a quote is open.
    *rows, end = csv.reader(
        [*lines[table.header_line :], "\n"], delimiter=table.separator, skipinitialspace=True
    )
    is_open = bool(end)
    if "\n" in ("".join(end).removesuffix("\n\n") if is_open else "".join(rows[-1])):
        return last  # None of our rows spans lines.
    cells = dict(zip(table.header, end if is_open else rows[-1], strict=False))
    last_column = list(cells)[-1]
    notation = Notation(columns, minimize, table.header, table.separator, [cells])
    is_unclosed = is_open or (cells[last_column].startswith("{") and not cells[last_column].endswith("}"))
    if last_column == "settings" and is_unclosed and _has_string(cells, notation):
        return notation.line(cells | {"settings": settings})
    is_short = not is_open and len(cells) < len(table.header) and _ends_within_string(cells, notation)
    if is_short or (is_open and last_column in table.columns):  # A user's own column is never ours to cut.
        notices.warning("The last line of %s was cut short, and is left out: %.200s", table.path, last[:-1])
        return ""
    if is_open:
        return last
    try:
        row = notation.row(cells)
    except (InputError, Outside):  # It is named with the other rows.
        return last
    is_unconfirmed = row.rounding or not cells.get("check")
    if (row.rounding and last_column == "fitness") or (is_unconfirmed and notation.may_be_cut(cells)):
        raise InputError(
            f"the file ends with the {last_column} {cells[last_column]!r}. If a crash cut this row short, "
            "delete it; if the value is whole, add a line end"
        )
    if row.is_pending:
        return last
    ours = notation.line(notation.cells(row._replace(rounding=0)) | {"settings": settings})
    return ours if row.evaluation and ours.startswith(last[:-1]) else last


def _has_string(cells: Cells, notation: Notation) -> bool:
    """Return whether the cells have a whole string, even if that is now outside the space."""
    with suppress(InputError):
        with suppress(Outside):
            notation.columns.letters(cells, notation.mark)
        return all(name in cells for name in notation.columns.names)
    return False


def _ends_within_string(cells: Cells, notation: Notation) -> bool:
    """Return whether a line with fewer cells than the header is taken to have lost some of its string."""
    columns = notation.columns
    if not columns.space.parameters:
        return not _has_string(cells, notation)
    if not cells.get("evaluation"):
        return False  # A person typed it.
    if list(cells)[-1] in columns.names and not columns.is_readable(cells, notation.mark):
        return True
    return not _has_string(cells, notation) or notation.may_be_cut(cells)

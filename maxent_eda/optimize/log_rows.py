"""This module turns a row of the log into a line of its file, and back.

A row's value comes before its genome, whose length is known. So a row that a crash has cut is never read as
a shorter number, not even after a spreadsheet has padded it.
"""

import csv
import io
import math
import zlib
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.compute.genome_text import from_text, key_text
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.optimize.strings import check_ones
from maxent_eda.tabular.numerals import check_mark, decimal_mark, may_be_thousands, plain_number, whole_number

COLUMNS = ("evaluation", "fitness", "genome", "check", "settings")

_INFEASIBLE = "infeasible"  # A spreadsheet takes -inf for a formula.
_LEAST_ROUNDING = 5e-324
_FAILED = {"failed", "nan", "na", "n/a", "#n/a"}
_INFINITE = {sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity")}


class Row(NamedTuple):
    evaluation: int  # 0 if it has none
    key: bytes  # the packed genome
    value: float  # in the problem's own direction; NaN if it has none
    is_pending: bool = False  # its cell is empty
    rounding: float = 0.0  # how far the value may be from the function's; 0 if it is as we wrote it


class Notation:
    """Reads and writes rows with one file's columns, separator and decimal mark."""

    def __init__(
        self, space: Space, minimize: bool, header: list[str], separator: str, numbers: list[str]
    ) -> None:
        """Follow a file with these columns, and with the decimal mark that its values, `numbers`, show."""
        self.space = space
        self.header = header
        self.separator = separator
        self._worst = math.inf if minimize else -math.inf
        self._mark = decimal_mark([number.lstrip("'") for number in numbers], separator)

    def row(self, fitness: str, genome: str, evaluation: str, check: str) -> Row:
        """Return the row that has these four cells, or raise InputError if one of them is unclear.

        An empty `fitness` gives a pending row with the value NaN, "failed" gives NaN too, and "infeasible"
        gives the worst infinity. An empty `evaluation` gives 0. `check` is the checksum that the row was
        written with, or "". A value that it does not confirm gets one unit of its last digit as its
        `rounding`. A genome that the space does not allow raises InputError too.
        """
        try:
            letters = from_text(genome, self.space)[np.newaxis]
        except InputError as error:
            raise InputError(f"{error}. If a crash cut this row short, delete it") from None
        check_ones(letters, self.space)
        whole = whole_number(evaluation or "0")
        if whole is None or whole < 0:
            raise InputError(f"the evaluation {evaluation!r:.60} is not a whole number in plain digits")
        if check.isdigit():
            raise InputError(
                f"has the number {check:.60} under `check`. If it is the end of a fitness with a decimal "
                "comma, write a point; otherwise empty the cell"
            )
        row = Row(int(whole), self.space.pack(letters).tobytes(), math.nan, not fitness)
        word = fitness.lower().lstrip("'")
        if not word or word in _FAILED:
            return row
        if word == _INFEASIBLE or word in _INFINITE:
            row = row._replace(value=self._worst if word == _INFEASIBLE else float(word.replace("−", "-")))
            return row if check == _checksum(row) else row._replace(rounding=_LEAST_ROUNDING)
        number = plain_number(word)
        if not number or math.isinf(float(number)):
            raise InputError(
                f"the fitness {fitness!r:.60} is not a plain number. Write one, `{_INFEASIBLE}` or `failed`"
            )
        row = row._replace(value=float(number))
        if check == _checksum(row):
            return row
        if check and (may_be_thousands(word) or number.lstrip("-").isdigit()):
            digits = number.replace(".", "")
            if check == _checksum(row._replace(value=float(digits))):  # The mark was one of thousands.
                return row._replace(value=float(digits))
            _check_point(row, digits, check)
        check_mark(word, self._mark)
        exponent = int(Decimal(number).as_tuple().exponent)
        return row._replace(rounding=max(10.0 ** min(exponent, 300), _LEAST_ROUNDING))

    def cells(self, row: Row) -> dict[str, str]:
        """Return the row's cells by column, without `settings`. A pending row has no `fitness` or `check`."""
        cells = {"evaluation": str(row.evaluation or ""), "genome": key_text(row.key, self.space)}
        if not row.is_pending:
            number = repr(row.value).removesuffix(".0").replace("nan", "failed").replace(".", self._mark)
            cells["fitness"] = _INFEASIBLE if row.value == self._worst else number
            cells["check"] = "" if row.rounding else _checksum(row)
        return cells

    def line(self, cells: Mapping[str, str]) -> str:
        """Return the file's line for these cells, given by column. Other columns are empty."""
        return self.joined([cells.get(name, "") for name in self.header])

    def joined(self, cells: list[str]) -> str:
        """Return the cells as one line of CSV, with its line end."""
        # Between spaces, an empty cell shows only in quotes.
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self.separator == " " else csv.QUOTE_MINIMAL
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n", quoting=quoting).writerow(cells)
        return text.getvalue()


def _check_point(row: Row, digits: str, check: str) -> None:
    """Raise InputError if the checksum `check` shows that the row's value has lost its decimal point.

    `digits` is the fitness cell without any point. It raises if `check` is the row's checksum with 3 to 20 of
    those digits after the point. A spreadsheet with decimal commas takes our point for a mark of thousands:
    1.23456 becomes 123.456.
    """
    for places in range(3, 21):
        written = float(f"{digits}e-{places}")
        if check == _checksum(row._replace(value=written)):
            raise InputError(
                f"the fitness was written as {written!r}, and its decimal point has moved, as when a "
                "spreadsheet expects decimal commas. Restore it, or empty `check` if the change is meant"
            )


def _checksum(row: Row) -> str:
    """Return the checksum that shows whether a row was edited. Its first letter keeps it text."""
    return f"x{zlib.crc32(repr((row.evaluation, row.key, row.value + 0.0)).encode()):08x}"

"""This module turns a row of the log into a line of its file, and back.

A row's value comes before its string, in which a cut shows. So a row that a crash has cut is never read as
a shorter number, not even after a spreadsheet has padded it.
"""

import csv
import io
import math
import zlib
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.core.errors import InputError
from maxent_eda.optimize.log_columns import Cells, GenomeColumn, Outside
from maxent_eda.optimize.strings import check_ones
from maxent_eda.tabular.numerals import check_mark, decimal_mark, may_be_thousands, plain_number, whole_number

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

    @property
    def call(self) -> tuple[int, bytes]:
        """The evaluation's number and its packed genome. Rows with equal ones record the same call."""
        return self.evaluation, self.key

    @property
    def has_failed(self) -> bool:
        return math.isnan(self.value) and not self.is_pending


class Notation:
    """Reads and writes rows with one file's columns, separator and decimal mark."""

    def __init__(
        self, columns: GenomeColumn, minimize: bool, header: list[str], separator: str, rows: Sequence[Cells]
    ) -> None:
        """Follow a file with this header, and with the decimal mark that the numbers in its `rows` show."""
        self.columns = columns
        self.header = header
        self.separator = separator
        self._worst = math.inf if minimize else -math.inf
        names = ["fitness", *columns.names] if columns.space.parameters else ["fitness"]
        self.mark = decimal_mark([row.get(name, "").lstrip("'") for row in rows for name in names], separator)

    def number(self, cells: Cells) -> int:
        """Return the number under `evaluation`, or 0 if that is empty. Raise InputError if it is unclear."""
        evaluation = cells.get("evaluation", "")
        whole = whole_number(evaluation or "0")
        if whole is None or whole < 0:
            raise InputError(f"the evaluation {evaluation!r:.60} is not a whole number in plain digits")
        return int(whole)

    def may_be_cut(self, cells: Cells) -> bool:
        """Return whether a readable row could also be the beginning of a row with another string."""
        return self.columns.may_be_cut(cells, self.header, self.mark)

    def row(self, cells: Cells) -> Row:
        """Return the row that has these cells, or raise InputError if one of them is unclear.

        An empty `fitness` gives a pending row with the value NaN, "failed" gives NaN too, and "infeasible"
        gives the worst infinity. `check` is the checksum that the row was written with, or "". A value that
        it does not confirm gets one unit of its last digit as its `rounding`. A genome with too many or too
        few ones raises InputError too. A string that is infeasible, or has a value that its parameter lacks,
        raises `Outside`.
        """
        space = self.columns.space
        fitness = cells.get("fitness", "")
        check = cells.get("check", "")
        if check.isdigit():
            raise InputError(
                f"has the number {check:.60} under `check`. If it is the end of a fitness with a decimal "
                "comma, write a point; otherwise empty the cell"
            )
        letters = self.columns.letters(cells, self.mark)[np.newaxis]
        check_ones(letters, space)
        if space.feasible and not space.allows_one(letters[0]):
            raise Outside("`feasible` is false for it")
        row = Row(self.number(cells), space.pack(letters).tobytes(), math.nan, not fitness)
        word = fitness.lower().lstrip("'")
        if not word or word in _FAILED:
            return row
        if word == _INFEASIBLE or word in _INFINITE:
            row = row._replace(value=self._worst if word == _INFEASIBLE else float(word.replace("−", "-")))
            return row if check == self._checksum(row) else row._replace(rounding=_LEAST_ROUNDING)
        number = plain_number(word)
        if not number or math.isinf(float(number)):
            raise InputError(
                f"the fitness {fitness!r:.60} is not a plain number. Write one, `{_INFEASIBLE}` or `failed`"
            )
        row = row._replace(value=float(number))
        if check == self._checksum(row):
            return row
        if check and (may_be_thousands(word) or number.lstrip("-").isdigit()):
            digits = number.replace(".", "")
            if check == self._checksum(row._replace(value=float(digits))):  # The mark was one of thousands.
                return row._replace(value=float(digits))
            self._check_point(row, digits, check)
        check_mark(word, self.mark)
        exponent = int(Decimal(number).as_tuple().exponent)
        return row._replace(rounding=max(10.0 ** min(exponent, 300), _LEAST_ROUNDING))

    def cells(self, row: Row) -> dict[str, str]:
        """Return the row's cells by column, without `settings`. A pending row has no `fitness` or `check`."""
        cells = {"evaluation": str(row.evaluation or ""), **self.columns.cells(row.key, self.mark)}
        if not row.is_pending:
            number = repr(row.value).removesuffix(".0").replace("nan", "failed").replace(".", self.mark)
            cells["fitness"] = _INFEASIBLE if row.value == self._worst else number
            cells["check"] = "" if row.rounding else self._checksum(row)
        return cells

    def line(self, cells: Cells) -> str:
        """Return the file's line for these cells, given by column. Other columns are empty."""
        return self.joined([cells.get(name, "") for name in self.header])

    def joined(self, cells: list[str]) -> str:
        """Return the cells as one line of CSV, with its line end."""
        # Between spaces, an empty cell shows only in quotes.
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self.separator == " " else csv.QUOTE_MINIMAL
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n", quoting=quoting).writerow(cells)
        return text.getvalue()

    def _check_point(self, row: Row, digits: str, check: str) -> None:
        """Raise InputError if the checksum `check` shows that the row's value has lost its decimal point.

        `digits` is the fitness cell without any point. It raises if `check` is the row's checksum with 3 to
        20 of those digits after the point. A spreadsheet with decimal commas takes our point for a mark of
        thousands: 1.23456 becomes 123.456.
        """
        for places in range(3, 21):
            written = float(f"{digits}e-{places}")
            if check == self._checksum(row._replace(value=written)):
                raise InputError(
                    f"the fitness was written as {written!r}, and its decimal point has moved, as when a "
                    "spreadsheet expects decimal commas. Restore it, or empty `check` if the change is meant"
                )

    def _checksum(self, row: Row) -> str:
        """Return the checksum that shows whether a row was edited. Its first letter keeps it text."""
        content = row.evaluation, self.columns.identity(row.key), row.value + 0.0
        return f"x{zlib.crc32(repr(content).encode()):08x}"

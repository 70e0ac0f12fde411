"""A row of the log, to and from its cells.

Its value comes before its genome, whose length is known. So a row that a crash has cut is never read as a
shorter number, not even after a spreadsheet has padded it.
"""

import math
import zlib
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.genome_text import from_text, key_text
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.optimize.arguments import check_ones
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


class Notation:
    """How one file writes its rows."""

    def __init__(self, space: Space, minimize: bool, separator: str, numbers: list[str]) -> None:
        """`numbers` are the values that it has so far."""
        self.space, self._worst = space, math.inf if minimize else -math.inf
        self._mark = decimal_mark([number.lstrip("'") for number in numbers], separator)

    def row(self, fitness: str, genome: str, evaluation: str, check: str) -> Row:
        try:
            letters = np.array([from_text(genome, self.space)], np.uint8)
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
            return row if check == _check(row) else row._replace(rounding=_LEAST_ROUNDING)
        if not (number := plain_number(word)) or math.isinf(float(number)):
            raise InputError(
                f"the fitness {fitness!r:.60} is not a plain number. Write one, `{_INFEASIBLE}` or `failed`"
            )
        row = row._replace(value=float(number))
        if check == _check(row):
            return row
        if check and (may_be_thousands(word) or number.lstrip("-").isdigit()):
            digits = number.replace(".", "")
            if check == _check(thousands := row._replace(value=float(digits))):
                return thousands
            _check_point(row, digits, check)
        check_mark(word, self._mark)
        exponent = int(Decimal(number).as_tuple().exponent)
        return row._replace(rounding=max(10.0 ** min(exponent, 300), _LEAST_ROUNDING))

    def cells(self, row: Row) -> dict[str, str]:
        cells = {"evaluation": str(row.evaluation or ""), "genome": key_text(row.key, self.space)}
        if not row.is_pending:
            cells |= {"fitness": self._value_text(row.value), "check": "" if row.rounding else _check(row)}
        return cells

    def _value_text(self, value: float) -> str:
        text = (
            _INFEASIBLE if value == self._worst else repr(value).removesuffix(".0").replace("nan", "failed")
        )
        return text.replace(".", self._mark)


def _check_point(row: Row, digits: str, check: str) -> None:
    """A spreadsheet with decimal commas takes our point for a mark of thousands: 1.23456 becomes 123.456."""
    for places in range(3, 21):
        if check == _check(row._replace(value=(written := float(f"{digits}e-{places}")))):
            raise InputError(
                f"the fitness was written as {written!r}, and its decimal point has moved, as when a "
                "spreadsheet expects decimal commas. Restore it, or empty `check` if the change is meant"
            )


def _check(row: Row) -> str:
    """It shows whether a row is still as we wrote it. The letter keeps it text in a spreadsheet."""
    return f"x{zlib.crc32(repr((row.evaluation, row.key, row.value + 0.0)).encode()):08x}"

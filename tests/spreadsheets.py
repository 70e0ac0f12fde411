"""Rows as spreadsheets in several countries save them."""

import csv
import io
from typing import NamedTuple

from hypothesis import strategies as st


class Spreadsheet(NamedTuple):
    separator: str
    decimal_mark: str
    thousands_mark: str

    def csv(self, rows):
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n").writerows(
            map(self._cell, row) for row in rows
        )
        return text.getvalue()

    def may_be_unclear(self, numbers):
        """Whether one of them looks like 1,500 or 1.500."""
        cells = [self._cell(abs(number)) for number in numbers]
        return any(5 <= len(cell) <= 7 and cell[-4] in ".," and cell[0] != "0" for cell in cells)

    def _cell(self, value):
        marks = str.maketrans({".": self.decimal_mark, ",": self.thousands_mark})
        return value if isinstance(value, str) else f"{value:,.10g}".translate(marks)


SPREADSHEETS = st.sampled_from(
    [
        *(Spreadsheet(separator, ".", mark) for separator in ",\t" for mark in ("", ",")),
        *(Spreadsheet(separator, ",", mark) for separator in ",;\t" for mark in ("", "\xa0", "\u202f")),
        Spreadsheet(";", ".", "'"),
        Spreadsheet(";", ",", " "),
        Spreadsheet(";", ",", "."),
    ]
)
VALUES = st.builds(
    lambda whole, scale: whole / scale, st.integers(-99_999, 99_999), st.sampled_from([1, 4, 8])
)

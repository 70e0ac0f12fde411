"""This module reads numbers in data files, as programs, people and spreadsheets write them."""

import re
from collections.abc import Collection
from decimal import Decimal

from maxent_eda.core.errors import InputError

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,4})?")
_GROUPED = re.compile(
    r"[-+]?(?!0)\d{1,3}(?P<mark>[.,'’_\s])\d{3}(?:(?P=mark)\d{3})*"
    r"(?P<decimals>(?!(?P=mark))[.,]\d+)?"
)
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?(?!0)\d{1,3}[.,]\d{3}")
_MOST_DIGITS = 18


def plain_number(text: str) -> str | None:
    """Return a number's text in the form that `float` reads, or None if it is no number.

    A lone point or comma is the decimal mark, so "1,500" gives "1.500". Clear thousands marks, as in "1 000"
    or "1,234.5", are removed. "inf" and "nan" give None. So does "1.234.567", since that is what a German
    spreadsheet makes of 1.234567.
    """
    text = text.replace("−", "-")
    if _NUMBER.fullmatch(text):
        return text.replace(",", ".")
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped["decimals"] or grouped["mark"] not in ".,"):
        return text.replace(grouped["mark"], "").replace(",", ".")
    return None


def may_be_thousands(text: str) -> bool:
    """Return whether a text such as 1,500 or 1.500 could have either a decimal mark or a thousands mark."""
    return bool(_MAY_BE_THOUSANDS.fullmatch(text))


def decimal_mark(cells: Collection[str], separator: str) -> str:
    """Return "." or ",", whichever the numbers in a column's `cells` use as their decimal mark.

    A cell such as 1,500, whose mark may be for thousands, shows neither. If the cells show both or neither,
    return "," where the file's `separator` is ";", and else ".".
    """
    clear = (cell for cell in set(cells) if not may_be_thousands(cell) and plain_number(cell))
    marks = {max(".,", key=cell.rfind) for cell in clear if "." in cell or "," in cell}
    if len(marks) == 1:
        return marks.pop()
    return "," if separator == ";" else "."


def check_mark(text: str, mark: str) -> None:
    """Raise InputError for a text such as 1,500 or 1.500, unless it has the file's decimal `mark`."""
    if may_be_thousands(text) and text[-4] != mark:
        whole = text[:-4] + text[-3:]
        decimal = text[:-4] + mark + text[-3:]
        raise InputError(f"{text} is ambiguous, as it may be in thousands; write {whole} or {decimal}")


def whole_number(text: str) -> Decimal | None:
    """Return the whole number, of at most 18 digits, that a text such as 1.0, 1E+00 or 1 000 is, or None.

    1.000 gives None, since it may be one or a thousand.
    """
    plain = plain_number(text)
    if plain is None or may_be_thousands(text):
        return None
    number = Decimal(plain)
    return number if number.adjusted() < _MOST_DIGITS and number == int(number) else None

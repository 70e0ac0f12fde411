"""This module writes a Python value as a CSV cell that survives a spreadsheet, and reads it back."""

import json
import re
from contextlib import suppress

from maxent_eda.tabular.numerals import plain_number

Value = bool | int | float | str | None

# As spreadsheets in some languages, pandas and R write them.
_TRUE = ("true", "wahr", "vrai", "vero", "waar", "verdadero", "verdadeiro")
_FALSE = ("false", "falsch", "faux", "falso", "onwaar")
_MISSING = ("", "None", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "null", "NULL")  # Na is sodium.
_INFINITE = re.compile(r"(?i)[-+]?inf(inity)?")
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?)"
)
_DATE_OR_TIME = re.compile(rf"(?i)[\d\W]*{_MONTH}[\d\W]*|[\d\W]+(am?|pm?|t[\d\W]+z?)")


def cell_of(value: Value, mark: str = ".") -> str:
    """Return the cell for a value, with `mark` as a number's decimal mark.

    Text is put in brackets, with JSON's escapes, if it could be taken for a formula, a number, a date or
    another kind of value, or if it is not all visible on one line.
    """
    if isinstance(value, str):
        if _is_safe(value):
            return value
        return "[" + json.dumps(value, ensure_ascii=not value.isprintable())[1:-1] + "]"
    # A spreadsheet takes -inf for a formula.
    return repr(value).replace(".", mark).replace("-inf", "'-inf")


def value_in(cell: str) -> Value:
    """Return the value of a cell that `cell_of`, a person or a spreadsheet wrote. An empty one is None."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError):
            return str(json.loads(f'"{cell[1:-1]}"'))
    bare = cell.removeprefix("'")
    if bare in _MISSING:
        return None
    if bare.lower() in _TRUE + _FALSE:
        return bare.lower() in _TRUE
    if _INFINITE.fullmatch(bare):
        return float(bare)
    number = plain_number(bare)
    if number is None:
        return bare
    with suppress(ValueError):
        return int(number)
    return float(number)


def _is_safe(text: str) -> bool:
    """Return whether a text is read back as itself, by us and by a spreadsheet."""
    is_word = text[:1].isalnum() and any(map(str.isalpha, text)) and not text.endswith((" ", "'"))
    is_date = any(map(str.isdigit, text)) and _DATE_OR_TIME.fullmatch(text)
    return is_word and text.isprintable() and not is_date and value_in(text) == text

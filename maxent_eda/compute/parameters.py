"""A named parameter is a locus whose letters stand for the user's values. This module translates the two.

In Python a string of parameters is a dict. In a CSV file it has a cell for each parameter:

| value | cell |
|---|---|
| a number, a boolean or None | `0.25`, `True`, `None` |
| text | `THF` |
| text that a spreadsheet would alter, or that looks like another kind of value | `[-O2]`, `[1]`, `[]` |
"""

import json
import math
import reprlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.core.alphabet import MAX_LETTERS
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.tabular.cells import Value, cell_of, value_in
from maxent_eda.tabular.numerals import may_be_thousands, plain_number

_RESAVED = Fraction(1, 10**14)  # A spreadsheet keeps 15 digits, and so moves a number by up to this share.
_LEAST_ROUNDED_DIGITS = 6  # Excel saves a number as it shows it, which is with at least so many digits.


@dataclass(frozen=True)
class Parameter:
    """Letter i of this locus stands for `values[i]`."""

    name: str
    values: tuple[Value, ...]

    @classmethod
    def of(cls, name: str, given: Any) -> Self:
        """Return the parameter with the user's values, sorted if all are numbers, or raise InputError."""
        refuse_bounds(given)
        values = [_plain(value) for value in _listed(given)]
        for value in values:
            if not isinstance(value, Value) or value != value:
                raise InputError(f"has {reprlib.repr(value)}; a value is a number, text, a boolean or None")
        numbers: list[Any] = [value for value in values if is_number(value)]
        keys = [_key(value) for value in values]
        for place, key in enumerate(keys):
            if key in keys[:place]:
                raise InputError(f"has the value {reprlib.repr(values[place])} twice")
        numbers.sort()
        for low, high in pairwise(numbers):
            if _are_near(low, high, 2 * _RESAVED):
                raise InputError(f"has {low!r} and {high!r}, which a spreadsheet cannot tell apart")
        return cls(name, tuple(numbers if len(numbers) == len(values) else values))

    @cached_property
    def is_ordered(self) -> bool:
        return all(map(is_number, self.values))

    def letter_of(self, given: Any) -> int:
        """Return the letter of a value that the user gave in Python, or raise InputError."""
        value = _plain(given)
        letter = self._letter(value) if isinstance(value, Value) else None
        if letter is None:
            raise InputError(
                f"{reprlib.repr(value)} is not a value of `{self.name}`, which has {list(self.values)!r:.200}"
            )
        return letter

    def letter_in(self, cell: str, mark: str = ".") -> int | None:
        """Return the letter of the value in a CSV cell, or None if the parameter has no such value.

        `mark` is the file's decimal mark. Raise InputError if the cell may mean either of two values.
        """
        if (cell, mark) not in self._read_cells:
            self._read_cells[cell, mark] = self._read(cell, mark)
        return self._read_cells[cell, mark]

    def may_be_cut(self, cell: str, mark: str) -> bool:
        """Return whether a CSV cell could be what is left of another value's, as 12 is of 120."""
        letter = self.letter_in(cell, mark)
        others = (cell_of(value, mark) for place, value in enumerate(self.values) if place != letter)
        return letter in self._cut_letters or any(other.startswith(cell) for other in others)

    def column(self, letters: Array) -> Array:
        """Return the values of an array of letters: as numbers or booleans if all are, or else as objects."""
        is_uniform = self.is_ordered or all(isinstance(value, bool) for value in self.values)
        column: Array = np.array(self.values, None if is_uniform else object)[letters]
        return column

    @cached_property
    def _read_cells(self) -> dict[tuple[str, str], int | None]:
        """The results of `letter_in` so far. A log is read often, and a re-saved number is slow to match."""
        return {}

    def _read(self, cell: str, mark: str) -> int | None:
        value = value_in(cell)
        letters = {self._letter(value)}
        if may_be_thousands(cell) and cell[-4] != mark:
            letters.add(self._letter(value_in(cell[:-4] + cell[-3:])))
        if letters == {None} and isinstance(value, float):
            letters = self._rounding_to(cell)
        letters.discard(None)
        if len(letters) > 1:
            raise InputError(f"{cell!r:.60} may be either of two values of `{self.name}`; write it in full")
        if cell and not letters and all(isinstance(own, str) for own in self.values):
            return self._letter(cell)  # People type the text "1" without its brackets.
        return letters.pop() if letters else None

    @cached_property
    def _letters(self) -> dict[tuple[bool, Value], int]:
        return {_key(value): letter for letter, value in enumerate(self.values)}

    @cached_property
    def _numbers(self) -> list[tuple[int, Any]]:
        """The letter and the value of each number."""
        return [(letter, value) for letter, value in enumerate(self.values) if is_number(value)]

    def _letter(self, value: Value) -> int | None:
        """Return the letter of a plain value, or None. A number need agree only to 15 digits."""
        letter = self._letters.get(_key(value))
        if letter is None and is_number(value):
            return next((letter for letter, own in self._numbers if _are_near(own, value, _RESAVED)), None)
        return letter

    def _rounding_to(self, cell: str) -> set[int | None]:
        """Return the letters of the numbers that round to the one in `cell`, if that has enough digits."""
        number = Decimal(plain_number(cell) or "0")
        written = number.as_tuple()
        if len(written.digits) < _LEAST_ROUNDED_DIGITS:
            return set()
        slack = Decimal(5).scaleb(int(written.exponent) - 1)
        return {letter for letter, own in self._numbers if abs(Decimal(own) - number) <= slack}

    @cached_property
    def _cut_letters(self) -> set[int]:
        """The letters that the beginning of another value's cell is read as, however it is then re-saved."""
        found = set()
        for letter, value in enumerate(self.values):
            cell = cell_of(value)
            for end in range(1, len(cell)):
                found |= {self._letters.get(_key(value_in(cell[:end].strip())), letter)} - {letter}
        return found


def parameters_of(space: Any) -> tuple[Parameter, ...]:
    """Return the parameters of a user's `space`, which maps names to their values, or raise InputError."""
    if not isinstance(space, Mapping) or not 1 <= len(space) <= MAX_LOCI:
        raise InputError(f'must map names to values, as in {{"size": [1, 2, 4]}}, not {reprlib.repr(space)}')
    parameters = []
    for name, values in space.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a parameter's name must be text that is not blank, not {reprlib.repr(name)}")
        try:
            parameters.append(Parameter.of(str(name), values))
        except InputError as error:
            raise InputError(f"`{name}` {error}") from None
    return tuple(parameters)


def refuse_bounds(given: Any) -> None:
    """Raise InputError if a parameter's values are a tuple of two numbers, which looks like bounds."""
    if isinstance(given, tuple) and len(given) == 2 and all(is_number(_plain(value)) for value in given):
        low, high = map(_plain, given)
        raise InputError(
            f"is ({low}, {high}), which looks like a range. For these two values write a list, "
            f"[{low}, {high}]; for those between them write a grid, such as numpy.linspace({low}, {high}, 11)"
        )


def alphabet_of(parameters: Sequence[Parameter]) -> tuple[int, ...]:
    """Return the number of letters of each parameter's locus."""
    return tuple(len(parameter.values) for parameter in parameters)


def as_dicts(rows: Array, parameters: Sequence[Parameter]) -> list[dict[str, Value]]:
    """Return a new dict of values for each row of letters, (rows, n)."""
    return [
        {parameter.name: parameter.values[letter] for parameter, letter in zip(parameters, row, strict=True)}
        for row in rows.tolist()
    ]


def as_json(string: Mapping[str, Value]) -> str:
    """Return a dict of values as a JSON object. Infinity, which JSON lacks, is written 1e999."""
    entries = (f"{_json(name)}: {_json(value)}" for name, value in string.items())
    return "{" + ", ".join(entries) + "}"


def from_dicts(strings: Any, parameters: Sequence[Parameter]) -> Array:
    """Return the user's dict, or sequence of dicts, as letters of shape (rows, n), or raise InputError."""
    listed = [strings] if isinstance(strings, Mapping) else strings
    is_sequence = isinstance(listed, Sequence | np.ndarray) and getattr(listed, "ndim", 1) == 1
    if not is_sequence or not len(listed) or not all(isinstance(string, Mapping) for string in listed):
        raise InputError(f"give a dict of the parameters, or a list of such; found {reprlib.repr(strings)}")
    names = {parameter.name for parameter in parameters}
    rows = []
    for string in listed:
        for name in string:
            if name not in names:
                raise InputError(f"{reprlib.repr(name)} is not a parameter of `space`")
        for parameter in parameters:
            if parameter.name not in string:
                raise InputError(f"{dict(string)!r:.200} has no value for `{parameter.name}`")
        rows.append([parameter.letter_of(string[parameter.name]) for parameter in parameters])
    return np.array(rows, np.uint8)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _listed(given: Any) -> list[Any]:
    """Return the values that the user gave a parameter as a list, or raise InputError."""
    # A set has no fixed order, so the same seed would give another search in each process.
    is_refused = isinstance(given, str | bytes | Mapping | set | frozenset) or getattr(given, "ndim", 1) != 1
    if is_refused or not isinstance(given, Collection):
        raise InputError(f"must be a list of values, not {reprlib.repr(given)}")
    count = len(given[: MAX_LETTERS + 1]) if isinstance(given, range) else len(given)
    if not 1 <= count <= MAX_LETTERS:
        advice = "has more" if count else "has none"
        raise InputError(f"needs from 1 to {MAX_LETTERS} values, but {advice}")
    return list(given)


def _plain(value: Any) -> Any:
    """Return a NumPy scalar as the Python value that it stands for, and anything else as it is."""
    return value.item() if isinstance(value, np.bool_ | np.integer | np.floating | np.str_) else value


def _key(value: Value) -> tuple[bool, Value]:
    """Return a key under which 1 and 1.0 are equal, but True is another value."""
    return isinstance(value, bool), value


def _are_near(first: Any, second: Any, share: Fraction) -> bool:
    """Return whether two finite numbers differ by at most this share of the first."""
    if any(isinstance(number, float) and not math.isfinite(number) for number in (first, second)):
        return False
    return abs(Fraction(first) - Fraction(second)) <= share * abs(Fraction(first))


def _json(value: Value) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if isinstance(value, str) else text.replace("Infinity", "1e999")

"""A log has a string in one column, `genome`, or in a column for each parameter.

Cells are given by the names of their columns, in lower case.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.genome_text import from_text, key_text, packed
from maxent_eda.compute.parameters import Parameter
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.tabular.cells import cell_of

_BEFORE = ("evaluation", "fitness")
_AFTER = ("check", "settings")
_IF_CUT = "If a crash cut this row short, delete it"

Cells = Mapping[str, str]


class Outside(Exception):
    """A row is valid, but its string is not in the space as that is now. The text says why."""


class GenomeColumn:
    """The length of a genome is known, so one that a crash has cut is never read as another."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.titles = ["genome"]  # of the string's columns, as they are written
        self.synonyms: dict[str, str] = {}

    @property
    def names(self) -> list[str]:
        return [title.casefold() for title in self.titles]

    @property
    def header(self) -> list[str]:
        """The titles of all columns of a new log."""
        return [*_BEFORE, *self.titles, *_AFTER]

    @property
    def is_ascii(self) -> bool:
        """Whether the cells of every string are."""
        return self.space.letters.isascii()

    def problem(self) -> dict[str, Any]:
        """Return as JSON data what must stay the same for a log to serve."""
        return {"n": self.space.n, "alphabet": self.space.alphabet, "ones": self.space.ones}

    def cells(self, key: bytes, mark: str) -> dict[str, str]:
        """Return the cells of the string with these packed bytes. `mark` is the file's decimal mark."""
        return {"genome": key_text(key, self.space)}

    def letters(self, cells: Cells, mark: str) -> Array:
        """Return the n letters of a row's string. Raise InputError if they are unclear, or `Outside`."""
        try:
            return from_text(cells.get("genome", "").strip(), self.space)
        except InputError as error:
            raise InputError(f"{error}. {_IF_CUT}") from None

    def identity(self, key: bytes) -> object:
        """Return what stands for a string in its row's checksum."""
        return key

    def is_readable(self, cells: Cells, mark: str) -> bool:
        with suppress(InputError, Outside):
            self.letters(cells, mark)
            return True
        return False

    def may_be_cut(self, cells: Cells, header: Sequence[str], mark: str) -> bool:
        """Return whether a readable row could also be the beginning of a row with another string."""
        return False


class ParameterColumns(GenomeColumn):
    """Cells hold values and not letters, so a log outlasts a change to the values or to their order."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.titles = [cell_of(parameter.name) for parameter in space.parameters]
        self._parameters = dict(zip(self.names, space.parameters, strict=True))
        as_typed = {parameter.name.strip().casefold(): name for name, parameter in self._parameters.items()}
        taken = {*self._parameters, *_BEFORE, *_AFTER}
        self.synonyms = {typed: name for typed, name in as_typed.items() if typed not in taken}

    @property
    def is_ascii(self) -> bool:
        return all(str(value).isascii() for parameter in self.space.parameters for value in parameter.values)

    def problem(self) -> dict[str, Any]:
        return {"parameters": sorted(parameter.name for parameter in self.space.parameters)}

    def cells(self, key: bytes, mark: str) -> dict[str, str]:
        return {name: cell_of(value, mark) for name, value in self._values(key).items()}

    def letters(self, cells: Cells, mark: str) -> Array:
        letters = []
        for name, parameter in self._parameters.items():
            cell = cells.get(name, "").strip()
            letter = parameter.letter_in(cell, mark)
            if letter is None and not cell:
                raise InputError(f"has no value for `{parameter.name}`. {_IF_CUT}")
            if letter is None:
                raise Outside(f"{cell!r:.60} is not a value of `{parameter.name}`")
            letters.append(letter)
        return np.array(letters, np.uint8)

    def identity(self, key: bytes) -> object:
        return sorted(
            (name, int(value) if isinstance(value, float) and value.is_integer() else value)
            for name, value in self._values(key).items()
        )

    def may_be_cut(self, cells: Cells, header: Sequence[str], mark: str) -> bool:
        last = max((place for place, name in enumerate(header) if cells.get(name)), default=0)
        return any(
            self._parameters[name].may_be_cut(cells.get(name, "").strip(), mark)
            for name in header[last:]
            if name in self._parameters
        )

    def _values(self, key: bytes) -> dict[str, Any]:
        """Return the values of the string with these packed bytes, by the names of their columns."""
        letters = self.space.unpack(packed([key], self.space))[0].tolist()
        columns = zip(self._parameters.items(), letters, strict=True)
        return {name: parameter.values[letter] for (name, parameter), letter in columns}


def columns_of(space: Space) -> GenomeColumn:
    return ParameterColumns(space) if space.parameters else GenomeColumn(space)


def check_names(parameters: Sequence[Parameter]) -> None:
    """Raise InputError if two columns of a log or a history would have one name, in any letter case."""
    taken = {name: name for name in (*_BEFORE, *_AFTER)}
    for parameter in parameters:
        name = cell_of(parameter.name).casefold()
        if name in taken:
            raise InputError(f"`{parameter.name}` clashes with the column `{taken[name]}`; rename it")
        taken[name] = parameter.name

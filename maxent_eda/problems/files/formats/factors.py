"""A table of factors is a CSV file with a column for each parameter, and one for the value."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.parameters import Parameter, as_json, is_number
from maxent_eda.core.errors import InputError, notices
from maxent_eda.problems.files.formats.table import CUT_SHORT, Measured, has_value, mean_values
from maxent_eda.problems.files.lines import MAX_BLOCKS, finite_number, shown
from maxent_eda.tabular.cells import Value, value_in
from maxent_eda.tabular.numerals import check_mark, decimal_mark, plain_number
from maxent_eda.tabular.table import Table

_CODE = re.compile(r"0[0-9]+")  # such as 007, which is a name and no number


def read_factors(text: str, name: str, columns: Sequence[str]) -> Measured:
    """Return the combinations in the file `name` that have a value, with the mean of any replicates.

    `columns` names the parameters, and last the value. A parameter has the values that occur in those rows.
    Raise InputError for a bad file.
    """
    names = [column.strip() for column in columns]
    # The value comes first, since a table knows a repeated header by its first wanted column.
    table = Table(Path(name), [each.casefold() for each in (names[-1], *names[:-1])], text=text)
    rows = _rows_with_values(table, names[:-1])
    measured, *factors = zip(*rows.values(), strict=True)
    mark = decimal_mark([cell for cells in (measured, *factors) for cell in cells], table.separator)
    parameters = []
    letters = []
    for parameter_name, cells in zip(names[:-1], factors, strict=True):
        parameter, letter_of = _parameter(table, parameter_name, dict(zip(rows, cells, strict=True)), mark)
        parameters.append(parameter)
        letters.append([letter_of[cell] for cell in cells])
    combinations = list(zip(*letters, strict=True))

    def described(combination: tuple[int, ...]) -> str:
        return as_json({each.name: each.values[at] for each, at in zip(parameters, combination, strict=True)})

    means = mean_values(table, list(zip(combinations, measured, rows, strict=True)), mark, described)
    genotypes = np.array(list(means), np.uint8)
    return Measured(genotypes, np.array(list(means.values())), "", tuple(parameters))


def _rows_with_values(table: Table, names: Sequence[str]) -> dict[int, list[str]]:
    """Return by line number the cells of each row that has a value: that, and then one for each name."""
    rows = {}
    with table.naming_line():
        for cells in table.rows(refuse_short=CUT_SHORT):
            if not has_value(cells[0]):
                continue
            if not all(cells):
                empty = names[cells.index("") - 1]
                raise InputError(f"has nothing under `{empty}`; fill in every row, with a word such as none")
            rows[table.line] = cells
            if len(rows) > MAX_BLOCKS:
                raise InputError(f"there are more rows than the limit of {MAX_BLOCKS:,}")
        if not rows:
            raise InputError("the file ends here, and no row has a value")
    return rows


def _parameter(table: Table, name: str, cells: dict[int, str], mark: str) -> tuple[Parameter, dict[str, int]]:
    """Return the parameter whose column has these `cells`, by line number, and the letter of each cell.

    `mark` is the file's decimal mark. The values are sorted, so that the order of the rows has no effect.
    """
    first_lines = {cell: line for line, cell in reversed(cells.items())}
    values: dict[str, Value] = {cell: value_in(cell) for cell in first_lines}
    if not all(isinstance(value, bool) for value in values.values()):
        values = {cell: cell for cell in first_lines}
        if not any(map(_CODE.fullmatch, first_lines)):
            values |= _numbers(table, first_lines, mark)
    words = [cell for cell, value in values.items() if isinstance(value, str)]
    if 0 < 2 * len(words) < len(values):
        notices.warning(
            f"{table.path}:{first_lines[words[0]]}: `{name}` has {shown(words[:1])} among its numbers, so "
            "its values have no order."
        )
    distinct: set[Any] = set(values.values())
    try:
        parameter = Parameter.of(name, sorted(distinct, key=lambda value: (not is_number(value), value)))
    except InputError as error:
        raise InputError(f"{table.path}: the column `{name}` {error}") from None
    return parameter, {cell: parameter.letter_of(value) for cell, value in values.items()}


def _numbers(table: Table, first_lines: dict[str, int], mark: str) -> dict[str, Value]:
    """Return the number in each cell that has one, as an int if all are whole. Cells come with their line."""
    numbers = {}
    for cell, line in first_lines.items():
        if plain_number(cell):
            with table.naming_line(line):
                check_mark(cell, mark)
                numbers[cell] = finite_number(cell)
    are_whole = all(number.is_integer() for number in numbers.values())
    return {cell: int(number) if are_whole else number for cell, number in numbers.items()}

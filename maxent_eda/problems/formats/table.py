"""Measured landscapes: a CSV file with a row for each genotype."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.core.table import Table, plain_genotype
from maxent_eda.problems.formats.lines import MAX_BLOCKS, finite_number, shown

_SYNONYMS = {"sequence": "genotype", "sequences": "genotype"}
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_CUT_SHORT = "The file may be cut short; a genotype without a fitness needs an empty cell, or NA"
_AS_TEXT = "A spreadsheet drops leading zeros; export the original again with the column as text"


class Measured(NamedTuple):
    """The genotypes that have a fitness, as rows of 0 and 1."""

    genotypes: Array
    fitness: Floats


def open_table(text: str, name: str, columns: tuple[str, ...] | None) -> Table:
    if columns:
        return Table(Path(name), [column.strip().casefold() for column in columns], text=text)
    try:
        return Table(Path(name), ["genotype", "fitness"], synonyms=_SYNONYMS, text=text)
    except InputError as error:
        raise InputError(f"{error}; to choose the two columns, write columns: [a, b]") from None


def read_table(table: Table) -> Measured:
    fitness: dict[str, float] = {}
    line_of: dict[str, int] = {}
    with table.naming_line():
        for cell, value in table.rows(refuse_short=_CUT_SHORT):
            genotype = _bits(cell)
            if not line_of:
                n, first_line = len(genotype), table.line
            if len(genotype) != n:
                raise InputError(
                    f"the genotype {shown([cell])} has {len(genotype):,} bits, "
                    f"but that on line {first_line} has {n:,}. {_AS_TEXT}"
                )
            if genotype in line_of:
                raise InputError(
                    f"the genotype {shown([cell])} is also on line {line_of[genotype]}; "
                    "give it one row, with the mean if these are replicates"
                )
            if len(line_of) == MAX_BLOCKS:
                raise InputError(f"there are more genotypes than the limit of {MAX_BLOCKS:,}")
            line_of[genotype] = table.line
            if value.lower() not in _NO_VALUE:
                fitness[genotype] = finite_number(value.replace("−", "-"))
        if not fitness:
            raise InputError("the file ends here, and no genotype has a fitness")
    bits = np.frombuffer("".join(fitness).encode(), np.uint8) - ord("0")
    return Measured(bits.reshape(len(fitness), n), np.array(list(fitness.values())))


def _bits(cell: str) -> str:
    bits = plain_genotype(cell).removeprefix("0b") if cell.strip("01") else cell
    if not bits:
        raise InputError("has no genotype")
    if len(bits) > MAX_LOCI:
        raise InputError(f"the genotype is longer than the limit of {MAX_LOCI:,}")
    if not bits.strip("01"):
        return bits
    if re.fullmatch(r"[01.,]+(e\+?[0-9]+)?", bits):
        raise InputError(f"the genotype {shown([cell])} was turned into a number. {_AS_TEXT}")
    raise InputError(
        f"the genotype {shown([cell])} is not a string of 0s and 1s; only binary tables can be read"
    )

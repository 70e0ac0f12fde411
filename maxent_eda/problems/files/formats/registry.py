"""Every file format is listed here: in `Format`, in `READERS`, and in `MINIMISED` if it is minimised."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.core.errors import InputError, notices
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.formats.dimacs import read_dimacs
from maxent_eda.problems.files.formats.factors import read_factors
from maxent_eda.problems.files.formats.gomea import read_gomea
from maxent_eda.problems.files.formats.ising import read_ising
from maxent_eda.problems.files.formats.ltga import read_ltga
from maxent_eda.problems.files.formats.maxcut import read_maxcut
from maxent_eda.problems.files.formats.qubo import read_qbsolv, read_qubo
from maxent_eda.problems.files.formats.table import Measured, open_table, read_table
from maxent_eda.problems.files.formats.wcnf import read_wcnf
from maxent_eda.problems.files.lines import Lines

Format = Literal["gomea", "ltga", "maxcut", "dimacs", "qubo", "qbsolv", "wcnf", "ising", "table"]

MINIMISED = ("qubo", "qbsolv", "wcnf", "ising")
# All but `table`. A graph also reads as a QUBO, so `maxcut` comes first.
READERS: dict[str, Callable[[Lines], Blocks]] = {
    "gomea": read_gomea,
    "ltga": read_ltga,
    "maxcut": read_maxcut,
    "dimacs": read_dimacs,
    "qubo": read_qubo,
    "qbsolv": read_qbsolv,
    "wcnf": read_wcnf,
    "ising": read_ising,
}
_LONGEST_TRIED = 2**21  # characters; reading a longer file in every other format would delay its refusal


class Instance(NamedTuple):
    function: Blocks | Measured
    recorded: float | None = None  # an optimum that the file vouches for, in its format's own direction


def read_instance(
    text: str, format: str, name: str, columns: tuple[str, ...] | None = None, letters: str | None = None
) -> Instance:
    """Return the fitness function in the text of a problem file, and any optimum that the file records.

    `name` is the file's, for notices and for the InputError that refuses it. Only the format `table` takes
    `columns` (the names of the genotype and fitness columns, or of several factors and the fitness) and
    `letters` (the alphabet).
    """
    try:
        if columns and len(columns) > 2:
            return Instance(read_factors(text, name, columns))
        if format == "table":
            return Instance(read_table(open_table(text, name, columns), letters))
        lines = Lines(text, name)
        blocks = READERS[format](lines)
        lines.check_marks()
    except InputError as error:
        other = _other_format(text, format)
        if other and f"write format: {other}" not in str(error):
            raise InputError(f"{error}. The file fits another format: write format: {other}") from None
        raise
    for doubt in lines.doubts:
        notices.warning(doubt)
    # A graph without edges is flat, but a landscape needs a block.
    return Instance(blocks if blocks.scopes else Blocks(blocks.n, [(0,)], [np.zeros(2)]), lines.optimum)


def _other_format(text: str, tried: str) -> str | None:
    """Return the name of a format other than `tried` that a problem file's text fits, or None.

    A format fits if it reads the text without an error or a warning; for `table`, the header is enough. A
    text of more than _LONGEST_TRIED characters is not tried, and gives None.
    """
    if len(text) > _LONGEST_TRIED:
        return None
    for format, read in READERS.items():
        if format != tried:
            with suppress(InputError):
                lines = Lines(text, "")
                read(lines)
                if not lines.doubts:
                    return format
    if tried != "table":
        with suppress(InputError):
            open_table(text, "", None)
            return "table"
    return None

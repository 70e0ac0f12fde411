"""A measured landscape is a CSV file with a row for each genotype."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import compress
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.parameters import Parameter
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.files.lines import MAX_BLOCKS, finite_number, shown
from maxent_eda.problems.files.table_letters import BITS, letters_of
from maxent_eda.tabular.numerals import check_mark, decimal_mark
from maxent_eda.tabular.table import Table, undecorated

_SYNONYMS = {"sequence": "genotype", "sequences": "genotype"}
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
CUT_SHORT = "The file may be cut short; a genotype without a fitness needs an empty cell, or NA"
_AS_TEXT = "A spreadsheet drops leading zeros; export the original again with the column as text"
_NUMBER = re.compile(r"[0-9]+[.,][0-9.,]+([eE]\+?[0-9]+)?|[0-9]+[eE]\+[0-9]+")
_LONG_ENTRY = re.compile(r"[\[(](?=.*[0-9][,\s]+[0-9]).*[0-9]{2}")  # [0 11 2]
_MUTATION = re.compile(r"[A-Za-z][0-9]+[A-Za-z*=]|[0-9][A-Za-z]>")  # A23G, Ala23Gly, A23* or 23A>G
_PREVIEWED_ROWS = 20

Genotype = TypeVar("Genotype", bound=Hashable)


class Measured(NamedTuple):
    """These are the genotypes that have a fitness. Each is a row of positions in `letters`."""

    genotypes: Array
    fitness: Floats
    letters: str | tuple[str, ...]  # of every locus, or of each
    parameters: tuple[Parameter, ...] = ()  # In a table of factors, these take the place of `letters`.

    @property
    def n(self) -> int:
        return int(self.genotypes.shape[1])

    def with_own_letters(self) -> "Measured":
        """Return the table with only those letters at each locus that occur there.

        `letters` must be one `str` for all loci. In the result it has a `str` for each locus, and the
        genotypes are renumbered to match. If every letter occurs at every locus, it returns this table
        itself.
        """
        loci = np.arange(self.n)
        occurs = np.zeros((self.n, len(self.letters)), bool)
        occurs[loci, self.genotypes] = True
        if occurs.all():
            return self
        places = (occurs.cumsum(axis=1) - 1).astype(np.uint8)
        letters = tuple("".join(compress(self.letters, own)) for own in occurs)
        return Measured(places[loci, self.genotypes], self.fitness, letters)


def open_table(text: str, name: str, columns: tuple[str, ...] | None) -> Table:
    """Find the header in the CSV text of the file `name`, and return a reader of its two columns.

    `columns` names the genotype and fitness columns if they are called otherwise. Without such a header it
    raises InputError.
    """
    if columns:
        return Table(Path(name), [column.strip().casefold() for column in columns], text=text)
    try:
        return Table(Path(name), ["genotype", "fitness"], synonyms=_SYNONYMS, text=text)
    except InputError as error:
        raise InputError(f"{error}. To use columns of other names, write columns: [a, b]") from None


def read_table(table: Table, letters: str | None = None) -> Measured:
    """Return the table's genotypes that have a fitness, with the mean of any replicates, or raise InputError.

    If the alphabet `letters` is given, genotypes with other letters are left out, with a notice. Otherwise it
    is inferred.
    """
    cells = table.preview(_PREVIEWED_ROWS)
    mutants = [cell for cell in cells if _MUTATION.search(cell) and cell.strip(letters or "")]
    if mutants and 2 * len(mutants) >= len([cell for cell in cells if cell.strip().upper() != "WT"]):
        raise InputError(
            f"{table.path}:{table.line + 1}: the genotypes are written as mutations, such as "
            f"{shown(mutants[:1])}; write each in full, with one letter for each locus. If they are in full "
            "already, write all the letters in `alphabet`"
        )
    fitness, line_of = _read_rows(table, letters or ascii_uppercase)

    def blame(genotype: str, cause: str) -> InputError:
        return InputError(f"{table.path}:{line_of[genotype]}: the genotype {shown([genotype])} {cause}")

    if letters is None:
        letters = letters_of(fitness, blame)
    elif others := [genotype for genotype in fitness if genotype.strip(letters)]:
        if len(others) == len(fitness):
            raise blame(others[0], f"has letters outside the alphabet {letters}, as have all the others")
        cause = f"has a letter outside `alphabet`, and is left out. In all there are {len(others):,} such."
        notices.warning("%s", blame(others[0], cause))
        for genotype in others:
            del fitness[genotype]
    places = "".join(fitness).translate({ord(letter): place for place, letter in enumerate(letters)})
    genotypes = np.frombuffer(places.encode("latin-1"), np.uint8).reshape(len(fitness), -1)
    return Measured(genotypes, np.array(list(fitness.values())), letters)


def _read_rows(table: Table, letters: str) -> tuple[dict[str, float], dict[str, int]]:
    """Read all rows, and return two dicts by genotype: its mean fitness if it has any, and its first line.

    `letters` is the expected alphabet. A genotype's letter is changed to the other case if only that case is
    in `letters`, and letters outside it are kept. A bad row, or a table without any fitness, raises
    InputError.
    """
    in_their_case = {
        ord(other): letter for letter in letters for other in letter.swapcase() if other not in letters
    }
    measurements: list[tuple[str, str, int]] = []  # each a genotype, its value as written, and the line
    spellings: dict[str, str] = {}
    line_of: dict[str, int] = {}
    with table.naming_line():
        for cell, value in table.rows(refuse_short=CUT_SHORT):
            spelling = _genotype(cell, letters)
            genotype = spelling.translate(in_their_case)
            first = next(iter(line_of), genotype)
            if len(genotype) != len(first):
                raise InputError(
                    f"the genotype {shown([cell])} has {len(genotype):,} loci, "
                    f"but that on line {line_of[first]} has {len(first):,}"
                    + (f". {_AS_TEXT}" if genotype.isdigit() else "")
                )
            if spellings.setdefault(genotype, spelling) != spelling:
                raise InputError(
                    f"the genotype {shown([cell])} is also on line {line_of[genotype]}, as upper and lower "
                    "case count as one letter; write replicates alike, or both cases in `alphabet`"
                )
            line_of.setdefault(genotype, table.line)
            if has_value(value):
                measurements.append((genotype, value, table.line))
            if max(len(line_of), len(measurements)) > MAX_BLOCKS:
                raise InputError(f"there are more genotypes than the limit of {MAX_BLOCKS:,}")
        if not measurements:
            raise InputError("the file ends here, and no genotype has a fitness")
    mark = decimal_mark([value for _, value, _ in measurements], table.separator)
    return mean_values(table, measurements, mark, lambda genotype: shown([genotype])), line_of


def has_value(cell: str) -> bool:
    return cell.lower() not in _NO_VALUE


def mean_values(
    table: Table,
    measurements: Sequence[tuple[Genotype, str, int]],
    mark: str,
    described: Callable[[Genotype], str],
) -> dict[Genotype, float]:
    """Return the mean value of each genotype, with a notice if any has replicates.

    A measurement is a genotype, its value as written, and its line number. `table` gives the file's name,
    `mark` is its decimal mark, and `described` words a genotype. A bad number raises InputError.
    """
    values = defaultdict(list)
    for genotype, value, line in measurements:
        try:
            check_mark(value, mark)
            values[genotype].append(finite_number(value))
        except InputError as error:
            raise InputError(f"{table.path}:{line}: {error}") from None
    if replicated := [genotype for genotype, own in values.items() if len(own) > 1]:
        notices.warning(
            f"{table.path}: rows with the same genotype are replicates, so their mean is used. That holds "
            f"for {len(replicated):,} of the {len(values):,} genotypes, such as "
            f"{described(replicated[0]):.200}."
        )
    # This mean is exact, so that equal replicates keep their value, but it is slow.
    return {genotype: statistics.mean(own) if len(own) > 1 else own[0] for genotype, own in values.items()}


def _genotype(cell: str, letters: str) -> str:
    """Return the genotype in a cell of a table, without any quotes, brackets, separators or `0b`.

    A cell that has only characters of the alphabet `letters` is kept whole. It raises InputError if the
    genotype is empty or too long, lists entries of several digits, or was turned into a number by a
    spreadsheet.
    """
    genotype = cell
    if cell.strip(letters):  # Brackets, quotes and 0b may be letters too.
        if _LONG_ENTRY.match(cell):
            raise InputError(f"the genotype {shown([cell])} needs one character for each locus")
        genotype = cell if cell.isalnum() else undecorated(cell)
        if genotype[:2] in ("0b", "0B") and not genotype[2:].strip(BITS):
            genotype = genotype[2:]
    if not genotype:
        raise InputError("has no genotype")
    if len(genotype) > MAX_LOCI:
        raise InputError(f"the genotype is longer than the limit of {MAX_LOCI:,}")
    if _NUMBER.fullmatch(genotype):
        raise InputError(f"the genotype {shown([cell])} was turned into a number. {_AS_TEXT}")
    return genotype

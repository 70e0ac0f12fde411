"""Reading a populations file, as a logger wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
from natsort import natsort_key
from scipy.sparse import csr_array

from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.text import read_text
from maxent_eda.dynamics.genotypes import check_loci, genotype_name
from maxent_eda.dynamics.populations import Populations

MAX_FILE_BYTES = 2**29
MAX_TITLE_LINES = 100
MAX_COUNT = 10**12

_COLUMNS = ("run", "generation", "genotype", "count")
_DELIMITERS = ",;\t| "
_NUMBER = re.compile(r"\+?\d+([.,]\d*)?([eE][+-]?\d{1,3})?")
_THOUSANDS = re.compile(r"(?!0)\d{1,3}([.,]\d{3})+")
_GROUP_MARK = re.compile(r"(?<=[0-9])[\s'’_](?=[0-9]{3}\b)")
_DECORATION = re.compile(r"""[\s'"=\[\]()]""")  # of '0110, ="0110" and [0 1 1 0]
_LIST_OF_BITS = re.compile(r"([01],)+[01]")

_Key = tuple[str, int]  # a run and a generation


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]


def read_populations(path: str | Path, loci: int) -> Populations:
    """Read the columns `run, generation, genotype, count`; `run` and `count` may be absent."""
    check_loci(loci)
    lines = io.StringIO(read_text(Path(path), MAX_FILE_BYTES))
    header = _find_header(lines, path)
    rows = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=False)
    tally = _Tally(header, loci)
    try:
        for row in rows:
            tally.add(row)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}:{header.line + rows.line_num}: {error}") from None
    if not tally.populations:
        raise InputError(f"{path}: has no individuals below its header")
    populations = _assemble(tally.populations, loci)
    _check_run_names(populations, path)
    for doubt in _doubts(header, populations):
        notices.warning(f"{path}: {doubt}")
    return populations


def _find_header(lines: Iterator[str], path: str | Path) -> _Header:
    """Consume lines up to the first that names both required columns."""
    nearest = ""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        # A space also separates the words of a title, which is a header only if it has no other word.
        for delimiter in _DELIMITERS:
            names = _header_names(line, delimiter)
            columns = {name: place for place, name in enumerate(names) if name in _COLUMNS}
            if delimiter == " " and not set(names) <= {*_COLUMNS, "fitness", ""}:
                continue
            missing = {"generation", "genotype"} - set(columns)
            if not missing:
                for name in columns:
                    if names.count(name) > 1:
                        raise InputError(f"{path}:{number}: two columns are named `{name}`")
                return _Header(number, delimiter, names, columns)
            if columns and len(names) > 1:
                nearest = nearest or f"; line {number} has no `{'` or `'.join(sorted(missing))}`"
    raise InputError(
        f"{path}: found no header with the columns `generation` and `genotype` in the first "
        f"{MAX_TITLE_LINES} lines{nearest}. The usual header is run,generation,genotype,count"
    )


def _header_names(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [_column_name(cell) for cell in cells]


def _column_name(cell: str) -> str:
    name = cell.strip().strip("\N{ZERO WIDTH NO-BREAK SPACE}'").casefold()
    return name[:-1] if name.endswith("s") and name[:-1] in _COLUMNS else name


class _Tally:
    """Adds up the rows below the header. Its errors do not say where they are."""

    def __init__(self, header: _Header, loci: int) -> None:
        self.populations: defaultdict[_Key, Counter[int]] = defaultdict(Counter)
        self._header, self._loci = header, loci
        self._has_run, self._has_count = "run" in header.columns, "count" in header.columns
        self._saw_repeat = self._saw_totals = False

    def add(self, row: list[str]) -> None:
        if not "".join(row).strip() or self._is_note(row):
            return None
        if "".join(row[len(self._header.names) :]).strip():
            raise InputError(
                f"has {len(row)} cells, but the header has {len(self._header.names)}; "
                f"put quotes around a cell that holds {self._header.delimiter!r}"
            )
        generation = self._cell(row, "generation")
        if not generation[0].isdigit() and _column_name(generation) == "generation":
            return self._check_repeated_header(row)
        key = (_run(self._cell(row, "run")) if self._has_run else "", _whole(generation, "generation"))
        genotype = _genotype(self._cell(row, "genotype"), self._loci)
        count = _whole(self._cell(row, "count"), "count") if self._has_count else 1
        if count:
            self._count(key, genotype, count)
        return None

    def _count(self, key: _Key, genotype: int, count: int) -> None:
        # Rows are either individuals or totals. Totals that repeat mean that two logs were joined.
        self._saw_repeat |= genotype in self.populations[key]
        self._saw_totals |= count > 1
        if self._saw_repeat and self._saw_totals:
            again = genotype in self.populations[key]
            which = f"{genotype_name(genotype, self._loci)} in generation {key[1]}" if again else "above"
            raise InputError(
                f"a genotype ({which}) is counted on two rows of one population. If the file holds several "
                "runs, give each its own name in a column `run`; otherwise add the counts up"
            )
        self.populations[key][genotype] += count

    def _is_note(self, row: list[str]) -> bool:
        return row[0].startswith("#") and len(row) < len(self._header.names)

    def _cell(self, row: list[str], name: str) -> str:
        place = self._header.columns[name]
        text = row[place].strip() if place < len(row) else ""
        if not text:
            raise InputError(f"has no {name}; every row below the header needs one")
        return text

    def _check_repeated_header(self, row: list[str]) -> None:
        names = [_column_name(cell) for cell in row]
        if {name: place for place, name in enumerate(names) if name in _COLUMNS} != self._header.columns:
            raise InputError("starts a second table, whose columns differ from the first's")
        if not self._has_run:
            raise InputError("repeats the header. If a new run starts here, name the runs in a column `run`")


@lru_cache(maxsize=2**12)
def _run(text: str) -> str:
    """A run's name. A whole number is the same run however it is spelt, as 1 and 1.0 are."""
    number = _as_whole(text)
    return text if number is None else str(number)


@lru_cache(maxsize=2**12)
def _whole(text: str, column: str) -> int:
    if _THOUSANDS.fullmatch(text):
        raise InputError(
            f"the {column} {text!r} is ambiguous: the mark may separate thousands or decimals. "
            "Write it with digits only"
        )
    number = _as_whole(_GROUP_MARK.sub("", text))
    if number is None:
        hint = " (a number of individuals, not a share)" if column == "count" else ""
        raise InputError(f"the {column} {text[:40]!r} is not a whole number from 0 to 10^12{hint}")
    return number


def _as_whole(text: str) -> int | None:
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text.replace(",", "."))
    return int(number) if number <= MAX_COUNT and number == int(number) else None


@lru_cache(maxsize=2**16)
def _genotype(text: str, loci: int) -> int:
    plain = _DECORATION.sub("", text).lower()
    if _LIST_OF_BITS.fullmatch(plain) and plain.count(",") == loci - 1:
        plain = plain.replace(",", "")
    bits = plain.removeprefix("0b")
    is_bits = re.fullmatch("[01]+", bits)
    if is_bits and len(bits) == loci:
        return int(bits, 2)
    shown = f"the genotype {text[:40]!r}"
    advice = "Export the original log again with the column as text, or write genotypes as 0b0110"
    if is_bits:
        mismatch = f"{shown} has {len(bits)} bits, but the problem has n = {loci}"
        if len(bits) > loci or (len(bits) > 1 and bits[0] == "0"):
            raise InputError(f"{mismatch}; correct `problem.n` in the config")
        if plain != bits:
            raise InputError(f"{mismatch}. If n is right, its leading zeros are missing, as after `bin(x)`")
        raise InputError(f"{mismatch}. If n is right, a spreadsheet dropped its leading zeros. {advice}")
    if re.fullmatch(r"[01.,]+(e\+?[0-9]+)?", plain):
        raise InputError(
            f"{shown} is not {loci} bits. A spreadsheet may have taken it for a number, "
            f"which loses leading zeros. {advice}"
        )
    raise InputError(f"{shown} is not a string of 0s and 1s")


def _assemble(tallies: dict[_Key, Counter[int]], loci: int) -> Populations:
    places = {run: natsort_key(run) for run, _ in tallies}
    keys = sorted(tallies, key=lambda key: (places[key[0]], key))
    genotypes = np.fromiter(chain.from_iterable(tallies[key] for key in keys), np.int64)
    numbers = np.fromiter(chain.from_iterable(tallies[key].values() for key in keys), np.int64)
    starts = np.cumsum([0, *(len(tallies[key]) for key in keys)])
    counts = csr_array((numbers, genotypes, starts), shape=(len(keys), 2**loci))
    counts.sort_indices()
    return Populations([run for run, _ in keys], np.array([generation for _, generation in keys]), counts)


def _check_run_names(populations: Populations, path: str | Path) -> None:
    """A damaged cell, such as NaN or #REF!, would silently take its row out of its population."""
    lengths = Counter(populations.runs)
    words = [run for run in lengths if not run.isdigit()]
    if len(words) < len(lengths):
        for run in words:
            if lengths[run] == 1:
                raise InputError(
                    f"{path}: the runs are numbered, but {run[:40]!r} stands in one generation's `run` "
                    "column; give its rows their run's number, or remove them"
                )


def _doubts(header: _Header, populations: Populations) -> Iterator[str]:
    """What is allowed, but may not be what the user meant."""
    ignored = ", ".join(repr(name[:40]) for name in header.names if name and name not in _COLUMNS)
    for column, meaning in (("run", "all rows are one run"), ("count", "each row is one individual")):
        if ignored and column not in header.columns:
            yield f"there is no column `{column}`, so {meaning}; ignored columns: {ignored}"
    sizes = populations.counts.sum(axis=1)
    if sizes.min() != sizes.max():
        yield (
            f"populations differ in size, from {sizes.min()} in {populations.name(int(sizes.argmin()))} "
            f"to {sizes.max()}; each is taken to be complete"
        )

"""This module reads a CSV file as people save it.

Title lines, comments, empty rows, the separator, and the order and letter case of the columns make no
difference. Cells stay text, since only the caller knows what `0110` or `1,000` means.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.tabular.text import read_text

MAX_TITLE_LINES = 100

_LONGEST_CELL = 2**23  # characters; it holds any genome
_SEPARATORS = ",;\t| "
_DECORATION = re.compile(r"""[\s'"=\[\]()]""")  # of '0110, ="0110" and [0 1 1 0]
_LIST_OF_LETTERS = re.compile(r"(\w,)+\w")


class Table:
    """A table reads the named columns of a file, row by row.

    table = Table(path, ["genotype", "fitness"])
    with table.naming_line():
        for genotype, fitness in table.rows():
            ...
    """

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str] = (),
        max_bytes: int | None = None,
        *,
        synonyms: Mapping[str, str] | None = None,
        text: str | None = None,
    ) -> None:
        """Read the file and find its header, or raise InputError if none has all the `required` columns.

        Column names are in lower case, and those in `optional` may be absent. `synonyms` gives the column
        that another name stands for. `text` is the file's content if it is already read.
        """
        self.path = path
        self._required = required
        self._wanted = [*required, *optional]
        self._synonyms = synonyms or {}
        self._text = read_text(path, max_bytes) if text is None else text
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        lines = io.StringIO(self._text)
        head = list(islice(lines, MAX_TITLE_LINES))
        self._lines_above_header, self.separator = self._find_header(head)
        from_header = chain(_uncommented(head[self._lines_above_header :]), lines)
        self._reader = csv.reader(
            self._noting_end(from_header), delimiter=self.separator, skipinitialspace=True
        )
        with self.naming_line():
            cells = next(self._reader)
            self._check_quotes(cells)
            self.header = list(map(self._name, cells))
            self.header_line = self.line  # If the header spans lines, this is the last of them.
            self.columns = [name for name in self._wanted if name in self.header]
            for name in self.columns:
                places = [place for place, each in enumerate(self.header, 1) if each == name]
                if len(places) > 1:
                    raise InputError(
                        f"two columns are named `{name}`, or a word for it: the header has it twice, in "
                        f"columns {places[0]} and {places[1]}; rename or delete one"
                    )

    def preview(self, count: int) -> list[str]:
        """Return the first required column's non-empty cells in the `count` lines below the header."""
        lines = islice(io.StringIO(self._text), self.header_line, self.header_line + count)
        place = self.header.index(self._wanted[0])
        return [
            cell for line in lines for cell in self._cells([line], self.separator)[place : place + 1] if cell
        ]

    @property
    def line(self) -> int:
        """Return the number of the line that was read last."""
        return self._lines_above_header + self._reader.line_num

    @contextmanager
    def naming_line(self, line: int | None = None) -> Iterator[None]:
        """Put the file and `line`, by default the last one read, in front of any InputError in the block."""
        try:
            yield
        except (InputError, csv.Error) as error:
            raise InputError(f"{self.path}:{line or self.line}: {error}") from None

    def rows(self, refuse_joined: str = "", refuse_short: str = "") -> Iterator[list[str]]:
        """Yield each row's cells, as text, for the required and then the optional columns.

        A missing cell or column gives "". Comments, empty rows and a repeated header are skipped. If
        `refuse_joined` is given, a repeated header raises InputError with that advice instead. If
        `refuse_short` is given, so does a row that ends before a wanted cell. A stray quote, more filled
        cells than the header has, or a second header with other columns always raises InputError. The rows
        can be read only once.
        """
        width = len(self.header)
        first = self._wanted[0]
        places = self._places(self.header)
        padding = [""] * (width + 1)
        shortest_name = min(map(len, [first, *self._synonyms]))
        for row in self._reader:
            content = "".join(row)
            if "\n" in content:
                self._check_quotes(row)
            is_comment = content.startswith("#") and row[0] and (len(row) < width or row[0] == content)
            if is_comment or not content.strip():
                continue
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"has {len(row)} cells, but the header has {width}; "
                    f"put quotes around a cell that holds {self.separator!r}"
                )
            if refuse_short and len(row) <= max(places):
                raise InputError(f"has only {len(row)} of the header's {width} cells. {refuse_short}")
            row += padding
            cells = [row[place].strip() for place in places]
            if len(cells[0]) < shortest_name or self._name(cells[0]) != first:
                yield cells
            elif not self._is_header_again([self._name(cell) for cell in row]):
                raise InputError("starts a second table, whose columns differ from the first's")
            elif refuse_joined:
                raise InputError(f"repeats the header. {refuse_joined}")

    def _is_header_again(self, names: list[str]) -> bool:
        """Return whether a row repeats the header, with each required and optional column in the same place.

        `names` has the row's cells, each turned into a column's name by `_name`. The row may end before
        optional columns, since a log adds those to its first header alone.
        """
        return all(
            ours == place or (place < 0 and name not in self._required and not any(names[ours:]))
            for name, ours, place in zip(
                self._wanted, self._places(self.header), self._places(names), strict=True
            )
        )

    def _noting_end(self, lines: Iterator[str]) -> Iterator[str]:
        self._has_ended = False
        yield from lines
        self._has_ended = True

    def _check_quotes(self, row: list[str]) -> None:
        """Raise InputError if a row spans lines because of a stray quote, which would hide the rows below.

        `row` is the one just read. The quote is stray if it is still open at the end of the file, or if a
        cell with a line break holds enough separators for a whole row.
        """
        spanning = [cell for cell in row if "\n" in cell]
        holds_a_row = any(cell.count(self.separator) >= max(len(row) - 1, 1) for cell in spanning)
        if self._has_ended or holds_a_row:
            content = "".join(row).removesuffix("\n") if self._has_ended else "".join(row)
            start = self.line - content.count("\n")
            raise InputError(
                f"a quote (\") on line {start} is still open at that line's end, and would hide rows; "
                "close or remove it, or keep the cell on one line"
            )

    def _find_header(self, lines: list[str]) -> tuple[int, str]:
        """Return how many of the `lines` stand above the header, and the header's separator.

        The header is the first row that names all required columns. Raise InputError if there is none.
        """
        nearest = ""
        for above in range(len(lines)):
            for separator in _SEPARATORS:
                names = list(map(self._name, self._cells(lines[above:], separator)))
                # Spaces also separate the words of a title, so with them every word must be a usual column.
                if separator == " " and not set(names) <= {*self._wanted, "fitness", ""}:
                    continue
                missing = [name for name in self._required if name not in names]
                if not missing:
                    return above, separator
                if len(names) > 1 and set(names) & set(self._wanted):
                    nearest = nearest or f"; line {above + 1} has no `{'` or `'.join(missing)}`"
        raise InputError(
            f"{self.path}:1: found no header with the columns `{'` and `'.join(self._required)}` in the "
            f"first {MAX_TITLE_LINES} lines{nearest}. A full header is {','.join(self._wanted)}"
        )

    def _cells(self, lines: list[str], separator: str) -> list[str]:
        """Return the cells of the first row of these lines."""
        try:
            return next(csv.reader(_uncommented(lines), delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            return []

    def _name(self, cell: str) -> str:
        """Return the column that a header's cell names, whatever its case, plural or synonym."""
        name = cell.strip().strip("\N{ZERO WIDTH NO-BREAK SPACE}'").casefold()
        name = self._synonyms.get(name, name)
        is_plural = name.endswith("s") and name[:-1] in self._wanted and name not in self._wanted
        return name[:-1] if is_plural else name

    def _places(self, names: list[str]) -> list[int]:
        """Return the position of each wanted column in `names`. An absent one gets −1, in a row's padding."""
        return [names.index(name) if name in names else -1 for name in self._wanted]


def _uncommented(lines: list[str]) -> list[str]:
    """Return the lines without a # at the start of the first, where programs such as NumPy put a header."""
    return [lines[0].lstrip("# "), *lines[1:]]


def plain_genotype(cell: str) -> str:
    return undecorated(cell).lower()


def undecorated(cell: str) -> str:
    """Return a genotype without its quotes, brackets and separators: '0110 and [0, 1, 1, 0] give 0110."""
    plain = _DECORATION.sub("", cell)
    return plain.replace(",", "") if _LIST_OF_LETTERS.fullmatch(plain) else plain

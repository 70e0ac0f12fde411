"""What the problem formats share: numbered lines of fields, and the numbers in them."""

import io
import itertools
import re
from collections.abc import Iterator

from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.additive import MAX_BLOCK_LOCI

MAX_BLOCKS = 2_000_000
MAX_TABLE_VALUES = 2**26  # of all the files of a problem
MAX_MAGNITUDE = 1e100  # sums, and their squares in the statistics, stay finite

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_PLAIN = str.maketrans({";": " ", '"': None, "'": None, "“": None, "”": None, "−": "-", "\x1a": None})

_OTHER_KINDS = {
    "cnf": "for a CNF file write format: dimacs",
    "wcnf": "this is a weighted MAX-SAT file",
    "qubo": "this is a QUBO file of qbsolv",
}


class Lines:
    """Skips empty lines, and comments from # on."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.number = 1
        self.is_line_ended = True
        self._rows = self._read(text)
        self._table_values = 0

    def _read(self, text: str) -> Iterator[list[str]]:
        for number, line in enumerate(io.StringIO(text), 1):
            fields = line.partition("#")[0].translate(_PLAIN).split()
            # Commas separate only where spaces do not, so that a decimal comma is not taken for one.
            if "," in line and all(field.endswith(",") for field in fields[:-1]):
                fields = " ".join(fields).replace(",", " ").split()
            if fields:
                self.number, self.is_line_ended = number, line.endswith("\n")
                yield fields

    def _again(self, number: int, fields: list[str], rest: Iterator[list[str]]) -> Iterator[list[str]]:
        self.number = number
        yield fields
        yield from rest

    def __iter__(self) -> Iterator[list[str]]:
        return self._rows

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}:{self.number}: {cause}")

    def take(self, what: str, count: int | None = None) -> list[str]:
        fields = next(self._rows, None)
        if fields is None:
            raise self.error(f"the file ends here, before {what}")
        if count is not None and len(fields) != count:
            raise self.error(f"expected {what}, found {shown(fields)}")
        return fields

    def header(self, layout: str) -> list[str]:
        """The first line of numbers; words above it are a title."""
        size, with_words = len(layout.split()), None
        for fields in self._rows:
            if fields[0].lower() == "p" and (kind := _OTHER_KINDS.get("".join(fields[1:2]).lower())):
                raise self.error(f"expected the header '{layout}'; {kind}")
            numbers = list(itertools.takewhile(_NUMBER.match, fields))
            if numbers != fields:
                with_words = (self.number, numbers) if len(numbers) == size else None
            elif len(fields) == size:
                return fields
            elif with_words:  # what seemed a title was the header, as in copies of G1: "800 19176 J"
                self._rows = self._again(self.number, fields, self._rows)
                self.number, numbers = with_words
                return numbers
            else:
                raise self.error(f"expected the header '{layout}', found {shown(fields)}; check the format")
        raise self.error(f"the file ends here, before the header '{layout}'")

    def finish(self, declared: str) -> None:
        if fields := next(self._rows, None):
            raise self.error(f"found {shown(fields)} after the {declared} that the header declares")

    def integer(self, field: str, what: str, low: int, high: int) -> int:
        if not _INTEGER.fullmatch(field) or not low <= int(field) <= high:
            raise self.error(f"{what} must be a whole number from {low:,} to {high:,}, not {shown([field])}")
        return int(field)

    def sizes(self, fields: list[str], blocks: str) -> tuple[int, int]:
        n, count = fields
        return (
            self.integer(n, "the number of variables", 1, MAX_LOCI),
            self.integer(count, f"the number of {blocks}", 0, MAX_BLOCKS),
        )

    def value(self, field: str) -> float:
        if _THOUSANDS.fullmatch(field):
            raise self.error(
                f"{field} is ambiguous; write {field.replace(',', '')} or {field.replace(',', '.')}"
            )
        with_point = field.replace(",", ".")
        if not _NUMBER.fullmatch(with_point):
            raise self.error(f"expected a finite number, found {shown([field])}")
        if abs(number := float(with_point)) > MAX_MAGNITUDE:
            raise self.error(f"{shown([field])} is past the limit of ±{MAX_MAGNITUDE:g}")
        if abs(number) >= 2**53 and (digits := field.lstrip("+-0")).isdigit() and int(digits) != abs(number):
            raise self.error(f"{shown([field])} would be rounded: a float holds whole numbers up to 2^53")
        return number

    def reserve_table(self, size: int, what: str) -> None:
        """Check the limits before a table over `size` variables is made."""
        if size > MAX_BLOCK_LOCI:
            raise self.error(f"this {what} has {size:,} variables, past the limit of {MAX_BLOCK_LOCI}")
        self._table_values += 2**size
        if self._table_values > MAX_TABLE_VALUES:
            raise self.error(f"with this {what} the tables pass the limit of {MAX_TABLE_VALUES:,} values")


def shown(fields: list[str]) -> str:
    text = " ".join(fields[:30])
    return repr(text if len(text) <= 60 else text[:60] + "...")

"""The problem formats are read as numbered lines of fields, so that every error can name its line."""

import io
import itertools
import re
from collections.abc import Iterator

from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.core.wording import shorten
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER
from maxent_eda.tabular.numerals import check_mark, decimal_mark, may_be_thousands, plain_number, whole_number

MAX_BLOCKS = 2_000_000
MAX_TABLE_VALUES = 2**26  # of all the files of a problem
MAX_MAGNITUDE = 1e100  # sums, and their squares in the statistics, stay finite

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_STARTS_AS_NUMBER = re.compile(r"[-+]?\.?[0-9]")
_BARE_FRACTION = re.compile(r",[0-9]+(?:[eE][-+]?[0-9]+)?")
_CELL = re.compile(r'"[^"]*"|[^",;\s]+')
_SPACED_THOUSANDS = re.compile(
    r'(?<![^;\t,"])[-−]?[1-9][0-9]{0,2}(?:[\xa0\u2009\u202f][0-9]{3})+(?![^;\t,."\n])'
)
_PLAIN = str.maketrans({";": " ", '"': None, "'": None, "“": None, "”": None, "−": "-", "\x1a": None})

_FORMATS = {"p cnf": "dimacs", "p wcnf": "wcnf", "p qubo": "qbsolv"}  # by the start of the header


class Lines:
    """It gives the fields of each line of a file, and skips empty lines and comments from # on."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.number = 1
        self.is_line_ended = True
        self.doubts: list[str] = []  # what can be read, but may not be what the user meant
        self.optimum: float | None = None  # in the format's usual direction, if the file vouches for one
        self._remark = ""  # what may explain any later error
        self._rows = self._read(text)
        self._table_values = 0
        self._separator = ";" if re.search(r"[0-9];[-0-9]", text) else " "
        self._examples: dict[tuple[bool, ...], tuple[int, str]] = {}  # of each way to write a value

    def _read(self, text: str) -> Iterator[list[str]]:
        """Yield the fields of each line of `text` that has any, without a comment from # on.

        Before each, it sets `self.number` to the line's number, from 1, and `self.is_line_ended` to whether
        the line ends in a newline.
        """
        for number, line in enumerate(io.StringIO(text), 1):
            if not line.isspace() and (fields := _fields(line.partition("#")[0])):
                self.number = number
                self.is_line_ended = line.endswith("\n")
                yield fields

    def put_back(self, fields: list[str]) -> None:
        """Have the line that was read last come again."""
        self._rows = self._again(self.number, fields, self._rows)

    def _again(self, number: int, fields: list[str], rest: Iterator[list[str]]) -> Iterator[list[str]]:
        self.number = number
        yield fields
        yield from rest

    def __iter__(self) -> Iterator[list[str]]:
        return self._rows

    def error(self, cause: str) -> InputError:
        """Return an InputError that names the file and the line that was read last."""
        return InputError(f"{self.name}:{self.number}: {cause}{self._remark}")

    def doubt(self, number: int, cause: str) -> None:
        """Note something on line `number` that can be read, but may not be what the user meant."""
        self.doubts.append(f"{self.name}:{number}: {cause}")

    def take(self, what: str, count: int | None = None) -> list[str]:
        """Return the fields of the next line, which must have `count` of them if that is given.

        Otherwise, or at the end of the file, it raises an InputError that says that `what` was expected.
        """
        fields = next(self._rows, None)
        if fields is None:
            raise self.error(f"the file ends here, before {what}")
        if count is not None and len(fields) != count:
            raise self.error(f"expected {what}, found {shown(fields)}")
        return fields

    def header(self, layout: str, other_sizes: tuple[int, ...] = ()) -> list[str]:
        """Skip any title, and return the fields of the header, which is the first line of numbers.

        `layout` has a word for each field, as in "vertices edges". The number of fields may also be one of
        `other_sizes`, and any past the layout are dropped. If the first line of numbers does not match the
        layout, but the line above has the layout's numbers followed by words, those are the header. Anything
        else raises InputError.
        """
        size = len(layout.split())
        with_words = None  # the line above and its numbers, if it was a header's numbers followed by words
        for fields in self._rows:
            self._refuse_other_kind(fields, layout)
            numbers = list(itertools.takewhile(_STARTS_AS_NUMBER.match, fields))
            if numbers != fields:
                with_words = (self.number, numbers) if len(numbers) == size else None
            elif len(fields) == size:
                return fields
            elif with_words:  # what seemed a title was the header, as in copies of G1: "800 19176 J"
                self.put_back(fields)
                self.number, numbers = with_words
                return numbers
            elif len(fields) in other_sizes:
                if len(fields) > size:  # It may be the first entry of a file that has no header.
                    self._remark = f" (line {self.number} was read as the header '{layout}')"
                return fields[:size]
            else:
                raise self.error(f"expected the header '{layout}', found {shown(fields)}")
        raise self.error(f"the file ends here, before the header '{layout}'")

    def p_header(self, layout: str, counts: tuple[int, ...]) -> list[str]:
        """Skip to the header that begins with the first two words of `layout`, and return its other fields.

        `layout` is like "p cnf variables clauses". It raises InputError if there is no such header, or if the
        number of its other fields is not in `counts`.
        """
        for fields in self._rows:
            if [field.lower() for field in fields[:2]] == layout.split()[:2]:
                if len(fields) - 2 in counts:
                    return fields[2:]
            else:
                self._refuse_other_kind(fields, layout)
            if fields[0].lower() == "p" or all(map(is_number, fields)):
                raise self.error(f"expected the header '{layout}', found {shown(fields)}")
        raise self.error(f"the file ends here, before the header '{layout}'")

    def _refuse_other_kind(self, fields: list[str], layout: str) -> None:
        """Raise an InputError that names the right format if the fields are a `p` header."""
        if format := _FORMATS.get(" ".join(fields[:2]).lower()):
            raise self.error(f"expected the header '{layout}', found {shown(fields)}; write format: {format}")

    def records(self, count: int, plural: str, what: str, size: int | None = None) -> Iterator[list[str]]:
        """Yield the fields of the line that begins each of the `count` records in the rest of the file.

        The caller reads any further lines of a record before it asks for the next. It raises InputError if a
        record is missing, if `size` is given and that line has another number of fields, or if more follows.
        Messages call the records `plural`, as in "edges", and one of them `what`, as in "edge {}", where {}
        becomes "3 of 12".
        """
        for number in range(1, count + 1):
            yield self.take(what.format(f"{number:,} of {count:,}"), size)
        if fields := next(self._rows, None):
            raise self.error(
                f"found {shown(fields)} after the {count:,} {plural} that the header declares; if the file "
                "holds several instances, save each as a file of its own"
            )

    def integer(self, field: str, what: str, low: int, high: int) -> int:
        """Return the field as an int from `low` to `high`, or raise an InputError that calls it `what`."""
        number = int(field) if _INTEGER.fullmatch(field) else _in_full(field)
        if number is None or not low <= number <= high:
            raise self.error(f"{what} must be a whole number from {low:,} to {high:,}, not {shown([field])}")
        return number

    def sizes(self, fields: list[str], blocks: str) -> tuple[int, int]:
        """Return the number of variables and the number of blocks, from two fields of a header.

        `blocks` is the format's word for them, such as "edges", for the InputError about a bad number.
        """
        n, count = fields
        return (
            self.integer(n, "the number of variables", 1, MAX_LOCI),
            self.integer(count, f"the number of {blocks}", 0, MAX_BLOCKS),
        )

    def value(self, field: str) -> float:
        """Return the field as a finite number, or raise an InputError that names the line.

        It notes the field's decimal mark, for `check_marks` to judge once the whole file is read.
        """
        try:
            number = finite_number(field)
        except InputError as error:
            raise self.error(str(error)) from None
        if field.startswith(","):
            raise self.error(
                f"{shown([field])} is ambiguous; put a 0 before a decimal comma, or delete one that separates"
            )
        if "." in field or "," in field:
            way = field.rfind(",") > field.rfind("."), may_be_thousands(field)
            self._examples.setdefault(way, (self.number, field))
        return number

    def check_marks(self) -> None:
        """Raise InputError if a value such as 1,500 or 1.500 was read whose mark may group thousands.

        Such a value passes only if its comma or point is the file's decimal mark. Call this after the last
        `value`, since only the whole file shows which mark it uses.
        """
        mark = decimal_mark([field for _, field in self._examples.values()], self._separator)
        for number, field in self._examples.values():
            try:
                check_mark(field, mark)
            except InputError as error:
                raise InputError(f"{self.name}:{number}: {error}") from None

    def reserve(self, values: int) -> None:
        """Count a table of so many values, and raise InputError if the file's tables pass the limit."""
        self._table_values += values
        if self._table_values > MAX_TABLE_VALUES:
            raise self.error(f"by this line the tables pass the limit of {MAX_TABLE_VALUES:,} values")


def _fields(line: str) -> list[str]:
    """Split a line into fields at spaces, tabs, semicolons or commas, and drop any quotes.

    Commas separate only if no two fields are parted without one, so "1 2 0,5" keeps its decimal comma, while
    "0,5" alone is two fields. Spaces that group thousands are removed if they cannot be separators.
    """
    if ";" in line and re.search(r";[^;\s]", line):  # Spaces do not separate here, so they may group.
        line = line.replace(" ", "\xa0")
    if not line.isascii() and re.search(r"[;\t,]", line):
        line = _SPACED_THOUSANDS.sub(lambda number: "".join(number[0].split()), line)
    fields = line.translate(_PLAIN).split()
    # Commas separate only where spaces do not, so that a decimal comma is not taken for one.
    if "," in line and _only_commas_separate(fields):
        if '"' in line and len(cells := _CELL.findall(line)) > 1:  # nor do they inside a quoted cell
            return " ".join(cells).translate(_PLAIN).split()
        return " ".join(fields).replace(",", " ").split()
    return fields


def _only_commas_separate(fields: list[str]) -> bool:
    """Return whether a line that spaces split into these fields has a comma beside each of those spaces."""
    if len(fields) == 2 and _BARE_FRACTION.fullmatch(fields[1]):
        return False  # left for `Lines.value` to refuse
    return all(left.endswith(",") or right.startswith(",") for left, right in itertools.pairwise(fields))


def _in_full(field: str) -> int | None:
    """Return a whole number that is written as 2.0 or 2.0e+00, as NumPy and pandas do, or else None."""
    # 1.23E+03 may have lost a digit, and 2,0 may be two numbers, so neither passes.
    number = None if "," in field else whole_number(field)
    return None if number is None or int(number.as_tuple().exponent) > 0 else int(number)


def finite_number(field: str) -> float:
    """Return the field as a float. A lone point or comma is its decimal mark.

    It raises InputError if it is no number, is past ±1e100, or is a whole number that a float would round.
    """
    plain = plain_number(field)
    if not plain:
        raise InputError(f"expected a finite number, found {shown([field])}")
    number = float(plain)
    if abs(number) > MAX_MAGNITUDE:
        raise InputError(f"{shown([field])} is past the limit of ±{MAX_MAGNITUDE:g}")
    if abs(number) >= LARGEST_EXACT_INTEGER:
        digits = plain.lstrip("+-0")
        if digits.isdigit() and int(digits) != abs(number):
            raise InputError(f"{shown([field])} would be rounded: a float holds whole numbers up to 2^53")
    return number


def is_number(field: str) -> bool:
    return bool(plain_number(field))


def is_comment(fields: list[str]) -> bool:
    """Return whether the line is a comment in the formats whose header starts with `p`."""
    return fields[0][0] in "cC"


def shown(fields: list[str]) -> str:
    """Return the fields as quoted text for a message, cut short if it is long."""
    return repr(shorten(" ".join(fields[:30])))

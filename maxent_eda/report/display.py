"""Numbers rounded for reading, and the tables of them that the terminal, the page and LaTeX share."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from maxent_eda.stats.intervals import Interval

MISSING = "-"
_MAX_DIGITS = 14
_MAX_FIXED = 1e16  # Up to about here, floats hold every whole number.


class Marked(NamedTuple):
    """A number in a column where some numbers have marks."""

    text: str
    mark: str = ""
    is_best: bool = False
    detail: str = ""  # The page shows this when the reader points at the cell.


class RoundedTable(NamedTuple):
    """A table whose cells are ready to read, but are not yet escaped for any medium."""

    header: list[str]
    rows: Sequence[Sequence[str | Marked]]
    text_columns: int  # This many columns at the left hold text. The others hold numbers.
    footer: Sequence[Sequence[str | Marked]] = ()
    caption: Sequence[str] = ()  # sentences on how to read it
    omission: Sequence[str] = ()  # a sentence on the rows that were left out, if any were

    def with_columns(self, columns: Sequence[int]) -> "RoundedTable":
        """Return a copy that has only the columns with these ascending indices."""
        return self._replace(
            header=[self.header[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            text_columns=len([column for column in columns if column < self.text_columns]),
            footer=[[row[column] for column in columns] for row in self.footer],
        )

    def without_empty_columns(self) -> "RoundedTable":
        """Return a copy without the columns in which every row has a dash or nothing."""
        columns = range(len(self.header))
        return self.with_columns(
            [i for i in columns if any(row[i] not in (MISSING, "") for row in self.rows)]
        )

    def split_columns(self, most: int) -> list["RoundedTable"]:
        """Split the table into the fewest tables that each have at most `most` columns of numbers.

        Each has all the rows, and repeats the text columns. There must be at least one column of numbers.
        """
        numbers = range(self.text_columns, len(self.header))
        size = math.ceil(len(numbers) / math.ceil(len(numbers) / most))
        return [
            self.with_columns([*range(self.text_columns), *numbers[start : start + size]])
            for start in range(0, len(numbers), size)
        ]


def rounded(value: float, resolution: float) -> str:
    """Return the value as text, rounded at the place of the second significant digit of `resolution`.

    So 3.14159 with a resolution of 0.25 gives "3.14". The digits before the point are all kept, except in
    scientific notation, which is for extreme sizes. With a resolution of 0 it gets about six digits. NaN
    becomes a dash.
    """
    if math.isnan(value):
        return MISSING
    if not (0 < resolution < math.inf and math.isfinite(value)):
        if abs(value) < _MAX_FIXED and value == round(value):
            return f"{value:.0f}"
        return f"{value:.1f}" if 1e5 <= abs(value) < _MAX_FIXED else f"{value:.6g}"
    decimals = 1 - math.floor(math.log10(max(resolution, abs(value) / 10**_MAX_DIGITS)))
    if -6 <= decimals <= 10 and abs(value) < _MAX_FIXED:
        return f"{value:.{max(decimals, 0)}f}"
    digits = decimals + math.floor(math.log10(abs(value))) if value else 0
    return f"{value:.{max(digits, 0)}e}" if value else "0"


def rounding_for(intervals: Sequence[Interval]) -> Callable[[float], str]:
    """Return a function that writes a number with as many digits as the narrowest of the intervals needs.

    It rounds at the second significant digit of that interval's half-width. If no interval has a finite,
    positive width, it writes about six digits, or enough to tell the means apart.
    """
    margins = [interval.high / 2 - interval.low / 2 for interval in intervals]
    margins = [margin for margin in margins if 0 < margin < math.inf]
    means = sorted(interval.mean for interval in intervals if math.isfinite(interval.mean))
    small_steps = [high - low for low, high in pairwise(means) if 0 < high - low < 1e-5 * abs(high)]
    return partial(rounded, resolution=min(margins or small_steps, default=0.0))


def interval_text(interval: Interval, text: Callable[[float], str]) -> str:
    """Return `low to high`, with each end written by `text`, or a dash if the interval has no ends."""
    return MISSING if math.isnan(interval.low) else f"{text(interval.low)} to {text(interval.high)}"


def p_text(p_value: float) -> str:
    """Return a p-value with two digits, or with three where it is close to 0.05."""
    if p_value < 1e-300:
        return "< 1e-300"
    return f"{p_value:.3g}" if 0.045 < p_value < 0.055 else f"{p_value:.2g}"


def p_phrase(p_value: float) -> str:
    text = p_text(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def count_text(count: float) -> str:
    return MISSING if math.isnan(count) else f"{count:,.0f}"


def short_count_text(count: float) -> str:
    """Return a count in full below 10,000, and from there with three digits, as in 12.3k and 4.56M."""
    if not 10_000 <= count < 1e12:
        return count_text(count)
    scaled, suffix = _with_suffix(float(f"{count:.3g}"))
    return f"{scaled:#.3g}".rstrip(".") + suffix


def tick_count_text(count: float) -> str:
    """Return a count in as few letters as possible, as in 500, 20k and 1M."""
    scaled, suffix = _with_suffix(count)
    return f"{scaled:g}{suffix}"


def _with_suffix(count: float) -> tuple[float, str]:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return count / size, suffix
    return count, ""


def ratio_text(ratio: float) -> str:
    """Return a ratio with three digits, or as a whole number from 1,000 on."""
    if not 0 < ratio < 1000:
        return count_text(ratio)
    return f"{ratio:.{max(0, 2 - math.floor(math.log10(ratio)))}f}"


def percent_text(share: float) -> str:
    """Return a share as a percentage, and NaN as a dash. Only 0 reads 0.0%, and only 1 reads 100.0%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return MISSING if math.isnan(share) else f"{share:.1%}"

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
    """A number in a column where some have marks."""

    text: str
    mark: str = ""
    is_best: bool = False
    detail: str = ""  # for a medium that can show more on request


class RoundedTable(NamedTuple):
    header: list[str]
    rows: Sequence[Sequence[str | Marked]]
    text_columns: int  # so many columns at the left hold users' text; the others hold numbers
    footer: Sequence[Sequence[str | Marked]] = ()
    caption: Sequence[str] = ()  # sentences on how to read it

    def with_columns(self, columns: Sequence[int]) -> "RoundedTable":
        return self._replace(
            header=[self.header[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            text_columns=sum(column < self.text_columns for column in columns),
            footer=[[row[column] for column in columns] for row in self.footer],
        )

    def without_empty_columns(self) -> "RoundedTable":
        columns = range(len(self.header))
        return self.with_columns(
            [i for i in columns if any(row[i] not in (MISSING, "") for row in self.rows)]
        )

    def split_columns(self, most: int) -> list["RoundedTable"]:
        """As few tables as have at most so many columns of numbers, each with all the columns of text."""
        numbers = range(self.text_columns, len(self.header))
        size = math.ceil(len(numbers) / math.ceil(len(numbers) / most))
        return [
            self.with_columns([*range(self.text_columns), *numbers[start : start + size]])
            for start in range(0, len(numbers), size)
        ]


def rounded(value: float, resolution: float) -> str:
    """`value` down to the second digit of `resolution`; six digits if there is no resolution."""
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


def resolution(intervals: Sequence[Interval]) -> float:
    """The smallest half-width among the intervals that have one.

    If none has, the smallest step between means that six digits would blur, or else 0.
    """
    margins = [interval.high / 2 - interval.low / 2 for interval in intervals]
    margins = [margin for margin in margins if 0 < margin < math.inf]
    means = sorted(interval.mean for interval in intervals if math.isfinite(interval.mean))
    steps = [high - low for low, high in pairwise(means) if 0 < high - low < 1e-5 * abs(high)]
    return min(margins or steps, default=0.0)


def interval_text(interval: Interval, text: Callable[[float], str]) -> str:
    return MISSING if math.isnan(interval.low) else f"{text(interval.low)} to {text(interval.high)}"


def rounding_for(intervals: Sequence[Interval]) -> Callable[[float], str]:
    return partial(rounded, resolution=resolution(intervals))


def p_text(p_value: float) -> str:
    if p_value < 1e-300:
        return "< 1e-300"
    return f"{p_value:.3g}" if 0.045 < p_value < 0.055 else f"{p_value:.2g}"


def p_phrase(p_value: float) -> str:
    text = p_text(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def count_text(count: float) -> str:
    return MISSING if math.isnan(count) else f"{count:,.0f}"


def short_count_text(count: float) -> str:
    """In full below 10,000, and then to three digits: 12.3k, 4.56M."""
    if not 10_000 <= count < 1e12:
        return count_text(count)
    count = float(f"{count:.3g}")
    unit, letter = next(pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if count >= pair[0])
    return f"{count / unit:#.3g}".rstrip(".") + letter


def ratio_text(ratio: float) -> str:
    if not 0 < ratio < 1000:
        return count_text(ratio)
    return f"{ratio:.{max(0, 2 - math.floor(math.log10(ratio)))}f}"


def percent_text(share: float) -> str:
    if math.isnan(share):
        return MISSING
    # Only none is 0%, and only all is 100%.
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"

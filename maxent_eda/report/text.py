"""The summary as it is printed in a terminal."""

import textwrap
from collections.abc import Sequence

import wcwidth

from maxent_eda.report.content.caveats import caveats
from maxent_eda.report.content.overall import tallies, verdict
from maxent_eda.report.content.overview import overview_table
from maxent_eda.report.content.phrases import Names
from maxent_eda.report.content.scaling import scaling_table
from maxent_eda.report.content.summary import leading_points, summary_table
from maxent_eda.report.content.tuning import tuning_account, tuning_doubts
from maxent_eda.report.content.verdict import MAX_PAIRS
from maxent_eda.report.display import Marked, RoundedTable
from maxent_eda.report.labels import code_point
from maxent_eda.report.results import Results

MAX_PRINTED_ROWS = 40
MAX_OVERVIEW_ROWS = 32
WIDTH = 110


def summary_text(results: Results) -> str:
    """Tables, the verdict and its caveats. It has no final newline."""
    points, names = results.points, Names(results.points)
    if _suits_the_summary(results, names):
        paragraphs = [_summary(results, names), verdict(results, names)]
    else:
        overview = overview_table(results, names, "starred", MAX_OVERVIEW_ROWS)
        paragraphs = [verdict(results, names), *_fitted(overview)]
    if scaling := scaling_table(results, names, MAX_PRINTED_ROWS):
        paragraphs.append([*aligned(scaling), *_caption(scaling)])
    paragraphs += [[*tuning_account(points, names), *tuning_doubts(points, names)], caveats(points, names)]
    return "\n\n".join(
        "\n".join(_printable(line).rstrip() for line in lines) for lines in paragraphs if lines
    )


def aligned(table: RoundedTable) -> list[str]:
    has_marks = any(isinstance(cell, Marked) for row in table.rows for cell in row)
    header = [
        Marked(name) if has_marks and column >= table.text_columns else name
        for column, name in enumerate(table.header)
    ]
    rows = [[_cell(cell) for cell in row] for row in [header, *table.rows, *table.footer]]
    widths = [max(map(wcwidth.width, column)) for column in zip(*rows, strict=True)]
    pads = [wcwidth.ljust if column < table.text_columns else wcwidth.rjust for column in range(len(widths))]
    lines = [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in rows
    ]
    if table.footer:
        lines.insert(1 + len(table.rows), "-" * wcwidth.width(lines[0]))
    return lines


def _suits_the_summary(results: Results, names: Names) -> bool:
    """A row for each algorithm says more than the overview, but only a short table can be read that way."""
    points = results.points
    if len(points) == 1 or not (pairs := tallies(points)):
        return True
    is_one_problem = all(point.settings.problem == points[0].settings.problem for point in points)
    is_short = len(leading_points(points, MAX_PRINTED_ROWS)) == len(points) and len(pairs) <= MAX_PAIRS
    return names.problem_count == 1 and is_one_problem and is_short


def _summary(results: Results, names: Names) -> list[str]:
    shown, count = leading_points(results.points, MAX_PRINTED_ROWS), len(results.points)
    lines = aligned(summary_table(shown, names))
    if len(shown) < count:
        lines.append(f"These are the first {len(shown)} of {count:,} {names.unit}s; summary.csv has all.")
    return lines


def _fitted(table: RoundedTable) -> list[list[str]]:
    """Split by columns into as few parts as keep within the width."""
    for most in range(len(table.header) - table.text_columns, 0, -1):
        parts = [aligned(part) for part in table.split_columns(most)]
        if all(wcwidth.width(lines[0]) <= WIDTH for lines in parts) or most <= 3:
            break
    parts[-1] += _caption(table)
    return parts


def _caption(table: RoundedTable) -> Sequence[str]:
    return textwrap.wrap(" ".join(map(_printable, table.caption)), WIDTH, break_on_hyphens=False)


def _cell(cell: str | Marked) -> str:
    if isinstance(cell, Marked):
        return _printable(f"{'*' * cell.is_best}{cell.text} {cell.mark or ' '}")
    return _printable(cell)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else code_point(letter) for letter in text)

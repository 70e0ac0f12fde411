"""The summary as it is printed in a terminal."""

import unicodedata

from maxent_eda.report.display import Grid, leading_points, summary_grid
from maxent_eda.report.figures.style import code_point
from maxent_eda.report.results import Results
from maxent_eda.report.verdict import caveats, verdict

MAX_PRINTED_ROWS = 40


def summary_text(tables: Results) -> str:
    """An aligned table, then the verdict and its caveats. It has no final newline."""
    shown = leading_points(tables.points, MAX_PRINTED_ROWS)
    table = _aligned(summary_grid(shown))
    if len(shown) < len(tables.points):
        table.append(f"These are the first {len(shown)} of {len(tables.points)} points; summary.csv has all.")
    paragraphs = [table, verdict(tables.points), caveats(tables.points)]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs if lines)


def _aligned(grid: Grid) -> list[str]:
    rows = [[_printable(cell) for cell in row] for row in [grid.header, *grid.rows]]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if column < grid.text_columns else padding + cell)
        lines.append("  ".join(cells))
    return lines


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else code_point(letter) for letter in text)


def _width(text: str) -> int:
    """The terminal cells that `text` fills."""
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)

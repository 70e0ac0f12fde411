"""The summary as it is printed in a terminal."""

import wcwidth

from maxent_eda.report.display import RoundedTable, leading_points, rounded_summary
from maxent_eda.report.labels import code_point
from maxent_eda.report.results import Results
from maxent_eda.report.verdict import caveats, verdict

MAX_PRINTED_ROWS = 40


def summary_text(results: Results) -> str:
    """An aligned table, then the verdict and its caveats. It has no final newline."""
    shown = leading_points(results.points, MAX_PRINTED_ROWS)
    table = aligned(rounded_summary(shown))
    if len(shown) < len(results.points):
        table.append(
            f"These are the first {len(shown)} of {len(results.points)} points; summary.csv has all."
        )
    paragraphs = [table, verdict(results.points), caveats(results.points)]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs if lines)


def aligned(table: RoundedTable) -> list[str]:
    rows = [[_printable(cell) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(map(wcwidth.width, column)) for column in zip(*rows, strict=True)]
    pads = [wcwidth.ljust if column < table.text_columns else wcwidth.rjust for column in range(len(widths))]
    return [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in rows
    ]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else code_point(letter) for letter in text)

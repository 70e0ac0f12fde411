"""The findings as they are printed in a terminal."""

import textwrap

import wcwidth

from maxent_eda.report.content.phrases import problem_count
from maxent_eda.report.content.point_verdict import MAX_PAIRS
from maxent_eda.report.display import Marked, RoundedTable
from maxent_eda.report.findings import gather_findings
from maxent_eda.report.labels import code_point
from maxent_eda.report.study import StudyResults

WIDTH = 110
_MAX_ROWS = 40
_MAX_OVERVIEW_ROWS = 32


def summary_text(results: StudyResults) -> str:
    """Return the main table, the verdict and the notes as text for a terminal, without a final newline."""
    findings = gather_findings(results, "starred", _MAX_ROWS, _MAX_OVERVIEW_ROWS)
    if _suits_the_summary(results, findings.summary):
        paragraphs = [[*aligned(findings.summary), *findings.summary.omission], findings.verdict]
    else:
        paragraphs = [findings.verdict, *_split_to_fit(findings.overview)]
    paragraphs.insert(0, textwrap.wrap(" ".join(findings.terms), WIDTH))
    if findings.scaling:
        paragraphs.append(aligned(findings.scaling) + _caption_lines(findings.scaling))
    paragraphs += [findings.tuning + findings.tuning_doubts, findings.caveats]
    return "\n\n".join("\n".join(_escape(line).rstrip() for line in lines) for lines in paragraphs if lines)


def aligned(table: RoundedTable) -> list[str]:
    """Return the lines of the table, without its caption, with text flush left and numbers flush right."""
    header: list[str | Marked] = list(table.header)
    if any(isinstance(cell, Marked) for row in table.rows for cell in row):
        # The headings leave room for marks too.
        header[table.text_columns :] = map(Marked, table.header[table.text_columns :])
    rows = [[_cell_text(cell) for cell in row] for row in [header, *table.rows, *table.footer]]
    widths = [max(map(wcwidth.width, column)) for column in zip(*rows, strict=True)]
    pads = [wcwidth.ljust if column < table.text_columns else wcwidth.rjust for column in range(len(widths))]
    lines = [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in rows
    ]
    if table.footer:
        lines.insert(1 + len(table.rows), "-" * wcwidth.width(lines[0]))
    return lines


def _suits_the_summary(results: StudyResults, summary: RoundedTable) -> bool:
    """Return whether the terminal shows the `summary` table, rather than the overview with a row per point.

    It does if there is only one point, or if no algorithms are compared. It also does if all points have the
    same problem, at most MAX_PAIRS pairs are compared, and `summary` leaves out no rows.
    """
    points = results.points
    pairs = {pair.labels for point in points for pair in point.comparisons}
    has_same_settings = all(point.settings.problem == points[0].settings.problem for point in points)
    is_short = not summary.omission and len(pairs) <= MAX_PAIRS
    return len(points) == 1 or not pairs or (problem_count(points) == 1 and has_same_settings and is_short)


def _split_to_fit(table: RoundedTable) -> list[list[str]]:
    """Split the table by columns to fit the terminal's WIDTH, and return the lines of each part.

    Splitting stops at three columns of numbers to a part, even if that is still too wide. The caption follows
    the last part's lines.
    """
    for most in range(len(table.header) - table.text_columns, 0, -1):
        parts = [aligned(part) for part in table.split_columns(most)]
        if all(wcwidth.width(lines[0]) <= WIDTH for lines in parts) or most <= 3:
            break
    parts[-1] += _caption_lines(table)
    return parts


def _caption_lines(table: RoundedTable) -> list[str]:
    return textwrap.wrap(_escape(" ".join([*table.caption, *table.omission])), WIDTH, break_on_hyphens=False)


def _cell_text(cell: str | Marked) -> str:
    if isinstance(cell, Marked):
        return _escape(f"{'*' if cell.is_best else ''}{cell.text} {cell.mark:1}")
    return _escape(cell)


def _escape(text: str) -> str:
    """Return the text with each control character as its code point, so that none acts on the terminal."""
    return "".join(letter if letter.isprintable() else code_point(letter) for letter in text)

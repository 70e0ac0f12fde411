"""The findings in LaTeX: the summary, which needs no package, and floats in the style of booktabs."""

import re
from collections.abc import Iterator, Sequence

from maxent_eda.report.content.overview import MARKS
from maxent_eda.report.display import MISSING, Marked, RoundedTable
from maxent_eda.report.findings import gather_findings
from maxent_eda.report.latex_text import OTHER_SCRIPTS, escape
from maxent_eda.report.study import StudyResults

# A float with this many rows and columns fits a page.
_MAX_ROWS = 32
_MAX_COLUMNS = 12
_MAX_LEVEL_HEADERS = 6  # More algorithms than this have their names turned upright.
_SYMBOLS = {mark: mark for mark in MARKS.values()} | {"~": r"\sim"}


def latex_files(results: StudyResults) -> dict[str, str]:
    """Return the text of summary.tex and overview.tex, by file name.

    There is also scaling.tex if the problem's size is swept and some trial was solved. Each file begins with
    the report's verdict and caveats as comments.
    """
    findings = gather_findings(results, "bold")
    tables = {
        "summary.tex": _tabular(findings.summary, [r"\hline"] * 3),
        "overview.tex": list(_floats(findings.overview, "overview")),
    }
    if findings.scaling:
        tables["scaling.tex"] = list(_floats(findings.scaling, "scaling"))
    comments = findings.verdict + findings.tuning + findings.tuning_doubts + findings.caveats
    return {name: _file_text(comments, lines) for name, lines in tables.items()}


def _file_text(comments: Sequence[str], lines: list[str]) -> str:
    """Return a file with each sentence of `comments` as a comment, and then the lines of LaTeX."""
    if any(r"\otherscript" in line for line in lines):
        lines = [OTHER_SCRIPTS, *lines]
    return "\n".join([*("% " + " ".join(sentence.split()) for sentence in comments), *lines]) + "\n"


def _floats(table: RoundedTable, label: str) -> Iterator[str]:
    """Yield the LaTeX lines that set the table as a `table*` float with the label `tab:<label>`.

    A table with too many rows or columns for a page continues in further floats. Each float shrinks if it is
    wider than the text.
    """
    parts = [
        part._replace(
            rows=part.rows[start : start + _MAX_ROWS],
            footer=part.footer if start + _MAX_ROWS >= len(part.rows) else (),
        )
        for part in table.split_columns(_MAX_COLUMNS)
        for start in range(0, len(part.rows), _MAX_ROWS)
    ]
    caption = rf"\caption{{{_caption(table)}}}\label{{tab:{label}}}"
    yield r"% Needs \usepackage{booktabs,graphicx}."
    for part in parts:
        is_wide = len(part.header) - part.text_columns > _MAX_LEVEL_HEADERS
        yield from [
            r"\begin{table*}[tp]",
            caption if part is parts[0] else rf"\caption{{Table~\ref{{tab:{label}}}, continued.}}",
            r"\smallskip\centering\footnotesize" + (r"\setlength{\tabcolsep}{2pt}" if is_wide else ""),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_tabular(part, [r"\toprule", r"\midrule", r"\bottomrule"], turned=is_wide),
            "}",
            r"\end{table*}",
        ]


def _caption(table: RoundedTable) -> str:
    """Return the table's caption in LaTeX, with the marks that it explains set as they are in the cells."""
    text = escape(" ".join(table.caption))
    for finding, mark in MARKS.items():
        text = text.replace(f" {escape(mark)} {finding}", f" ${_SYMBOLS[mark]}$~{finding}")
    return text


def _tabular(table: RoundedTable, rules: Sequence[str], turned: bool = False) -> list[str]:
    """Return the lines of a LaTeX `tabular` for the table.

    `rules` has the commands for the top, middle and bottom rule. `turned` rotates the headings of the columns
    of numbers by 90 degrees.
    """
    top, middle, bottom = rules
    split = table.text_columns
    header = [escape(name) for name in table.header]
    if turned:
        header[split:] = [rf"\multicolumn{{1}}{{c}}{{\rotatebox{{90}}{{{name}}}}}" for name in header[split:]]
    return [
        r"\begin{tabular}{" + "l" * split + "r" * (len(header) - split) + "}",
        top,
        " & ".join(header) + r" \\",
        middle,
        *(_row(cells, split) for cells in table.rows),
        *([middle] if table.footer else []),
        *(_row(cells, split) for cells in table.footer),
        bottom,
        r"\end{tabular}" + ("" if top == r"\hline" else "%"),
    ]


def _row(cells: Sequence[str | Marked], text_columns: int) -> str:
    texts = [escape(str(cell)) for cell in cells[:text_columns]]
    return " & ".join([*texts, *map(_number_cell, cells[text_columns:])]) + r" \\"


def _number_cell(cell: str | Marked) -> str:
    """Return the LaTeX for a table cell that holds rounded numbers.

    A `Marked` cell is bold if it is the best, and has its mark, such as `+`, as a superscript.
    """
    if not isinstance(cell, Marked):
        return _as_maths(cell)
    number = rf"{{\boldmath{_as_maths(cell.text)}}}" if cell.is_best else _as_maths(cell.text)
    # Every cell keeps room for a mark, so that the digits line up.
    return number + rf"\makebox[.7em][l]{{$^{{{_SYMBOLS.get(cell.mark, '')}}}$}}"


def _as_maths(text: str) -> str:
    """Return rounded numbers, such as `1.2e-05 to inf` or `12.3k`, in LaTeX's maths. A dash becomes `--`."""
    if text in (MISSING, ""):
        return text.replace(MISSING, "--")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    text = re.sub(r"[kMG]", r"\\mathrm{\g<0>}", text)
    text = re.sub(r",(?=\d)", "{,}", text.replace("inf", r"\infty").replace("%", r"\%"))
    return "$" + re.sub(r" to |, ", r"$\g<0>$", text) + "$"

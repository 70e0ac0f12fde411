"""The LaTeX tables: the summary, which needs no package, and floats in the style of booktabs."""

import re
from collections.abc import Iterator, Sequence

from maxent_eda.report.content.caveats import caveats
from maxent_eda.report.content.overall import verdict
from maxent_eda.report.content.overview import MARKS, overview_table
from maxent_eda.report.content.phrases import Names
from maxent_eda.report.content.scaling import scaling_table
from maxent_eda.report.content.summary import summary_table
from maxent_eda.report.content.tuning import tuning_account, tuning_doubts
from maxent_eda.report.content.verdict import ert_assumption
from maxent_eda.report.display import MISSING, Marked, RoundedTable
from maxent_eda.report.latex_text import OTHER_SCRIPTS, escape
from maxent_eda.report.results import Results

LATEX_FILES = ("summary.tex", "overview.tex", "scaling.tex")
# A float of so many fits a page.
_MAX_ROWS = 32
_MAX_COLUMNS = 12
_MAX_LEVEL_HEADERS = 6  # More algorithms than this have their names turned upright.
_PACKAGES = r"% Needs \usepackage{booktabs,graphicx}."
_SYMBOLS = {mark: mark for mark in MARKS.values()} | {"~": r"\sim"}


def latex_files(results: Results) -> dict[str, str]:
    """The text of each of `LATEX_FILES` that these results have a table for."""
    names = Names(results.points)
    notes = [
        note for tell in (tuning_account, tuning_doubts, caveats) for note in tell(results.points, names)
    ]
    overview = _floats(overview_table(results, names, "bold"), "overview")
    scaling = scaling_table(results, names)
    with_assumption = [*ert_assumption(results.points, names), *notes]  # The verdict has it already.
    texts = [
        _file(with_assumption, _tabular(summary_table(results.points, names), [r"\hline"] * 3)),
        _file([*verdict(results, names), *notes], [_PACKAGES, *overview]),
        _file(with_assumption, [_PACKAGES, *_floats(scaling, "scaling")]) if scaling else "",
    ]
    return {name: text for name, text in zip(LATEX_FILES, texts, strict=True) if text}


def _file(comments: Sequence[str], lines: list[str]) -> str:
    if any(r"\otherscript" in line for line in lines):
        lines = [OTHER_SCRIPTS, *lines]
    return "\n".join([*("% " + " ".join(sentence.split()) for sentence in comments), *lines]) + "\n"


def _floats(table: RoundedTable, label: str) -> Iterator[str]:
    """One float, or several if a page would not hold it. Each shrinks if it is wider than the text."""
    parts = [
        part._replace(
            rows=part.rows[start : start + _MAX_ROWS],
            footer=part.footer if start + _MAX_ROWS >= len(part.rows) else (),
        )
        for part in table.split_columns(_MAX_COLUMNS)
        for start in range(0, len(part.rows), _MAX_ROWS)
    ]
    for index, part in enumerate(parts):
        yield r"\begin{table*}[tp]"
        if index:
            yield rf"\caption{{Table~\ref{{tab:{label}}}, continued.}}"
        else:
            yield rf"\caption{{{_caption(table)}}}\label{{tab:{label}}}"
        is_wide = len(part.header) - part.text_columns > _MAX_LEVEL_HEADERS
        yield r"\smallskip\centering\footnotesize" + (r"\setlength{\tabcolsep}{2pt}" if is_wide else "")
        yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        yield from _tabular(part, [r"\toprule", r"\midrule", r"\bottomrule"], turned=is_wide)
        yield from ("}", r"\end{table*}")


def _caption(table: RoundedTable) -> str:
    text = escape(" ".join(table.caption))
    for finding, mark in MARKS.items():
        text = text.replace(f" {escape(mark)} {finding}", f" ${_SYMBOLS[mark]}$~{finding}")
    return text


def _tabular(table: RoundedTable, rules: Sequence[str], turned: bool = False) -> list[str]:
    top, middle, bottom = rules
    split = table.text_columns
    header = [escape(name) for name in table.header]
    if turned:
        header[split:] = [rf"\multicolumn{{1}}{{c}}{{\rotatebox{{90}}{{{name}}}}}" for name in header[split:]]

    def row(cells: Sequence[str | Marked]) -> str:
        return _row([*(escape(str(cell)) for cell in cells[:split]), *map(_cell, cells[split:])])

    return [
        r"\begin{tabular}{" + "l" * split + "r" * (len(header) - split) + "}",
        top,
        _row(header),
        middle,
        *map(row, table.rows),
        *([middle, *map(row, table.footer)] if table.footer else []),
        bottom,
        r"\end{tabular}" + ("" if top == r"\hline" else "%"),
    ]


def _cell(cell: str | Marked) -> str:
    if not isinstance(cell, Marked):
        return _number(cell)
    number = rf"{{\boldmath{_number(cell.text)}}}" if cell.is_best else _number(cell.text)
    # Every cell keeps room for a mark, so that the digits line up.
    return number + rf"\makebox[.7em][l]{{$^{{{_SYMBOLS.get(cell.mark, '')}}}$}}"


def _number(cell: str) -> str:
    if cell in (MISSING, ""):
        return cell * 2
    cell = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", cell)
    cell = re.sub(r"[kMG]", r"\\mathrm{\g<0>}", cell)
    cell = re.sub(r",(?=\d)", "{,}", cell.replace("inf", r"\infty").replace("%", r"\%"))
    return "$" + re.sub(r" to |, ", r"$\g<0>$", cell) + "$"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"

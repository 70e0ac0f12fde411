"""The findings in LaTeX: the summary, which needs no package, and floats in the style of booktabs."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from maxent_eda.report.content.overview import MARKS
from maxent_eda.report.display import MISSING, Marked, RoundedTable
from maxent_eda.report.findings import gather_findings
from maxent_eda.report.labels import point_text, short_keys
from maxent_eda.report.latex_text import OTHER_SCRIPTS, escape, escape_with_maths
from maxent_eda.report.study import StudyResults

# A float with this many rows and columns fits a page.
_MAX_ROWS = 32
_MAX_COLUMNS = 12
_MAX_SUMMARY_LINES = 48  # One tabular of these fits a page.
_PART_LINES = 20  # A longer summary has parts of this many, which fit below a float too.
_LONGEST_NAME = 32  # letters. A longer name is wrapped,
_NAME_LETTERS = 24  # to lines of this many.
_MAX_LEVEL_HEADERS = 6  # More algorithms than this have their names turned upright.
_SYMBOLS = {mark: mark for mark in MARKS.values()} | {"~": r"\sim"}

Names = dict[str, str]  # the LaTeX of each algorithm's name in the report's tables, where a style gives one


def latex_files(results: StudyResults) -> dict[str, str]:
    """Return the text of summary.tex and overview.tex, by file name.

    There is also scaling.tex if the problem's size is swept and some trial was solved. Each file begins with
    the report's verdict and caveats as comments.
    """
    findings = gather_findings(results, "bold")
    names = _styled_names(results)
    tables = {"summary.tex": list(_summary(findings.summary, names, findings.terms[:1]))}
    for kind, table in (("overview", findings.overview), ("scaling", findings.scaling)):
        if table:
            captioned = table._replace(caption=[*table.caption, *findings.terms])
            tables[f"{kind}.tex"] = list(_floats(captioned, names, [kind, f"{_report_name(results)}:{kind}"]))
    comments = findings.terms + findings.verdict + findings.tuning + findings.tuning_doubts + findings.caveats
    return {name: _file_text(comments, lines) for name, lines in tables.items()}


def _styled_names(results: StudyResults) -> Names:
    """Return the LaTeX for the algorithms that a style names, by their labels and their names in tables."""
    names = {}
    for point in results.points:
        for label, shown in point.names.algorithms.items():
            if name := results.view.styles[label].name:
                names[label] = escape_with_maths(name)
                names[shown] = names[label] + escape(shown.removeprefix(label))
    return names


def _report_name(results: StudyResults) -> str:
    """Return the study's name with any budget, target and `only`, as in `mine-1000-95`, for use in labels."""
    view = results.view
    target = "targets" if isinstance(view.target, dict) else view.target
    parts = [str(part).removesuffix(".0") for part in (view.budget, target) if part is not None]
    return re.sub(r"[^A-Za-z0-9._]+", "-", " ".join([results.name, *parts, *view.only])).strip("-")


def _file_text(comments: Sequence[str], lines: list[str]) -> str:
    """Return a file with each sentence of `comments` as a comment, and then the lines of LaTeX."""
    if any(r"\otherscript" in line for line in lines):
        lines = [OTHER_SCRIPTS, *lines]
    return "\n".join([*("% " + " ".join(sentence.split()) for sentence in comments), *lines]) + "\n"


def _summary(table: RoundedTable, names: Names, notes: Sequence[str]) -> Iterator[str]:
    """Yield the lines of a `tabular` that is as narrow as the line, or of several if one would pass a page.

    Swept values become headings between the rows, since columns for them would be too wide. Each of `notes`
    gets a line below the table.
    """
    keys = table.header[: table.text_columns - 1]
    body = table.with_columns(range(len(keys), len(table.header)))
    span = rf"\multicolumn{{{len(body.header)}}}{{l}}"
    parts: list[list[str]] = []
    height = 0  # of the last part, in lines
    titles = {tuple(row[: len(keys)]) for row in table.rows}
    total = len(titles) + sum(_summary_row(row, names)[1] for row in body.rows)
    most = total if total <= _MAX_SUMMARY_LINES else _PART_LINES
    for values, group in groupby(table.rows, lambda row: row[: len(keys)]):
        title = point_text({key: str(value) for key, value in zip(keys, values, strict=True) if value})
        emphasised = rf"\rule{{0pt}}{{2.4ex}}\emph{{{escape(short_keys(title))}}}"
        heading = [rf"\hline{span}{{{emphasised}}} \\" if title else r"\hline"]
        rows = [_summary_row(row[len(keys) :], names) for row in group]
        for index, (line, lines) in enumerate(rows):
            # The rows of a point stay together, unless they alone are too many.
            needed = lines if index else 1 + sum(each for _, each in rows)
            if not parts or height + needed > most:
                parts.append([])
                height = 0
            if index == 0 or height == 0:
                parts[-1] += heading
                height += 1
            parts[-1].append(line)
            height += lines
    for part in parts:
        yield from [
            *([] if part is parts[0] else [r"\par\medskip"]),
            r"\noindent\begingroup\setlength{\tabcolsep}{3pt}%",
            r"\def\summarytable{%",
            *_head(body, r"\hline", names),
            *part,
            r"\hline",
            *(rf"{span}{{\rule{{0pt}}{{2.4ex}}{escape(note)}}} \\" for note in notes),
            r"\end{tabular}}%",
            r"\sbox0{\footnotesize\summarytable}%",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}%",
            r"\else\sbox0{\tiny\summarytable}\fi\fi",
            r"\usebox0\endgroup",
        ]


def _summary_row(cells: Sequence[str | Marked], names: Names) -> tuple[str, int]:
    """Return the LaTeX of an algorithm's name and numbers, and how many lines it takes."""
    label = str(cells[0])
    name, lines = _wrapped(names.get(label, escape(label)))
    return " & ".join([name, *map(_number_cell, cells[1:])]) + r" \\", lines


def _wrapped(name: str) -> tuple[str, int]:
    """Return a name in LaTeX, in a box of several lines if it is long, and about how many lines it takes."""
    letters = len(re.sub(r"\\[a-zA-Z]+|[{}$^_]", "", name))
    if letters <= _LONGEST_NAME:
        return name, 1
    lines = math.ceil(letters / _NAME_LETTERS)
    return rf"\parbox[t]{{{_NAME_LETTERS // 2}em}}{{\raggedright {name}\strut}}", lines


def _floats(table: RoundedTable, names: Names, labels: Sequence[str]) -> Iterator[str]:
    """Yield the LaTeX lines that set the table as a `table*` float.

    It gets `tab:<label>` for each of `labels`, unless an earlier table of the document took that. A table
    with too many rows or columns for a page continues in further floats. Each shrinks if it is too wide.
    """
    parts = [
        part._replace(
            rows=part.rows[start : start + _MAX_ROWS],
            footer=part.footer if start + _MAX_ROWS >= len(part.rows) else (),
        )
        for part in table.split_columns(_MAX_COLUMNS)
        for start in range(0, len(part.rows), _MAX_ROWS)
    ]
    caption = [rf"\caption{{{_caption(table, names)}}}\xdef\continuedtable{{\thetable}}%"]
    for label in labels:
        mark = rf"\csname taken:tab:{label}\endcsname"
        caption.append(rf"\expandafter\ifx{mark}\relax\label{{tab:{label}}}\expandafter\gdef{mark}{{}}\fi")
    yield r"% Needs \usepackage{booktabs,graphicx}."
    for part in parts:
        split = part.text_columns
        is_wide = len(part.header) - split > _MAX_LEVEL_HEADERS
        yield from [
            r"\begin{table*}[tp]",
            *(caption if part is parts[0] else [r"\caption{Table~\continuedtable, continued.}"]),
            r"\smallskip\centering\footnotesize" + (r"\setlength{\tabcolsep}{2pt}" if is_wide else ""),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_head(part, r"\toprule", names, turned=is_wide),
            r"\midrule",
            *(_row(cells, split, names) for cells in part.rows),
            *([r"\midrule"] if part.footer else []),
            *(_row(cells, split, names) for cells in part.footer),
            r"\bottomrule",
            r"\end{tabular}%",
            "}",
            r"\end{table*}",
        ]


def _caption(table: RoundedTable, names: Names) -> str:
    """Return the table's caption in LaTeX, with its marks and its baseline set as they are in the cells."""
    text = escape(" ".join(table.caption))
    for finding, mark in MARKS.items():
        text = text.replace(f" {escape(mark)} {finding}", f" ${_SYMBOLS[mark]}$~{finding}")
    for label, name in names.items():
        text = text.replace(f"the baseline, {escape(label)}: ", f"the baseline, {name}: ")
    return text


def _head(table: RoundedTable, rule: str, names: Names, turned: bool = False) -> list[str]:
    """Return the lines that open a `tabular`, up to its header, which has this `rule` above it.

    `turned` rotates the headings of the columns of numbers by 90 degrees.
    """
    split = table.text_columns
    is_by_algorithm = "algorithm" not in table.header[:split]
    header = [escape(name) for name in table.header[:split]]
    for name in table.header[split:]:
        text = names[name] if is_by_algorithm and name in names else escape(name)
        text, _ = _wrapped(text)
        header.append(rf"\multicolumn{{1}}{{c}}{{\rotatebox{{90}}{{{text}}}}}" if turned else text)
    columns = "l" * split + "r" * (len(header) - split)
    return [rf"\begin{{tabular}}{{{columns}}}", rule, " & ".join(header) + r" \\"]


def _row(cells: Sequence[str | Marked], text_columns: int, names: Names) -> str:
    """Return a line of a `tabular`. Its last text is an algorithm's name, unless its numbers have marks."""
    texts = [escape(short_keys(str(cell))) for cell in cells[:text_columns]]
    if not isinstance(cells[-1], Marked):
        name = str(cells[text_columns - 1])
        texts[-1] = names.get(name, escape(name))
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

"""Writing everything that is derived from a run's stored trials."""

from pathlib import Path

from maxent_eda.analysis.figure import draw_curves
from maxent_eda.analysis.latex import summary_latex
from maxent_eda.analysis.report import report_html
from maxent_eda.analysis.sweep_figure import draw_sweep
from maxent_eda.analysis.tables import CSV_FILES, Tables, tabulate
from maxent_eda.core.files import replacing
from maxent_eda.store.reader import StoredRun

OUTPUT_FILES = (
    *CSV_FILES,
    "summary.tex",
    "figure.png",
    "figure.pdf",
    "interactions.csv",
    "learned.png",
    "report.html",
)


def write_outputs(run: StoredRun) -> Tables:
    """Write the tables, the figures and the report into the run's folder, the CSVs first."""
    tables = tabulate(run)
    tables.write_csvs(run.folder)
    _write_text(run.folder / "summary.tex", summary_latex(tables))
    if len(tables.points) == 1:
        draw_curves(tables.points[0], run.folder / "figure")
    else:
        draw_sweep(tables.points, run.folder / "figure")
    _write_text(run.folder / "report.html", report_html(tables, run.folder, None))
    return tables


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")

"""Writing everything that is derived from a run's stored trials."""

from pathlib import Path

from maxent_eda.core.files import write_text
from maxent_eda.core.owned import OUTPUTS
from maxent_eda.report.results import Results, read_results
from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.reader import StoredRun


def write_outputs(run: StoredRun, results: Results | None = None) -> Results:
    """Write the tables, the figures and the report into the run's folder, in place of the earlier ones.

    Return the results, which are read from the run unless they are given.
    """
    results = results or read_results(run)
    owned = owned_files(run.folder)
    # The CSVs go first, so that they survive a failure to draw.
    with owned.writing(OUTPUTS, overwrite=True, is_last=False) as stage:
        results.write_csvs(stage)
    with owned.writing(OUTPUTS, overwrite=True, supersede=False) as stage:
        write_report(run, results, stage)
    return results


def write_report(run: StoredRun, results: Results, folder: Path) -> None:
    """Write the LaTeX tables, the figures, what `gibbs` learned and report.html into an existing folder.

    `results` must have been read from `run`, whose own folder supplies the config that the page quotes. No
    table of results is written as CSV, except interactions.csv.
    """
    # These import matplotlib and jinja2, which load slowly, and which a run without a folder never needs.
    from maxent_eda.report.figures.gallery import draw_figures
    from maxent_eda.report.latex import latex_files
    from maxent_eda.report.learned import write_interactions
    from maxent_eda.report.page import report_html

    for name, text in latex_files(results).items():
        write_text(folder / name, text)
    figures = draw_figures(results, folder)
    write_interactions(results, folder)
    write_text(folder / "report.html", report_html(results, figures, run.folder))

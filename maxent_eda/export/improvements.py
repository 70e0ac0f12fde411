"""Every trial's improvements, as one CSV file that `type: imported` reads again."""

from pathlib import Path

import numpy as np

from maxent_eda.export.writing import exporting, warn_of_noise
from maxent_eda.report.results import read_results
from maxent_eda.report.study import StudyResults
from maxent_eda.report.tables import IMPROVEMENTS, Rows, TableLayout, write_table
from maxent_eda.store.reader import StoredRun

_NAME = "improvements.csv"


def export_csv(run: StoredRun, out: Path, overwrite: bool = False) -> list[Path]:
    """Write `results.improvements` into the folder `out`, and return the file's path in a list.

    If any trial converged, a last column says when, since the ERT depends on that. If an existing file would
    change without `overwrite`, raise InputError and write nothing.
    """
    warn_of_noise(run)
    results = read_results(run, budget="none", target="none")
    layout = IMPROVEMENTS
    if any(algorithm.converged_at.any() for point in results.points for algorithm in point.algorithms):
        layout = TableLayout(f"{IMPROVEMENTS.columns} converged_at", _rows_with_convergence)
    with exporting("csv", run, out, overwrite) as stage:
        write_table(layout, results, stage / _NAME)
    return [out / _NAME]


def _rows_with_convergence(results: StudyResults) -> Rows:
    for point, columns in IMPROVEMENTS.rows(results):
        label, trials = columns[:2]
        yield point, (*columns, np.ma.masked_equal(point.by_label[label].converged_at[trials], 0))

"""Running a study from start to finish."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError
from maxent_eda.core.lock import locked
from maxent_eda.report.outputs import OUTPUT_FILES, write_outputs
from maxent_eda.report.results import Results, read_results
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.store.reader import StoredRun
from maxent_eda.study.provenance import provenance
from maxent_eda.study.schedule import complete
from maxent_eda.study.workers import usable_cores


def run(
    config: str | Path | Mapping[str, Any],
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **overrides: Any,
) -> Results:
    """Run a config, given as a path, a bundled name or a dict, and return the four tables.

        results = run("figure1", trials=100, **{"problem.k": 2})
        results.summary["gap_mean"]

    Other keywords change settings, like `--set`. With `output` it makes or continues that results
    folder as the command does; without, it leaves no files.
    """
    study = load_study(config, overrides)
    if output is not None:
        return run_into(Path(output), study, workers, scheduler, overwrite, quiet)
    with tempfile.TemporaryDirectory(prefix="maxent-eda-") as scratch:
        _fill(Path(scratch), study, workers, scheduler, overwrite, quiet)
        return read_results(StoredRun(Path(scratch)))


def run_into(
    path: Path, study: Study, workers: int | None, scheduler: str | None, overwrite: bool, quiet: bool
) -> Results:
    with locked(path):
        _fill(path, study, workers, scheduler, overwrite, quiet)
        return write_outputs(StoredRun(path))


def _fill(
    path: Path, study: Study, workers: int | None, scheduler: str | None, overwrite: bool, quiet: bool
) -> None:
    workers = usable_cores() if workers is None else workers
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    started = time.monotonic()
    folder = ResultsFolder(path, study, OUTPUT_FILES, overwrite)
    trials_run = complete(folder, workers, scheduler, quiet)
    folder.finish(
        provenance(folder.manifest, "dask" if scheduler else workers, trials_run, time.monotonic() - started)
    )

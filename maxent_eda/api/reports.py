"""Reporting on stored trials, in their own folder or in another."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

from maxent_eda.core.dynamics_folder import RUN_STORE, dynamics_files, has_run_tables
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import write_text
from maxent_eda.core.lock import locked
from maxent_eda.core.staging import Destination
from maxent_eda.core.text import read_text
from maxent_eda.report.outputs import OUTPUT_FILES, spare_users_files, write_outputs
from maxent_eda.report.results import Results, read_results
from maxent_eda.store.folder import has_store
from maxent_eda.store.reader import StoredRun

RECORD = "report.json"  # in a folder of its own: where a report came from, and the files that it wrote


def report(folder: Path, output: Path | None, overwrite: bool, **view: Any) -> Results:
    run = StoredRun(folder)  # Refuse a folder that is not ours before a lock file appears in it.
    if output is not None and output.resolve() != folder.resolve():
        return _report_elsewhere(run, output, overwrite, view)
    with locked(folder):
        run = StoredRun(folder)
        results = read_results(run, **view)
        spare_users_files(folder)
        write_outputs(run, results)
    if results.view.only:
        notices.warning(
            "The tables in %s now show only %s. All trials are kept: `maxent-eda report %s` brings all back.",
            *(folder, ", ".join(results.view.only), shlex.quote(str(folder))),
        )
    return results


def _report_elsewhere(run: StoredRun, output: Path, overwrite: bool, view: dict[str, Any]) -> Results:
    if has_store(output) or has_run_tables(output) or dynamics_files(output):
        raise InputError(f"{output} holds other results; choose another folder with -o")
    if output.resolve().is_relative_to((run.folder / RUN_STORE).resolve()):
        raise InputError(f"{output} is where the trials are stored; choose another folder with -o")
    results = read_results(run, **view)
    source = os.path.relpath(run.folder.resolve(), output.resolve())
    earlier = _earlier_files(output, source, overwrite)
    with Destination(output, overwrite, earlier=earlier).staging() as stage:
        write_outputs(run, results, stage)
        record = {"of": source, **vars(results.view), "files": sorted(path.name for path in stage.iterdir())}
        write_text(stage / RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
    notices.info("The tables, figures and report.html are in %s.", output)
    return results


def _earlier_files(output: Path, source: str, overwrite: bool) -> list[str]:
    """Those of an earlier report there, if this one may replace it."""
    try:
        record = json.loads(read_text(output / RECORD))
        if record["of"] == source or overwrite:
            return [*(name for name in OUTPUT_FILES if name in record["files"]), RECORD]
    except (ValueError, KeyError, TypeError):
        pass
    return []

"""Reports on stored trials, in their own folder or in another."""

import json
import shlex
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import path_from, write_text
from maxent_eda.core.lock import locked
from maxent_eda.core.names import STORE
from maxent_eda.core.owned import DYNAMICS, OUTPUTS, REPORT
from maxent_eda.report.outputs import write_outputs, write_report
from maxent_eda.report.results import Results, read_results
from maxent_eda.report.unlisted import REPORT_RECORD, owned_files, read_record
from maxent_eda.store.folder import has_store
from maxent_eda.store.reader import StoredRun


def report(folder: Path, output: Path | None, overwrite: bool, **view: Any) -> Results:
    """Write the tables, figures and report.html of a results folder again, and return the tables.

    They go to `output`, or to the folder itself if that is None. `overwrite` lets them replace another
    study's report in `output`. `view` has the keywords of `load`.
    """
    run = StoredRun(folder)  # Refuse a folder that is not ours before a lock file appears in it.
    if output is not None and output.resolve() != folder.resolve():
        return _report_elsewhere(run, output, overwrite, view)
    with locked(folder):
        run = StoredRun(folder)
        results = read_results(run, **view)
        write_outputs(run, results)
    changed = [f"--{name}" for name in ("only", "budget", "target") if view.get(name) not in (None, ())]
    if changed:
        notices.warning(
            "The tables in %s now follow %s. All trials are kept: `maxent-eda report %s` brings all back.",
            folder,
            " and ".join(changed),
            shlex.quote(str(folder)),
        )
    return results


def _report_elsewhere(run: StoredRun, output: Path, overwrite: bool, view: dict[str, Any]) -> Results:
    """Write the run's tables and report to `output`, which must hold no results, and return the tables.

    An earlier report of the same run is replaced, and that of another only with `overwrite`. `view` has the
    keywords of `load`.
    """
    owned = owned_files(output)
    if has_store(output) or owned.names(OUTPUTS) or owned.names(DYNAMICS):
        raise InputError(f"{output} holds other results; choose another folder with -o")
    if output.resolve().is_relative_to((run.folder / STORE).resolve()):
        raise InputError(f"{output} is where the trials are stored; choose another folder with -o")
    results = read_results(run, **view)
    source = path_from(output.resolve(), run.folder.resolve())
    supersede = overwrite or read_record(output / REPORT_RECORD).get("of") == source
    with owned.writing(REPORT, overwrite=overwrite, supersede=supersede) as stage:
        results.write_csvs(stage)
        write_report(run, results, stage)
        asked = {
            key: getattr(results.view, key) for key in ("metric", "baseline", "only", "budget", "target")
        }
        record = {"of": source, **asked, "files": sorted(path.name for path in stage.iterdir())}
        write_text(stage / REPORT_RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
    notices.info("The tables, figures and report.html are in %s.", output)
    return results

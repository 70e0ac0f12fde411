"""Running a study from start to finish, and opening one that has run."""

import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError
from maxent_eda.core.lock import locked
from maxent_eda.report.outputs import write_outputs
from maxent_eda.report.results import Results, read_results
from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.store.reader import StoredRun
from maxent_eda.store.segments import find_segments
from maxent_eda.study.cluster import cluster_workers
from maxent_eda.study.provenance import provenance
from maxent_eda.study.schedule import complete
from maxent_eda.study.workers import Workers, usable_cores
from maxent_eda.usercode.loading import taking_objects


@dataclass(frozen=True)
class RunOptions:
    workers: int | None
    scheduler: str | None
    overwrite: bool
    reuse: Sequence[Path]
    quiet: bool


@taking_objects()
def run(
    config: str | Path | Mapping[str, Any],
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    reuse: str | Path | Sequence[str | Path] = (),
    quiet: bool = False,
    **overrides: Any,
) -> Results:
    """Run a config, given as a path, a bundled name or a dict, and return its tables.

        results = run("figure1", trials=100, **{"problem.k": 2})
        results.summary["gap_mean"]

    Other keywords change settings, like `--set`. With `output` it makes or continues that results
    folder as the command does. Without, it leaves no files unless it fails after some trials.
    """
    folders = [Path(path) for path in ([reuse] if isinstance(reuse, str | os.PathLike) else reuse)]
    study, options = load_study(config, overrides), RunOptions(workers, scheduler, overwrite, folders, quiet)
    if output is not None:
        return run_into(Path(output), study, options)
    scratch, is_kept = Path(tempfile.mkdtemp(prefix="maxent-eda-")), False
    try:
        _fill(scratch, study, options)
        return read_results(StoredRun(scratch))
    except BaseException as error:
        if is_kept := bool(find_segments(scratch)):
            error.add_note(f"The finished trials are kept. To go on from them, pass reuse={str(scratch)!r}.")
        raise
    finally:
        if not is_kept:
            shutil.rmtree(scratch)


def load(
    folder: str | Path,
    *,
    metric: str | None = None,
    baseline: str | None = None,
    only: str | Sequence[str] = (),
) -> Results:
    """The tables of a results folder. It runs nothing, writes nothing, and imports none of your code.

    The keywords are the options of `maxent-eda report`.
    """
    return read_results(StoredRun(Path(folder)), metric, baseline, only)


def run_into(path: Path, study: Study, options: RunOptions) -> Results:
    with locked(path):
        folder = _fill(path, study, options)
        results = write_outputs(StoredRun(path))
        folder.close()
        return results


def _fill(path: Path, study: Study, options: RunOptions) -> ResultsFolder:
    count, address = usable_cores() if options.workers is None else options.workers, options.scheduler
    if count < 1:
        raise InputError(f"workers must be at least 1, not {count}")
    started = time.monotonic()
    folder = ResultsFolder(owned_files(path), study, options.overwrite)
    cluster = partial(cluster_workers, address, folder.manifest.libraries) if address else None
    with Workers(count, cluster) as workers:
        work = complete(folder, options.reuse, workers, options.quiet)
    folder.finish(provenance(folder.manifest, "dask" if address else count, work, time.monotonic() - started))
    return folder

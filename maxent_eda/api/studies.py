"""Runs a study from start to finish, and opens one that has run."""

import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError
from maxent_eda.core.lock import locked
from maxent_eda.imported.pairing import with_imported_runs
from maxent_eda.problems.base import Problem
from maxent_eda.report.outputs import write_outputs
from maxent_eda.report.results import Results, read_results
from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.cells import versions
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.store.reader import StoredRun
from maxent_eda.store.segments import list_segments
from maxent_eda.study.provenance import provenance
from maxent_eda.study.schedule import complete
from maxent_eda.study.tasks import prepare_worker
from maxent_eda.usercode.loading import UserCode, taking_objects
from maxent_eda.workers.cluster import Cluster
from maxent_eda.workers.pool import Pool, usable_cores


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
    """Run a study, which is many trials of each algorithm on each problem, and return its tables.

        import maxent_eda as me

        config = {"problem": {"type": "onemax", "n": 20}, "algorithms": ["ga", "umda"], "evaluations": 500}
        results = me.run(config, trials=10, **{"problem.n": 30})
        print(results.summary["algorithm"], results.summary["best_mean"])

    Args:
        config: The path of a YAML file, the name of a bundled config such as "figure1", or a dict with the
            keys of such a file. A dict may hold your own function or class in place of "file.py:name".
        output: The results folder to make or continue. It gets the trials, CSV files, figures and
            report.html, and only the trials that it lacks are computed. With None, no files are left, unless
            the run fails after some trials. The error then says where those are.
        workers: How many cores to use. None means all. With 1, your code runs in the calling thread.
        scheduler: The address of a Dask scheduler, such as "tcp://host:8786", to use in place of local cores.
        overwrite: Whether to start afresh in `output`, deleting its trials once the first new ones succeed.
        reuse: Another results folder, or several, from which matching trials are copied.
        quiet: Whether to hide the progress bar.
        **overrides: Settings that replace the config's, as `--set` does. A dotted key names a nested one.

    Returns:
        The tables, such as `summary`, `trials` and `comparisons`. Each is a dict of NumPy columns.

    Raises:
        InputError: The config or an argument is wrong, or `output` holds results that would be lost.
        RunError: Your code or a worker failed. The finished trials are kept.
    """
    folders = [reuse] if isinstance(reuse, str | os.PathLike) else reuse
    with taking_objects():
        study = load_study(config, overrides)
        start = _run_in_scratch if output is None else partial(run_into, Path(output))
        return start(
            study,
            workers=workers,
            scheduler=scheduler,
            overwrite=overwrite,
            reuse=list(map(Path, folders)),
            quiet=quiet,
        )


def load(
    folder: str | Path,
    *,
    metric: str | None = None,
    baseline: str | None = None,
    only: str | Sequence[str] = (),
    budget: int | str | None = None,
    target: float | str | Mapping[str, float | str] | None = None,
) -> Results:
    """Return the tables of a results folder. It runs nothing, writes nothing, and imports none of your code.

        import maxent_eda as me

        config = {"problem": {"type": "onemax", "n": 20}, "algorithms": ["ga", "umda"], "evaluations": 500}
        me.run(config, "results/mine", trials=10)
        results = me.load("results/mine", baseline="umda")
        print(results.comparisons["algorithm"], results.comparisons["difference"])

    Args:
        folder: A folder that `run` has written, in this or any earlier release.
        metric: What the algorithms are compared by: "fitness", "evaluations" (to the optimum) or "aocc" (the
            area over the convergence curve). None keeps the study's.
        baseline: The label of the algorithm that the others are compared with, or "all" for every pair.
            None keeps the study's.
        only: What to keep, by default all: one or more labels of algorithms or problems, or swept values
            such as "problem.n=100".
        budget: Judge the trials as they stood after so many evaluations. It may be an expression in n, such
            as "20*n". None keeps the study's `report.budget`, and "none" lifts that.
        target: Count a trial as solved once it reaches this fitness, or a percentage of the way between the
            AOCC's bounds, such as "95%". A dict has one for each problem's label. The metric is then
            "evaluations", unless you give another. None and "none" are as for `budget`.

    Returns:
        The tables, as `run` returns them.

    Raises:
        InputError: The folder holds no finished study, or an argument does not fit that study.
    """
    return read_results(StoredRun(Path(folder)), metric, baseline, only, budget, target)


def run_into(path: Path, study: Study, **options: Any) -> Results:
    """Run the trials that the folder at `path` lacks, write its tables and report, and return the tables.

    `options` are all the keywords of `run` from `workers` to `quiet`, with `reuse` as a list of paths.
    """
    with locked(path):
        folder = _store_trials(path, study, **options)
        results = write_outputs(StoredRun(path))
        folder.close()
        return results


def _run_in_scratch(study: Study, **options: Any) -> Results:
    """Run the study in a temporary folder, with `options` as for `run_into`, and return its tables.

    The folder is deleted, unless the run fails after some trials. A note on the error then names it.
    """
    scratch = Path(tempfile.mkdtemp(prefix="maxent-eda-"))
    try:
        _store_trials(scratch, study, **options)
        results = read_results(StoredRun(scratch))
        for point in results.points:
            point.hold_trials()
    except BaseException as error:
        if list_segments(scratch):
            error.add_note(f"The finished trials are kept. To go on from them, pass reuse={str(scratch)!r}.")
        else:
            shutil.rmtree(scratch)
        raise
    shutil.rmtree(scratch)
    return results


def _store_trials(
    path: Path,
    study: Study,
    *,
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
    reuse: Sequence[Path],
    quiet: bool,
) -> ResultsFolder:
    """Give the folder at `path` all of the study's trials, its manifest and run.json, and return it.

    The keywords are those of `run`, and the folder must exist. The caller still has to write the tables, and
    then `close` the result.
    """
    cores = usable_cores() if workers is None else workers
    if cores < 1:
        raise InputError(f"workers must be at least 1, not {cores}")
    started = time.monotonic()
    folder = ResultsFolder(owned_files(path), with_imported_runs(study), overwrite)
    connect = None
    if scheduler:
        find_versions = partial(versions, list(folder.manifest.libraries))
        connect = partial(Cluster, scheduler, find_versions, (Problem, UserCode))
    with Pool(cores, prepare_worker, connect) as pool:
        work = complete(folder, reuse, pool, quiet)
    folder.finish(provenance(folder.manifest, "dask" if connect else cores, work, time.monotonic() - started))
    return folder

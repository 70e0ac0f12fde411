"""The landscapes that a run's trials met, as files."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from maxent_eda.config.paths import resolve
from maxent_eda.config.schema import keys_of
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import safe_names
from maxent_eda.export.writing import TextFile, exporting, write_files
from maxent_eda.problems.base import Problem
from maxent_eda.problems.evaluation.additive import MAX_BLOCK_LOCI
from maxent_eda.problems.files.formats.gomea import gomea_text
from maxent_eda.problems.files.lines import MAX_TABLE_VALUES
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.report.labels import is_problem_key, problem_label, swept_text
from maxent_eda.stats.design import Design
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.reader import StoredRun


class _HasChanged(InputError):
    """The problem can no longer be built as the trials met it."""


def export_instances(run: StoredRun, out: Path, overwrite: bool = False) -> list[Path]:
    """Write each landscape that a trial met as `instance-<i>.txt`, in the `gomea` format. Return the paths.

    They go into the folder `out`, with a subfolder for each problem or seed of a sweep. A problem that cannot
    be rebuilt as binary tables is left out, with a warning. InputError is raised, and nothing written, if
    that leaves none, or if an existing file would change without `overwrite`.
    """
    problems = {}
    failures: dict[str, InputError] = {}  # by the problem's name
    for folder, point in _problem_folders(run).items():
        try:
            problems[folder] = point, _rebuild(point, run.folder)
        except InputError as error:
            failures[_swept_name(point) or problem_label(point)] = error
    reasons = [f"{name} is not exported: {error}" for name, error in failures.items()]
    if not problems:
        raise InputError("\n".join(reasons))
    for reason in reasons:
        notices.warning("%s", reason)
    if any(problem.minimize for _, problem in problems.values()):
        notices.warning("The gomea format is maximised, so the values of a minimised problem are negated.")
    if any(problem.ones for _, problem in problems.values()):
        notices.warning("The gomea format has no limit on the ones, so give `ones` again with these files.")
    files = (
        file
        for folder, (point, problem) in problems.items()
        for file in _instance_files(problem, point.seed, run.manifest.trials, folder)
    )
    # An earlier export may hold the only copy of a problem that has changed since.
    is_whole = not any(isinstance(error, _HasChanged) for error in failures.values())
    with exporting("instances", run, out, overwrite, is_whole=is_whole) as stage:
        return [out / name for name in write_files(files, stage)]


def _problem_folders(run: StoredRun) -> dict[str, StoredPoint]:
    """Return one point for each distinct problem and seed, by the subfolder that its instances go into.

    A subfolder is named after the swept values, and ends in a slash. It is "" if no swept key matters.
    """
    distinct: dict[str, StoredPoint] = {}
    for point in run.manifest.points:
        distinct.setdefault(json.dumps([point.problem, point.seed], sort_keys=True), point)
    texts = list(map(_swept_name, distinct.values()))
    names = [f"{name}/" for name in safe_names(texts)] if texts != [""] else [""]
    return dict(zip(names, distinct.values(), strict=True))


def _swept_name(point: StoredPoint) -> str:
    """Return the swept values that shape the point's landscapes, as in `problem=nk, problem.k=2`."""
    return swept_text(
        {key: value for key, value in point.swept.items() if is_problem_key(key) or key.lower() == "seed"}
    )


def _rebuild(point: StoredPoint, folder: Path) -> Problem:
    """Return the problem that the point's trials met, built again from its stored settings.

    Its file paths are relative to the results `folder`. Raise InputError if the problem or its files have
    changed since the run, or if the `gomea` format of binary tables cannot hold it.
    """
    kind = PROBLEMS[point.problem["type"]]
    if kind.revision != point.problem_revision:
        raise _HasChanged(
            f"the trials met revision {point.problem_revision} of the problem {point.problem['type']}, and "
            f"this release has revision {kind.revision}, whose landscapes may differ. Export with the "
            "release that ran them, or run the config into its folder again."
        )
    settings = dict(point.problem)
    if settings["type"] in ("python", "ioh"):
        raise InputError(f"a problem of type {settings['type']} is a black box: it has no tables to export")
    for name, allowed in keys_of(kind).items():
        if allowed.path:
            settings[name] = resolve(settings[name], allowed.path, (folder.resolve(),))
    try:
        problem = kind.model_validate(settings).prepare()
    except InputError as error:
        raise _HasChanged(error) from None
    if not problem.has_blocks:
        raise InputError("it is no sum of tables, which is all that the gomea format holds")
    space = problem.space()
    if not space.is_binary:
        raise InputError(f"the gomea format is binary, but this problem has {space.sizes.max()} letters")
    for _, scopes in problem.typical_scopes():
        longest = max(map(len, scopes))
        if longest > MAX_BLOCK_LOCI or sum(2 ** len(scope) for scope in scopes) > MAX_TABLE_VALUES:
            raise InputError(
                f"this problem has blocks of up to {longest:,} loci, too large to write as tables: the gomea "
                f"format is limited to {MAX_BLOCK_LOCI} loci in a block and {MAX_TABLE_VALUES:,} values"
            )
    for name, digest in problem.file_hashes.items():
        if point.file_hashes.get(name) != digest:
            raise _HasChanged(f"{name} is not the file that the run used: it was changed or added since")
    if problem.instances != point.instances:
        raise _HasChanged(
            f"the run used {point.instances} files, but only {len(problem.file_hashes)} are left"
        )
    return problem


def _instance_files(problem: Problem, seed: int, trials: int, prefix: str) -> Iterator[TextFile]:
    """Yield a file for each instance that this many trials met. Each name begins with `prefix`."""
    for instance in range(Design.of(trials, problem.instances).instances):
        blocks = problem.open(seed, np.array([instance])).blocks(0)
        assert blocks is not None
        yield f"{prefix}instance-{instance}.txt", [gomea_text(blocks)]

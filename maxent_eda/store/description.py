"""Describes a study as a manifest, and puts the differences between two studies into words."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point, Study
from maxent_eda.config.writer import plain_settings
from maxent_eda.store.cells import library_version
from maxent_eda.store.manifest import Manifest, StoredPoint


def describe_study(study: Study, folder: Path) -> Manifest:
    """Return the study's manifest, with paths relative to `folder`. The run fills in its cells and tuning."""
    libraries = {name for point in study.points for name in point.problem_settings.libraries}
    algorithms = [settings for point in study.points for settings in point.algorithms.values()]
    libraries.update(name for settings in algorithms for name in settings.libraries)
    report = study.report
    return Manifest(
        libraries={name: library_version(name) for name in sorted(libraries)},
        name=study.name,
        trials=study.trials,
        points=[_describe_point(point, folder) for point in study.points],
        metric=report.metric or (study.metric if report.target is None else "evaluations"),
        baseline=report.baseline,
        budget=report.budget,
        target=report.target,
        width=report.width,
        styles=report.changed().get("styles", {}),
        record=list(study.record),
    )


def describe_choice(described: StoredPoint, label: str, settings: AlgorithmSettings, folder: Path) -> None:
    """Record in `described`, in place, the settings that tuning chose for the algorithm with this label.

    Paths become relative to the results `folder`.
    """
    described.algorithms[label] = plain_settings(settings, folder)
    described.file_hashes |= _file_hashes(label, settings)
    is_told = dict.fromkeys(described.told_blocks, True) | {label: settings.is_told_blocks}
    described.told_blocks = [each for each in described.algorithms if is_told.get(each)]


def differences(before: Study, now: Study, folder: Path) -> list[str]:
    """Return a clause, such as "seed was 1, and is now 2", for each setting in which two studies differ.

    The studies' names and their numbers of reported trials are not compared. If they differ in how many
    points they have, or in the keys that they sweep, the only clause says that. Paths are shown relative to
    `folder`.
    """
    if [list(point.swept) for point in before.points] != [list(point.swept) for point in now.points]:
        return [f"sweep was {_sweep(before)}, and is now {_sweep(now)}"]
    found: list[str] = []
    for old, new in zip(before.points, now.points, strict=True):
        found += _changes(_settings(before, old, folder), _settings(now, new, folder), "")
    return list(dict.fromkeys(found))


def _file_hashes(label: str, settings: AlgorithmSettings) -> dict[str, str]:
    return {f"{name} (of {label})": digest for name, digest in settings.prepare().file_hashes.items()}


def _describe_point(point: Point, folder: Path) -> StoredPoint:
    """Return the manifest's entry for a point, with paths relative to `folder` and no cells yet."""
    hashes = dict(point.problem.file_hashes)
    for label, settings in point.algorithms.items():
        hashes |= _file_hashes(label, settings)
    return StoredPoint(
        swept=point.swept,
        seed=point.seed,
        evaluations=point.evaluations,
        stop_at_optimum=point.stop_at_optimum,
        problem=plain_settings(point.problem_settings, folder),
        algorithms={label: plain_settings(settings, folder) for label, settings in point.algorithms.items()},
        alphabet=point.problem.alphabet,
        parameters={parameter.name: list(parameter.values) for parameter in point.problem.parameters},
        minimize=point.problem.minimize,
        instances=point.problem.instances,
        told_blocks=[label for label, settings in point.algorithms.items() if settings.is_told_blocks],
        file_hashes=hashes,
        bounds=point.bounds,
        problem_name=point.problem.name,
        problem_revision=point.problem_settings.revision,
    )


def _settings(study: Study, point: Point, folder: Path) -> dict[str, Any]:
    """Return the settings to compare for one point of the study, nested under the names that messages use.

    Paths are relative to `folder`.
    """
    keys = {"seed", "evaluations", "stop_at_optimum", "problem", "algorithms", "bounds"}
    grids = {
        label: {"values": [each.values for each in grid.configurations], "bisect": grid.bisects}
        for label, grid in point.grids.items()
    }
    return {
        "the algorithms' labels": list(point.algorithms),
        **_describe_point(point, folder).model_dump(include=keys),
        "tune": grids,
        "tuning": {"trials": study.tuning_trials},
        "record": study.record,
        "report": {
            "metric": study.metric,
            **study.report.model_dump(include={"baseline", "budget", "target"}),
        },
    }


def _sweep(study: Study) -> str:
    keys = ", ".join(study.points[0].swept)
    return f"{len(study.points)} points over {keys}" if keys else "not set"


def _changes(before: dict[str, Any], now: dict[str, Any], prefix: str) -> Iterator[str]:
    """Yield "KEY was X, and is now Y" wherever two nested dicts differ. KEY is dotted, after `prefix`.

    `prefix` is "" or ends in a dot, as in "problem.". A missing key counts as None, and is shown as "not
    set".
    """
    for key in before | now:
        old = before.get(key)
        new = now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, f"{prefix}{key}.")
        elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
            yield f"{prefix}{key} was {_shown(old)}, and is now {_shown(new)}"


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)

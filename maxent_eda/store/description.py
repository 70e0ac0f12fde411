"""From a study to the manifest that describes its results, and the differences between two of those."""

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
    """Without its cells, which depend on what is stored."""
    libraries: set[str] = set()
    for point in study.points:
        libraries.update(point.problem_settings.libraries)
        for settings in point.algorithms.values():
            libraries.update(settings.libraries)
    return Manifest(
        libraries={name: library_version(name) for name in sorted(libraries)},
        name=study.name,
        trials=study.trials,
        points=[_describe_point(point, folder) for point in study.points],
        metric=study.metric,
        baseline=study.baseline,
        record=list(study.record),
    )


def describe_choice(described: StoredPoint, label: str, settings: AlgorithmSettings, folder: Path) -> None:
    """Put the settings that tuning chose in the place of those that stood for them."""
    described.algorithms[label] = plain_settings(settings, folder)
    described.file_hashes |= _file_hashes(label, settings)
    told = {*described.told_blocks} - {label} | ({label} if settings.is_told_blocks else set())
    described.told_blocks = [each for each in described.algorithms if each in told]


def differences(before: Study, now: Study, folder: Path) -> list[str]:
    """In words. The number of trials is left to the caller."""
    if [list(point.swept) for point in before.points] != [list(point.swept) for point in now.points]:
        return [f"sweep was {_sweep(before)}, and is now {_sweep(now)}"]
    found: list[str] = []
    for old, new in zip(before.points, now.points, strict=True):
        found += _changes(_settings(before, old, folder), _settings(now, new, folder), "")
    return list(dict.fromkeys(found))


def _file_hashes(label: str, settings: AlgorithmSettings) -> dict[str, str]:
    return {f"{name} (of {label})": digest for name, digest in settings.prepare().file_hashes.items()}


def _describe_point(point: Point, folder: Path) -> StoredPoint:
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
        minimize=point.problem.minimize,
        instances=point.problem.instances,
        told_blocks=[label for label, settings in point.algorithms.items() if settings.is_told_blocks],
        file_hashes=hashes,
        bounds=point.bounds,
        problem_name=point.problem.name,
        problem_revision=point.problem_settings.revision,
    )


def _settings(study: Study, point: Point, folder: Path) -> dict[str, Any]:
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
        "report": {"metric": study.metric, "baseline": study.baseline},
    }


def _sweep(run: Study) -> str:
    keys = ", ".join(run.points[0].swept)
    return f"{len(run.points)} points over {keys}" if keys else "not set"


def _changes(before: dict[str, Any], now: dict[str, Any], prefix: str) -> Iterator[str]:
    for key in before | now:
        old, new = before.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, f"{prefix}{key}.")
        elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
            yield f"{prefix}{key} was {_shown(old)}, and is now {_shown(new)}"


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)

"""From a study to the manifest that describes its results."""

from importlib.metadata import version
from pathlib import Path

from maxent_eda.config.study import Point, Study
from maxent_eda.config.writer import plain_settings
from maxent_eda.store.manifest import Manifest, StoredPoint


def describe_study(study: Study, folder: Path) -> Manifest:
    libraries: set[str] = set()
    for point in study.points:
        libraries.update(point.problem_settings.depends_on)
        for settings in point.algorithms.values():
            libraries.update(settings.depends_on)
    return Manifest(
        libraries={name: version(name) for name in sorted(libraries)},
        name=study.name,
        trials=study.trials,
        points=[_describe_point(point, folder) for point in study.points],
    )


def _describe_point(point: Point, folder: Path) -> StoredPoint:
    hashes = dict(point.problem.file_hashes)
    for label, settings in point.algorithms.items():
        hashes |= {f"{name} (of {label})": digest for name, digest in settings.prepare()[1].items()}
    return StoredPoint(
        swept=point.swept,
        seed=point.seed,
        evaluations=point.evaluations,
        stop_at_optimum=point.stop_at_optimum,
        problem=plain_settings(point.problem_settings, folder),
        algorithms={label: plain_settings(settings, folder) for label, settings in point.algorithms.items()},
        minimize=point.problem.minimize,
        instances=point.problem.instances,
        told_blocks=[label for label, settings in point.algorithms.items() if settings.is_told_blocks],
        file_hashes=hashes,
    )

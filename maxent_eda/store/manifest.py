"""The description of a stored run: all that analysis needs beside the trials."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from maxent_eda.core.errors import InputError

MANIFEST = "store/manifest.json"
FORMAT_VERSION = 1
# Raise this with any change that gives some trial other numbers; old and new trials then never mix.
STREAM_VERSION = 1

_PATH_KEYS = ("path", "function", "class")


class StoredPoint(BaseModel):
    swept: dict[str, Any]
    seed: int
    evaluations: int
    stop_at_optimum: bool
    problem: dict[str, Any]  # its settings, paths relative to the results folder
    algorithms: dict[str, dict[str, Any]]  # settings by label; the first is the baseline
    minimize: bool
    instances: int | None  # trial t met instance t mod this; None if each had its own
    told_blocks: list[str]  # the labels of algorithms that were given the blocks' loci
    file_hashes: dict[str, str]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    libraries: dict[str, str] = {}  # the versions of those that the trials' numbers depend on
    name: str
    trials: int
    points: list[StoredPoint]


def manifest_text(manifest: Manifest) -> str:
    return json.dumps(manifest.model_dump(), indent=1) + "\n"


def read_manifest(folder: Path) -> Manifest | None:
    """None if it is missing or damaged."""
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
        newer = data["format_version"] > FORMAT_VERSION
        if not newer:
            return Manifest.model_validate(data)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    raise InputError(f"{folder} is stored in format {data['format_version']}, which needs a newer maxent-eda")


def results_depend_on(point: StoredPoint) -> dict[str, Any]:
    """The point's settings. Files count by name and content, so that a study can move to another place."""

    def without_folders(settings: dict[str, Any]) -> dict[str, Any]:
        return {
            key: PurePosixPath(value).name if key in _PATH_KEYS else value for key, value in settings.items()
        }

    return {
        "seed": point.seed,
        "evaluations": point.evaluations,
        "stop_at_optimum": point.stop_at_optimum,
        "problem": without_folders(point.problem),
        "the algorithms' labels": list(point.algorithms),
        "algorithms": {label: without_folders(settings) for label, settings in point.algorithms.items()},
        "the file": point.file_hashes,
    }


def file_hashes(manifest: Manifest) -> dict[str, str]:
    """By file name. Sweep points may have different files of one name; the later ones name their point."""
    hashes: dict[str, str] = {}
    for index, point in enumerate(manifest.points):
        for name, digest in point.file_hashes.items():
            if hashes.setdefault(name, digest) != digest:
                hashes[f"{name} (sweep point {index})"] = digest
    return hashes

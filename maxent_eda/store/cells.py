"""A cell is one algorithm on one problem. Its key is a hash of all that is known to decide its trials."""

import hashlib
import json
import time
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.study import Point
from maxent_eda.core.settings import Settings
from maxent_eda.core.values import CODE_KEYS, is_code
from maxent_eda.engine.loop import REVISION
from maxent_eda.problems.base import ProblemSettings
from maxent_eda.problems.registry import PROBLEMS

library_version = cache(version)

_FILE_KEYS = ("path", "depends")  # Files count by content alone.


def identity(settings: ProblemSettings | AlgorithmSettings, file_hashes: Iterable[str]) -> dict[str, Any]:
    """Return, as JSON data, what one problem or algorithm adds to the hash under which trials are stored.

    That is its settings, its revision and the engine's, the versions of its libraries, and `file_hashes`,
    which are the SHA-256s of the files that its settings name.
    """
    return {
        "settings": _without_defaults(settings),
        "revision": settings.revision,
        "engine": REVISION,
        "libraries": {name: library_version(name) for name in settings.libraries},
        "files": list(file_hashes),
    }


def problem_identity(point: Point) -> dict[str, Any]:
    return identity(point.problem_settings.as_used(point.problem), point.problem.file_hashes.values())


def cell_key(point: Point, settings: AlgorithmSettings, file_hashes: Iterable[str]) -> str:
    """Return the key of an algorithm's cell at this point. `file_hashes` are of the algorithm's files."""
    algorithm = identity(settings, file_hashes)
    data = [problem_identity(point), algorithm, point.seed, point.evaluations, point.stop_at_optimum]
    return _key(json.dumps(data, sort_keys=True))


def with_entropy(key: str) -> str:
    """Return the key of the same trials with their entropy recorded."""
    return _key(f"{key} entropy")


def with_attributes(key: str, names: tuple[str, ...]) -> str:
    """Return the key of the same trials with these attributes of the user's class recorded, if any."""
    return _key(json.dumps([key, names])) if names else key


def revisions() -> dict[str, int]:
    """Return the revision of the "engine", and of each type, named like "problem nk" or "algorithm ga"."""
    return {"engine": REVISION} | {
        f"{role} {name}": kind.revision
        for role, kinds in (("problem", PROBLEMS), ("algorithm", ALGORITHMS))
        for name, kind in kinds.items()
    }


def versions(libraries: Iterable[str]) -> dict[str, str]:
    """Return the revisions, and the versions of these libraries. Machines that share a run must agree."""
    return {"the revisions": str(revisions())} | {name: library_version(name) for name in libraries}


def new_variant(key: str) -> str:
    """Return a new name for a cell of this key, which sorts after earlier ones.

    A key cannot cover all that a user's code reads, so it may have several cells.
    """
    return f"{key}.{time.time_ns():016x}"


def key_of(cell: str) -> str:
    """Return the key in the name of a cell, without any variant."""
    return cell.partition(".")[0]


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _without_defaults(settings: Settings) -> dict[str, Any]:
    """Return the type and the settings that differ from their defaults, as JSON data for a cell's key.

    Paths of files are left out, and code is named without its folder. A release can thus add a setting
    without changing any key, but changing a default takes a new revision.
    """
    data: dict[str, Any] = {}
    for name, info in type(settings).model_fields.items():
        key = info.alias or name
        value = getattr(settings, name)
        if key in CODE_KEYS and is_code(value):
            data[key] = PurePath(value).name  # Code may look for data under its own name.
        elif key not in _FILE_KEYS and (
            key == "type" or value != info.get_default(call_default_factory=True)
        ):
            data[key] = _without_defaults(value) if isinstance(value, Settings) else value
    for key in data.keys() & {"options", "space"}:
        data[key] = _with_order(data[key])
    return data


def _with_order(value: Any) -> Any:
    """Return a copy of a JSON value, with each dict whose keys are unsorted as {"(in order)": its items}.

    This applies at every depth. Hashing sorts every dict, but a user's code may depend on the order in which
    its options were written, and the order of parameters is that of the loci.
    """
    if isinstance(value, list):
        return list(map(_with_order, value))
    if not isinstance(value, dict):
        return value
    entries = {name: _with_order(item) for name, item in value.items()}
    return entries if list(entries) == sorted(entries) else {"(in order)": list(entries.items())}

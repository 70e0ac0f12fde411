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
from maxent_eda.core.settings import Settings
from maxent_eda.engine.loop import REVISION
from maxent_eda.problems.base import ProblemSettings
from maxent_eda.problems.registry import PROBLEMS

library_version = cache(version)

_FILE_KEYS = ("path", "depends")  # Files count by content alone.
_CODE_KEYS = ("function", "class")  # Code may look for data under its own name.


def identity(settings: ProblemSettings | AlgorithmSettings, file_hashes: Iterable[str]) -> dict[str, Any]:
    """What one problem or algorithm adds to a key."""
    return {
        "settings": _without_defaults(settings),
        "revision": settings.revision,
        "engine": REVISION,
        "libraries": {name: library_version(name) for name in settings.libraries},
        "files": list(file_hashes),
    }


def cell_key(
    problem: dict[str, Any], algorithm: dict[str, Any], seed: int, evaluations: int, stop: bool
) -> str:
    data = [problem, algorithm, seed, evaluations, stop]
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:24]


def with_entropy(key: str) -> str:
    """The key of the same trials with their entropy recorded."""
    return hashlib.sha256(f"{key} entropy".encode()).hexdigest()[:24]


def revisions() -> dict[str, int]:
    return {"engine": REVISION} | {
        f"{role} {name}": kind.revision
        for role, kinds in (("problem", PROBLEMS), ("algorithm", ALGORITHMS))
        for name, kind in kinds.items()
    }


def new_variant(key: str) -> str:
    """A key cannot cover all that a user's code reads, so it may have several cells. Later ones sort last."""
    return f"{key}.{time.time_ns():016x}"


def key_of(cell: str) -> str:
    return cell.partition(".")[0]


def _without_defaults(settings: Settings) -> dict[str, Any]:
    """A release can then add a key without changing any cell. Changing a default takes a new revision."""
    data: dict[str, Any] = {}
    for name, info in type(settings).model_fields.items():
        key, value = info.alias or name, getattr(settings, name)
        if key in _CODE_KEYS:
            data[key] = PurePath(value).name
        elif key not in _FILE_KEYS and (
            key == "type" or value != info.get_default(call_default_factory=True)
        ):
            data[key] = _without_defaults(value) if isinstance(value, Settings) else value
    if "options" in data:
        data["options"] = _with_order(data["options"])
    return data


def _with_order(value: Any) -> Any:
    """A key sorts every mapping, but a user's code may take its entries in the order written."""
    if isinstance(value, list):
        return list(map(_with_order, value))
    if not isinstance(value, dict):
        return value
    entries = {name: _with_order(item) for name, item in value.items()}
    return entries if list(entries) == sorted(entries) else {"(in order)": list(entries.items())}

"""What keeps one run from continuing another, in words."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maxent_eda.store.manifest import Manifest, StoredPoint, results_depend_on


def differences(stored: Manifest, wanted: Manifest, folder: Path) -> list[str]:
    found = []
    if stored.stream_version != wanted.stream_version:
        found.append("they come from a version of maxent-eda whose random streams differ")
    found += _changes(stored.libraries, wanted.libraries, "the version of ")
    if [list(point.swept) for point in stored.points] != [list(point.swept) for point in wanted.points]:
        return [*found, f"sweep was {_sweep(stored)}, and is now {_sweep(wanted)}"]
    for old, new in zip(stored.points, wanted.points, strict=True):
        found += _changes(results_depend_on(old), results_depend_on(new), "")
        found += _other_code(old, new, folder)
    return list(dict.fromkeys(found))


def changed_files(before: dict[str, str], now: dict[str, str]) -> list[str]:
    return [f"the file {name} has changed" for name in before | now if before.get(name) != now.get(name)]


def _sweep(run: Manifest) -> str:
    keys = ", ".join(run.points[0].swept)
    return f"{len(run.points)} points over {keys}" if keys else "not set"


def _changes(before: dict[str, Any], now: dict[str, Any], prefix: str) -> Iterator[str]:
    for key in before | now:
        old: Any = before.get(key)
        new: Any = now.get(key)
        if (prefix, key) == ("", "the file"):
            yield from changed_files(old, new)
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, f"{prefix}{key}.")
        elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
            yield f"{prefix}{key} was {_shown(old)}, and is now {_shown(new)}"


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)


def _other_code(old: StoredPoint, new: StoredPoint, folder: Path) -> Iterator[str]:
    """A code file may move. A copy of one that is still there may have other data beside it."""
    for before, now in zip(_code_files(old), _code_files(new), strict=False):
        if (
            before != now
            and (folder / before).is_file()
            and (folder / before).resolve() != (folder / now).resolve()
        ):
            yield f"the code was {before}, and is now {now}"


def _code_files(point: StoredPoint) -> list[str]:
    references = [
        point.problem.get("function"),
        *(settings.get("class") for settings in point.algorithms.values()),
    ]
    return [reference.rpartition(":")[0] for reference in references if reference]

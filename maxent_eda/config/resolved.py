"""The resolved config: what the points of a study have in common, and a sweep over the rest."""

import json
from typing import Any

from maxent_eda.config.keys import folded
from maxent_eda.config.mistakes import Key, Mistakes
from maxent_eda.config.point import SHARED_KEYS, Reading
from maxent_eda.config.spelling import match
from maxent_eda.config.sweep import Axis
from maxent_eda.config.writer import plain_data

Choice = tuple[int, ...]
_VARIES: Any = object()


def point_document(reading: Reading) -> dict[str, Any]:
    """One point as a config. Shared keys stay shared, so that they can still be swept or overridden."""
    document = {name: plain_data(given.value) for name, given in reading.top.items()}
    document["problem"] = plain_data(reading.problem_settings)
    document["algorithms"] = {}
    for label, given in reading.algorithms.items():
        inherited = set(SHARED_KEYS) - reading.own_keys(label)
        settings = plain_data(given.value)
        document["algorithms"][label] = {name: settings[name] for name in settings if name not in inherited}
    return document


def swept_values(axes: list[Axis], documents: dict[Choice, Any], mistakes: Mistakes) -> dict[str, list[Any]]:
    """Each axis's values in their plain spelling, read back from the points that they made."""
    sweep = {}
    for number, axis in enumerate(axes):
        seen: list[list[Any]] = [[] for _ in axis.values]
        for choice, document in documents.items():
            seen[choice[number]].append(_at(document, axis.key))
        values = sweep[axis.written] = [_common(group) for group in seen]
        distinct: set[str] = set()
        for node, value in zip(axis.values, values, strict=True):
            if value is _VARIES:
                mistakes.add(axis.origin, ("sweep", axis.written), "is undone by another swept key")
            elif (text := _canonical(value)) in distinct:
                mistakes.add(node.origin, ("sweep", axis.written), f"has the value {text} twice; remove one")
            else:
                distinct.add(text)
    return sweep


def study_document(documents: list[Any], axes: list[Axis], sweep: dict[str, list[Any]]) -> dict[str, Any]:
    document: dict[str, Any] = _common(documents)
    for axis in axes:
        if folded(axis.key) in (("problem",), ("selection",)):
            document.pop(folded(axis.key)[0], None)
    return document | ({"sweep": sweep} if sweep else {})


def _at(data: Any, key: Key) -> Any:
    for part in key:
        name = match(part, data) if isinstance(data, dict) else None
        if name is None:
            return _VARIES
        data = data[name]
    return data


def _common(values: list[Any]) -> Any:
    """Of mappings, the keys that have one value wherever they occur; the sweep restores the others."""
    first = values[0]
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        names = {name: None for value in values for name in value}
        common = {name: _common([value[name] for value in values if name in value]) for name in names}
        return {name: value for name, value in common.items() if value is not _VARIES}
    return first if all(type(value) is type(first) and value == first for value in values) else _VARIES


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)

"""The study that valid points make, and its resolved config: what they share, and a sweep over the rest."""

import json
from typing import Any

from maxent_eda.config.keys import folded
from maxent_eda.config.mistakes import Key, Mistakes
from maxent_eda.config.paths import without_common_folder
from maxent_eda.config.spelling import match
from maxent_eda.config.study import Point, Study
from maxent_eda.config.sweep import Axis, Choice
from maxent_eda.config.validate import ValidConfig
from maxent_eda.config.writer import plain_data

_VARIES: Any = object()


def resolved_study(axes: list[Axis], configs: dict[Choice, ValidConfig], mistakes: Mistakes) -> Study:
    if len({tuple(config.algorithms) for config in configs.values()}) > 1:
        axis = next(axis for axis in axes if folded(axis.key) == ("algorithms",))
        axis.refuse("every value needs the same labels in the same order", mistakes)
    documents = {choice: _document(config) for choice, config in configs.items()}
    sweep = {axis.written: _swept_values(axis, i, documents, mistakes) for i, axis in enumerate(axes)}
    mistakes.raise_any()

    document = _common(list(documents.values())) | ({"sweep": sweep} if sweep else {})
    for axis in axes:
        if folded(axis.key) in (("problem",), ("selection",)):
            document.pop(folded(axis.key)[0], None)
    shown = {key: without_common_folder(values) for key, values in sweep.items()}
    points = tuple(
        Point(
            swept={key: values[index] for (key, values), index in zip(shown.items(), choice, strict=True)},
            seed=config.top_level.seed,
            evaluations=config.top_level.evaluations,
            stop_at_optimum=config.top_level.stop_at_optimum,
            problem_settings=config.problem_settings,
            problem=config.problem,
            algorithms=config.algorithms,
        )
        for choice, config in configs.items()
    )
    return Study(document["name"], document["trials"], points, document)


def _document(config: ValidConfig) -> dict[str, Any]:
    """Shared keys stay shared, so that they can still be swept or overridden."""
    document: dict[str, Any] = plain_data(config.top_level)
    document["problem"] = plain_data(config.problem_settings)
    document["algorithms"] = plain_data(config.algorithms)
    for label, names in config.inherited.items():
        for name in names:
            del document["algorithms"][label][name]
    return document


def _swept_values(axis: Axis, position: int, documents: dict[Choice, Any], mistakes: Mistakes) -> list[Any]:
    """An axis's values in their plain spelling, as the points that they made have them."""
    seen: list[list[Any]] = [[] for _ in axis.values]
    for choice, document in documents.items():
        seen[choice[position]].append(_at(document, axis.key))
    values, distinct = [_common(group) for group in seen], set()
    for node, value in zip(axis.values, values, strict=True):
        if value is _VARIES:
            axis.refuse("is undone by another swept key", mistakes)
        elif (text := json.dumps(value, sort_keys=True, ensure_ascii=False)) in distinct:
            mistakes.add(node.origin, ("sweep", axis.written), f"has the value {text} twice; remove one")
        else:
            distinct.add(text)
    return values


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

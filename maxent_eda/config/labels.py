"""This module gives labels to `problems` that are written as a list."""

from collections import defaultdict
from contextlib import suppress
from pathlib import PurePath

from maxent_eda.config.mistakes import Mistakes, Origin
from maxent_eda.config.spelling import fold, match, to_int
from maxent_eda.config.syntax import Data, Text
from maxent_eda.problems.registry import PROBLEMS

_LONGEST_LABEL = 30
_ANY_IOH_SIZE = 16  # Every function takes this size, and no name depends on it.


def labelled_problems(items: list[Data], origin: Origin, mistakes: Mistakes) -> dict[Text, Data]:
    """Return the problems in `items` by labels made for them: `onemax`, or `nk k=2` and `nk k=4`.

    Each item is a type's name or a mapping of settings, and `origin` is where the list was written. A problem
    that is listed twice is added to `mistakes`. An item of the form {label: {...}} raises InputError.
    """
    namesakes: dict[str, dict[int, dict[Text, Data]]] = defaultdict(dict)
    origins = []
    seen = set()
    for position, item in enumerate(items):
        entry = item if isinstance(item, dict) else {Text("type", getattr(item, "origin", origin)): item}
        origins.append(next((name.origin for name in entry), origin))
        if len(entry) == 1 and isinstance(next(iter(entry.values())), dict):
            fix = "remove the '-' before each, or any square brackets"
            raise mistakes.fatal(origins[-1], ("problems",), f"takes labels only as keys of a mapping; {fix}")
        name = _name(entry)
        identity = (name, repr(sorted(_settings(entry).items())))
        if identity in seen and name != "problem":
            mistakes.add(origins[-1], ("problems",), f"has the same {name} twice; remove one")
        seen.add(identity)
        namesakes[name][position] = entry
    labels: dict[int, str] = {}
    for name, group in namesakes.items():
        labels.update(zip(group, _distinct_labels(name, list(group.values())), strict=True))
    return {Text(labels[position], origins[position]): item for position, item in enumerate(items)}


def _name(entry: dict[Text, Data]) -> str:
    """Return the type that a problem's settings `entry` give or, for a valid `ioh`, its function's name.

    A missing or unknown type gives "problem".
    """
    values = {fold(key): str(value) for key, value in entry.items()}
    kind = match(values.get("type", ""), PROBLEMS)
    if kind == "ioh":
        with suppress(ValueError):  # Validation will say what is wrong.
            data = {"type": kind, "id": to_int(values.get("id", "")), "n": _ANY_IOH_SIZE}
            return PROBLEMS[kind].model_validate(data).prepare().name or kind
    return kind or "problem"


def _settings(entry: dict[Text, Data]) -> dict[str, Data]:
    """Return a problem's values other than its type, by their folded keys."""
    return {fold(key): value for key, value in entry.items() if fold(key) != "type"}


def _distinct_labels(name: str, entries: list[dict[Text, Data]]) -> list[str]:
    """Return a label for each of the problems' settings in `entries`, in order, such as "nk k=2".

    A label is their common `name` and the values in which they differ. If those labels would be long or
    ambiguous, the name and a number from 1 are used. A single problem gets the name alone.
    """
    first, *others = map(_settings, entries)
    alike = {"type", *(key for key in first if all(other.get(key) == first[key] for other in others))}
    labels = []
    for entry in entries:
        values = {key: "null" if value is None else value for key, value in entry.items()}
        differing = [key for key in values if isinstance(values[key], str) and fold(key) not in alike]
        labels.append(" ".join([name, *(f"{key}={PurePath(values[key]).name}" for key in differing)]))
    if not others or (len(set(labels)) == len(labels) and max(map(len, labels)) <= _LONGEST_LABEL):
        return labels
    return [f"{name} {number}" for number in range(1, len(entries) + 1)]

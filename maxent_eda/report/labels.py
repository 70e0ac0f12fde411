"""What points, problems and algorithms are called, in sentences, tables and figures alike.

The names are plain text. Each medium escapes them when it writes them.
"""

import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from maxent_eda.compute.parameters import is_number
from maxent_eda.config.draft import lookup
from maxent_eda.store.manifest import StoredPoint


@dataclass(frozen=True)
class PointNames:
    """The names of one sweep point and of its parts."""

    point: str  # such as `trap, problem.n=60, population=50`; empty without a sweep
    without_size: str  # such as `trap, population=50`
    problem: str  # the same at all sizes: `nk`, `nk, problem.k=3`, `F19 IsingRing`
    swept: dict[str, str]  # the text of each swept value, by key
    algorithms: dict[str, str]  # each algorithm's name, by label
    csv_cells: dict[str, Any]  # the cell for each key that any point sweeps


def name_points(points: Sequence[StoredPoint]) -> list[PointNames]:
    """Return, for each of a study's sweep points, the names to show for it, its problem and its algorithms.

    Pass all the points, since a name depends on how a point differs from the others. No two points or
    algorithms get the same name.
    """
    telling_keys = _telling_keys(points)
    all_swept = [_swept_texts(point, telling_keys[_kind(point)]) for point in points]
    titles = told_apart(map(point_text, all_swept))
    algorithm_names = _algorithm_names(points)
    swept_keys = dict.fromkeys(key for point in points for key in point.swept)
    csv_columns = {key: _csv_column(points, key) for key in swept_keys}
    names = []
    for index, (point, swept) in enumerate(zip(points, all_swept, strict=True)):
        problem = _problem_name(point, telling_keys[_kind(point)])
        other_keys = {key: text for key, text in swept.items() if not is_problem_key(key)}
        names.append(
            PointNames(
                point=titles[index],
                without_size=point_text({"problem": problem, **other_keys}),
                problem=problem,
                swept=swept,
                algorithms={
                    label: algorithm_names[label, label in point.told_blocks] for label in point.algorithms
                },
                csv_cells={key: column[index] for key, column in csv_columns.items()},
            )
        )
    return names


def problem_label(point: StoredPoint) -> str:
    """Return the label that the config gives the point's problem, or else the problem's type."""
    label = point.swept.get("problem")
    return label if isinstance(label, str) else str(point.problem["type"])


def value_text(value: Any) -> str:
    """Return a swept value as JSON, but leave text unquoted unless it looks like digits or JSON."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value, ensure_ascii=False)


def value_label(value: Any) -> str:
    """Return `value_text(value)`, but shorten settings that have a type, as in `truncation(keep=0.2)`."""
    if not (isinstance(value, dict) and isinstance(value.get("type"), str)):
        return value_text(value)
    settings = {key: item for key, item in value.items() if key != "type"}
    return f"{value['type']}({swept_text(settings)})" if settings else str(value["type"])


def swept_text(swept: dict[str, Any]) -> str:
    """Return keys and their values on one line, as in `problem.k=3, population=50`."""
    return ", ".join(f"{key}={value_label(value)}" for key, value in swept.items())


def point_text(swept: dict[str, str]) -> str:
    """Return some of `PointNames.swept` on one line, as in `trap, population=50`."""
    return ", ".join(text if is_naming_key(key) else f"{key}={text}" for key, text in swept.items())


def short_keys(text: str) -> str:
    """Return a point's name for a paper, with `n=50` in place of `problem.n=50`."""
    return re.sub(r"(?i)(?<![^ ])problem\.(?=[\w.]+=)", "", text)


def is_naming_key(key: str) -> bool:
    """Return whether the key's values are different problems, whose names need no `key=` before them."""
    return key.lower() in ("problem", "problem.type", "problem.id")


def is_size_key(key: str) -> bool:
    return key.lower() == "problem.n"


def is_problem_key(key: str) -> bool:
    return key.partition(".")[0].lower() == "problem"


def told_apart(names: Iterable[str]) -> list[str]:
    """Return the names, with a number after each that would look like an earlier one: `ga`, `ga (2)`."""
    counts = Counter[str]()
    distinct = []
    for name in names:
        while (appearance := " ".join(unicodedata.normalize("NFC", name).split())) in counts:
            counts[appearance] += 1
            name += f" ({counts[appearance]})"
        counts[appearance] = 1
        distinct.append(name)
    return distinct


def code_point(letter: str) -> str:
    """Return what stands for a letter that a medium cannot show, such as `[U+4E8C]`."""
    return f"[U+{ord(letter):04X}]"


def _algorithm_names(points: Sequence[StoredPoint]) -> dict[tuple[str, bool], str]:
    """Return each algorithm's distinct name, keyed by (label, whether it was told the problem's blocks).

    The name is the label, followed by "(told the blocks)" if it was given the problem's structure.
    """
    keys = dict.fromkeys(
        (label, label in point.told_blocks) for point in points for label in point.algorithms
    )
    names = (f"{label} (told the blocks)" if was_told else label for label, was_told in keys)
    return dict(zip(keys, told_apart(names), strict=True))


def _problem_name(point: StoredPoint, telling_keys: Sequence[str]) -> str:
    """Return the name of the point's problem, with the `telling_keys` and its swept keys, except its size."""
    swept = _swept_texts(point, [key for key in telling_keys if key != "n"])
    own = {key: text for key, text in swept.items() if is_problem_key(key) and not is_size_key(key)}
    return point_text(own if any(map(is_naming_key, own)) else {"problem": _kind(point), **own})


def _swept_texts(point: StoredPoint, telling_keys: Sequence[str]) -> dict[str, str]:
    """Return the text that shows each of the point's swept values, by key.

    Where a value is a whole problem, its text has only the type and the settings named in `telling_keys`. A
    `problem.id` shows as the function's name.
    """
    texts = {key: value_label(value) for key, value in point.swept.items()}
    for key, value in point.swept.items():
        if key.lower() == "problem" and isinstance(value, dict):
            settings = {each: point.problem[each] for each in telling_keys if each in point.problem}
            texts[key] = value_label({"type": _kind(point), **settings})
        elif key.lower() == "problem.id":
            texts[key] = point.problem_name or f"F{texts[key]}"
    return texts


def _telling_keys(points: Sequence[StoredPoint]) -> dict[str, list[str]]:
    """Return the keys of the settings that tell problems of one kind apart, by that kind's name.

    The kind is the problem's own name, or else its type. A key counts if its value differs between that
    kind's points, and it is not itself swept as `problem.<key>`.
    """
    by_kind = defaultdict(list)
    for point in points:
        swept = {key.lower().split(".")[1] for key in point.swept if key.lower().startswith("problem.")}
        by_kind[_kind(point)].append({key: item for key, item in point.problem.items() if key not in swept})
    return {kind: _differing_keys(problems) for kind, problems in by_kind.items()}


def _differing_keys(problems: Sequence[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for problem in problems for key in problem)
    return [key for key in keys if any(problem.get(key) != problems[0].get(key) for problem in problems)]


def _kind(point: StoredPoint) -> str:
    return point.problem_name or str(point.problem["type"])


def _csv_column(points: Sequence[StoredPoint], key: str) -> list[Any]:
    """Return each point's value in the CSV column of a swept key, such as `problem.n`.

    If all are numbers or all are booleans, they stay so, and otherwise all become text. A point without a
    value has NaN among numbers, and "" among text.
    """
    values = [_setting(point, key) for point in points]
    if all(map(is_number, values)) or all(isinstance(value, bool) for value in values):
        return values
    if key == "problem" and all(isinstance(value, str) for value in values):
        return values  # A label needs no quotes, even if it looks like a number.
    return ["" if value is math.nan else value_text(value) for value in values]


def _setting(point: StoredPoint, key: str) -> Any:
    """Return the point's value of a dotted key that some point sweeps, such as `problem.k`.

    If this point does not sweep it, a `problem` key is looked up in its problem's settings. The result is NaN
    if that finds nothing, and for any other key.
    """
    if key in point.swept:
        return point.swept[key]
    value = lookup({"problem": point.problem}, tuple(key.lower().split(".")), None)
    return math.nan if value is None else value

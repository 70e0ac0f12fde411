"""A draft is a config before validation, with every key in its documented spelling and no short forms.

Overrides, sweeps and tunes all name a value by a dotted key, which `Draft.key_of` reads.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.labels import labelled_problems
from maxent_eda.config.mistakes import Address, Key, Mistakes, Origin, unknown_label
from maxent_eda.config.reporting import ReportSettings, Style
from maxent_eda.config.schema import SECTIONS, TopLevelSettings, keys_of
from maxent_eda.config.spelling import fold, match
from maxent_eda.config.syntax import Data, Text, mapping_of
from maxent_eda.core.settings import Settings
from maxent_eda.problems.registry import PROBLEMS

# These sections hold entries by label. In each entry, the key given here lists the values to try.
LABELLED = {"algorithms": "tune", "problems": "sweep"}
MISSING: Any = object()

# Below the top level or an entry, only these keys hold further settings. Others hold the user's own words.
_NESTED = ("problem", "selection", "tuning", "report")


class Override(NamedTuple):
    key: Key
    value: Data
    origin: Origin


@dataclass(frozen=True)
class Draft:
    data: Data  # as `normalised` returns it
    origin: Origin  # of the config as a whole
    mistakes: Mistakes
    overrides: tuple[Override, ...] = ()  # those in force, in their order

    def get(self, *key: str) -> Data:
        """Return the value at a key, or None if it is null or missing."""
        return lookup(self.data, key, None)

    def has(self, *key: str) -> bool:
        return lookup(self.data, key) is not MISSING

    def mapping(self, *key: str) -> dict[Text, Data]:
        """Return the mapping at a key, or an empty one if anything else is there."""
        value = self.get(*key)
        return value if isinstance(value, dict) else {}

    def with_value(self, key: Key, value: Data, origin: Origin) -> "Draft":
        """Return a copy with `value`, which was written at `origin`, at `key`."""
        return replace(self, data=_assigned(self.data, key, value, origin))

    def type_at(self, key: Key, types: Collection[str]) -> str | None:
        """Return which of `types` the mapping at `key` names, by its `type` or else its label, or None."""
        label = key[1] if len(key) == 2 and key[0] in LABELLED else ""
        return match(str(lookup(self.data, (*key, "type"), label)), types)

    def key_of(self, dotted: str, parents: Key = ()) -> Key:
        """Return the full key for a dotted text below `parents`: "Problem.K" gives ("problem", "k").

        The result starts with `parents`, and need not exist in the draft. A label may hold dots, so the
        longest that fits is taken. What follows `sweep`, `tune`, `report.bounds` or `report.target` stays one
        part, dots and all.
        """
        lists_axes = len(parents) == 3 and LABELLED.get(parents[0]) == parents[2]
        if lists_axes or parents in (("sweep",), ("report", "bounds"), ("report", "target")):
            part = dotted
        elif parents == ("report", "styles"):
            part = dotted if dotted in self.mapping("algorithms") else dotted.rsplit(".", 1)[0]
        elif len(parents) == 1 and parents[0] in LABELLED:
            labels = [label for label in self.mapping(*parents) if f"{dotted}.".startswith(f"{label}.")]
            part = max(labels, key=len, default=dotted.removesuffix(".type"))
        else:
            part = dotted.partition(".")[0]
        key = (*parents, _documented(part) if _holds_settings(parents) else str(part))
        return key if part == dotted else self.key_of(dotted[len(part) + 1 :], key)

    def missing_label(self, key: Key, value: Data) -> str | None:
        """Return a message if setting `value` at `key` would add an entry by a typo, and else None.

        That is so if `key` is ("algorithms" or "problems", label), and the label is new and holds a dot:
        `algorithms.typo.order=3` would add an algorithm "typo.order". Such a label is let pass if `value` is
        a mapping, unless it ends in `.selection`, `.options`, `.tune` or `.sweep`.
        """
        if len(key) != 2 or key[0] not in LABELLED or self.has(*key) or "." not in key[1]:
            return None
        if isinstance(value, dict) and not key[1].endswith((".selection", ".options", ".tune", ".sweep")):
            return None
        label = re.sub(r"\.(tune|sweep)\..*|\.[^.]*$", "", key[1])
        return unknown_label(key[0].removesuffix("s"), label, self.mapping(key[0]))

    def origin_of(self, address: Address) -> Origin:
        """Return the source and line of the value at `address`, a path of keys and positions in lists.

        If the value is missing, return those of the nearest key above it, or else of the whole config.
        """
        data = self.data
        origin = self.origin
        for part in address:
            if isinstance(data, dict) and part in data:
                origin = written_key(data, part).origin
            elif not (isinstance(data, list) and isinstance(part, int)):
                break
            data = data[part]
        return data.origin if isinstance(data, Text) else origin

    def refuse(self, address: Address, cause: str) -> None:
        """Record a mistake in the value at an address."""
        self.mistakes.add(self.origin_of(address), address, cause)


def normalised(data: Data, key: Key, origin: Origin, mistakes: Mistakes) -> Data:
    """Return `data` with the names of settings in their documented spelling, and short forms spelt out.

    `key` is where the data goes in the config, () for all of it, and `origin` is where it was written. A word
    in place of settings becomes {type: word}, and a list of algorithms or problems becomes a mapping by
    label. Labels, `options` and what a sweep lists stay as they are. A name given twice is added to
    `mistakes`.
    """
    if len(key) == 1 and key[0] in LABELLED and data is not None:
        entries = data if isinstance(data, dict) else _labelled(data, key, origin, mistakes)
        return {
            label: normalised(entry, (*key, label), label.origin, mistakes)
            for label, entry in entries.items()
        }
    if key == ("report", "styles") and isinstance(data, dict):
        return {label: normalised(data[label], (*key, label), label.origin, mistakes) for label in data}
    if not _holds_settings(key):
        return data
    if isinstance(data, Text) and key[:1] not in (("tuning",), ("report",)) and key != ("problems", "type"):
        return {Text("type", data.origin): data}
    if not isinstance(data, dict):
        return data
    respelt = ((Text(_documented(name), **vars(name)), value) for name, value in data.items())
    settings = mapping_of(respelt, key, mistakes)
    return {name: normalised(value, (*key, name), name.origin, mistakes) for name, value in settings.items()}


def lookup(data: Any, key: Key, missing: Any = MISSING) -> Any:
    """Return the value at `key` in nested dicts, or `missing` if there is none."""
    for part in key:
        if not isinstance(data, dict) or part not in data:
            return missing
        data = data[part]
    return data


def written_key(mapping: dict[Text, Data], name: object) -> Text:
    """Return the mapping's own key that equals `name`, which knows where and how it was written."""
    return next(written for written in mapping if written == name)


def is_within(key: Key, outer: Key) -> bool:
    """Return whether `key` is `outer` or lies below it."""
    return key[: len(outer)] == outer


def _labelled(data: Data, key: Key, origin: Origin, mistakes: Mistakes) -> dict[Text, Data]:
    """Return a list of `algorithms` or `problems`, or a single one, as a mapping by label.

    `key` is ("algorithms",) or ("problems",), and `origin` is where `data` was written. Algorithms must be
    distinct words, or the result is empty. A problem that is listed twice is added to `mistakes`.
    """
    items = data if isinstance(data, list) else [data]
    if key == ("problems",):
        return labelled_problems(items, origin, mistakes)
    words = {item: item for item in items if isinstance(item, Text)}
    return words if len(words) == len(items) else {}


def _holds_settings(key: Key) -> bool:
    """Return whether the keys of the mapping at `key` name settings, as opposed to the user's own words."""
    if key and key[0] in LABELLED:
        return len(key) == 2 or key[2:] in (("selection",), ("problem",))
    if key[:2] == ("report", "styles"):
        return len(key) == 3
    return not key or (len(key) == 1 and key[0] in _NESTED)


def _documented(name: str) -> str:
    """Return the documented spelling of a key, or the name as it is if no settings class has it."""
    return _key_names(TopLevelSettings, *ALGORITHMS.values(), *PROBLEMS.values()).get(fold(name), str(name))


@cache
def _key_names(*classes: type[Settings]) -> dict[str, str]:
    """Return the keys of these classes, of those nested in them and of the sections, by folded form."""
    nested = [inner for kind in classes for allowed in keys_of(kind).values() for inner in allowed.classes]
    names = [name for kind in (*classes, *nested, ReportSettings, Style) for name in keys_of(kind)]
    return {fold(name): name for name in (*names, *SECTIONS, "tune")}


def _assigned(data: Data, key: Key, value: Data, origin: Origin, depth: int = 0) -> Data:
    """Return a copy of the nested dicts `data` with `value`, which was written at `origin`, at `key`.

    Missing mappings on the way are made, and what is untouched is shared. `depth` is for the recursion:
    `data` is what the first `depth` parts of the key lead to.
    """
    if depth == len(key):
        return value
    mapping = data if isinstance(data, dict) else {}
    part = key[depth]
    inner = _assigned(mapping.get(part), key, value, origin, depth + 1)
    is_kept = depth + 1 < len(key) and part in mapping
    if is_kept and depth == 1 and key[0] in LABELLED:
        return mapping | {part: inner}  # A label needs no mark, and marking one among thousands is slow.
    name = Text(part, written_key(mapping, part).origin if is_kept else origin, assigned=True)
    return {name if old == name else old: item for old, item in mapping.items()} | {name: inner}

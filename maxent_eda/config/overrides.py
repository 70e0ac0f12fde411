"""Applies `--set` options, and the overrides of the Python interface, to a tree."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from maxent_eda.config.keys import assign, folded, labels_of, missing_label, split
from maxent_eda.config.mistakes import Key, Mistakes, Origin, shorten
from maxent_eda.config.syntax import from_python, parse, require_unicode
from maxent_eda.config.tree import Node, Scalar, Section
from maxent_eda.core.errors import InputError

Overrides = Sequence[str] | Mapping[str, Any]
Override = tuple[Key, Node]


def apply_overrides(
    root: Section, overrides: Overrides, mistakes: Mistakes
) -> tuple[Section, list[Override]]:
    """The new tree, and the overrides as read. Those of single swept keys are left to `read_axes`."""
    folders = tuple(dict.fromkeys([*root.origin.folders, Path.cwd()]))
    origin = Origin("override" if isinstance(overrides, Mapping) else "--set", folders)
    applied: list[Override] = []
    for text in [overrides] if isinstance(overrides, str) else overrides:
        labels = labels_of(root)
        require_unicode(text, origin, mistakes)
        if isinstance(overrides, Mapping):
            key = split(text, labels)
            value = from_python(overrides[text], origin, mistakes, key)
        elif override := _read_option(text, labels, origin, mistakes):
            key, value = override
        else:
            continue
        if cause := missing_label(key, value, labels):
            mistakes.add(value.origin, key, cause)
        elif folded(key) == ("sweep",):
            root = assign(root, key, value)
            applied = [earlier for earlier in applied if earlier[0][0] != "sweep"]
        else:
            root = root if key[0] == "sweep" else assign(root, key, value)
            applied.append((key, value))
    return root, applied


def _read_option(option: str, labels: Sequence[str], origin: Origin, mistakes: Mistakes) -> Override | None:
    # A label may hold "=" too, so the value starts only after the longest label that fits.
    any_label = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    labelled = re.match(rf"(?i:(sweep\.)?algorithms\.)({any_label})(?=[.=])", option)
    equals = option.find("=", labelled.end() if labelled else 0)
    if equals < 1:
        mistakes.add(origin, (), f"{shorten(option)!r} must be written KEY=VALUE, as in problem.k=2")
        return None
    key, text = split(option[:equals].strip(), labels), option[equals + 1 :].strip()
    if text.startswith("*"):  # a glob; there is no anchor that it could be an alias of
        return key, Scalar(text, origin, quoted=True)
    try:
        return key, parse(text, origin, mistakes, key)
    except InputError:
        return None  # it is among the mistakes

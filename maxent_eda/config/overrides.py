"""Applies `--set` options, and the overrides of the Python interface, to a config."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from maxent_eda.config.keys import assign, find, folded, labels_of, names_missing_algorithm, split, without
from maxent_eda.config.mistakes import Key, Mistakes, Origin, shorten
from maxent_eda.config.sweep import flat_sweep
from maxent_eda.config.syntax import parse
from maxent_eda.config.tree import Entry, Node, Scalar, Section, from_python
from maxent_eda.core.errors import InputError, notices

Overrides = Sequence[str] | Mapping[str, Any]


def apply_overrides(root: Section, overrides: Overrides, origin: Origin, mistakes: Mistakes) -> Section:
    """`origin` holds the folders where paths are looked for."""
    fixed: list[tuple[Key, Node]] = []
    for override in [overrides] if isinstance(overrides, str) else overrides:
        labels = labels_of(root)
        if isinstance(overrides, Mapping):
            key = split(override, labels)
            value = from_python(overrides[override], replace(origin, source="override"), mistakes, key)
        elif setting := _read_option(override, labels, replace(origin, source="--set"), mistakes):
            key, value = setting
        else:
            continue
        if len(key) == 2 and key[0] == "sweep":
            root = _sweep_over(root, key[1], value, mistakes)
        elif not names_missing_algorithm(key, value, labels, value.origin, mistakes):
            root = assign(root, key, value)
            fixed.append((key, value))
    for key, value in fixed:
        root = _stop_sweeping(root, key, value, mistakes)
    return root


def _read_option(
    option: str, labels: list[str], origin: Origin, mistakes: Mistakes
) -> tuple[Key, Node] | None:
    # A label may hold "=" too, so the value starts only after the label.
    ends = [found + len(label) for label in labels if (found := _label_start(option, label))]
    equals = option.find("=", max(ends, default=0))
    if equals < 1:
        mistakes.add(origin, (), f"{shorten(option)!r} must be written KEY=VALUE, as in problem.k=2")
        return None
    key = split(option[:equals].strip(), labels)
    text = option[equals + 1 :].strip()
    if text.startswith("*"):  # a glob; there is no anchor that it could be an alias of
        return key, Scalar(origin, text, quoted=True)
    try:
        return key, parse(text, origin, mistakes, key)
    except InputError:
        return None  # it is among the mistakes


def _label_start(option: str, label: str) -> int:
    for prefix in ("algorithms.", "sweep.algorithms."):
        if option.lower().startswith(prefix) and option.startswith((label + ".", label + "="), len(prefix)):
            return len(prefix)
    return 0


def _sweep_over(root: Section, dotted: str, values: Node, mistakes: Mistakes) -> Section:
    sweep, labels = flat_sweep(root, mistakes), labels_of(root)
    key, new = folded(split(dotted, labels)), Entry(values.origin, dotted, values)
    entries = [new if folded(split(entry.name, labels)) == key else entry for entry in sweep.entries]
    entries += [] if new in entries else [new]
    return assign(root, ("sweep",), Section(sweep.origin, tuple(entries)))


def _stop_sweeping(root: Section, key: Key, value: Node, mistakes: Mistakes) -> Section:
    """The sweep would undo an override of what it varies. The override wins, as it does over any key."""
    sweep, labels, key_folded = flat_sweep(root, mistakes), labels_of(root), folded(key)
    for entry in sweep.entries:
        swept = folded(split(entry.name, labels))
        if swept[: len(key)] == key_folded and find(value, swept[len(key) :], key):
            notices.warning("%s fixes %s, which is therefore not swept.", value.origin, entry.name)
            sweep = without(sweep, [entry.name])
            root = assign(root, ("sweep",), sweep)
        elif key_folded[: len(swept)] == swept:
            cause = f"would have no effect, as the sweep replaces all of {entry.name}; set that as a whole"
            mistakes.add(value.origin, key, cause)
    return root

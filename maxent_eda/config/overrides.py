"""This module applies `--set` options, and the overrides of the Python interface, to a draft."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from maxent_eda.config.draft import Draft, Override, is_within, normalised
from maxent_eda.config.mistakes import Key, Origin
from maxent_eda.config.schema import PROBLEM_EXTRAS, keys_of
from maxent_eda.config.spelling import suggestion
from maxent_eda.config.syntax import Data, Reader, Text
from maxent_eda.core.errors import InputError
from maxent_eda.core.wording import shorten
from maxent_eda.problems.registry import PROBLEMS

Overrides = Sequence[str] | Mapping[str, Any]


def apply_overrides(draft: Draft, overrides: Overrides) -> Draft:
    """Return the draft with overrides applied in order: "KEY=VALUE" texts, or values by dotted key.

    Mistakes are recorded in the draft, and a malformed text is skipped. A Python value that no config can
    hold raises InputError at once.
    """
    folders = tuple(dict.fromkeys([*draft.origin.folders, Path.cwd()]))
    origin = Origin("override" if isinstance(overrides, Mapping) else "--set", folders)
    for text in [overrides] if isinstance(overrides, str) else overrides:
        reader = Reader(origin, draft.mistakes)
        reader.check(text)
        if isinstance(overrides, Mapping):
            key = draft.key_of(text)
            draft = _overridden(draft, key, reader.from_python(overrides[text], key), origin)
        else:
            with suppress(InputError):  # It is among the mistakes, and the other options are still read.
                draft = _overridden(draft, *_read_option(draft, text, reader), origin)
    return draft


def problems_with_key(draft: Draft, name: str, origin: Origin, named: Key) -> list[str]:
    """Return the labels of the `problems` whose type has the setting `name`, such as "k", or is unknown.

    If there are none, record a mistake. `named` is the full key that its message shows, such as ("problem",
    "k"), and `origin` is where that was written.
    """
    kinds = {label: draft.type_at(("problems", label), PROBLEMS) for label in draft.mapping("problems")}
    keys = {label: keys_of(PROBLEMS[kind]) for label, kind in kinds.items() if kind}
    labels = [str(label) for label in kinds if label not in keys or name in (*keys[label], *PROBLEM_EXTRAS)]
    if not labels:
        known = {key: None for names in keys.values() for key in names}
        draft.mistakes.add(origin, named, f"is a key of none of the problems; {suggestion(name, known)}")
    return labels


def _overridden(draft: Draft, key: Key, value: Data, origin: Origin) -> Draft:
    """Return a copy of the draft with `value` at `key`, and with this change added to its `overrides`.

    `origin` is where the override was written. With `problems`, `problem.k` sets the `k` of each problem that
    has one. A key of the top-level sweep is only added to `overrides`. If the key misspells a label, a
    mistake is recorded and the draft is returned as it is.
    """
    if cause := draft.missing_label(key, value):
        draft.mistakes.add(origin, key, cause)
        return draft
    value = normalised(value, key, origin, draft.mistakes)
    if key[0] == "problem" and key[1:] and draft.mapping("problems"):
        for label in problems_with_key(draft, key[1], origin, key):
            draft = _overridden(draft, draft.key_of(".".join(key[1:]), ("problems", label)), value, origin)
    elif key[:-1] != ("sweep",):  # `read_axes` adds a key of the top-level sweep from `overrides`.
        draft = draft.with_value(key, value, origin)
    in_force = [earlier for earlier in draft.overrides if not is_within(earlier.key[:-1], key)]
    return replace(draft, overrides=(*in_force, Override(key, value, origin)))


def _read_option(draft: Draft, option: str, reader: Reader) -> tuple[Key, Data]:
    """Return the key and the value of the "KEY=VALUE" text `option`, or raise InputError if it is malformed.

    `reader` parses the value as YAML. The draft supplies the labels that the key may hold, and is not
    changed.
    """
    # A label may hold "=" too, so the value starts only after the longest label that fits.
    labels = sorted([*draft.mapping("algorithms"), *draft.mapping("problems")], key=len, reverse=True)
    section = r"(?i:(sweep\.)?(algorithms|problems|report\.(?:bounds|target|styles))\.)"
    labelled = re.match(rf"{section}({'|'.join(map(re.escape, labels))})(?=[.=])", option)
    equals = option.find("=", labelled.end() if labelled else 0)
    if equals < 1:
        cause = f"{shorten(option)!r} must be written KEY=VALUE, as in problem.k=2"
        raise draft.mistakes.fatal(reader.origin, (), cause)
    key = draft.key_of(option[:equals].strip())
    text = option[equals + 1 :].strip()
    is_glob = text.startswith("*")  # There is no anchor that it could be an alias of.
    return key, Text(text, reader.origin, quoted=True) if is_glob else reader.from_yaml(text, key)

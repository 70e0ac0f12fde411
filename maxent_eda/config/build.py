"""This module builds settings from a mapping in a draft, and records each mistake with its line.

Each text is converted to a type that its field allows. What fits no spelling is left for pydantic to refuse.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from types import NoneType
from typing import Any

from pydantic import ValidationError

from maxent_eda.config.draft import Draft
from maxent_eda.config.mistakes import Key, explain, not_one_value, unknown_word
from maxent_eda.config.paths import resolve
from maxent_eda.config.schema import Allowed, keys_of
from maxent_eda.config.spelling import (
    TRUTH_VALUES,
    is_text,
    match,
    nearest,
    number_type,
    suggestion,
    to_float,
    to_int,
    why_not_a_number,
)
from maxent_eda.config.syntax import Data, Text
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Kind, Settings, by_type
from maxent_eda.core.wording import shorten

_HOMES = {"tune": "an algorithm"} | dict.fromkeys(
    ("metric", "baseline", "bounds", "width", "styles"), "report"
)


def build(draft: Draft, key: Key, kind: type[Kind], **defaults: Any) -> Kind | None:
    """Return the settings of class `kind` that the mapping at `key` gives. Its other keys are ignored.

    `defaults` are values for keys that the mapping lacks. A bad value is recorded as a mistake and left out,
    so that further mistakes can be found. The result is None if the settings cannot do without it.
    """
    data = dict(defaults)
    for name, value in draft.mapping(*key).items():
        allowed = keys_of(kind).get(name)
        if allowed and allowed.classes and value is not None:
            if nested := _build_nested(draft, (*key, name), by_type(*allowed.classes)):
                data[str(name)] = nested
        elif allowed:
            data[str(name)] = _converted(draft, (*key, name), value, allowed)
    try:
        return kind.model_validate(data, strict=True)
    except ValidationError as error:
        for address, cause in explain(error, data, key):
            draft.refuse(address, cause)
        bad = {name for detail in error.errors() for name in detail["loc"][:1]}
    with suppress(ValidationError):
        return kind.model_validate({name: data[name] for name in data if name not in bad}, strict=True)
    return None


def build_typed(
    draft: Draft, key: Key, registry: Mapping[str, type[Kind]], also: Key = (), **defaults: Any
) -> Kind | None:
    """Return the settings at `key`, of the class in `registry` that their `type` or label names.

    `registry` has the classes by type, and `defaults` are values for keys that are not given, `type`
    included. `also` lists further names that may stand beside the settings, such as "tune"; they are not
    read. Mistakes are recorded in the draft, and the result is None if they leave no usable settings.
    """
    if isinstance(draft.get(*key), list):
        hint = "; for several, write 'problems'" if key == ("problem",) else ""
        draft.refuse(key, f"must be a mapping such as {{type: {next(iter(registry))}}}, not a list{hint}")
        return None
    kind = draft.type_at(key, registry) or defaults.get("type")
    if kind is None:
        draft.refuse((*key, "type"), _why_no_type(draft.get(*key, "type"), registry, key))
        any_key = {name: None for settings in registry.values() for name in keys_of(settings)}
        check_keys(draft, key, [*any_key, *also], {})
        return None
    check_keys(draft, key, [*keys_of(registry[kind]), *also], registry)
    return build(draft, key, registry[kind], **defaults | {"type": kind})


def check_keys(draft: Draft, key: Key, names: Collection[str], others: Mapping[str, type[Settings]]) -> None:
    """Record a mistake for each key of the mapping at `key` that is not among `names`.

    `others` has settings classes by type, so that the message can say which type a stray key belongs to. Two
    kinds of key are let pass: one of `others` that is left over after an override or sweep has changed the
    `type`, and a top-level key that only holds a YAML anchor.
    """
    mapping = draft.mapping(*key)
    is_retyped = any(name == "type" and name.assigned for name in mapping)
    for name in [name for name in mapping if name not in names]:
        owners = [kind for kind, settings in others.items() if name in keys_of(settings)]
        is_left_over = is_retyped and owners and not name.assigned
        defines_anchor = name.holds_anchor and not key and not nearest(name, names)
        if not is_left_over and not defines_anchor:
            draft.mistakes.add(name.origin, (*key, name), _why_unknown(name, names, owners))


def _build_nested(draft: Draft, key: Key, registry: Mapping[str, type[Settings]]) -> Settings | None:
    """Return the settings at `key`, such as a selection, or record why there are none and return None.

    `registry` has the possible classes by type. Without a `type`, the one class that has all the given keys
    is taken: {keep: 0.5} is a truncation.
    """
    fitting = [kind for kind in registry if draft.mapping(*key).keys() <= keys_of(registry[kind]).keys()]
    return build_typed(draft, key, registry, type=fitting[0] if len(fitting) == 1 else None)


def _converted(draft: Draft, key: Key, value: Data, allowed: Allowed) -> Any:
    """Return `value` as plain data, with each text in it converted to a type that is `allowed` there.

    `key` is where the value lies in the draft, for messages. What fits no allowed type is left for pydantic
    to refuse, but an unusable path raises InputError.
    """
    if value is None or (allowed.path and value == ""):
        return None
    if Any in allowed.types:
        return _users_data(draft, key, value)
    if isinstance(value, list) and allowed.items:
        return allowed.sequence(_converted(draft, key, item, allowed.items) for item in value)
    if isinstance(value, dict) and allowed.values:
        return {str(name): _converted(draft, (*key, name), value[name], allowed.values) for name in value}
    try:
        return _converted_text(value, allowed) if isinstance(value, Text) else value
    except InputError as error:
        raise draft.mistakes.fatal(value.origin, key, str(error)) from None


def _converted_text(text: Text, allowed: Allowed) -> Any:
    """Return the word, None, truth value, number, list of one or absolute path that a text spells.

    Only what is `allowed` counts, and any other text stays a `str`. An unusable path raises InputError.
    """
    if word := match(text, allowed.words):
        return word
    if NoneType in allowed.types and {int, float} & {*allowed.types} and text.lower() == "none":
        return None
    if bool in allowed.types and (text.lower() in TRUTH_VALUES or text in ("0", "1")):
        return TRUTH_VALUES.get(text.lower(), text == "1")
    is_digits = re.match("01|0[0-9]{2}", text)  # As a number, the alphabet 0123 would have 123 letters.
    if not ((text.quoted or is_digits) and str in allowed.types) or float in allowed.types:
        if int in allowed.types and (whole := to_int(text)) is not None:
            return whole
        if float in allowed.types and (number := to_float(text, allowed.infinite)) is not None:
            return number
    if allowed.items and (str in allowed.items.types or allowed.items.words) and str not in allowed.types:
        return allowed.sequence([_converted_text(text, allowed.items)])
    return resolve(str(text), allowed.path, text.origin.folders) if allowed.path else str(text)


def _users_data(draft: Draft, key: Key, value: Data) -> Any:
    """Return free-form data, such as a user's `options`, as plain data: 1e3 is a number, and "1" is text.

    `key` is where `value` lies in the draft, for messages. A mistyped number becomes None. That, and a
    mapping's key that is not text, are recorded as mistakes.
    """
    if isinstance(value, list):
        return [_users_data(draft, key, item) for item in value]
    if isinstance(value, dict):
        # The user's code would get the key 0 as "0", and a look-up with a default would never find it.
        if name := next((name for name in value if name.is_nontext), None):
            cause = f"keys in options are text; write '{shorten(name)}' in quotes, or use a list"
            draft.mistakes.add(name.origin, key, cause)
        return {str(name): _users_data(draft, (*key, name), item) for name, item in value.items()}
    if value is None:
        return None
    if value.quoted or is_text(value):
        return str(value)
    kind = number_type(value)
    if kind is None:
        return TRUTH_VALUES[value.lower()]
    number = to_int(value) if kind is int else to_float(value, allow_infinite=True)
    if number is None:
        draft.mistakes.add(value.origin, key, why_not_a_number(value, whole=kind is int))
    return number


def _why_no_type(written: Data, types: Collection[str], key: Key) -> str:
    """Return the message for a `type` that is none of `types`, in the settings at `key`.

    `written` is what the config gives as the type: a text, a list, a mapping, or None if it is missing.
    """
    if written is None:
        return f"is missing; {suggestion('', types)}"
    return (
        unknown_word(written, types) if isinstance(written, Text) else not_one_value(written, (*key, "type"))
    )


def _why_unknown(name: str, names: Collection[str], owners: list[str]) -> str:
    """Return the message for the key `name`, which is not among the valid `names`, with the likely fix.

    `owners` lists the types of problem or algorithm that do have such a key, and may be empty.
    """
    if re.fullmatch(r"[\w-]+:\S.*", name):
        return "is not a key; put a space after the colon"
    if "algorithms" in names and name in _HOMES:
        return f"belongs inside {_HOMES[name]}; check the indentation"
    if owners and "algorithms" in names:
        return f"belongs inside a problem or algorithm of type {' or '.join(owners)}; check the indentation"
    if owners:
        return f"is a key of {', '.join(owners)}; this type has only {', '.join(names)}"
    return f"is not a known key; {suggestion(name, names)}"

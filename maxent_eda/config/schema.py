"""Reads a tree into settings. The settings classes alone say what keys there are and what they hold."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AllowInfNan, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from maxent_eda.config import paths
from maxent_eda.config.mistakes import Key, Mistakes, Origin, shorten
from maxent_eda.config.scalars import BadValue, to_bool, to_float, to_int, to_text, untyped
from maxent_eda.config.spelling import match, nearest, suggestion
from maxent_eda.config.syntax import keep_one
from maxent_eda.config.tree import Entry, Items, Node, Scalar, Section, is_null
from maxent_eda.core.settings import HoldsPath, PathPattern, Settings, by_type

Table = Mapping[str, type[Settings]]
BAD: Any = object()  # stands for a value whose mistake has been recorded
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most the limit of", "lt": "below"}


@dataclass(frozen=True)
class Given:
    """A valid value, or BAD, and where to point if it later turns out not to fit."""

    value: Any
    origin: Origin
    key: Key
    parts: Mapping[str, "Given"] = field(default_factory=dict)  # of settings: the keys that were given

    def blame(self, name: str, cause: str, mistakes: Mistakes) -> None:
        """Record a mistake of the key `name`, unless it may only follow from another."""
        failed = {key for key, part in self.parts.items() if part.value is BAD}
        if failed & {name, *re.findall(r"\w+", cause)}:
            return
        if part := self.parts.get(name):
            mistakes.add(part.origin, part.key, cause)
        else:
            mistakes.add(self.origin, (*self.key, name) if name else self.key, cause)


@cache
def fields_of(settings: type[Settings]) -> dict[str, FieldInfo]:
    return {info.alias or name: info for name, info in settings.model_fields.items()}


def members(annotation: Any, marks: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """The types that an annotation allows, each with what `Annotated` says of it."""
    if get_origin(annotation) is Annotated:
        inner, *own = get_args(annotation)
        nested = [mark for info in own if isinstance(info, FieldInfo) for mark in info.metadata]
        yield from members(inner, (*marks, *own, *nested))
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from members(member, marks)
    else:
        yield annotation, marks


class Reader:
    def __init__(self, mistakes: Mistakes) -> None:
        self.mistakes = mistakes
        self._fields: dict[tuple[Node, int, Key], Any] = {}  # the points of a sweep share most nodes

    def refuse(self, origin: Origin, key: Key, cause: str) -> Any:
        self.mistakes.add(origin, key, cause)
        return BAD

    def named(self, section: Section, names: Collection[str], key: Key, table: Table) -> dict[str, Entry]:
        """The entries by their plain spelling. `table` holds the types that unknown keys may belong to."""
        found: dict[str, Entry] = {}
        for entry in section.entries:
            if name := match(entry.name, names):
                keep_one(found, name, entry, key, self.mistakes)
                continue
            owners = [kind for kind, settings in table.items() if match(entry.name, fields_of(settings))]
            left_over = section.retyped and owners and not entry.assigned
            defines_anchor = entry.holds_anchor and not key and not nearest(entry.name, names)
            if not left_over and not defines_anchor:
                self.refuse(entry.origin, (*key, entry.name), _unknown(entry.name, names, owners, key))
        return found

    def typed(
        self, node: Node, table: Table, key: Key, shared: Mapping[str, Given] = {}, implied: str | None = None
    ) -> Given:
        """Settings of the class that the key `type` picks. A bare word is a type with its defaults."""
        if isinstance(node, Items):
            cause = "must be a mapping such as {type: " + next(iter(table)) + "}, not a list"
            return Given(self.refuse(node.origin, key, cause), node.origin, key)
        section = as_section(node)
        kind = self.type_name(section, table, key, implied)
        if kind is BAD:
            self.named(section, {name: None for cls in table.values() for name in fields_of(cls)}, key, {})
            return Given(BAD, node.origin, key)
        fields = fields_of(table[kind])
        parts = {name: given for name, given in shared.items() if name in fields}
        for name, entry in self.named(section, fields, key, table).items():
            if name != "type":
                parts[name] = self.field(fields[name], entry, (*key, name))
        given = Given(BAD, node.origin, key, parts)
        return Given(self.build(table[kind], kind, given), node.origin, key, parts)

    def type_name(self, section: Section, table: Table, key: Key, implied: str | None) -> Any:
        for entry in section.entries[::-1]:
            if match(entry.name, ["type"]) and not (entry.merged and _has_own(section, "type")):
                return self.value(entry.value, Literal[tuple(table)], (*key, "type"))
        return implied or self.refuse(section.origin, (*key, "type"), f"is missing; {suggestion('', table)}")

    def build(self, settings: type[Settings], kind: str, given: Given) -> Any:
        """The settings; with defaults in place of bad values, so that further checks can still be made."""
        data = {name: part.value for name, part in given.parts.items() if part.value is not BAD}
        try:
            return settings.model_validate({"type": kind, **data})
        except ValidationError as error:
            for detail in error.errors():
                given.blame(str(detail["loc"][0]) if detail["loc"] else "", _cause(detail), self.mistakes)
            return BAD

    def field(self, info: FieldInfo, entry: Entry, key: Key) -> Given:
        known = (entry.value, id(info), key)
        if known not in self._fields:
            self._fields[known] = self.checked(info, entry.value, key)
        return Given(self._fields[known], entry.value.origin, key)

    def checked(self, info: FieldInfo, node: Node, key: Key) -> Any:
        value = self.value(node, info.annotation, key, tuple(info.metadata))
        if value is BAD or isinstance(value, Settings):
            return value
        try:
            return _adapter(info).validate_python(value)
        except ValidationError as error:
            # Of a union's members, the one with the right shape has the error that helps.
            details = [d for d in error.errors() if d["type"] != "literal_error"] or error.errors()
            return self.refuse(node.origin, key, _cause(details[0]))

    def value(self, node: Node, annotation: Any, key: Key, marks: tuple[Any, ...] = ()) -> Any:
        options = list(members(annotation, marks))
        kinds = [kind for kind, _ in options]
        if Any in kinds or object in kinds:
            return self.free(node, key)
        if is_null(node):
            return None if NoneType in kinds else self.refuse(node.origin, key, "has no value")
        if table := _table(kinds):
            return self.typed(node, table, key, implied=_implied_type(node, table)).value
        if isinstance(node, Scalar) and kinds == [tuple[PathPattern, ...]]:
            node = Items(node.origin, (node,))
        for kind in kinds:
            shape = get_origin(kind) or kind
            if isinstance(node, Items) and shape in (tuple, list, Sequence):
                items = [self.value(item, get_args(kind)[0], key) for item in node.items]
                return BAD if any(item is BAD for item in items) else items
            if isinstance(node, Section) and shape in (dict, Mapping):
                return self.free(node, key)
        try:
            return _scalar(node, options, key)
        except BadValue as error:
            return self.refuse(node.origin, key, str(error))

    def free(self, node: Node, key: Key) -> Any:
        """Data that no settings class describes. Its keys keep their spelling."""
        try:
            if isinstance(node, Scalar):
                return untyped(node)
            if isinstance(node, Items):
                items = [self.free(item, key) for item in node.items]
                return BAD if any(item is BAD for item in items) else items
            data = {to_text(e.name): self.free(e.value, (*key, e.name)) for e in node.entries}
            return BAD if any(value is BAD for value in data.values()) else data
        except BadValue as error:
            return self.refuse(node.origin, key, str(error))


def as_section(node: Node) -> Section:
    """Spells out the short forms: nothing is an empty mapping, and a word is its type."""
    if isinstance(node, Section):
        return node
    if isinstance(node, Scalar) and not node.is_null:
        return Section(node.origin, (Entry(node.origin, "type", node),))
    return Section(node.origin)


def _has_own(section: Section, name: str) -> bool:
    return any(match(entry.name, [name]) and not entry.merged for entry in section.entries)


def _table(kinds: list[Any]) -> Table:
    return by_type(*(kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Settings)))


def _implied_type(node: Node, table: Table) -> str | None:
    """The one type that has all these keys: {keep: 0.5} can only be a truncation."""
    names = [entry.name for entry in as_section(node).entries]
    fitting = [kind for kind, cls in table.items() if all(match(name, fields_of(cls)) for name in names)]
    return fitting[0] if len(fitting) == 1 else None


@cache
def _adapter(info: FieldInfo) -> TypeAdapter[Any]:
    annotation: Any = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
    return TypeAdapter(annotation)


def _scalar(node: Node, options: list[tuple[Any, tuple[Any, ...]]], key: Key) -> Any:
    words = [word for kind, _ in options if get_origin(kind) is Literal for word in get_args(kind)]
    if isinstance(node, Scalar):
        if word := match(node.text, words):
            return word
        for kind, marks in options:
            if kind is str:
                return _text(node, marks)
            if kind is bool:
                return to_bool(node.text)
            if kind is float:
                return to_float(node.text, AllowInfNan(True) in marks)
            if kind is int:
                return to_int(node.text)
    shapes = {get_origin(kind) or kind for kind, _ in options}
    takes_list = bool(shapes & {tuple, list, Sequence})
    if isinstance(node, Scalar) and words:
        also = " (a list is allowed too)" if takes_list else ""
        raise BadValue(f"{shorten(node.text)!r} is unknown; {suggestion(node.text, words)}{also}")
    if takes_list:
        raise BadValue("needs a list where it has none; check the square brackets")
    if shapes & {dict, Mapping}:
        raise BadValue("must be a mapping such as {name: value}")
    if isinstance(node, Items):
        raise BadValue(
            f"takes one value, not a list; to try several, write sweep: {{{'.'.join(key)}: [...]}}"
        )
    raise BadValue("takes one value, not a mapping; check the indentation")


def _text(node: Scalar, marks: tuple[Any, ...]) -> str:
    text = to_text(node.text)
    if not text:
        raise BadValue("is empty")
    mark = next((mark for mark in marks if isinstance(mark, HoldsPath)), None)
    return paths.resolve(text, mark, node.origin.folders) if mark else text


def _unknown(name: str, names: Collection[str], owners: list[str], key: Key) -> str:
    if re.fullmatch(r"[\w-]+:\S.*", name):
        return "is not a key; put a space after the colon"
    if owners and not key:
        return f"belongs inside a problem or algorithm of type {' or '.join(owners)}; check the indentation"
    if owners:
        return f"is a key of {' and '.join(owners)}, not of this type, which has {', '.join(names)}"
    return f"is not a known key; {suggestion(name, names)}"


def _cause(detail: Any) -> str:
    context, value = detail.get("ctx", {}), detail["input"]
    for bound, words in _BOUNDS.items():
        if bound in context:
            limit = context[bound]
            cause = f"must be {words if limit > 1 else words.removesuffix(' the limit of')} {limit:,.15g}"
            is_percent = limit == 1 and isinstance(value, float) and 1 < value <= 100
            fix = f"; for {value:g}% write {value / 100:g}" if is_percent else ""
            return f"{cause}, not {str(value).removesuffix('.0')}{fix}"
    if detail["type"] == "too_short":
        return "has an empty list"
    if detail["type"] == "missing":
        return "is missing"
    if detail["type"] == "string_pattern_mismatch":
        return "must be written file.py:name or module:name"
    return str(context.get("error", detail["msg"]))

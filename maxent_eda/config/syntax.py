"""This module reads YAML, or Python data, as dicts and lists of texts that know where they were written."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Self

import numpy as np
import yaml

from maxent_eda.compute.parameters import refuse_bounds
from maxent_eda.config.limits import MAX_DEPTH, MAX_DIGITS, MAX_VALUES, TEXT_PER_VALUE
from maxent_eda.config.mistakes import Key, Mistakes, Origin
from maxent_eda.config.spelling import NULLS, number_type
from maxent_eda.core.errors import InputError
from maxent_eda.core.values import CODE_KEYS
from maxent_eda.core.wording import shorten
from maxent_eda.usercode.loading import reference_to

Data = Any  # None, a Text, a list of Data, or a dict from Text to Data

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_YAML_TAG = "tag:yaml.org,2002:"
_TAGS = {None, "!", *(_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_SYNTAX_HINTS = {
    r"[\xa0\u2000-\u200b\u3000]": "replace the non-breaking or wide space by a plain one",
    r"^```": "remove the ``` lines",
    r"：": "use the plain colon ':'",
    r"^\s*[\w.-]+:\S": "put a space after the colon",
    r"^\s*[\w.-]+\s*=": "write 'key: value', not 'key = value'",
    r'"[^"]*\\': "put text with backslashes in single quotes",
    r":\s+[*&@%`]|[{\[].*[\w*][\[{]": "put text with special characters in quotes",
}


class Text(str):
    """A key or a value stays text until a settings class says what type it has."""

    origin: Origin
    quoted = False
    merged = False  # a key that came through `<<`, and yields to one written in place
    assigned = False  # a key that an override, a sweep or a tune set
    is_nontext = False  # a key that was a number, or in Python anything but a `str`
    holds_anchor = False  # a top-level key with an anchor under it that an alias uses

    def __new__(cls, text: str, origin: Origin, **flags: bool) -> Self:
        made = super().__new__(cls, text)
        vars(made).update(origin=origin, **flags)
        return made


def mapping_of(entries: Iterable[tuple[Text, Data]], key: Key, mistakes: Mistakes) -> dict[Text, Data]:
    """Return the (name, value) pairs `entries` as a dict. `key` is the mapping's place, for messages.

    Of a name given twice the first is kept, and a mistake is added to `mistakes`. A name that YAML's `<<`
    merged in may be repeated, and yields to one written in place.
    """
    kept: dict[str, tuple[Text, Data]] = {}
    for name, value in entries:
        first = kept[name][0] if name in kept else None
        if first is None or (first.merged and not name.merged):
            kept[name] = (name, value)
        elif not name.merged:
            where = f" (first on line {first.origin.line})" if first.origin.line else ""
            mistakes.add(name.origin, (*key, name), f"is given twice{where}; remove one")
    return dict(kept.values())


@dataclass
class Reader:
    """A reader reads one source, within the limits on size and depth.

    In its methods, `key` is where the value goes in the config, and `depth` counts the levels above it.
    """

    origin: Origin  # where it is reading now
    mistakes: Mistakes
    size: int = 0  # the values so far, with aliases expanded
    anchors: dict[str, tuple[Data, Key]] = field(default_factory=dict)

    def from_yaml(self, text: str, key: Key = ()) -> Data:
        """Return the YAML text's one document, or None if it is empty. Broken YAML raises InputError.

        `key` is where the document goes in the config, for messages.
        """
        text = self._with_plain_indents(text)
        # PyYAML's own composer would build the whole document before any limit could stop it.
        events = yaml.parse(text, _LOADER)
        try:
            starts: Iterator[Any] = (event for event in events if isinstance(event, yaml.NodeEvent))
            nodes = [(self._at(event.start_mark.line), self._node(event, events, key, 0)) for event in starts]
        except yaml.MarkedYAMLError as error:
            line, cause = _syntax_mistake(error, text)
            raise self.mistakes.fatal(self._at(line), key, cause) from None
        except yaml.reader.ReaderError as error:
            character = chr(error.character)
            origin = self._at(text.count("\n", 0, text.find(character)))
            raise self.mistakes.fatal(origin, key, f"YAML forbids the character {character!r}") from None
        documents = [(origin, node) for origin, node in nodes if _as_value(node) is not None]
        if len(documents) > 1:
            raise self.mistakes.fatal(documents[1][0], key, "a second document starts here; remove '---'")
        return documents[0][1] if documents else None

    def from_python(self, data: object, key: Key = (), depth: int = 0) -> Data:
        """Return a copy of Python or NumPy data as dicts and lists of `Text`, in which None stays None.

        `key` is where the data goes in the config, and `depth` counts the levels above it. A function or
        class becomes the text that names it, and is allowed only under one of the CODE_KEYS, such as
        `class`. Data that a config cannot hold raises InputError.
        """
        if isinstance(data, np.ndarray) and data.ndim == 0:
            data = data[()]
        data = os.fspath(data) if isinstance(data, os.PathLike) else data
        self.check(data, key, depth)
        if data is None or isinstance(data, Text):
            return data
        if isinstance(data, Mapping):
            entries = (
                (self._name(name, key), self.from_python(value, (*key, str(name)), depth + 1))
                for name, value in data.items()
            )
            return mapping_of(entries, key, self.mistakes)
        if isinstance(data, tuple) and _is_parameter(key):
            try:
                refuse_bounds(data)
            except InputError as error:
                raise self.mistakes.fatal(self.origin, key, str(error)) from None
        if isinstance(data, list | tuple | range | np.ndarray):
            return [self.from_python(item, key, depth + 1) for item in data]
        if isinstance(data, str):
            return Text(data, self.origin, quoted=True)
        if isinstance(data, int) and abs(data) >= 10**MAX_DIGITS:
            raise self.mistakes.fatal(self.origin, key, f"has more digits than the limit of {MAX_DIGITS}")
        if isinstance(data, int | float | np.integer | np.floating | np.bool_):
            return Text(str(data).replace("inf", ".inf").replace("nan", ".nan"), self.origin)
        if callable(data) and key and key[-1].lower().endswith(CODE_KEYS):
            try:
                return Text(reference_to(data), self.origin, quoted=True)
            except InputError as error:
                raise self.mistakes.fatal(self.origin, key, str(error)) from None
        cause = f"a config holds numbers, text, lists and mappings, not a {type(data).__name__}"
        hint = "; code, or its 'file.py:name', goes under `function` or `class`" if callable(data) else ""
        raise self.mistakes.fatal(self.origin, key, cause + hint)

    def check(self, value: object, key: Key = (), depth: int = 0, count: int = 1) -> None:
        """Count `value` towards the config's size, and raise InputError if a limit is passed.

        `self.size` grows by `count`, and by more for a long text. `depth` is how deeply the value is nested,
        and `key` is its place, for the message. A text that is not valid Unicode raises InputError too.
        """
        text = value if isinstance(value, str) else ""
        self.size += count + len(text) // TEXT_PER_VALUE
        if depth > MAX_DEPTH:
            raise self.mistakes.fatal(self.origin, key[:3], _TOO_DEEP)
        if self.size > MAX_VALUES:
            cause = f"the config expands past the limit of {MAX_VALUES:,} values"
            raise self.mistakes.fatal(self.origin, key[:3], cause)
        if not text.isascii() and re.search("[\ud800-\udfff]", text):
            raise self.mistakes.fatal(self.origin, key, "is not Unicode text")

    def _name(self, name: object, key: Key) -> Text:
        """Return one key of a Python mapping as a Text."""
        self.check(str(name), key, count=0)
        if isinstance(name, Text):
            return name
        return Text(str(name), self.origin, is_nontext=not isinstance(name, str))

    def _node(self, event: Any, events: Iterator[Any], key: Key, depth: int) -> Data:
        """Return the text, list or dict that PyYAML's `event` starts, reading the rest of it from `events`.

        It lies at `key` in the config, `depth` levels down. Its anchor, if any, is remembered. A null is
        still a Text here, since it may be a label.
        """
        self.origin = self._at(event.start_mark.line)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), key, depth)
        if event.tag not in _TAGS:
            tag = event.tag.replace(_YAML_TAG, "!!")
            self.mistakes.add(self.origin, key, f"the tag {tag} is not allowed")
        self.check(getattr(event, "value", None), key, depth)
        if isinstance(event, yaml.ScalarEvent):
            quoted = bool(event.style) or event.tag == _YAML_TAG + "str"
            node: Data = Text(event.value, self.origin, quoted=quoted)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._items(events, key, depth + 1)
        else:
            node = mapping_of(self._entries(events, key, depth + 1, event.flow_style), key, self.mistakes)
        if event.anchor:
            self.anchors[event.anchor] = (node, key)
        return node

    def _alias(self, name: str, key: Key, depth: int) -> Data:
        """Return a copy of the node with the anchor `name`, for an alias at `key`, `depth` levels down.

        Raise InputError if no such anchor has been read yet.
        """
        if name not in self.anchors:
            cause = f"no finished anchor &{name} comes before *{name}; put text that starts with * in quotes"
            raise self.mistakes.fatal(self.origin, key, cause)
        node, holder = self.anchors[name]
        if holder and isinstance(holder[0], Text):
            holder[0].holds_anchor = True
        return self.from_python(node, key, depth)

    def _items(self, events: Iterator[Any], key: Key, depth: int) -> list[Data]:
        """Read PyYAML's `events`, from after a list's start to its end, and return the list's items.

        The list lies at `key` in the config, and its items are `depth` levels down. A number that YAML split
        at a comma, as in [0,01], is joined again.
        """
        items: list[Data] = []
        after_comma = None
        for event in _until_end(events):
            item = self._node(event, events, key, depth)
            # In [0,01] and [1,000] the comma was meant as part of a number; in [50,100] it was not.
            if event.start_mark.index == after_comma and (number := _rejoined(items[-1], item, r"0\d")):
                items[-1] = number
            else:
                items.append(_as_value(item))
            after_comma = event.end_mark.index + 1
        return items

    def _entries(
        self, events: Iterator[Any], key: Key, depth: int, in_braces: bool
    ) -> list[tuple[Text, Data]]:
        """Read PyYAML's `events`, from after a mapping's start to its end, and return (name, value) pairs.

        The mapping lies at `key` in the config, and its values are `depth` levels down. The pairs include
        those that `<<` merges, and names may repeat. `in_braces` says that it is written as {a: 1}.
        """
        entries: list[tuple[Text, Data]] = []
        for event in _until_end(events):
            name = self._node(event, events, key, depth)
            if not isinstance(name, Text):
                raise self.mistakes.fatal(self.origin, key, "a key must be text; put it in quotes")
            name.is_nontext = not name.quoted and number_type(name) is not None
            value = _as_value(self._node(next(events), events, (*key, name), depth))
            if in_braces and entries and value is None and (number := _rejoined(entries[-1][1], name, r"\d")):
                entries[-1] = (entries[-1][0], number)  # YAML gives {mutation: 0,01} the key 01.
            elif name == "<<" and not name.quoted:
                sources = value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in sources):
                    self.mistakes.add(name.origin, (*key, name), "can merge only mappings, as in '<<: *name'")
                entries += [
                    (Text(inner, inner.origin, merged=True, is_nontext=inner.is_nontext), item)
                    for source in sources
                    if isinstance(source, dict)
                    for inner, item in source.items()
                ]
            else:
                entries.append((name, value))
        return entries

    def _at(self, line_from_zero: int) -> Origin:
        return replace(self.origin, line=line_from_zero + 1) if self.origin.line else self.origin

    def _with_plain_indents(self, text: str) -> str:
        """Record a mistake for each indent with tabs or odd spaces, and return the text with plain spaces."""
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if indent := re.match(r" *[^\S ]\s*", line):
                content = line[indent.end() :]
                lines[number] = " " * len(indent[0].expandtabs(2)) + content
                if content and not content.startswith("#"):
                    what = "a tab" if "\t" in indent[0] else "a non-breaking or wide space"
                    cause = f"is indented with {what}; YAML needs plain spaces"
                    self.mistakes.add(self._at(number), (shorten(content.partition(":")[0]),), cause)
        return "\n".join(lines)


def _is_parameter(key: Key) -> bool:
    """Return whether the value at `key` has the values of one parameter of a problem's `space`."""
    parts = ".".join(key).lower().split(".")
    return parts[-2:-1] == ["space"] and parts[0] in ("problem", "problems") and "options" not in parts


def _until_end(events: Iterator[Any]) -> Iterator[Any]:
    return takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), events)


def _as_value(node: Data) -> Data:
    """Return None for a text that spells YAML's null, and any other node as it is."""
    return None if isinstance(node, Text) and not node.quoted and node in NULLS else node


def _rejoined(left: Data, right: Data, start_of_right: str) -> Text | None:
    """Return "left,right" if YAML seems to have split one number, such as 0,01, at its comma, and else None.

    Both must be unquoted texts. `left` must be digits, and `right` must start with a match of the regular
    expression `start_of_right`. The joined text is later refused with the right fix.
    """
    if not (isinstance(left, Text) and isinstance(right, Text)) or left.quoted or right.quoted:
        return None
    is_number = len(left) < 40 and re.fullmatch(r"[-+]?\d+(,\d+)*", left) and re.match(start_of_right, right)
    return Text(f"{left},{right}", left.origin) if is_number else None


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    """Return the line, counted from 0, of PyYAML's error in `text`, and a message with the likely fix."""
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    start = min(error.context_mark.line if error.context_mark else line, line)
    if "nesting depth" in str(error.problem):  # The parser looks ahead, and can meet its own limit first.
        return line, _TOO_DEEP
    cause = f"is not valid YAML: {error.problem}"
    if start != line:
        cause += f" {error.context} that starts on line {start + 1}"
    suspects = [lines[number][:200] for number in (line, start, max(line - 1, 0))]
    hints = (hint for near in suspects for form, hint in _SYNTAX_HINTS.items() if re.search(form, near))
    hint = next(hints, "check the indentation, brackets and quotes")
    return line, f"{cause}, near {shorten(lines[line].strip())!r}; {hint}"

"""Step 1: YAML text, or Python data, to a tree."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import yaml

from maxent_eda.config.limits import MAX_DEPTH, MAX_DIGITS, MAX_VALUES, TEXT_PER_VALUE
from maxent_eda.config.mistakes import Key, Mistakes, Origin, shorten
from maxent_eda.config.numbers import number_type
from maxent_eda.config.tree import Items, Node, Scalar, Section, is_null, replaces
from maxent_eda.core.errors import InputError
from maxent_eda.usercode.loading import reference_to

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_YAML_TAG = "tag:yaml.org,2002:"
_TAGS = {None, "!", *(_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_BAD_INDENT = re.compile(r" *[^\S ]\s*")
_SYNTAX_HINTS = {
    r"[\xa0\u2000-\u200b\u3000]": "replace the non-breaking or wide space by a plain one",
    r"^```": "remove the ``` lines",
    r"：": "use the plain colon ':'",
    r"^\s*[\w.-]+:\S": "put a space after the colon",
    r"^\s*[\w.-]+\s*=": "write 'key: value', not 'key = value'",
    r'"[^"]*\\': "put text with backslashes in single quotes",
    r":\s+[*&@%`]|[{\[].*[\w*][\[{]": "put text with special characters in quotes",
}


def parse(text: str, origin: Origin, mistakes: Mistakes, key: Key = ()) -> Node:
    """If `origin` has a line, each value gets its own."""
    text = _with_plain_indents(text, origin, mistakes)
    try:
        return _YamlReader(text, origin, mistakes).document(key)
    except yaml.MarkedYAMLError as error:
        line, cause = _syntax_mistake(error, text)
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line, cause = text.count("\n", 0, text.find(character)), f"YAML forbids the character {character!r}"
    raise mistakes.fatal(_at(origin, line), key, cause)


def from_python(data: object, origin: Origin, mistakes: Mistakes, key: Key = ()) -> Node:
    return _PythonReader(origin, mistakes).node(data, key, 0)


def require_unicode(text: str, origin: Origin, mistakes: Mistakes, key: Key = ()) -> None:
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise mistakes.fatal(origin, key, "is not Unicode text")


class _Reader:
    """What holds for both kinds of source: the limits, and that no key comes twice."""

    def __init__(self, origin: Origin, mistakes: Mistakes) -> None:
        self.origin = origin
        self.mistakes = mistakes
        self.size = 0

    def count(self, value: object, origin: Origin, key: Key, depth: int) -> None:
        text = value if isinstance(value, str) else ""
        self.size += 1 + len(text) // TEXT_PER_VALUE
        if depth > MAX_DEPTH:
            raise self.mistakes.fatal(origin, key[:3], _TOO_DEEP)
        if self.size > MAX_VALUES:
            cause = f"the config expands past the limit of {MAX_VALUES:,} values"
            raise self.mistakes.fatal(origin, key[:3], cause)
        require_unicode(text, origin, self.mistakes, key)

    def section(self, entries: Iterable[tuple[Scalar, Node]], origin: Origin, key: Key) -> Section:
        kept: dict[str, tuple[Scalar, Node]] = {}
        for name, value in entries:
            if replaces(name, kept[name][0] if name in kept else None, (*key, name), self.mistakes):
                kept[name] = name, value
        return Section(origin, dict(kept.values()))


class _PythonReader(_Reader):
    def node(self, data: object, key: Key, depth: int) -> Node:
        if isinstance(data, np.ndarray) and data.ndim == 0:
            data = data[()]
        data = os.fspath(data) if isinstance(data, os.PathLike) else data
        self.count(data, self.origin, key, depth)
        if isinstance(data, Mapping):
            return self.section(self.entries(data, key, depth + 1), self.origin, key)
        if isinstance(data, list | tuple | range | np.ndarray):
            return Items(self.origin, [self.node(item, key, depth + 1) for item in data])
        if isinstance(data, str):
            return Scalar(data, self.origin, quoted=True)
        if isinstance(data, int) and abs(data) >= 10**MAX_DIGITS:
            raise self.mistakes.fatal(self.origin, key, f"has more digits than the limit of {MAX_DIGITS}")
        if data is None or isinstance(data, int | float | np.integer | np.floating | np.bool_):
            text = str(data).replace("None", "null").replace("inf", ".inf").replace("nan", ".nan")
            return Scalar(text, self.origin)
        if callable(data) and key and key[-1].lower().endswith(("function", "class")):
            try:
                return Scalar(reference_to(data), self.origin, quoted=True)
            except InputError as error:
                raise self.mistakes.fatal(self.origin, key, str(error)) from None
        cause = f"a config holds numbers, text, lists and mappings, not a {type(data).__name__}"
        hint = "; code, or its 'file.py:name', goes under `function` or `class`" if callable(data) else ""
        raise self.mistakes.fatal(self.origin, key, cause + hint)

    def entries(self, data: Mapping[Any, Any], key: Key, depth: int) -> Iterator[tuple[Scalar, Node]]:
        for name, value in data.items():
            require_unicode(str(name), self.origin, self.mistakes, key)
            written = Scalar(str(name), self.origin, is_nontext=not isinstance(name, str))
            yield written, self.node(value, (*key, str(name)), depth)


class _YamlReader(_Reader):
    """Reads events, since PyYAML's composer builds the whole document before any limit could stop it."""

    def __init__(self, text: str, origin: Origin, mistakes: Mistakes) -> None:
        super().__init__(origin, mistakes)
        self.events: Iterator[Any] = yaml.parse(text, _LOADER)
        self.anchors: dict[str, tuple[Node, Key]] = {}

    def document(self, key: Key) -> Node:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        nodes = (self.node(next(self.events), key, 0) for _ in starts)
        documents = [node for node in nodes if not is_null(node)]
        if len(documents) > 1:
            raise self.mistakes.fatal(documents[1].origin, key, "a second document starts here; remove '---'")
        return documents[0] if documents else Scalar("", self.origin)

    def node(self, event: Any, key: Key, depth: int) -> Node:
        origin = _at(self.origin, event.start_mark.line)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), origin, key, depth)
        if event.tag not in _TAGS:
            self.mistakes.add(origin, key, f"the tag {event.tag.replace(_YAML_TAG, '!!')} is not allowed")
        self.count(getattr(event, "value", None), origin, key, depth)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(event.value, origin, quoted=bool(event.style) or event.tag == _YAML_TAG + "str")
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(origin, self.items(key, depth + 1))
        else:
            node = self.section(self.entries(key, depth + 1, event.flow_style), origin, key)
        if event.anchor:
            self.anchors[event.anchor] = node, key
        return node

    def alias(self, name: str, origin: Origin, key: Key, depth: int) -> Node:
        if name not in self.anchors:
            cause = f"no finished anchor &{name} comes before *{name}; put text that starts with * in quotes"
            raise self.mistakes.fatal(origin, key, cause)
        node, holder = self.anchors[name]
        if holder and isinstance(holder[0], Scalar):
            holder[0].holds_anchor = True
        self.count_again(node, origin, key, depth)
        return node

    def count_again(self, node: Node, origin: Origin, key: Key, depth: int) -> None:
        self.count(node, origin, key, depth)
        if not isinstance(node, Scalar):
            for child in [*node, *node.values()] if isinstance(node, Section) else node:
                self.count_again(child, origin, key, depth + 1)

    def items(self, key: Key, depth: int) -> list[Node]:
        items: list[Node] = []
        previous_end = -2
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            item = self.node(event, key, depth)
            # In [0,01] and [1,000] the comma was meant as part of a number; in [50,100] it was not.
            touches = event.start_mark.index == previous_end + 1
            if touches and (number := _rejoined(items[-1], item, r"0\d")):
                items[-1] = number
            else:
                items.append(item)
            previous_end = event.end_mark.index
        return items

    def entries(self, key: Key, depth: int, in_braces: bool) -> list[tuple[Scalar, Node]]:
        entries: list[tuple[Scalar, Node]] = []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            name = self.node(event, key, depth)
            if not isinstance(name, Scalar):
                raise self.mistakes.fatal(name.origin, key, "a key must be text; put it in quotes")
            name.is_nontext = not name.quoted and number_type(name) is not None
            value = self.node(next(self.events), (*key, name), depth)
            dangles = in_braces and entries and is_null(value)
            if dangles and (number := _rejoined(entries[-1][1], name, r"\d")):
                entries[-1] = entries[-1][0], number  # {mutation: 0,01} has the key 01
            elif name == "<<" and not name.quoted:
                entries.extend(self.merged(value, key))
            else:
                entries.append((name, value))
        return entries

    def merged(self, sources: Node, key: Key) -> Iterator[tuple[Scalar, Node]]:
        for source in sources if isinstance(sources, Items) else [sources]:
            if isinstance(source, Section):
                for name, value in source.items():
                    yield Scalar(name, name.origin, merged=True, is_nontext=name.is_nontext), value
            else:
                self.mistakes.add(source.origin, (*key, "<<"), "can merge only mappings, as in '<<: *name'")


def _rejoined(left: Node, right: Node, start_of_right: str) -> Scalar | None:
    """The one number that YAML split at its comma, so that it can be refused with the right fix."""
    if not (isinstance(left, Scalar) and isinstance(right, Scalar)) or left.quoted or right.quoted:
        return None
    if len(left) < 40 and re.fullmatch(r"[-+]?\d+(,\d+)*", left) and re.match(start_of_right, right):
        return Scalar(f"{left},{right}", left.origin)
    return None


def _at(origin: Origin, line_from_zero: int) -> Origin:
    return Origin(origin.source, origin.folders, line_from_zero + 1) if origin.line else origin


def _with_plain_indents(text: str, origin: Origin, mistakes: Mistakes) -> str:
    """Report tabs and odd spaces that indent, and read on as if they were spaces to find other mistakes."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if indent := _BAD_INDENT.match(line):
            content = line[indent.end() :]
            lines[number] = " " * len(indent[0].expandtabs(2)) + content
            if content and not content.startswith("#"):
                what = "a tab" if "\t" in indent[0] else "a non-breaking or wide space"
                key = (shorten(content.partition(":")[0]),)
                mistakes.add(_at(origin, number), key, f"is indented with {what}; YAML needs plain spaces")
    return "\n".join(lines)


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    start = min(error.context_mark.line if error.context_mark else line, line)
    if "nesting depth" in str(error.problem):  # the parser looks ahead, and can meet its own limit first
        return line, _TOO_DEEP
    cause = f"is not valid YAML: {error.problem}"
    if start != line:
        cause += f" {error.context} that starts on line {start + 1}"
    suspects = [lines[number][:200] for number in (line, start, max(line - 1, 0))]
    hints = (hint for near in suspects for form, hint in _SYNTAX_HINTS.items() if re.search(form, near))
    hint = next(hints, "check the indentation, brackets and quotes")
    return line, f"{cause}, near {shorten(lines[line].strip())!r}; {hint}"

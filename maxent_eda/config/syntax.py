"""YAML text to a tree. It reads the parser's events, so that limits hold before anything expands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import yaml

from maxent_eda.config.limits import MAX_DEPTH, MAX_VALUES
from maxent_eda.config.mistakes import Key, Mistakes, Origin, shorten
from maxent_eda.config.tree import TOO_DEEP, TOO_MANY, Entry, Items, Node, Scalar, Section, is_null, text_size

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_YAML_TAG = "tag:yaml.org,2002:"
_TAGS = {None, "!", *(_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
_BAD_INDENT = re.compile(r" *[^\S ]\s*")
_WHOLE = re.compile(r"[-+]?\d+(,\d+)*")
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
        return _Composer(yaml.parse(text, _LOADER), origin, mistakes).document(key)
    except yaml.MarkedYAMLError as error:
        raise mistakes.fatal(*_syntax_mistake(error, text, origin, key)) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line = text.count("\n", 0, text.find(character))
        raise mistakes.fatal(_at(origin, line), key, f"YAML forbids the character {character!r}") from None
    except UnicodeError:
        raise mistakes.fatal(origin, key, "is not Unicode text") from None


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


def _syntax_mistake(
    error: yaml.MarkedYAMLError, text: str, origin: Origin, key: Key
) -> tuple[Origin, Key, str]:
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    start = min(error.context_mark.line if error.context_mark else line, line)
    if "nesting depth" in str(error.problem):  # the parser looks ahead, and can meet its own limit first
        return _at(origin, line), key, TOO_DEEP
    cause = f"is not valid YAML: {error.problem}"
    if start != line and origin.line:
        cause += f" {error.context} that starts on line {start + 1}"
    suspects = [lines[number][:200] for number in (line, start, max(line - 1, 0))]
    hints = (hint for near in suspects for form, hint in _SYNTAX_HINTS.items() if re.search(form, near))
    hint = next(hints, "check the indentation, brackets and quotes")
    return _at(origin, line), key, f"{cause}, near {shorten(lines[line].strip())!r}; {hint}"


@dataclass
class _Anchor:
    node: Node
    size: int
    depth: int
    top_key: Key
    used: bool = False


class _Composer:
    def __init__(self, events: Iterator[Any], origin: Origin, mistakes: Mistakes) -> None:
        self.events = events
        self.origin = origin
        self.mistakes = mistakes
        self.anchors: dict[str, _Anchor] = {}
        self.anchor_holders: set[Key] = set()
        self.size = 0
        self.deepest = 0

    def document(self, key: Key) -> Node:
        root: Node = Scalar(self.origin, "")
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self.node(next(self.events), key, 0)
                if not is_null(root) and not is_null(node):
                    raise self.mistakes.fatal(node.origin, key, "a second document starts here; remove '---'")
                root = root if is_null(node) else node
        if not isinstance(root, Section):
            return root
        entries = (replace(e, holds_anchor=(e.name,) in self.anchor_holders) for e in root.entries)
        return Section(root.origin, tuple(entries))

    def node(self, event: Any, key: Key, depth: int) -> Node:
        origin = _at(self.origin, event.start_mark.line)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), origin, key, depth)
        if event.tag not in _TAGS:
            self.mistakes.add(origin, key, f"the tag {event.tag.replace(_YAML_TAG, '!!')} is not allowed")
        size_before, deepest_before, self.deepest = self.size, self.deepest, depth
        self.grow(text_size(getattr(event, "value", "")), depth, origin, key)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(origin, event.value, quoted=bool(event.style) or event.tag == _YAML_TAG + "str")
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(origin, self.items(key, depth + 1))
        else:
            node = Section(origin, self.entries(key, depth + 1, event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(node, self.size - size_before, self.deepest - depth, key[:1])
        self.deepest = max(self.deepest, deepest_before)
        return node

    def grow(self, size: int, depth: int, origin: Origin, key: Key) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH or self.size > MAX_VALUES:
            raise self.mistakes.fatal(origin, key[:3], TOO_DEEP if depth > MAX_DEPTH else TOO_MANY)

    def alias(self, name: str, origin: Origin, key: Key, depth: int) -> Node:
        if name not in self.anchors:
            cause = f"no finished anchor &{name} comes before *{name}; put text that starts with * in quotes"
            raise self.mistakes.fatal(origin, key, cause)
        anchor = self.anchors[name]
        self.anchor_holders.add(anchor.top_key)
        self.grow(anchor.size, depth + anchor.depth, origin, key)
        return anchor.node

    def items(self, key: Key, depth: int) -> tuple[Node, ...]:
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
        return tuple(items)

    def entries(self, key: Key, depth: int, in_braces: bool) -> tuple[Entry, ...]:
        entries: list[Entry] = []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            name = self.node(event, key, depth)
            if not isinstance(name, Scalar):
                raise self.mistakes.fatal(name.origin, key, "a key must be text; put it in quotes")
            value = self.node(next(self.events), (*key, name.text), depth)
            dangles = in_braces and entries and is_null(value)
            if dangles and (number := _rejoined(entries[-1].value, name, r"\d")):
                entries[-1] = replace(entries[-1], value=number)  # {mutation: 0,01} has the key 01
            elif name.text == "<<" and not name.quoted:
                entries.extend(self.merged(value, key))
            else:
                entries.append(Entry(name.origin, name.text, value))
        return self.distinct(entries, key)

    def merged(self, value: Node, key: Key) -> Iterator[Entry]:
        for source in value.items if isinstance(value, Items) else [value]:
            if isinstance(source, Section):
                yield from (Entry(e.origin, e.name, e.value, merged=True) for e in source.entries)
            else:
                self.mistakes.add(source.origin, (*key, "<<"), "can merge only mappings, as in '<<: *name'")

    def distinct(self, entries: list[Entry], key: Key) -> tuple[Entry, ...]:
        found: dict[str, Entry] = {}
        for entry in entries:
            keep_one(found, entry.name, entry, key, self.mistakes)
        return tuple(found.values())


def keep_one(found: dict[str, Entry], name: str, entry: Entry, key: Key, mistakes: Mistakes) -> None:
    """Record an entry under `name`. Merged entries yield; any other repeat is a mistake."""
    first = found.get(name)
    if first is None or (first.merged and not entry.merged):
        found[name] = entry
    elif not entry.merged:
        where = f" (first on line {first.origin.line})" if first.origin.line else ""
        mistakes.add(entry.origin, (*key, name), f"is given twice{where}; remove one")


def _rejoined(left: Node, right: Node, start_of_right: str) -> Scalar | None:
    """The one number that YAML split at its comma, for the number's reader to refuse with the right fix."""
    if not (isinstance(left, Scalar) and isinstance(right, Scalar)) or left.quoted or right.quoted:
        return None
    if len(left.text) < 40 and _WHOLE.fullmatch(left.text) and re.match(start_of_right, right.text):
        return Scalar(left.origin, f"{left.text},{right.text}")
    return None

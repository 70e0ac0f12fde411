"""Step 2: a tree to plain data in one spelling. What fits no spelling is left for pydantic to refuse."""

import re
from collections.abc import Collection, Mapping
from types import NoneType
from typing import Any

from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.keys import as_section, find
from maxent_eda.config.messages import not_one_value, unknown_word
from maxent_eda.config.mistakes import Key, Mistakes, shorten
from maxent_eda.config.numbers import number_type, to_float, to_int, why_not_a_number
from maxent_eda.config.paths import resolve
from maxent_eda.config.schema import Allowed, TopLevelSettings, keys_of
from maxent_eda.config.spelling import match, nearest, suggestion
from maxent_eda.config.tree import NULLS, Items, Node, Scalar, Section, is_null, replaces
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Settings, by_type
from maxent_eda.problems.registry import PROBLEMS

Registry = Mapping[str, type[Settings]]

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_REQUIRED = {"problem": "{type: nk, n: 64, k: 3}", "algorithms": "{ga: {type: ga}}"}
_READ_ELSEWHERE = ("problems", "sweep", "tuning", "record", "report")
_HOMES = {"tune": "an algorithm", "metric": "report", "baseline": "report", "bounds": "report"}


class Normaliser:
    """Records unknown keys and types, and leaves them out of the data."""

    def __init__(self, mistakes: Mistakes) -> None:
        self.mistakes = mistakes
        # The points of a sweep share most nodes. Holding a node keeps its id from being used again.
        self.known: dict[tuple[int, int, Key], tuple[Node, Any]] = {}

    def config(self, root: Section, is_labelled: bool) -> dict[str, Any]:
        """All but the algorithms' entries. `is_labelled` says that the problem is one of `problems`."""
        keys = keys_of(TopLevelSettings)
        nodes = self.known_keys(root, [*keys, *_REQUIRED, *_READ_ELSEWHERE], (), {**PROBLEMS, **ALGORITHMS})
        data = self.fields(nodes, TopLevelSettings, ())
        for name, example in _REQUIRED.items():
            if name not in nodes:
                self.mistakes.add(root.origin, (name,), f"is missing; add for example '{name}: {example}'")
        problem, also = nodes.get("problem"), ("evaluations", "sweep") if is_labelled else ()
        data["problem"] = {} if problem is None else self.typed(problem, PROBLEMS, ("problem",), also=also)
        if "algorithms" in nodes:
            self.check_labels(nodes["algorithms"], "algorithms", "ga: {type: ga}")
        return data

    def check_labels(self, node: Node, name: str, example: str) -> None:
        section = as_section(node, (name,))
        if not section:
            self.mistakes.add(node.origin, (name,), f"needs lines of 'label: settings', as in '{example}'")
        for label in section:
            if not label.strip():
                self.mistakes.add(label.origin, (name, label), "a label cannot be empty")

    def algorithm(self, label: str, entry: Node) -> dict[str, Any]:
        return self.typed(entry, ALGORITHMS, ("algorithms", label), match(label, ALGORITHMS), also=("tune",))

    def typed(
        self, node: Node, registry: Registry, key: Key, implied: str | None = None, also: Key = ()
    ) -> dict[str, Any]:
        """The keys of the class that `type` picks, or nothing if it picks none. Others read `also`."""
        if isinstance(node, Items):
            cause = f"must be a mapping such as {{type: {next(iter(registry))}}}, not a list"
            hint = "; for several, write 'problems'" if key == ("problem",) and not also else ""
            self.mistakes.add(node.origin, key, cause + hint)
            return {}
        section = as_section(node, key)
        written = find(section, ("type",))
        kind = implied if written is None else match(str(written), registry)
        if kind is None:
            origin = (section if written is None else written).origin
            self.mistakes.add(origin, (*key, "type"), _why_no_type(written, registry, key))
            any_key = {name: None for settings in registry.values() for name in keys_of(settings)}
            self.known_keys(section, [*any_key, *also], key, {})
            return {}
        nodes = self.known_keys(section, [*keys_of(registry[kind]), *also], key, registry)
        return self.fields(nodes, registry[kind], key) | {"type": str(kind)}

    def known_keys(
        self, section: Section, names: Collection[str], key: Key, others: Registry
    ) -> dict[str, Node]:
        """The values by their keys' plain spelling. An unknown key may belong to one of `others`."""
        found: dict[str, Scalar] = {}
        for written in section:
            if name := match(written, names):
                if replaces(written, found.get(name), (*key, name), self.mistakes):
                    found[str(name)] = written
                continue
            owners = [kind for kind, settings in others.items() if match(written, keys_of(settings))]
            left_over = owners and not written.assigned and _is_retyped(section)
            defines_anchor = written.holds_anchor and not key and not nearest(written, names)
            if not left_over and not defines_anchor:
                self.mistakes.add(written.origin, (*key, written), _why_unknown(written, names, owners))
        return {name: section[written] for name, written in found.items()}

    def fields(self, nodes: dict[str, Node], settings: type[Settings], key: Key) -> dict[str, Any]:
        data = {}
        for name, allowed in keys_of(settings).items():
            if (node := nodes.get(name)) is None:
                continue
            identity = id(node), id(allowed), key
            if identity not in self.known:
                self.known[identity] = node, self.value(node, allowed, (*key, name))
            _, value = self.known[identity]
            if not (allowed.classes and value == {}):  # settings whose type was refused are left out
                data[name] = value
        return data

    def value(self, node: Node, allowed: Allowed, key: Key) -> Any:
        if Any in allowed.types:
            return self.untyped(node, key)
        if is_null(node) or (allowed.path and node == ""):
            return None
        if allowed.classes:
            return self.nested(node, allowed.classes, key)
        if isinstance(node, Items) and allowed.items:
            return allowed.sequence(self.value(item, allowed.items, key) for item in node)
        if isinstance(node, Section) and allowed.values:
            return {str(name): self.value(item, allowed.values, (*key, name)) for name, item in node.items()}
        return self.scalar(node, allowed, key) if isinstance(node, Scalar) else node

    def nested(self, node: Node, classes: list[type[Settings]], key: Key) -> dict[str, Any]:
        """Without `type`, the one class that has all the keys: {keep: 0.5} can only be a truncation."""
        registry, names = by_type(*classes), as_section(node, key)
        fitting = [kind for kind, cls in registry.items() if all(match(name, keys_of(cls)) for name in names)]
        return self.typed(node, registry, key, fitting[0] if len(fitting) == 1 else None)

    def scalar(self, text: Scalar, allowed: Allowed, key: Key) -> Any:
        if word := match(str(text), allowed.words):
            return word
        if NoneType in allowed.types and {int, float} & {*allowed.types} and text.lower() == "none":
            return None
        if bool in allowed.types and (text.lower() in _TRUTH or text in ("0", "1")):
            return _TRUTH.get(text.lower(), text == "1")
        is_digits = re.match("01|0[0-9]{2}", text)  # As a number, the alphabet 0123 would have 123 letters.
        if not ((text.quoted or is_digits) and str in allowed.types) or float in allowed.types:
            if int in allowed.types and (whole := to_int(text)) is not None:
                return whole
            if float in allowed.types and (number := to_float(text, allowed.infinite)) is not None:
                return number
        if allowed.items and (str in allowed.items.types or allowed.items.words) and str not in allowed.types:
            return allowed.sequence([self.scalar(text, allowed.items, key)])  # one text is a list of one
        try:
            return resolve(str(text), allowed.path, text.origin.folders) if allowed.path else str(text)
        except InputError as error:
            raise self.mistakes.fatal(text.origin, key, str(error)) from None

    def untyped(self, node: Node, key: Key) -> Any:
        """Data that no settings class describes, such as the options of a user's algorithm."""
        if isinstance(node, Items):
            return [self.untyped(item, key) for item in node]
        if isinstance(node, Section):
            # The code would get the key 0 as "0", and a look-up with a default would never find it.
            if name := next((name for name in node if name.is_nontext), None):
                cause = f"keys in options are text; write '{shorten(name)}' in quotes, or use a list"
                self.mistakes.add(name.origin, key, cause)
            return {str(name): self.untyped(item, (*key, name)) for name, item in node.items()}
        if node.quoted or is_text(node):
            return str(node)
        if (kind := number_type(node)) is None:
            return _TRUTH.get(node.lower())
        number = to_int(node) if kind is int else to_float(node, allow_infinite=True)
        if number is None:
            self.mistakes.add(node.origin, key, why_not_a_number(node, whole=kind is int))
        return number


def is_text(word: str) -> bool:
    """Whether a word without quotes is text wherever it stands, and not a number, a truth value or null."""
    return word.lower() not in _TRUTH and word not in NULLS and number_type(word) is None


def _is_retyped(section: Section) -> bool:
    """An override or a sweep set `type`, so the keys of other types no longer count."""
    return any(name.assigned and match(name, ["type"]) for name in section)


def _why_no_type(written: Node | None, registry: Registry, key: Key) -> str:
    if written is None or is_null(written):
        return f"is missing; {suggestion('', registry)}"
    if isinstance(written, Scalar):
        return unknown_word(written, registry)
    return not_one_value(written, (*key, "type"))


def _why_unknown(name: str, names: Collection[str], owners: list[str]) -> str:
    if re.fullmatch(r"[\w-]+:\S.*", name):
        return "is not a key; put a space after the colon"
    if "algorithms" in names and (inner := match(name, _HOMES)):
        return f"belongs inside {_HOMES[inner]}; check the indentation"
    if owners and "algorithms" in names:
        return f"belongs inside a problem or algorithm of type {' or '.join(owners)}; check the indentation"
    if owners:
        return f"is a key of {', '.join(owners)}; this type has only {', '.join(names)}"
    return f"is not a known key; {suggestion(name, names)}"

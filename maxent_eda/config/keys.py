"""Dotted keys, as `--set` and `sweep` write them, and the changes that they make to a tree."""

from collections.abc import Collection
from dataclasses import replace

from maxent_eda.config.mistakes import Key, Mistakes, Origin
from maxent_eda.config.schema import as_section
from maxent_eda.config.spelling import fold, match, suggestion
from maxent_eda.config.tree import Entry, Items, Node, Scalar, Section


def split(dotted: str, labels: Collection[str]) -> Key:
    """The parts of a key. A label may hold dots, and so may a key of `sweep`."""
    head, _, rest = dotted.partition(".")
    if rest and fold(head) == "sweep":
        return "sweep", rest
    if not rest or fold(head) != "algorithms":
        return tuple(dotted.split("."))
    known = [label for label in labels if (rest + ".").startswith(label + ".")]
    label = max(known, key=len) if known else rest.removesuffix(".type")
    return "algorithms", label, *rest[len(label) :].split(".")[1:]


def folded(key: Key) -> Key:
    """The same for all spellings of a key."""
    return tuple(part if _keeps_case(key[:depth]) else fold(part) for depth, part in enumerate(key))


def find(node: Node | None, key: Key, parents: Key = ()) -> Node | None:
    if not key or node is None:
        return node
    section = _spelt_out(node, parents)
    if section is None:
        return None
    entries = sorted((e for e in section.entries if _is(e, key[0], parents)), key=lambda e: e.merged)
    return find(entries[0].value, key[1:], (*parents, key[0])) if entries else None


def assign(node: Node | None, key: Key, value: Node, parents: Key = ()) -> Section:
    """A copy of the tree with `value` at `key`. What it does not touch is shared with the original."""
    section = _spelt_out(node, parents) or Section(value.origin)
    name, rest = key[0], key[1:]
    if rest:
        value = assign(find(section, (name,), parents), rest, value, (*parents, name))
    entry = Entry(value.origin, name, value, assigned=True)
    place = next(
        (i for i, old in enumerate(section.entries) if _is(old, name, parents)), len(section.entries)
    )
    later = (old for old in section.entries[place:] if not _is(old, name, parents))
    entries = (*section.entries[:place], entry, *later)
    return Section(section.origin, entries, section.retyped or bool(match(name, ["type"])))


def without(section: Section, names: Collection[str]) -> Section:
    return replace(section, entries=tuple(entry for entry in section.entries if entry.name not in names))


def algorithms_section(node: Node) -> Section | None:
    """`algorithms` by label. A word, or a list of words, names types that are their own labels."""
    if isinstance(node, Section):
        return node
    items = node.items if isinstance(node, Items) else [node]
    words = [item for item in items if isinstance(item, Scalar) and not item.is_null]
    if len({word.text for word in words}) < len(items):
        return None
    return Section(node.origin, tuple(Entry(word.origin, word.text, word) for word in words))


def labels_of(root: Section) -> list[str]:
    node = find(root, ("algorithms",))
    section = algorithms_section(node) if node else None
    return [entry.name for entry in section.entries] if section else []


def names_missing_algorithm(
    key: Key, value: Node, labels: list[str], origin: Origin, mistakes: Mistakes
) -> bool:
    """Records `algorithms.typo.order=3`, which would otherwise read as a new algorithm with an odd label."""
    if len(key) != 2 or key[0] != "algorithms" or key[1] in labels or "." not in key[1]:
        return False
    if isinstance(value, Section) and not key[1].endswith((".selection", ".options")):
        return False
    label = key[1].rpartition(".")[0]
    mistakes.add(origin, key, f"there is no algorithm labelled {label!r}; {suggestion(label, labels)}")
    return True


def _spelt_out(node: Node | None, key: Key) -> Section | None:
    if node is None or isinstance(node, Section):
        return node
    if folded(key) == ("algorithms",):
        return algorithms_section(node)
    return None if _keeps_case(key) else as_section(node)


def _keeps_case(parents: Key) -> bool:
    """Labels, and what lies in a Python algorithm's options, are the user's own words."""
    in_algorithms = bool(parents) and fold(parents[0]) == "algorithms"
    return in_algorithms and (len(parents) == 1 or (len(parents) > 2 and fold(parents[2]) == "options"))


def _is(entry: Entry, name: str, parents: Key) -> bool:
    return entry.name == name if _keeps_case(parents) else fold(entry.name) == fold(name)

"""A config as it was written: texts, lists and mappings that remember where."""

from typing import Self

from maxent_eda.config.mistakes import Key, Mistakes, Origin

NULLS = ("", "~", "null", "Null", "NULL")


class Scalar(str):
    """A key or a value. It stays text until a settings class says what type it has."""

    origin: Origin
    quoted: bool
    merged = False  # a key that came through `<<`, and yields to one written in place
    assigned = False  # a key that an override or a sweep set
    is_nontext = False  # a key that was a number, or in Python anything but a `str`
    holds_anchor = False  # a top-level key with an anchor under it that an alias uses

    def __new__(cls, text: str, origin: Origin, quoted: bool = False, **flags: bool) -> Self:
        scalar = super().__new__(cls, text)
        vars(scalar).update(origin=origin, quoted=quoted, **flags)
        return scalar


class Items(list["Node"]):
    def __init__(self, origin: Origin, items: list["Node"]) -> None:
        super().__init__(items)
        self.origin = origin


class Section(dict[Scalar, "Node"]):
    def __init__(self, origin: Origin, entries: dict[Scalar, "Node"]) -> None:
        super().__init__(entries)
        self.origin = origin


Node = Scalar | Items | Section


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.quoted and node in NULLS


def replaces(name: Scalar, first: Scalar | None, key: Key, mistakes: Mistakes) -> bool:
    """Whether `name` counts, after `first` named the same key. Only a merged key may be repeated."""
    if first is not None and not first.merged and not name.merged:
        where = f" (first on line {first.origin.line})" if first.origin.line else ""
        mistakes.add(name.origin, key, f"is given twice{where}; remove one")
    return first is None or (first.merged and not name.merged)

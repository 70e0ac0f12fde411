"""A config as it was written: values that remember where, and whose types the settings classes decide."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from maxent_eda.config.limits import MAX_DEPTH, MAX_DIGITS, MAX_VALUES, TEXT_PER_VALUE
from maxent_eda.config.mistakes import Key, Mistakes, Origin

TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY = f"the config expands past the limit of {MAX_VALUES:,} values"


@dataclass(frozen=True, eq=False)
class Scalar:
    origin: Origin
    text: str
    quoted: bool = False

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.text in ("", "~", "null", "Null", "NULL")


@dataclass(frozen=True, eq=False)
class Items:
    origin: Origin
    items: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class Entry:
    origin: Origin
    name: str
    value: "Node"
    merged: bool = False  # it came through `<<`, and yields to an entry written in place
    holds_anchor: bool = False  # an alias elsewhere uses something in it
    assigned: bool = False  # it came from an override or a sweep


@dataclass(frozen=True, eq=False)
class Section:
    origin: Origin
    entries: tuple[Entry, ...] = ()
    retyped: bool = False  # an override or a sweep set `type`, so the keys of other types no longer count


Node = Scalar | Items | Section


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.is_null


def text_size(text: str) -> int:
    return 1 + len(text) // TEXT_PER_VALUE


def from_python(data: object, origin: Origin, mistakes: Mistakes, key: Key = ()) -> Node:
    return _PythonReader(origin, mistakes).read(data, key, 0)


class _PythonReader:
    def __init__(self, origin: Origin, mistakes: Mistakes) -> None:
        self.origin = origin
        self.mistakes = mistakes
        self.size = 0

    def read(self, data: object, key: Key, depth: int) -> Node:
        self.size += text_size(data) if isinstance(data, str) else 1
        if depth > MAX_DEPTH or self.size > MAX_VALUES:
            raise self.mistakes.fatal(self.origin, key[:3], TOO_DEEP if depth > MAX_DEPTH else TOO_MANY)
        if isinstance(data, Mapping):
            entries = (
                Entry(self.origin, str(name), self.read(value, (*key, str(name)), depth + 1))
                for name, value in data.items()
            )
            return Section(self.origin, tuple(entries))
        if isinstance(data, np.ndarray) and data.ndim == 0:
            return self.read(data[()], key, depth + 1)
        if isinstance(data, list | tuple | range | np.ndarray):
            return Items(self.origin, tuple(self.read(item, key, depth + 1) for item in data))
        if isinstance(data, str | os.PathLike):
            return Scalar(self.origin, str(os.fspath(data)), quoted=True)
        return Scalar(self.origin, self.spell(data, key))

    def spell(self, data: object, key: Key) -> str:
        if data is None:
            return "null"
        if isinstance(data, int) and abs(data) >= 10**MAX_DIGITS:
            raise self.mistakes.fatal(self.origin, key, f"has more digits than the limit of {MAX_DIGITS}")
        if isinstance(data, int | np.integer | np.bool_):
            return str(data)
        if isinstance(data, float | np.floating):
            return (
                str(data) if math.isfinite(data) else str(data).replace("inf", ".inf").replace("nan", ".nan")
            )
        cause = f"a config holds numbers, text, lists and mappings, not a {type(data).__name__}"
        hint = "; name code as 'file.py:name' or 'module:name'" if callable(data) else ""
        raise self.mistakes.fatal(self.origin, key, cause + hint)

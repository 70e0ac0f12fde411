"""The `sweep` section: its keys, and the tree that each combination of their values makes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from maxent_eda.config.keys import assign, find, folded, labels_of, missing_label, split
from maxent_eda.config.limits import MAX_CASES, MAX_POINTS
from maxent_eda.config.mistakes import Key, Mistakes, Origin
from maxent_eda.config.overrides import Override
from maxent_eda.config.tree import Items, Node, Scalar, Section, is_null
from maxent_eda.core.errors import notices

Choice = tuple[int, ...]  # the position of a value on each axis

_NOT_SWEPT = {
    "trials": "cannot be swept: the first trials of a long run are the trials of a short one",
    "name": "cannot be swept",
    "sweep": "cannot be swept",
}


@dataclass(frozen=True)
class Axis:
    origin: Origin
    written: str
    key: Key
    values: Items

    def refuse(self, cause: str, mistakes: Mistakes) -> None:
        mistakes.add(self.origin, ("sweep", self.written), cause)


def read_axes(root: Section, overrides: list[Override], mistakes: Mistakes) -> list[Axis]:
    labels = labels_of(root)
    entries: dict[Key, tuple[Scalar, Node]] = {}
    for name, values in _written_entries(root, mistakes):
        first, _ = entries.setdefault(folded(split(name, labels)), (name, values))
        if first is not name:
            mistakes.add(name.origin, ("sweep", name), f"is given twice (also as {first}); remove one")
    for key, value in overrides:
        if key[0] == "sweep":
            for name, values in _flattened(Scalar(key[1], value.origin), value):
                entries[folded(split(name, labels))] = name, values

    axes, fixed = [], [(key, value) for key, value in overrides if key[0] != "sweep"]
    for swept, (name, values) in entries.items():
        key, where = split(name, labels), ("sweep", name)
        if _is_fixed(swept, name, fixed, mistakes):
            continue
        if cause := _NOT_SWEPT.get(swept[0]):
            mistakes.add(name.origin, where, cause)
        elif not isinstance(values, Items) or not values:
            mistakes.add(name.origin, where, "needs a list of values in square brackets, such as [50, 100]")
        elif cause := missing_label(key, values[0], labels):
            mistakes.add(name.origin, key, cause)
        else:
            axes.append(Axis(name.origin, str(name), key, values))
    _check_size(axes, len(labels), root, mistakes)
    return axes


def combinations(root: Section, axes: list[Axis]) -> Iterator[tuple[Choice, Section]]:
    """Each choice of one value per axis, the last varying fastest, and the tree that it makes."""
    outer_first = sorted(range(len(axes)), key=lambda i: len(axes[i].key))  # `problem`, then `problem.k`
    for choice in itertools.product(*(range(len(axis.values)) for axis in axes)):
        tree = root
        for i in outer_first:
            tree = assign(tree, axes[i].key, axes[i].values[choice[i]])
        yield choice, tree


def _written_entries(root: Section, mistakes: Mistakes) -> Iterator[tuple[Scalar, Node]]:
    sweep = find(root, ("sweep",))
    if isinstance(sweep, Section):
        for name, value in sweep.items():
            yield from _flattened(name, value)
    elif sweep is not None and not is_null(sweep):
        mistakes.add(sweep.origin, ("sweep",), "must be a mapping such as {population: [50, 100]}")


def _flattened(name: Scalar, value: Node) -> Iterator[tuple[Scalar, Node]]:
    """With dotted keys only: problem: {k: [2, 3]} is problem.k: [2, 3]."""
    if isinstance(value, Section) and value:
        for inner, item in value.items():
            yield from _flattened(Scalar(f"{name}.{inner}", inner.origin), item)
    else:
        yield name, value


def _is_fixed(swept: Key, written: str, overrides: list[Override], mistakes: Mistakes) -> bool:
    """The sweep would undo an override of what it varies. The override wins, as it does over any key."""
    for key, value in overrides:
        if swept[: len(key)] == folded(key) and find(value, swept[len(key) :], key) is not None:
            notices.warning("%s fixes %s, which is therefore not swept.", value.origin, written)
            return True
        if folded(key)[: len(swept)] == swept:
            cause = f"would have no effect, as the sweep replaces all of {written}; set that as a whole"
            mistakes.add(value.origin, key, cause)
    return False


def _check_size(axes: list[Axis], algorithms: int, root: Section, mistakes: Mistakes) -> None:
    points = math.prod(len(axis.values) for axis in axes)
    origin, key = (axes[0].origin, ("sweep",)) if axes else (root.origin, ("algorithms",))
    if points > MAX_POINTS:
        raise mistakes.fatal(origin, key, f"has more combinations than the limit of {MAX_POINTS:,}")
    if points * algorithms > MAX_CASES:
        cause = f"{points:,} points times {algorithms:,} algorithms is past the limit of {MAX_CASES:,}"
        raise mistakes.fatal(origin, key, cause)

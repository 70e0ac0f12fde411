"""The `sweep` section: its keys, and the combinations of their values."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from maxent_eda.config.keys import assign, find, folded, labels_of, names_missing_algorithm, split
from maxent_eda.config.limits import MAX_CASES, MAX_POINTS
from maxent_eda.config.mistakes import Key, Mistakes, Origin
from maxent_eda.config.tree import Entry, Items, Node, Section, is_null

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
    values: tuple[Node, ...]


def flat_sweep(root: Section, mistakes: Mistakes) -> Section:
    """The sweep with dotted keys only: {problem: {k: [2, 3]}} is {problem.k: [2, 3]}."""
    sweep = find(root, ("sweep",))
    if isinstance(sweep, Section):
        return Section(sweep.origin, tuple(_flattened(sweep, "")))
    if sweep and not is_null(sweep):
        mistakes.add(sweep.origin, ("sweep",), "must be a mapping such as {population: [50, 100]}")
    return Section(root.origin)


def _flattened(section: Section, prefix: str) -> Iterator[Entry]:
    for entry in section.entries:
        if isinstance(entry.value, Section) and entry.value.entries:
            yield from _flattened(entry.value, f"{prefix}{entry.name}.")
        else:
            yield Entry(entry.origin, prefix + entry.name, entry.value)


def read_axes(root: Section, mistakes: Mistakes) -> list[Axis]:
    sweep, labels = flat_sweep(root, mistakes), labels_of(root)
    axes: dict[Key, Axis] = {}
    for entry in sweep.entries:
        key, where = split(entry.name, labels), ("sweep", entry.name)
        if cause := _NOT_SWEPT.get(folded(key)[0]):
            mistakes.add(entry.origin, where, cause)
        elif folded(key) in axes:
            mistakes.add(
                entry.origin, where, f"is given twice (also as {axes[folded(key)].written}); remove one"
            )
        elif not isinstance(entry.value, Items) or not entry.value.items:
            mistakes.add(entry.origin, where, "needs a list of values in square brackets, such as [50, 100]")
        elif not names_missing_algorithm(key, entry.value.items[0], labels, entry.origin, mistakes):
            axes[folded(key)] = Axis(entry.origin, entry.name, key, entry.value.items)
    _check_size(list(axes.values()), len(labels), root, mistakes)
    return list(axes.values())


def _check_size(axes: list[Axis], algorithms: int, root: Section, mistakes: Mistakes) -> None:
    points = math.prod(len(axis.values) for axis in axes)
    origin, key = (axes[0].origin, ("sweep",)) if axes else (root.origin, ("algorithms",))
    if points > MAX_POINTS:
        raise mistakes.fatal(origin, key, f"has more combinations than the limit of {MAX_POINTS:,}")
    if points * algorithms > MAX_CASES:
        cause = f"{points:,} points times {algorithms:,} algorithms is past the limit of {MAX_CASES:,}"
        raise mistakes.fatal(origin, key, cause)


def combinations(root: Section, axes: list[Axis]) -> Iterator[tuple[tuple[int, ...], Section]]:
    """Each choice of one value per axis, the last varying fastest, and the config that it makes."""
    outer_first = sorted(range(len(axes)), key=lambda i: len(axes[i].key))  # `problem`, then `problem.k`
    for choice in itertools.product(*(range(len(axis.values)) for axis in axes)):
        tree = root
        for i in outer_first:
            tree = assign(tree, axes[i].key, axes[i].values[choice[i]])
        yield choice, tree

"""The `tune` of an algorithm: a sweep within its entry."""

from dataclasses import dataclass, replace

from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.keys import as_section, find, folded, spellings_of, type_of
from maxent_eda.config.limits import MAX_GRID
from maxent_eda.config.mistakes import Key, Mistakes
from maxent_eda.config.overrides import Override
from maxent_eda.config.schema import BISECT, keys_of
from maxent_eda.config.spelling import fold
from maxent_eda.config.sweep import Axis, count, is_fixed, read_axes
from maxent_eda.config.syntax import from_python
from maxent_eda.config.tree import Items, Node, Scalar, Section


@dataclass(frozen=True)
class Entry:
    """An algorithm as one point's tree has it."""

    label: str
    node: Node
    axes: list[Axis]  # the tuned keys
    bisected: Axis | None = None  # it is among `axes`, with the type's default as its one value

    @property
    def key(self) -> Key:
        return "algorithms", self.label


class TuneReader:
    def __init__(self, swept: list[Axis], overrides: list[Override], mistakes: Mistakes) -> None:
        self.swept = [folded(axis.key) for axis in swept if len(axis.key) > 2]
        self.overrides = [(key, value) for key, value in overrides if len(key) > 2]
        self.mistakes = mistakes
        # The points share their `tune`, and its notices are given once. Holding it keeps its id in use.
        self.known: dict[tuple[str, int], tuple[Node, list[Axis]]] = {}

    def entry(self, label: str, node: Node) -> Entry:
        key = ("algorithms", label)
        tune, kind = find(node, ("tune",)), type_of(label, node, ALGORITHMS)
        if tune is None or kind is None:
            return Entry(label, node, [])
        if (label, id(tune)) not in self.known:
            self.known[label, id(tune)] = tune, self.axes(tune, key)
        section, axes, bisected = as_section(node, key), [], None
        for axis in self.known[label, id(tune)][1]:
            if cause := self.conflict(axis, section):
                axis.refuse(cause, self.mistakes)
            elif not _bisects(axis):
                axes.append(axis)
            elif "population" in keys_of(ALGORITHMS[kind]):
                default = ALGORITHMS[kind].model_fields["population"].default
                bisected = replace(axis, node=from_python([default], axis.origin, self.mistakes))
                axes.append(bisected)
            else:
                axis.refuse(f"{kind} has no population to bisect", self.mistakes)
        return Entry(label, section, axes, bisected)

    def axes(self, tune: Node, key: Key) -> list[Axis]:
        axes = []
        for axis in read_axes(tune, (*key, "tune"), lambda name: (*key, *name.split(".")), self.mistakes):
            if is_fixed(axis.key, ".".join(axis.key), self.overrides, self.mistakes, tuned=True):
                continue
            if fold(axis.key[2]) in ("type", "tune"):
                axis.refuse("cannot be tuned; list the algorithm once for each value", self.mistakes)
            elif _bisects(axis) or axis.is_list(self.mistakes, "; population may also be 'bisect'"):
                axes.append(axis)
        if count(axis for axis in axes if axis.values) > MAX_GRID:
            cause = f"has more combinations than the limit of {MAX_GRID:,}"
            raise self.mistakes.fatal(tune.origin, (*key, "tune"), cause)
        return axes

    def conflict(self, axis: Axis, entry: Section) -> str | None:
        """Why the key cannot be tuned, if the entry has a value for it too."""
        if (value := find(entry, axis.key[2:], axis.key[:2])) is None:
            return None
        tuned = folded(axis.key)
        if any(swept[: len(tuned)] == tuned[: len(swept)] for swept in self.swept):
            return "is both tuned and swept; remove one"
        is_merged = spellings_of(axis.key[2], entry, axis.key[:2])[0].merged
        if is_merged or axis.origin.source != value.origin.source:  # an override wins over the file
            return None
        where = f" (on line {value.origin.line})" if value.origin.line else ""
        return f"is both tuned and set{where}; remove one"


def _bisects(axis: Axis) -> bool:
    word = axis.node[0] if isinstance(axis.node, Items) and len(axis.node) == 1 else axis.node
    return folded(axis.key)[2:] == ("population",) and isinstance(word, Scalar) and fold(word) == fold(BISECT)

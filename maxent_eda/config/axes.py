"""An axis is a key that a `sweep` or `tune` varies. This module makes a draft for each choice of values."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.draft import MISSING, Draft, is_within, lookup, normalised, written_key
from maxent_eda.config.limits import MAX_CASES, MAX_GRID, MAX_POINTS
from maxent_eda.config.mistakes import Key
from maxent_eda.config.overrides import problems_with_key
from maxent_eda.config.schema import PROBLEM_EXTRAS, SHARED_KEYS
from maxent_eda.config.spelling import fold
from maxent_eda.config.syntax import Data, Reader, Text

BISECT = "bisect"  # in `tune`, in place of a list of populations
_ANY_POPULATION = 4

_NOT_SWEPT = {
    "trials": "cannot be swept: the first trials of a long run are the trials of a short one",
    "problems": "cannot be swept; give a problem its own sweep, as in nk: {type: nk, sweep: {k: [2, 3]}}",
} | dict.fromkeys(["name", "sweep", "tuning", "record", "report"], "cannot be swept")


@dataclass(frozen=True, eq=False)
class Axis:
    section: Key  # the `sweep` or `tune` that lists it
    written: Text  # its dotted key there
    key: Key  # what it varies
    values: Data  # a list, once `read_axes` has checked it
    bisects: bool = False

    def key_in(self, problem: str | None) -> Key:
        """Return what the axis varies for the problem with this label, which is None without `problems`."""
        is_shared = problem is not None and self.key[0] == "problem"
        return ("problems", str(problem), *self.key[1:]) if is_shared else self.key

    def refuse(self, draft: Draft, cause: str) -> None:
        draft.mistakes.add(self.written.origin, (*self.section, self.written), cause)


Choice = dict[Axis, int]  # the position of a value on each axis


@dataclass(frozen=True)
class DraftPoint:
    """This is one point of a study, before validation."""

    problem: str | None  # the label of its entry of `problems`, if there are any
    axes: dict[str, Axis]  # by the name that `Point.swept` gives each
    choice: Choice
    draft: Draft  # with the chosen values in place
    tuned: dict[str, list[Axis]]  # by the label of each algorithm, tuned or not

    @cached_property
    def inherited(self) -> dict[str, list[str]]:
        """Return, by the label of each `ga` or `maxent`, the keys that it takes from the top level.

        They are those of `population`, `selection` and `mutation` that it neither sets nor tunes.
        """
        inherited = {}
        for label, axes in self.tuned.items():
            kind = self.draft.type_at(("algorithms", label), ALGORITHMS)
            if kind and issubclass(ALGORITHMS[kind], GenerationalSettings):
                own = [*self.draft.mapping("algorithms", label), *(axis.key[2] for axis in axes)]
                inherited[label] = [name for name in SHARED_KEYS if name not in own]
        return inherited


def read_axes(draft: Draft, section: Key) -> list[Axis]:
    """Return the axes of the `sweep` or `tune` at the key `section`, and record what is wrong with any.

    An axis is a key with the list of values to try. `section` is ("sweep",), ("problems", label, "sweep") or
    ("algorithms", label, "tune"). An override of a key in it replaces that axis or, with no value, removes
    it. An axis is also left out if it has a mistake, or if an override fixes the value that it varies.
    """
    if not isinstance(draft.get(*section), dict | None):
        example = "{n: [50, 100]}" if section[0] == "problems" else "{population: [50, 100]}"
        draft.refuse(section, f"must be a mapping such as {example}")
    added = [
        (Text(key[-1], origin, assigned=True), value)
        for key, value, origin in draft.overrides
        if key[:-1] == section == ("sweep",)
    ]
    listed: dict[Key, Axis] = {}
    for name, values in _flattened([*draft.mapping(*section).items(), *added]):
        key = draft.key_of(name, section[:-1])
        if section[0] == "problems" and key[2] == "problem" and key[3:]:
            key = key[:2] + key[3:]
        axis = Axis(section, name, key, values, bisects=_asks_to_bisect(section, key, values))
        if name.assigned and values is None:
            listed.pop(key, None)
        elif name.assigned or key not in listed:
            listed[key] = axis
        else:
            axis.refuse(draft, f"is given twice (also as {listed[key].written}); remove one")
    axes = []
    for axis in listed.values():
        if _is_fixed(draft, axis):
            continue
        if cause := _why_refused(draft, axis):
            axis.refuse(draft, cause)
        else:
            values = _default_population(draft, axis) if axis.bisects else axis.values
            values = [normalised(value, axis.key, axis.written.origin, draft.mistakes) for value in values]
            axes.append(replace(axis, values=values))
    return axes


def draft_points(draft: Draft, swept: list[Axis]) -> list[DraftPoint]:
    """Return a point for each problem and each combination of swept values.

    `swept` has the axes of the top-level sweep, as `read_axes` returns them. No settings are validated yet,
    so a study with too many points, or too many algorithms and tuned values in all, raises InputError
    quickly.
    """
    by_problem = _axes_by_problem(draft, swept)
    every_axis = [axis for axes in by_problem.values() for axis in axes.values()]
    origin = every_axis[0].written.origin if every_axis else draft.origin
    total = sum(_count(axes.values()) for axes in by_problem.values())
    if total > MAX_POINTS:
        cause = f"has more combinations than the limit of {MAX_POINTS:,}"
        raise draft.mistakes.fatal(origin, ("sweep" if every_axis else "problems",), cause)
    points = []
    cases = 0
    for problem, axes in by_problem.items():
        for choice, chosen in combinations(draft, axes.values(), problem):
            tuned = {str(label): _tuned_axes(chosen, label, swept) for label in chosen.mapping("algorithms")}
            points.append(DraftPoint(problem, axes, choice, chosen, tuned))
            each = sum(map(_count, tuned.values()))
            cases += each
            if cases > MAX_CASES:
                what = "algorithms" if each == len(tuned) else "algorithms and tuned configurations"
                cause = f"{total:,} points times {each:,} {what} is past the limit of {MAX_CASES:,}"
                raise draft.mistakes.fatal(origin, ("sweep" if every_axis else "algorithms",), cause)
    return points


def combinations(
    draft: Draft, axes: Collection[Axis], problem: str | None = None
) -> Iterator[tuple[Choice, Draft]]:
    """Yield each choice of one value per axis, the last varying fastest, and the draft with those values.

    A choice gives, for each axis, the position of its value in `axis.values`. `problem` is the label of the
    entry of `problems` that a key such as `problem.k` stands for, or None if there is no such entry.
    """
    outer_first = sorted(axes, key=lambda axis: len(axis.key_in(problem)))  # `problem`, then `problem.k`
    for positions in itertools.product(*(range(len(axis.values)) for axis in axes)):
        choice = dict(zip(axes, positions, strict=True))
        chosen = draft
        for axis in outer_first:
            chosen = chosen.with_value(axis.key_in(problem), axis.values[choice[axis]], axis.written.origin)
        yield choice, chosen


def _count(axes: Iterable[Axis]) -> int:
    return math.prod(len(axis.values) for axis in axes)


def _flattened(entries: Iterable[tuple[Text, Data]]) -> Iterator[tuple[Text, Data]]:
    """Yield (name, value) pairs with nested mappings as dotted names: problem: {k: [2]} as problem.k: [2]."""
    for name, value in entries:
        if isinstance(value, dict) and value:
            yield from _flattened(
                (Text(f"{name}.{inner}", inner.origin, assigned=name.assigned), item)
                for inner, item in value.items()
            )
        else:
            yield name, value


def _asks_to_bisect(section: Key, key: Key, values: Data) -> bool:
    """Return whether a `tune` has `bisect` for `population`, or for any one of a class's `options`."""
    is_option = len(key) == 4 and key[2] == "options"
    if isinstance(values, list) and len(values) == 1 and key[-1] == "population":
        values = values[0]
    is_count = is_option or key[2:] == ("population",)
    return section[-1] == "tune" and is_count and fold(str(values)) == fold(BISECT)


def _default_population(draft: Draft, axis: Axis) -> Data:
    """Return the values for an axis that bisects: one valid population, which stands in for all."""
    fields = ALGORITHMS[str(draft.type_at(axis.key[:2], ALGORITHMS))].model_fields
    population = fields["population"].default if axis.key[2] == "population" else _ANY_POPULATION
    return Reader(axis.written.origin, draft.mistakes).from_python([population])


def _is_fixed(draft: Draft, axis: Axis) -> bool:
    """Return whether an override sets the value that an axis varies, and if so, record a notice.

    An override of only a part of that value would be undone by the axis, so it does not count, and is
    recorded as a mistake. Nor does an override count that gave the whole entry in which the axis is listed.
    """
    name = ".".join(axis.key)
    is_tuned = axis.section[-1] == "tune"
    for key, value, origin in draft.overrides:
        if len(key) < len(axis.section):
            continue  # It gave the whole entry, and so the axis too.
        if is_within(axis.key, key) and lookup(value, axis.key[len(key) :]) is not MISSING:
            verb = "tuned" if is_tuned else "swept"
            draft.mistakes.notices[f"{origin} fixes {name}, which is therefore not {verb}."] = None
            return True
        if is_within(key, axis.key):
            cause = f"would have no effect, as {'tune' if is_tuned else 'the sweep'} replaces all of {name}"
            draft.mistakes.add(origin, key, f"{cause}; set that as a whole")
    return False


def _why_refused(draft: Draft, axis: Axis) -> str | None:
    """Return why an axis's key cannot be varied, or what is wrong with its list. None means it is fine."""
    key = axis.key
    is_tuned = axis.section[-1] == "tune"
    if axis.section == ("sweep",):
        if key[0] in _NOT_SWEPT:
            return _NOT_SWEPT[key[0]]
        if key[0] == "algorithms" and key[2:3] == ("tune",):
            return "cannot be swept; list the algorithm once for each grid"
    if is_tuned and key[2] in ("type", "tune"):
        return "cannot be tuned; list the algorithm once for each value"
    is_own = axis.section[0] == "problems" and key[2] in ("type", "sweep")
    is_shared = key[0] == "problem" and (not key[1:] or key[1] in ("type", *PROBLEM_EXTRAS))
    if is_own or (is_shared and draft.mapping("problems")):
        return "cannot be swept with 'problems'; list each problem there"
    if axis.bisects:
        kind = str(draft.type_at(key[:2], ALGORITHMS))
        if key[2] in ALGORITHMS[kind].model_fields:
            return None
        hint = "; name its option, as in options.population" if kind == "python" else ""
        return f"{kind} has no {key[2]} to bisect{hint}"
    if not (isinstance(axis.values, list) and axis.values):
        hint = "; population may also be 'bisect'" if is_tuned else ""
        return f"needs a list of values in square brackets, such as [50, 100]{hint}"
    return draft.missing_label(key, axis.values[0])


def _tuned_axes(draft: Draft, label: str, swept: list[Axis]) -> list[Axis]:
    """Return the axes of the `tune` of the algorithm `label` in one point's draft, or [] if it has none.

    A tuned key that the same source also sets, or that one of the top-level sweep's axes `swept` varies, is
    recorded as a mistake. More than MAX_GRID combinations raise InputError.
    """
    entry = ("algorithms", label)
    if not draft.has(*entry, "tune") or not draft.type_at(entry, ALGORITHMS):
        return []
    axes = read_axes(draft, (*entry, "tune"))
    if _count(axes) > MAX_GRID:
        cause = f"has more combinations than the limit of {MAX_GRID:,}"
        raise draft.mistakes.fatal(axes[0].written.origin, (*entry, "tune"), cause)
    for axis in [axis for axis in axes if axis.bisects][1:]:
        axis.refuse(draft, "only one key can be bisected; list the values of this one")
    for axis in [axis for axis in axes if draft.has(*axis.key)]:
        origin = draft.origin_of(axis.key)
        is_merged = written_key(draft.mapping(*entry), axis.key[2]).merged
        if any(s.key[2:] and (is_within(s.key, axis.key) or is_within(axis.key, s.key)) for s in swept):
            axis.refuse(draft, "is both tuned and swept; remove one")
        elif not is_merged and origin.source == axis.written.origin.source:  # An override wins over the file.
            where = f" (on line {origin.line})" if origin.line else ""
            axis.refuse(draft, f"is both tuned and set{where}; remove one")
    return axes


def _axes_by_problem(draft: Draft, swept: list[Axis]) -> dict[str | None, dict[str, Axis]]:
    """Return the axes that each problem is swept over, as {problem's label: {dotted name: axis}}.

    A problem has the axes of its own sweep, and then those of the top-level sweep, `swept`, that apply to it.
    A config without `problems` has the one label None. A top-level axis that reaches no problem is recorded
    as a mistake.
    """
    if draft.get("problems") is None:
        return {None: {str(axis.written): axis for axis in swept}}
    own = {str(label): read_axes(draft, ("problems", label, "sweep")) for label in draft.mapping("problems")}
    with_budget = [
        label
        for label in own
        if draft.has("problems", label, "evaluations") or "evaluations" in map(_swept_name, own[label])
    ]
    if with_budget and any(override.key == ("evaluations",) for override in draft.overrides):
        notice = f"The override of evaluations does not reach {', '.join(with_budget)}"
        draft.mistakes.notices[f"{notice}; problem.evaluations sets all budgets."] = None
    shared: dict[str, dict[str, Axis]] = {label: {} for label in own}
    for axis in swept:
        labels = list(own)
        if axis.key[0] == "problem":
            labels = problems_with_key(draft, axis.key[1], axis.written.origin, ("sweep", axis.written))
        taken = {label: each for label in labels if (each := _axis_for(draft, axis, label, own[label]))}
        if axis in taken.values():
            for label, each in taken.items():
                shared[label][str(axis.written)] = each
        elif labels and not any(_is_fixed(draft, _as_own(draft, axis, label)) for label in labels):
            axis.refuse(draft, "affects nothing: every problem has its own")
    return {
        label: {_swept_name(axis): axis for axis in own[label] if axis not in shared[label].values()}
        | shared[label]
        for label in own
    }


def _axis_for(draft: Draft, axis: Axis, label: str, own: list[Axis]) -> Axis | None:
    """Return the axis that the problem `label` uses for what the top-level `axis` varies.

    `own` has the axes of the problem's own sweep, and one of them with the same key comes first. If an
    override fixed the problem's value, the result has only that value. It is None if `axis` sweeps
    `evaluations` and the problem sets its own, and otherwise `axis` itself.
    """
    as_own = _as_own(draft, axis, label)
    if same := [each for each in own if each.key == as_own.key]:
        return same[0]
    if axis.key == ("evaluations",):
        return None if draft.has(*as_own.key) else axis
    # As a sweep of one value, the override still stands against the top-level sweep in the resolved config.
    return as_own if axis.key[0] == "problem" and _is_fixed(draft, as_own) else axis


def _as_own(draft: Draft, axis: Axis, label: str) -> Axis:
    """Return a top-level axis as one of the sweep of the problem `label`, with only that problem's value."""
    key = ("problems", label, "evaluations") if axis.key == ("evaluations",) else axis.key_in(label)
    return Axis(("problems", label, "sweep"), axis.written, key, [draft.get(*key)])


def _swept_name(axis: Axis) -> str:
    """Return the name that an axis of a problem's own sweep has in `Point.swept`."""
    return "evaluations" if axis.key[2:] == ("evaluations",) else ".".join(["problem", *axis.key[2:]])

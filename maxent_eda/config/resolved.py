"""This module validates a draft's points, and gathers them into a study with its resolved config.

The resolved config has the values that all points share, and a sweep over the rest.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from maxent_eda.config.axes import BISECT, Axis, Choice, DraftPoint, combinations, draft_points, read_axes
from maxent_eda.config.build import build
from maxent_eda.config.counts import count_mistakes, expressions_in, with_counts
from maxent_eda.config.draft import MISSING, Draft, lookup
from maxent_eda.config.paths import without_common_folder
from maxent_eda.config.schema import BudgetSettings, RecordSettings, TopLevelSettings, TuningSettings, keys_of
from maxent_eda.config.study import Configuration, Grid, Point, Study
from maxent_eda.config.validate import (
    Validator,
    check_record,
    check_shared_keys,
    section_settings,
    top_level_settings,
)
from maxent_eda.config.validate_report import check_report_budget, report_settings
from maxent_eda.config.writer import plain_data

Document = dict[str, Any]  # a config, or a part of one, as plain data


def resolved_study(draft: Draft) -> Study:
    """Return the study that a draft describes, or raise InputError with every mistake in it."""
    swept = read_axes(draft, ("sweep",))
    sources = draft_points(draft, swept)
    tuning = section_settings(draft, "tuning", TuningSettings)
    record = tuple(dict.fromkeys((build(draft, (), RecordSettings) or RecordSettings()).record or ()))
    report = report_settings(draft, {label: None for source in sources for label in source.tuned})
    validator = Validator(tuning.trials)
    valid = [point for source in sources if (point := _resolved_point(source, validator))]
    check_record(draft, record, [point for point, _ in valid])
    draft.mistakes.raise_any()

    points, documents = zip(*valid, strict=True)
    check_report_budget(draft, report, points)
    check_shared_keys(draft, swept, list(zip(sources, points, strict=True)))
    if len({tuple(point.algorithms) for point in points}) > 1:
        axis = next(axis for axis in swept if axis.key == ("algorithms",))
        axis.refuse(draft, "every value needs the same labels in the same order")
    made = [(source.choice, source.problem, each) for source, each in zip(sources, documents, strict=True)]
    values = _axis_values(draft, made)
    draft.mistakes.raise_any()

    is_tuned = any(point.grids for point in points)
    sections = {
        "tuning": plain_data(tuning) if is_tuned or tuning != TuningSettings() else None,
        "record": list(record),
        "report": report.changed(),
        "sweep": {str(axis.written): values[axis] for axis in swept if axis in values},
    }
    document = _shared_document(sources, documents, values)
    document |= {name: section for name, section in sections.items() if section}
    shown = {axis: without_common_folder(listed) for axis, listed in values.items()}
    return Study(
        document["name"],
        document["trials"],
        tuple(
            _placed(point, source, shown, report.bounds)
            for source, point in zip(sources, points, strict=True)
        ),
        document,
        metric=report.metric or ("evaluations" if all(p.stop_at_optimum for p in points) else "fitness"),
        report=report,
        record=record,
        tuning_trials=tuning.trials,
    )


def _resolved_point(source: DraftPoint, validator: Validator) -> tuple[Point, Document] | None:
    """Validate one point, and return it with its config as plain data, all defaults filled in.

    The point's `swept` and `bounds` are not set yet. Return None if any mistake has been recorded in the
    draft, in this point or before.
    """
    draft = source.draft
    key = ("problem",) if source.problem is None else ("problems", source.problem)
    run = top_level_settings(draft)
    problem_settings, problem = validator.problem(draft, key)
    has_budget = source.problem is not None and draft.has(*key, "evaluations")
    budget = build(draft, key, BudgetSettings) if has_budget else None
    configurations: dict[str, list[tuple[Choice, Any]]] = {
        label: [
            (choice, validator.algorithm(source, label, chosen, run, problem))
            for choice, chosen in combinations(draft, axes)
        ]
        for label, axes in source.tuned.items()
    }
    own_budget = budget or BudgetSettings(evaluations=run.evaluations)
    for name, cause in count_mistakes(own_budget, problem.lengths) if problem else ():
        draft.refuse((*key, name) if budget else (name,), cause)
    if draft.mistakes.lines or not problem_settings or not problem:
        return None

    n = problem.lengths[0]
    document = plain_data(run)
    entry = plain_data(problem_settings)
    if budget:
        del document["evaluations"]
        entry["evaluations"] = budget.evaluations
    document[key[0]] = entry if source.problem is None else {source.problem: entry}
    algorithms = {label: made[0][1] for label, made in configurations.items()}
    document["algorithms"] = plain_data(algorithms)
    grids = {}
    for label, axes in source.tuned.items():
        if axes:
            document["algorithms"][label], grids[label] = _resolved_grid(
                draft, axes, configurations[label], n
            )
        # Inherited keys stay at the top level, so that they can be swept or overridden there.
        for name in source.inherited.get(label, ()):
            del document["algorithms"][label][name]
    evaluations = with_counts(own_budget, n).evaluations
    algorithms = {label: with_counts(settings, n) for label, settings in algorithms.items()}
    point = Point(
        {}, run.seed, evaluations, run.stop_at_optimum, problem_settings, problem, algorithms, grids
    )
    expressions = list(expressions_in(own_budget))
    for label, made in configurations.items():
        expressions += (each for _, settings in made for each in expressions_in(settings, f"{label}."))
    return replace(point, expressions=tuple(dict.fromkeys(expressions))), document


def _resolved_grid(
    draft: Draft, axes: list[Axis], made: list[tuple[Choice, Any]], n: int
) -> tuple[Document, Grid]:
    """Return a tuned algorithm's entry for the written config, and the grid of settings to try.

    `axes` are those of its `tune`, at least one. `made` has a pair (choice, algorithm's settings) for each
    combination, where a choice is the position of a value on each axis. The entry has the untuned settings
    and `tune`. A value that is listed twice is recorded as a mistake in the draft. `n` is the problem's.
    """
    label = axes[0].key[1]
    documents = [{"algorithms": {label: plain_data(settings)}} for _, settings in made]
    values = _axis_values(
        draft, [(choice, None, each) for (choice, _), each in zip(made, documents, strict=True)]
    )
    common = _common(documents)
    for axis in axes:
        _remove(common, axis.key)
    tune = {".".join(axis.key[2:]): BISECT if axis.bisects else values[axis] for axis in axes}
    shown = {axis: without_common_folder(values[axis]) for axis in axes if not axis.bisects}
    configurations = tuple(
        Configuration(
            {".".join(axis.key[2:]): shown[axis][choice[axis]] for axis in shown}, with_counts(settings, n)
        )
        for choice, settings in made
    )
    bisected = next((".".join(axis.key[2:]) for axis in axes if axis.bisects), "")
    return common["algorithms"][label] | {"tune": tune}, Grid(configurations, bisected)


def _shared_document(
    sources: list[DraftPoint], documents: Sequence[Document], values: dict[Axis, list[Any]]
) -> Document:
    """Return one config with what all points' configs, `documents`, have in common.

    sources[i] is the unvalidated point of documents[i], and `values` has the values of each swept axis. Each
    problem's own sweep is added to the result, but the top-level sweep is not.
    """
    common = _common(documents)
    # Where `type` is swept, another type's default must not replace an inherited value.
    for source in sources:
        for label, names in source.inherited.items():
            for name in names:
                _remove(common, ("algorithms", label, name))
    for axis, listed in values.items():
        if axis.section != ("sweep",):
            common["problems"][axis.key[1]].setdefault("sweep", {})[".".join(axis.key[2:])] = listed
        elif axis.key in (("problem",), ("selection",)):
            _remove(common, axis.key)
    order = [*keys_of(TopLevelSettings), "problem", "problems", "algorithms"]
    return {name: common[name] for name in order if name in common}


def _placed(point: Point, source: DraftPoint, shown: dict[Axis, list[Any]], bounds: Any) -> Point:
    """Return a copy of the point with `swept` and `bounds` filled in.

    `source` is the point before validation, and knows its position on each axis. `shown` has all the values
    of each axis, as reports show them. `bounds` is the config's `report.bounds`: None, one pair (low, high),
    or a dict of pairs by the label of a problem.
    """
    swept = {name: shown[axis][source.choice[axis]] for name, axis in source.axes.items()}
    return replace(
        point,
        swept=swept if source.problem is None else {"problem": source.problem} | swept,
        bounds=bounds.get(source.problem) if isinstance(bounds, dict) else bounds,
    )


def _axis_values(draft: Draft, made: Iterable[tuple[Choice, str | None, Document]]) -> dict[Axis, list[Any]]:
    """Return the list of each axis's values, as plain data read back from the validated configs.

    `made` has a triple for each combination: the position chosen on each axis, the problem's label or None,
    and the validated config. A mistake is recorded for an axis that lists a value twice, or whose value
    another axis overwrites; that value is then MISSING.
    """
    seen: dict[Axis, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for choice, problem, document in made:
        for axis, position in choice.items():
            seen[axis][position].append(lookup(document, axis.key_in(problem)))
    values = {axis: [_common(group) for group in groups.values()] for axis, groups in seen.items()}
    for axis, listed in values.items():
        if any(value is MISSING for value in listed):
            axis.refuse(
                draft, f"is undone by another {'tuned' if axis.section[-1] == 'tune' else 'swept'} key"
            )
            continue
        counts = Counter(json.dumps(value, sort_keys=True, ensure_ascii=False) for value in listed)
        for text in [text for text, count in counts.items() if count > 1]:
            axis.refuse(draft, f"has the value {text} twice; remove one")
    return values


def _remove(document: Document, key: tuple[str, ...]) -> None:
    """Delete the value at `key` from nested dicts, if there is one."""
    holder = lookup(document, key[:-1])
    if isinstance(holder, dict):
        holder.pop(key[-1], None)


def _common(values: Sequence[Any]) -> Any:
    """Return the value that all of `values` equal, or MISSING if they differ. There must be at least one.

    If all are dicts, return a dict of the keys that have one value wherever they occur, at any depth.
    """
    if all(isinstance(value, dict) for value in values):
        by_name = defaultdict(list)
        for value in values:
            for name, item in value.items():
                by_name[name].append(item)
        common = {name: _common(items) for name, items in by_name.items()}
        return {name: value for name, value in common.items() if value is not MISSING}
    first = values[0]
    return first if all(type(value) is type(first) and value == first for value in values) else MISSING

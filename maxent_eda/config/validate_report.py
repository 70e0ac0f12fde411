"""This module checks that the section `report` fits the rest of a config."""

from collections.abc import Collection, Iterable

from maxent_eda.config.build import build, check_keys
from maxent_eda.config.draft import Draft
from maxent_eda.config.mistakes import Key, unknown_label
from maxent_eda.config.reporting import ReportSettings, Style, budget_at
from maxent_eda.config.schema import keys_of
from maxent_eda.config.spelling import fold
from maxent_eda.config.study import ALL_PAIRS, Point
from maxent_eda.config.validate import section_settings
from maxent_eda.core.errors import InputError


def report_settings(draft: Draft, algorithms: Collection[str]) -> ReportSettings:
    """Return the settings of the section `report`, and record its mistakes in the draft.

    `algorithms` has the algorithms' labels. The baseline must be one, unless it is "all", and so must each
    label in `styles`. Any label in `bounds` or `target` must be one of the draft's `problems`.
    """
    problems = draft.mapping("problems")
    for name, example in (("bounds", "[0, 100]"), ("target", "95%")):
        if not problems and isinstance(draft.get("report", name), dict):
            draft.refuse(("report", name), f"takes labels only with 'problems'; write it as in {example}")
            draft = draft.with_value(("report", name), None, draft.origin)
        _check_known(draft, ("report", name), "problem", problems)
    styles = _styles(draft, algorithms)
    if draft.has("report", "styles"):
        draft = draft.with_value(("report", "styles"), {}, draft.origin)
    report = section_settings(draft, "report", ReportSettings).model_copy(update={"styles": styles})
    if report.baseline is None or (report.baseline in algorithms and report.baseline != ALL_PAIRS):
        return report
    if fold(report.baseline) != ALL_PAIRS:
        cause = unknown_label("algorithm", report.baseline, [*algorithms, ALL_PAIRS])
        draft.refuse(("report", "baseline"), cause)
    elif ALL_PAIRS in algorithms:
        cause = "may mean all pairs or the algorithm 'all'; give that another label"
        draft.refuse(("report", "baseline"), cause)
    return report.model_copy(update={"baseline": ALL_PAIRS})


def _check_known(draft: Draft, key: Key, noun: str, labels: Collection[str]) -> None:
    """Record a mistake for each key of the mapping at `key` that is not among the `labels` of that `noun`."""
    for label in draft.mapping(*key):
        if label not in labels:
            draft.refuse((*key, label), unknown_label(noun, label, labels))


def _styles(draft: Draft, algorithms: Collection[str]) -> dict[str, Style]:
    """Return `report.styles` by label, and record their mistakes in the draft."""
    key = ("report", "styles")
    if not isinstance(draft.get(*key), dict | None):
        draft.refuse(key, "must be a mapping such as {ga: {name: GA, color: red}}")
    _check_known(draft, key, "algorithm", algorithms)
    styles = {}
    for label, written in draft.mapping(*key).items():
        if not isinstance(written, dict | None):
            draft.refuse((*key, label), "must be a mapping such as {name: GA, color: red}")
        check_keys(draft, (*key, label), keys_of(Style), {})
        styles[str(label)] = build(draft, (*key, label), Style) or Style()
    return styles


def check_report_budget(draft: Draft, report: ReportSettings, points: Iterable[Point]) -> None:
    """Record a mistake if some point will have too few evaluations for `report.budget`."""
    if report.budget is not None:
        try:
            for point in points:
                budget_at(report.budget, point.problem.lengths, point.evaluations)
        except InputError as error:
            draft.refuse(("report", "budget"), str(error))

"""What tuning tried and chose, and where its choice is in doubt."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from maxent_eda.report.content.caveats import has_random_instances
from maxent_eda.report.content.phrases import SCORES, Case, Names, counted, is_unsolved, listed
from maxent_eda.report.display import MISSING, RoundedTable, count_text, rounded
from maxent_eda.report.labels import swept_text
from maxent_eda.report.points import PointResults
from maxent_eda.store.manifest import StoredTuning, Tried


class _Tuned(NamedTuple):
    point: PointResults
    label: str
    tuning: StoredTuning

    @property
    def choice(self) -> Tried:
        return next(tried for tried in self.tuning.tried if tried.chosen)

    @property
    def dropped(self) -> list[Tried]:
        most = max(tried.trials for tried in self.tuning.tried)
        return [tried for tried in self.tuning.tried if tried.trials < most and not tried.chosen]

    @property
    def has_failed(self) -> bool:
        return self.tuning.bisects and not (self.tuning.solved_all or self.could_not_bisect)

    @property
    def could_not_bisect(self) -> bool:
        return self.tuning.bisects and any(tried.successes is None for tried in self.tuning.tried)


def tuning_account(points: Sequence[PointResults], names: Names) -> list[str]:
    tuned = _tuned(points)
    return list(_account(tuned, points, names)) if tuned else []


def choices_table(points: Sequence[PointResults], names: Names) -> RoundedTable | None:
    rows = [
        [
            *names.cells(each.point),
            names.algorithm(each.point, each.label),
            swept_text(each.choice.settings),
            _remark(each),
            count_text(len(each.tuning.tried)),
            count_text(len(each.dropped)),
        ]
        for each in _tuned(points)
    ]
    header = [*names.keys, "algorithm", "chosen", "note", "tried", "dropped early"]
    return RoundedTable(header, rows, len(names.keys) + 3).without_empty_columns() if rows else None


def tried_table(point: PointResults, names: Names) -> RoundedTable | None:
    rows = []
    for each in _tuned([point]):
        metric, dropped = each.tuning.metric, {tried.cell for tried in each.dropped}
        for tried in each.tuning.tried:
            score = math.nan if tried.score is None else tried.score
            rows.append(
                [
                    names.algorithm(point, each.label),
                    swept_text(tried.settings),
                    "chosen" if tried.chosen else "dropped early" if tried.cell in dropped else "",
                    SCORES[metric],
                    count_text(score) if metric == "evaluations" else rounded(score, 0),
                    count_text(tried.trials),
                    MISSING if tried.successes is None else count_text(tried.successes),
                ]
            )
    header = ["algorithm", "settings", "fate", "judged by", "tuning score", "trials", "solved"]
    caption = ["These scores are not the reported ones, and compare only where the numbers of trials agree."]
    if any(each.tuning.bisects for each in _tuned([point])):
        caption.append("Bisection seeks the smallest population that solves every trial, whatever its score.")
    return RoundedTable(header, rows, 4, caption=caption).without_empty_columns() if rows else None


def _tuned(points: Sequence[PointResults]) -> list[_Tuned]:
    return [
        _Tuned(point, label, point.settings.tuning[label])
        for point in points
        for label in point.by_label
        if label in point.settings.tuning
    ]


def _remark(each: _Tuned) -> str:
    remarks = ["no population solved all"] if each.has_failed else []
    if each.could_not_bisect:
        remarks.append("best of the doublings")
    if each.tuning.at_edge:
        remarks.append(f"at the edge in {listed(each.tuning.at_edge)}")
    return "; ".join(remarks)


def _account(tuned: Sequence[_Tuned], points: Sequence[PointResults], names: Names) -> Iterator[str]:
    tried = [one for each in tuned for one in each.tuning.tried]
    dropped = sum(len(each.dropped) for each in tuned)
    labels = dict.fromkeys(each.label for each in tuned)
    where = f", at each {names.unit} on its own" if len(points) > 1 else ""
    most = counted(max(one.trials for one in tried), "trial")
    yield (
        f"{listed(labels)} {'was' if len(labels) == 1 else 'were'} tuned{where}. Tuning tried "
        f"{counted(len(tried), 'configuration')} on up to {most} each"
        + (f", and dropped {dropped:,} early" if dropped else "")
        + "; tuning.csv lists them."
    )
    if len(points) == 1:
        choices = [f"{swept_text(each.choice.settings)} for {each.label}" for each in tuned]
        yield f"It chose {'; '.join(choices)}."
    yield "A winner's tuning score is flattered by chance, so every result here comes from other trials."
    fixed = {each.point.index: each.point for each in tuned if not has_random_instances(each.point)}
    if fixed:
        where = "" if len(fixed) == len(points) else f" (At {names.places(list(fixed.values()))}.)"
        yield (
            "Tuning met the same instances as the reported trials, with other random numbers, "
            f"so the settings may suit these instances alone.{where}"
        )


def tuning_doubts(points: Sequence[PointResults], names: Names) -> list[str]:
    def chosen(each: _Tuned, keys: Sequence[str]) -> Case:
        settings = {key: value for key, value in each.choice.settings.items() if key in keys}
        return Case(each.point, each.label, swept_text(settings))

    tuned = _tuned(points)
    notes = {
        "Tuning's choice lies at the edge of its grid, so a better value may lie beyond": [
            chosen(each, each.tuning.at_edge) for each in tuned if each.tuning.at_edge
        ],
        "Bisection found no population that solves every tuning trial, and took the best that it tried": [
            chosen(each, ["population"]) for each in tuned if each.has_failed
        ],
        "Bisection needs a known optimum and an objective that is not noisy, so the best of the populations "
        "4, 8, 16, ... was taken instead": [
            chosen(each, ["population"]) for each in tuned if each.could_not_bisect
        ],
        "Tuning chose by another metric than the one reported here": [
            Case(each.point, each.label, SCORES[each.tuning.metric])
            for each in tuned
            if each.tuning.metric != each.point.metric
            and not (each.tuning.metric == "fitness" and is_unsolved(each.point))  # The verdict uses it too.
        ],
    }
    return [f"{opening}: {names.cases(cases, points)}." for opening, cases in notes.items() if cases]

"""What tuning tried and chose, and where its choice is in doubt."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from maxent_eda.core.wording import counted, listed
from maxent_eda.report.content.caveats import has_random_instances
from maxent_eda.report.content.listings import first_points, swept_keys
from maxent_eda.report.content.phrases import Case, case_notes, omission, places_text, point_noun
from maxent_eda.report.display import MISSING, RoundedTable, count_text, rounded
from maxent_eda.report.labels import swept_text
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import SCORES
from maxent_eda.store.manifest import StoredTuning, Tried


class _Tuned(NamedTuple):
    """The tuning of one algorithm at one point."""

    point: PointResults
    label: str
    tuning: StoredTuning

    def choice_text(self, keys: Sequence[str] | None = None) -> str:
        """Return the chosen values of these keys, or of all tuned keys, as in `population=50`."""
        settings = next(tried.settings for tried in self.tuning.tried if tried.chosen)
        return swept_text({key: value for key, value in settings.items() if keys is None or key in keys})

    @property
    def bisected_keys(self) -> list[str]:
        """The key that bisection varied, which follows the other tuned keys."""
        return list(self.tuning.tried[0].settings)[-1:]

    @property
    def dropped(self) -> list[Tried]:
        """The combinations that lost the race before its last trials."""
        most = max(tried.trials for tried in self.tuning.tried)
        return [tried for tried in self.tuning.tried if tried.trials < most and not tried.chosen]

    @property
    def could_not_bisect(self) -> bool:
        return self.tuning.bisects and any(tried.successes is None for tried in self.tuning.tried)

    @property
    def found_no_population(self) -> bool:
        return self.tuning.bisects and not (self.tuning.solved_all or self.could_not_bisect)


def _tuned(points: Sequence[PointResults]) -> list[_Tuned]:
    return [_Tuned(point, label, tuning) for point in points for label, tuning in point.tunings.items()]


def tuning_account(points: Sequence[PointResults]) -> Iterator[str]:
    """Yield the sentences that say which algorithms were tuned, how much was tried and on which instances.

    Nothing is yielded if no algorithm was tuned.
    """
    tuned = _tuned(points)
    if not tuned:
        return
    trials = [tried.trials for each in tuned for tried in each.tuning.tried]
    dropped = sum(len(each.dropped) for each in tuned)
    labels = dict.fromkeys(each.label for each in tuned)
    where = f", at each {point_noun(points)} on its own" if len(points) > 1 else ""
    yield (
        f"{listed(labels)} {'was' if len(labels) == 1 else 'were'} tuned{where}. Tuning tried "
        f"{counted(len(trials), 'configuration')} on up to {counted(max(trials), 'trial')} each"
        + (f", and dropped {dropped:,} early" if dropped else "")
        + "; tuning.csv lists them."
    )
    if len(points) == 1:
        yield "It chose " + "; ".join(f"{each.choice_text()} for {each.label}" for each in tuned) + "."
    yield "A winner's tuning score is flattered by chance, so every result here comes from other trials."
    fixed = [point for point in points if point.tunings and not _has_new_instances(point)]
    if fixed:
        yield (
            "Tuning met the same instances as the reported trials, with other random numbers, "
            f"so the settings may suit these instances alone.{places_text(fixed, points)}"
        )


def _has_new_instances(point: PointResults) -> bool:
    """Return whether tuning met instances of its own: random ones, or those of an objective with `trial`."""
    return has_random_instances(point) or any("trial" in names for names in point.settings.given.values())


def tuning_doubts(points: Sequence[PointResults]) -> list[str]:
    """Return a sentence for each reason to doubt what tuning chose, with the cases to which it applies."""
    tuned = _tuned(points)
    cases_by_note = {
        "Tuning's choice lies at the edge of its grid, so a better value may lie beyond: {}.": [
            Case(each.point, each.label, each.choice_text(each.tuning.at_edge))
            for each in tuned
            if each.tuning.at_edge
        ],
        "Bisection found no population that solves every tuning trial, "
        "and took the best that it tried: {}.": [
            Case(each.point, each.label, each.choice_text(each.bisected_keys))
            for each in tuned
            if each.found_no_population
        ],
        "Bisection needs a known optimum and an objective that is not noisy, so the best of the populations "
        "4, 8, 16, ... was taken instead: {}.": [
            Case(each.point, each.label, each.choice_text(each.bisected_keys))
            for each in tuned
            if each.could_not_bisect
        ],
        "Tuning chose by another metric than the one reported here: {}.": [
            Case(each.point, each.label, SCORES[each.tuning.metric])
            for each in tuned
            if each.tuning.metric not in (each.point.metric, each.point.verdict_metric)
        ],
    }
    return case_notes(cases_by_note, points)


def choices_table(points: Sequence[PointResults], max_rows: int | None = None) -> RoundedTable:
    """Return a table of the settings that tuning chose, with a row for each tuned algorithm at each point.

    It covers the first points whose algorithms, tuned or not, fit in `max_rows` rows: at least one point, and
    all for None.
    """
    shown = first_points(points, max_rows)
    keys = swept_keys(shown)
    rows = [
        [
            *(each.point.names.swept.get(key, "") for key in keys),
            each.point.names.algorithms[each.label],
            each.choice_text(),
            _remarks(each),
            count_text(len(each.tuning.tried)),
            count_text(len(each.dropped)),
        ]
        for each in _tuned(shown)
    ]
    header = [*keys, "algorithm", "chosen", "note", "tried", "dropped early"]
    left_out = omission(len(shown), len(points), point_noun(points), "tuning.csv")
    return RoundedTable(header, rows, len(keys) + 3, omission=left_out).without_empty_columns()


def _remarks(tuned: _Tuned) -> str:
    """Return a few words for each doubt about the choice, such as its being at the edge of the grid.

    Semicolons part the doubts, and the text is empty if there are none.
    """
    remarks = ["no population solved all"] if tuned.found_no_population else []
    if tuned.could_not_bisect:
        remarks.append("best of the doublings")
    if tuned.tuning.at_edge:
        remarks.append(f"at the edge in {listed(tuned.tuning.at_edge)}")
    return "; ".join(remarks)


def tried_table(point: PointResults) -> RoundedTable:
    """Return a row for each combination of settings that tuning tried at the point."""
    rows = []
    for each in _tuned([point]):
        fates = {tried.cell: "dropped early" for tried in each.dropped}
        for tried in each.tuning.tried:
            score = math.nan if tried.score is None else tried.score
            rows.append(
                [
                    point.names.algorithms[each.label],
                    swept_text(tried.settings),
                    "chosen" if tried.chosen else fates.get(tried.cell, ""),
                    SCORES[each.tuning.metric],
                    count_text(score) if each.tuning.metric == "evaluations" else rounded(score, 0),
                    count_text(tried.trials),
                    MISSING if tried.successes is None else count_text(tried.successes),
                ]
            )
    header = ["algorithm", "settings", "fate", "judged by", "tuning score", "trials", "solved"]
    caption = ["These scores are not the reported ones, and compare only where the numbers of trials agree."]
    if point.terms.is_cut or point.terms.target is not None:
        caption.append("They are as tuning saw them: at the stored budget, and without the target.")
    if any(tuning.bisects for tuning in point.tunings.values()):
        caption.append("Bisection seeks the smallest population that solves every trial, whatever its score.")
    return RoundedTable(header, rows, 4, caption=caption).without_empty_columns()

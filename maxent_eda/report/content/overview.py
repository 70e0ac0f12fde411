"""The metric with a row for each point and a column for each algorithm, and who beats whom how often."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from maxent_eda.config.study import Metric
from maxent_eda.core.wording import counted, listed
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.comparison import Finding
from maxent_eda.report.content.phrases import omission, point_noun, score_rounding
from maxent_eda.report.content.point_verdict import leaders
from maxent_eda.report.display import MISSING, Marked, RoundedTable, interval_text, short_count_text
from maxent_eda.report.points import PointResults, algorithm_names
from maxent_eda.report.study import StudyResults
from maxent_eda.report.units import DEFINITIONS, SCORES

MARKS = {Finding.BETTER: "+", Finding.WORSE: "-", Finding.UNDETECTED: "~", Finding.UNCLEAR: "?"}
_REVERSED = {Finding.BETTER: Finding.WORSE, Finding.WORSE: Finding.BETTER}


def overview_table(results: StudyResults, best_is: str, max_rows: int | None = None) -> RoundedTable:
    """Return the table of scores, with a row for each point and a column for each algorithm.

    It has the first `max_rows` points, or all for None, but its footer counts all points. `best_is` is the
    caption's word for how the best of a row is shown, such as "bold".
    """
    points = results.points
    names = algorithm_names(points)
    study_metric = results.metric
    rows: list[list[str | Marked]] = []
    for point in points[:max_rows]:
        cells = _cells(point)
        rows.append([_row_name(point, study_metric), *(cells.get(label, Marked(MISSING)) for label in names)])
    return RoundedTable(
        header=[point_noun(points), *names.values()],
        rows=rows,
        text_columns=1,
        footer=list(_footer(results, list(names))) if len(points) > 1 else [],
        caption=list(_caption(results, best_is)),
        omission=omission(len(rows), len(points), point_noun(points), "summary.csv"),
    )


def wins_table(points: Sequence[PointResults]) -> RoundedTable | None:
    """Return a table of the number of points at which each row's algorithm beats each column's.

    Return None unless all pairs of three algorithms or more were tested.
    """
    names = algorithm_names(points)
    if not points[0].compares_all_pairs or len(names) < 3:
        return None
    counts = Counter(item for point in points for item in _findings(point).items())
    rows = [
        [name, *("" if other == label else f"{counts[(label, other), Finding.BETTER]:,}" for other in names)]
        for label, name in names.items()
    ]
    caption = (
        f"At how many of the {len(points):,} {point_noun(points)}s the row's algorithm beats the column's."
    )
    return RoundedTable(["winner", *names.values()], rows, 1, caption=[caption])


def _findings(point: PointResults) -> dict[tuple[str, str], Finding]:
    """Return the findings by the labels of algorithm and baseline. All pairs are listed from both sides."""
    findings = {pair.labels: pair.finding for pair in point.comparisons}
    if point.compares_all_pairs:
        findings |= {(other, own): _REVERSED.get(found, found) for (own, other), found in findings.items()}
    return findings


def _cells(point: PointResults) -> dict[str, Marked]:
    """Return each algorithm's cell of the overview by label: its rounded score, with a mark for its finding.

    The finding is against the baseline or, where all pairs are compared, against the best algorithm.
    """
    best = [algorithm.label for algorithm in leaders(point, point.metric)]
    reference = next(iter(best), None) if point.compares_all_pairs else point.baseline.label
    marks = {
        own: MARKS.get(found, "") for (own, other), found in _findings(point).items() if other == reference
    }
    text = score_rounding(point, point.metric)
    cells = {}
    for label, algorithm in point.by_label.items():
        score = algorithm.score(point.metric)
        details = [] if math.isnan(score.low) else [f"95% interval {interval_text(score, text)}"]
        if algorithm.has("evaluations"):
            details.append(f"solved {algorithm.successes:,} of {point.design.trials:,}")
        cells[label] = Marked(
            text=_ert_text(algorithm) if point.metric == "evaluations" else text(score.mean),
            mark=marks.get(label, ""),
            is_best=label in best and len(point.algorithms) > 1,
            detail="; ".join(details),
        )
    return cells


def _ert_text(algorithm: AlgorithmResults) -> str:
    """Return the ERT in short, in brackets if under half of the trials were solved, or `inf` if none was."""
    if not algorithm.successes:
        return "inf"
    text = short_count_text(algorithm.ert.mean)
    return text if algorithm.mostly_succeeds else f"({text})"


def _row_name(point: PointResults, study_metric: Metric) -> str:
    """Return the name of the point's row in the overview, with any remarks in brackets.

    They are "fitness" if that is judged instead of `study_metric`, and "minimised" if the point is judged by
    a fitness that is minimised.
    """
    name = point.names.point or point.names.problem
    remarks = ["fitness"] if point.metric != study_metric else []
    if point.metric == "fitness" and point.settings.minimize:
        remarks.append("minimised")
    return f"{name} ({', '.join(remarks)})" if remarks else name


def _footer(results: StudyResults, labels: Sequence[str]) -> Iterator[list[str | Marked]]:
    """Yield the overview's bottom rows, each with a title and then a cell for each algorithm in `labels`.

    The mean ranks come first, if the study has them. The other rows count how often each algorithm had a
    finding, such as better or worse. There are none of those if nothing was compared.
    """
    if results.ranking:
        ranks = results.ranking.mean_ranks
        best = results.ranking.best
        cells = {label: Marked(f"{rank:.2f}", is_best=label in best) for label, rank in ranks.items()}
        yield ["mean rank", *(cells.get(label, Marked(MISSING)) for label in labels)]
    counts = Counter((own, found) for point in results.points for (own, _), found in _findings(point).items())
    compared = {label for label, _ in counts}
    if results.points[0].compares_all_pairs:
        titles = {Finding.BETTER: "pairs won", Finding.WORSE: "pairs lost"}
    else:
        titles = {found: found.value for found in Finding} | {Finding.UNDETECTED: "none detected"}
    for found, title in titles.items():
        # Better and worse get their rows even if they never occur.
        if any(found in _REVERSED or counts[label, found] for label in compared):
            yield [
                title,
                *(Marked(f"{counts[label, found]:,}" if label in compared else "") for label in labels),
            ]


def _caption(results: StudyResults, best_is: str) -> Iterator[str]:
    """Yield the sentences that explain the overview table's cells and marks.

    `best_is` is the word for how the best cell of a row is shown, such as "bold".
    """
    points = results.points
    is_mixed = any(point.metric != results.metric for point in points)
    others = ", or the mean best fitness in rows that say so" if is_mixed else ""
    trials = counted(points[0].design.trials, "trial")
    yield f"Each cell is the {SCORES[results.metric]} over {trials}{others}."
    if results.metric == "evaluations":
        yield (
            "The ERT is the evaluations spent per success (k is a thousand, M a million). It is in brackets "
            "if under half of the trials were solved, and infinite if none was."
        )
    elif results.metric == "aocc":
        yield DEFINITIONS["aocc"]
    if any(point.pairs for point in points):
        baselines = listed(dict.fromkeys(point.baseline.label for point in points))
        reference = "the best of its row" if points[0].compares_all_pairs else f"the baseline, {baselines}"
        yield (
            f"The best of each row is {best_is}. A mark compares a cell with {reference}: "
            "+ better, - worse, ~ no detectable difference, ? unclear."
        )
        yield (
            "Better or worse needs both the paired 95% interval and the signed-rank test, Holm-corrected "
            "within the row; unclear means that they disagree."
        )

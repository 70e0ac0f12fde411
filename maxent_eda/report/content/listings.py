"""The rounded tables with a row for each algorithm, or for each compared pair, at each point."""

from collections.abc import Sequence

from maxent_eda.report.content.phrases import omission, point_noun, score_rounding
from maxent_eda.report.display import (
    MISSING,
    RoundedTable,
    count_text,
    interval_text,
    p_text,
    percent_text,
    ratio_text,
    rounding_for,
)
from maxent_eda.report.points import PointResults
from maxent_eda.report.summary_columns import SUMMARY_COLUMNS, SummaryColumn
from maxent_eda.report.units import measure

_INTERVAL = "95% interval"


def summary_table(
    points: Sequence[PointResults], max_rows: int | None = None, with_keys: bool = True
) -> RoundedTable:
    """Return the table of rounded results, with a row for each algorithm at each point.

    It has the first points that fit whole in `max_rows` rows: at least one, and all for None. `with_keys`
    puts a column for each swept key in front. Columns that are empty in every row are left out.
    """
    shown = first_points(points, max_rows)
    keys = swept_keys(shown) if with_keys else []
    columns = [column for column in SUMMARY_COLUMNS if column.heading]
    header = [*keys, "algorithm", *(text for column in columns for text in (column.heading, _INTERVAL))]
    rows = []
    for point in shown:
        swept = [point.names.swept.get(key, "") for key in keys]
        numbers = [cells for column in columns for cells in _column_cells(column, point)]
        for label, *cells in zip(point.by_label, *numbers, strict=True):
            rows.append([*swept, point.names.algorithms[label], *cells])
    table = RoundedTable(header, rows, len(keys) + 1).without_empty_columns()
    definitions = [
        column.definition for column in columns if column.definition and column.heading in table.header
    ]
    return table._replace(
        caption=[*definitions, "What is unknown or was not reached is a dash, or left out."],
        omission=omission(len(shown), len(points), point_noun(points), "summary.csv"),
    )


def _column_cells(column: SummaryColumn, point: PointResults) -> tuple[list[str], list[str]]:
    """Return two lists of text, with each algorithm's rounded value in this column and with its interval.

    The intervals are dashes unless the column is the score by which the point is judged. The values of an
    AOCC column are dashes too, unless the point is judged by it.
    """
    dashes = [MISSING] * len(point.algorithms)
    metric = point.verdict_metric
    if column.unit == "aocc" and metric != "aocc":
        return dashes, dashes
    text = percent_text if column.unit == "share" else score_rounding(point, column.unit)
    values = [text(column.value(algorithm)) for algorithm in point.algorithms]
    if column.is_score and column.unit == metric:
        return values, [interval_text(algorithm.score(metric), text) for algorithm in point.algorithms]
    return values, dashes


def comparison_table(point: PointResults) -> RoundedTable:
    """Return a table with the finding, effect, p-values and wins of each pair compared at the point.

    It uses the point's metric, or fitness if that metric is "evaluations" and no trial reached the optimum.
    """
    metric = point.verdict_metric
    is_ratio = metric == "evaluations"
    rows = []
    for pair in point.compared_by(metric):
        text = ratio_text if is_ratio else rounding_for([pair.difference])
        rows.append(
            [
                *(point.names.algorithms[label] for label in pair.labels),
                pair.finding.value,
                text(pair.difference.mean),
                interval_text(pair.difference, text),
                *map(p_text, (pair.p_value, pair.p_holm)),
                *map(count_text, (pair.wins, pair.ties, pair.losses)),
                f"{pair.a12:.2f}",
            ]
        )
    numbers = ["ERT ratio" if is_ratio else "difference", _INTERVAL, "p", "Holm p", "wins", "ties", "losses"]
    measured = measure(metric, point.terms.goal)
    caption = [
        "The ratio is the algorithm's ERT over the baseline's. An unsolved trial loses to any solved one."
        if is_ratio
        else f"The difference is algorithm minus baseline in {measured}, with a t interval.",
        "p is from Wilcoxon's signed-rank test on paired trials, and Holm's correction covers this table.",
        f"A finding of better or worse needs both: an interval that excludes {1 if is_ratio else 0}, "
        "and a corrected p below 0.05.",
        "A12 is the chance that a trial of the algorithm beats a trial of the baseline, with ties as half.",
    ]
    return RoundedTable(["algorithm", "baseline", "finding", *numbers, "A12"], rows, 3, caption=caption)


def first_points(points: Sequence[PointResults], max_rows: int | None) -> Sequence[PointResults]:
    """Return the first points that fit in `max_rows` rows of the summary: at least one, and all for None."""
    rows_per_point = max(len(point.algorithms) for point in points)
    return points if max_rows is None else points[: max(1, max_rows // rows_per_point)]


def swept_keys(points: Sequence[PointResults]) -> list[str]:
    return list(dict.fromkeys(key for point in points for key in point.names.swept))

"""The summary and the comparisons, rounded: a row for each algorithm, or pair, at each point."""

from collections.abc import Sequence

from maxent_eda.config.study import Metric
from maxent_eda.report.content.pairs import outcome
from maxent_eda.report.content.phrases import MEASURES, Names, is_unsolved, score_rounding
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

_INTERVAL = "95% interval"
ERT_MEANING = "The ERT, or expected running time, is the evaluations spent per success."
AOCC_MEANING = "The AOCC is the mean over the budget of the best value so far, scaled from 0 to 1."


def shown_metric(point: PointResults) -> Metric:
    """The point's, or fitness where no trial has a running time."""
    return "fitness" if is_unsolved(point) else point.metric


def summary_table(points: Sequence[PointResults], names: Names, with_keys: bool = True) -> RoundedTable:
    """Only the metric has its interval. Columns that are empty in every row are left out."""
    keys, rows = names.keys if with_keys else [], []
    for point in points:
        fitness = score_rounding(point, "fitness")
        area = score_rounding(point, "aocc")
        metric = shown_metric(point)
        for algorithm in point.algorithms:
            cells = [
                fitness(algorithm.best.mean),
                interval_text(algorithm.best, fitness) if metric == "fitness" else MISSING,
                fitness(algorithm.gap.mean),
                percent_text(algorithm.success_rate),
                count_text(algorithm.median_evaluations_to_optimum),
                count_text(algorithm.ert.mean),
                interval_text(algorithm.ert, count_text) if metric == "evaluations" else MISSING,
                area(algorithm.aocc.mean) if metric == "aocc" else MISSING,
                interval_text(algorithm.aocc, area) if metric == "aocc" else MISSING,
            ]
            rows.append([*names.cells(point)[: len(keys)], names.algorithm(point, algorithm.label), *cells])
    numbers = [
        "mean best",
        _INTERVAL,
        "mean gap",
        "solved",
        "median evals",
        "ERT",
        _INTERVAL,
        "AOCC",
        _INTERVAL,
    ]
    table = RoundedTable([*keys, "algorithm", *numbers], rows, len(keys) + 1).without_empty_columns()
    meanings = {
        "mean gap": "The gap is the distance to the optimum.",
        "ERT": ERT_MEANING,
        "AOCC": AOCC_MEANING,
    }
    caption = [meanings[name] for name in table.header[table.text_columns :] if name in meanings]
    return table._replace(caption=[*caption, "What is unknown or was not reached is a dash, or left out."])


def comparison_table(point: PointResults, names: Names) -> RoundedTable:
    metric, rows = shown_metric(point), []
    is_ratio = metric == "evaluations"
    for pair in point.by_metric if metric == point.metric else point.comparisons:
        text = ratio_text if is_ratio else rounding_for([pair.difference])
        cells = [
            text(pair.difference.mean),
            interval_text(pair.difference, text),
            *map(p_text, (pair.p_value, pair.p_holm)),
            *map(count_text, (pair.wins, pair.ties, pair.losses)),
        ]
        labels = (names.algorithm(point, label) for label in (pair.algorithm, pair.baseline))
        rows.append([*labels, outcome(pair, point), *cells])
    numbers = ["ERT ratio" if is_ratio else "difference", _INTERVAL, "p", "Holm p", "wins", "ties", "losses"]
    effect = (
        "The ratio is the algorithm's ERT over the baseline's. An unsolved trial loses to any solved one."
        if is_ratio
        else f"The difference is algorithm minus baseline in {MEASURES[metric]}, with a t interval."
    )
    caption = [
        effect,
        "p is from Wilcoxon's signed-rank test on paired trials, and Holm's correction covers this table.",
        f"A finding of better or worse needs both: an interval that excludes {int(is_ratio)}, "
        "and a corrected p below 0.05.",
    ]
    return RoundedTable(["algorithm", "baseline", "finding", *numbers], rows, 3, caption=caption)


def leading_points(points: Sequence[PointResults], max_rows: int) -> Sequence[PointResults]:
    """As many whole points as fit in `max_rows` rows of the summary, and at least one."""
    return points[: max(1, max_rows // max(len(point.algorithms) for point in points))]

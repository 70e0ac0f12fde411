"""The columns of the summary. To add one, add an entry at the end of `SUMMARY_COLUMNS`.

It then appears in summary.csv and `Results.summary`. With a `heading`, it is also in the terminal, on the
page and in summary.tex.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from maxent_eda.config.study import Metric
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.units import DEFINITIONS
from maxent_eda.stats.spread import deviation, quantile


class SummaryColumn(NamedTuple):
    name: str  # in summary.csv
    value: Callable[[AlgorithmResults], float]  # NaN if it is unknown
    heading: str = ""  # in the rounded table, which leaves out a column without one
    unit: Metric | Literal["share"] = "fitness"  # It decides how the value is rounded.
    is_score: bool = False  # Where its unit is the report's metric, its 95% interval is shown beside it.
    definition: str = ""  # for the caption


SUMMARY_COLUMNS = (
    SummaryColumn("trials", lambda algorithm: algorithm.design.trials),
    SummaryColumn("best_mean", lambda algorithm: algorithm.best.mean, "mean best", is_score=True),
    SummaryColumn("best_ci_low", lambda algorithm: algorithm.best.low),
    SummaryColumn("best_ci_high", lambda algorithm: algorithm.best.high),
    SummaryColumn(
        "gap_mean", lambda algorithm: algorithm.gap.mean, "mean gap", definition=DEFINITIONS["gap"]
    ),
    SummaryColumn("success_rate", lambda algorithm: algorithm.success_rate, "solved", unit="share"),
    SummaryColumn(
        "median_evaluations_to_optimum",
        lambda algorithm: algorithm.median_evaluations_to_optimum,
        "median evals",
        unit="evaluations",
    ),
    SummaryColumn(
        "ert",
        lambda algorithm: algorithm.ert.mean,
        "ERT",
        unit="evaluations",
        is_score=True,
        definition=DEFINITIONS["evaluations"],
    ),
    SummaryColumn("ert_ci_low", lambda algorithm: algorithm.ert.low),
    SummaryColumn("ert_ci_high", lambda algorithm: algorithm.ert.high),
    SummaryColumn(
        "aocc",
        lambda algorithm: algorithm.aocc.mean,
        "AOCC",
        unit="aocc",
        is_score=True,
        definition=DEFINITIONS["aocc"],
    ),
    SummaryColumn("best_sd", lambda algorithm: deviation(algorithm.best_fitness)),
    SummaryColumn("best_q1", lambda algorithm: quantile(algorithm.best_fitness, 0.25)),
    SummaryColumn("best_median", lambda algorithm: quantile(algorithm.best_fitness, 0.5)),
    SummaryColumn("best_q3", lambda algorithm: quantile(algorithm.best_fitness, 0.75)),
)

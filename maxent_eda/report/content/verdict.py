"""Who wins at one point, and by how much."""

import math
from collections.abc import Iterator, Sequence

from maxent_eda.config.study import ALL_PAIRS, Metric
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.comparison import Comparison, Finding
from maxent_eda.report.content.pairs import pair_sentence
from maxent_eda.report.content.phrases import (
    SCORES,
    Case,
    Names,
    counted,
    is_unsolved,
    listed,
    score_rounding,
)
from maxent_eda.report.display import count_text, interval_text
from maxent_eda.report.points import PointResults

MAX_PAIRS = 6  # With more, all pairs get a table rather than a sentence each.
_FAR_ABOVE = 10  # With a budget of this many ERTs, one stuck trial in 30 would add a third to the ERT.
NOT_EQUALITY = "Detecting no difference does not show that there is none."


def point_verdict(point: PointResults) -> list[str]:
    if is_unsolved(point):
        opening = f"No trial reached the optimum within {point.settings.evaluations:,} evaluations"
        return [
            f"{opening}, so here is what final fitness says.",
            *_judged(point, "fitness", point.comparisons),
        ]
    return [
        *_judged(point, point.metric, point.by_metric),
        *_speed(point),
        *ert_assumption([point], Names([point])),
    ]


def ert_assumption(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    """Say what the ERT's interval assumes, where a failure that no trial met would move it far."""
    cases = [
        Case(point, each.label)
        for point in points
        for each in point.algorithms
        if each.success_rate == 1
        and not math.isnan(each.ert.low)
        and point.settings.evaluations >= _FAR_ABOVE * each.ert.mean
    ]
    if cases:
        yield (
            f"No trial failed, and the budget is {_FAR_ABOVE} or more times the ERT, for "
            f"{names.cases(cases, points)}. The ERT's interval then assumes that no rare trial is stuck for "
            "the whole budget; if any is, the true ERT may be far higher."
        )


def leaders(point: PointResults, metric: Metric) -> list[AlgorithmResults]:
    """Those with the best score. None has it if none has a score, or all have an infeasible trial."""
    scored = [
        each for each in point.algorithms if each.direction(metric) * each.score(metric).mean > -math.inf
    ]
    if not scored:
        return []
    leader = max(scored, key=lambda each: each.direction(metric) * each.score(metric).mean)
    best, margin = leader.score(metric).mean, float(leader.tolerances(metric).max())
    return [each for each in scored if math.isclose(each.score(metric).mean, best, rel_tol=0, abs_tol=margin)]


def _judged(point: PointResults, metric: Metric, pairs: Sequence[Comparison]) -> Iterator[str]:
    best = leaders(point, metric)
    yield _lead(point, metric, best) if best else f"No algorithm has a finite {SCORES[metric]}."
    if point.design.trials == 1 and pairs:
        yield "One trial cannot show whether the algorithms differ."
        return
    told = pairs
    if point.baseline == ALL_PAIRS and len(pairs) > MAX_PAIRS and best:
        told = [pair for pair in pairs if best[0].label in (pair.algorithm, pair.baseline)]
    yield from (pair_sentence(pair, point) for pair in told)
    if len(told) < len(pairs):
        yield f"These are the pairs with {best[0].label}; the report's table has all {len(pairs):,}."
    if any(pair.finding is Finding.UNDETECTED and pair.wins + pair.losses for pair in told):
        yield NOT_EQUALITY


def _lead(point: PointResults, metric: Metric, best: Sequence[AlgorithmResults]) -> str:
    leader, name = best[0], SCORES[metric]
    score = score_rounding(point, metric)(leader.score(metric).mean)
    if len(best) > 1:
        return f"{listed(each.label for each in best)} share the best {name.replace('best ', '')}, {score}."
    if metric == "evaluations":
        interval = (
            "" if math.isnan(leader.ert.low) else f"95% interval {interval_text(leader.ert, count_text)}; "
        )
        score += (
            f" evaluations ({interval}solved {leader.successes:,} of {counted(point.design.trials, 'trial')})"
        )
    if len(point.algorithms) == 1:
        article = "an" if metric == "evaluations" else "a"
        return f"{leader.label} reached {article} {name} of {score}; there is nothing to compare it with."
    return (
        f"{leader.label} has the {'highest' if leader.direction(metric) > 0 else 'lowest'} {name}, {score}."
    )


def solvers(point: PointResults) -> list[AlgorithmResults]:
    """Those that final fitness can hardly separate, as they mostly reach the optimum; the fastest first."""
    found = [each for each in point.algorithms if each.mostly_succeeds]
    return (
        sorted(found, key=lambda each: each.ert.mean) if len(found) > 1 and point.metric == "fitness" else []
    )


def _speed(point: PointResults) -> Iterator[str]:
    if not (found := solvers(point)) or found[0].ert.mean == found[1].ert.mean:
        return
    first, second = found[:2]
    yield (
        f"Of those that mostly reach the optimum, {first.label} needs the fewest evaluations: its ERT is "
        f"{count_text(first.ert.mean)}, against {count_text(second.ert.mean)} for {second.label}. "
        "To test that, report with `--metric evaluations`."
    )

"""Who wins at one point, and by how much."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

from maxent_eda.config.study import Metric
from maxent_eda.core.wording import counted, listed
from maxent_eda.report.algorithm import AlgorithmResults, ranks_by
from maxent_eda.report.comparison import Finding
from maxent_eda.report.content.pairs import pair_sentence
from maxent_eda.report.content.phrases import Case, case_notes, score_rounding
from maxent_eda.report.display import count_text, interval_text
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import A_SCORE, SCORES

MAX_PAIRS = 6  # With more, all pairs get a table rather than a sentence each.
NOT_EQUALITY = "Detecting no difference does not show that there is none."
HOW_TO_TEST_SPEED = "To test that, report with `--metric evaluations`."
_FAR_ABOVE = 10  # With a budget of this many ERTs, one stuck trial in 30 would add a third to the ERT.


def point_verdict(point: PointResults) -> Iterator[str]:
    """Yield the sentences that name the best algorithm at the point, and give its paired comparisons.

    Where they apply, further ones say that no trial was solved, who reaches the optimum fastest, and what the
    interval of the expected running time assumes.
    """
    if not point.has("fitness"):
        yield "The final fitness at this budget is not known, so nothing is compared."
        return
    if point.is_unsolved:
        yield (
            f"No trial reached the {point.terms.goal} within {point.terms.budget:,} evaluations, "
            "so here is what final fitness says."
        )
    best = leaders(point, point.verdict_metric)
    yield _lead_sentence(point, best)
    yield from _pair_sentences(point, best)
    if fastest := two_fastest(point):
        first, second = fastest
        yield (
            f"Of those that mostly reach the {point.terms.goal}, {first.label} needs the fewest evaluations: "
            f"its ERT is {count_text(first.ert.mean)}, against {count_text(second.ert.mean)} for "
            f"{second.label}. {HOW_TO_TEST_SPEED}"
        )
    yield from ert_assumption([point])


def ert_assumption(points: Sequence[PointResults]) -> list[str]:
    """Return a note that a rare stuck trial would greatly raise the expected running time (ERT).

    It names the algorithms that solved all trials at a point whose budget is at least _FAR_ABOVE times their
    ERT. The list has that one note, or is empty if there are none.
    """
    cases = [
        Case(point, each.label)
        for point in points
        for each in point.algorithms
        if each.success_rate == 1
        and not math.isnan(each.ert.low)
        and point.terms.budget >= _FAR_ABOVE * each.ert.mean
    ]
    note = (
        f"No trial failed, and the budget is {_FAR_ABOVE} or more times the ERT, for {{}}. "
        "The ERT's interval then assumes that no rare trial is stuck for the whole budget; "
        "if any is, the true ERT may be far higher."
    )
    return case_notes({note: cases}, points)


def leaders(point: PointResults, metric: Metric) -> list[AlgorithmResults]:
    """Return the algorithms that share the best score, apart from rounding.

    There are none if every score is missing or infinitely bad.
    """
    ranks = ranks_by(metric, point.algorithms)
    first = compress(point.algorithms, ranks == ranks.min())
    return [each for each in first if each.merit(metric) > -math.inf]


def two_fastest(point: PointResults) -> list[AlgorithmResults]:
    """Return the two algorithms with the lowest expected running time, the faster first.

    Only those that solve at least half of their trials count. The list is empty if there are fewer than two,
    if the two tie, or if the point's metric is not fitness.
    """
    solvers = sorted(
        (each for each in point.algorithms if each.mostly_succeeds), key=lambda each: each.ert.mean
    )
    has_fastest = len(solvers) > 1 and solvers[0].ert.mean < solvers[1].ert.mean
    return solvers[:2] if has_fastest and point.metric == "fitness" else []


def _pair_sentences(point: PointResults, best: Sequence[AlgorithmResults]) -> Iterator[str]:
    """Yield a sentence for each compared pair of algorithms at the point, and any notes on reading them.

    `best` has the algorithms with the best score. If all pairs are compared and they exceed MAX_PAIRS, only
    those with `best[0]` are given. With one trial, a single sentence says instead that it cannot tell them
    apart.
    """
    pairs = point.compared_by(point.verdict_metric)
    if point.design.trials == 1 and pairs:
        yield "One trial cannot show whether the algorithms differ."
        return
    shown = pairs
    if point.compares_all_pairs and len(pairs) > MAX_PAIRS and best:
        shown = [pair for pair in pairs if best[0].label in pair.labels]
    yield from map(pair_sentence, shown)
    if len(shown) < len(pairs):
        yield f"These are the pairs with {best[0].label}; the report's table has all {len(pairs):,}."
    if any(pair.finding is Finding.UNDETECTED and pair.wins + pair.losses > 0 for pair in shown):
        yield NOT_EQUALITY


def _lead_sentence(point: PointResults, best: Sequence[AlgorithmResults]) -> str:
    """Return the sentence that gives the best score at the point, and names those in `best` that have it.

    `best` has all the algorithms that tie for it. If it is empty, the sentence says that no score is finite.
    """
    metric = point.verdict_metric
    if not best:
        return f"No algorithm has a finite {SCORES[metric]}."
    leader = best[0]
    score = score_rounding(point, metric)(leader.score(metric).mean)
    if len(best) > 1:
        name = SCORES[metric].replace("best ", "")
        return f"{listed(each.label for each in best)} share the best {name}, {score}."
    if metric == "evaluations":
        interval = (
            "" if math.isnan(leader.ert.low) else f"95% interval {interval_text(leader.ert, count_text)}; "
        )
        score += (
            f" evaluations ({interval}solved {leader.successes:,} of {counted(point.design.trials, 'trial')})"
        )
    if len(point.algorithms) == 1:
        return f"{leader.label} reached {A_SCORE[metric]} of {score}; there is nothing to compare it with."
    extreme = "highest" if leader.direction(metric) > 0 else "lowest"
    return f"{leader.label} has the {extreme} {SCORES[metric]}, {score}."

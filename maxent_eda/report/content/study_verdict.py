"""Who wins over all points: the ranks, how often each comparison goes which way, and the best settings."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from maxent_eda.config.study import Metric
from maxent_eda.core.wording import counted, first_few, listed
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.comparison import Finding
from maxent_eda.report.content.phrases import point_noun, problem_family, score_rounding
from maxent_eda.report.content.point_verdict import (
    HOW_TO_TEST_SPEED,
    MAX_PAIRS,
    NOT_EQUALITY,
    ert_assumption,
    leaders,
    point_verdict,
    two_fastest,
)
from maxent_eda.report.display import count_text, p_phrase
from maxent_eda.report.labels import point_text
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import Ranking, StudyResults
from maxent_eda.report.units import A_SCORE, SCORES, measure
from maxent_eda.stats.intervals import LEVEL


def study_verdict(results: StudyResults) -> list[str]:
    """Return the sentences that say which algorithms did best, over all the study's points."""
    points = results.points
    if len(points) == 1:
        return list(point_verdict(points[0]))
    return [
        *(_rank_sentences(results, results.ranking) if results.ranking else []),
        *_tally_sentences(results),
        *_unsolved_sentences(points),
        *_fastest_sentences(points),
        *_best_settings_sentences(points),
        *ert_assumption(points),
    ]


def _metric_text(results: StudyResults, words: str) -> str:
    """Return the `words` for the study's metric, and at how many points fitness is judged instead."""
    others = [point for point in results.points if point.metric != results.metric and point.has("fitness")]
    return words + (f" (or fitness, at {len(others):,} of them)" if others else "")


def _rank_sentences(results: StudyResults, ranking: Ranking) -> Iterator[str]:
    """Yield the sentences on who has the best mean rank, and on how far the tests support that.

    `ranking` is `results.ranking`. If all algorithms tie, one sentence says only that.
    """
    ranks = dict(sorted(ranking.mean_ranks.items(), key=lambda item: item[1]))
    least = min(ranks.values())
    first = ranking.best
    points = ranking.points
    over = f"Over {len(points):,} {point_noun(points)}s, by {_metric_text(results, SCORES[results.metric])}"
    if len(first) == len(ranks):
        yield f"{over}, every algorithm has the same mean rank."
        return
    runners_up = listed(f"{label} ({ranks[label]:.2f})" for label in list(ranks)[len(first) :][:3])
    yield f"{over}, the best mean rank goes to {listed(first)} ({least:.2f}), followed by {runners_up}."
    if ranking.friedman_p < LEVEL:
        yield f"Friedman's test finds that the ranks differ ({p_phrase(ranking.friedman_p)})."
        close = [label for label, rank in ranks.items() if rank - least <= ranking.critical_difference][1:]
        within = f"within the critical difference ({ranking.critical_difference:.2f}) of {first[0]}"
        if close:
            verb = "is" if len(close) == 1 else "are"
            yield f"{listed(close)} {verb} {within}, so not shown to rank worse."
        else:
            yield f"No other algorithm is {within}."
    else:
        yield (
            f"Friedman's test detects no difference in rank ({p_phrase(ranking.friedman_p)}): "
            "the order may be chance."
        )
    problems = len(set(map(problem_family, points)))
    if problems < len(points):
        yield (
            f"The points are sizes or settings of {counted(problems, 'problem')}, not independent "
            "problems, so Friedman's test and the critical difference overstate the evidence."
        )


def _tally_sentences(results: StudyResults) -> Iterator[str]:
    """Yield a sentence for each compared pair of algorithms that counts the points with each finding.

    With more than MAX_PAIRS pairs, none of those is yielded. If any pair was compared, a last note warns that
    some findings are due to chance.
    """
    tallies: dict[tuple[str, str], Counter[Finding]] = defaultdict(Counter)
    for point in results.points:
        for pair in point.comparisons:
            tallies[pair.labels][pair.finding] += 1
    noun = point_noun(results.points)
    measured = _metric_text(results, measure(results.metric, results.view.goal))
    if len(tallies) <= MAX_PAIRS:
        for (algorithm, baseline), counts in tallies.items():
            parts = ", ".join(f"{finding} at {counts[finding]:,}" for finding in Finding if counts[finding])
            yield (
                f"{algorithm} against {baseline} in {measured}, "
                f"over {counted(counts.total(), noun)}: {parts}."
            )
    if tallies:
        chance = f"Each {noun} is tested on its own, so up to 1 in 20 with no true difference will show one."
        has_undetected = any(counts[Finding.UNDETECTED] for counts in tallies.values())
        yield f"{chance} {NOT_EQUALITY}" if has_undetected else chance


def _unsolved_sentences(points: Sequence[PointResults]) -> Iterator[str]:
    """Yield one note that counts the points that are judged by evaluations but that no trial solved.

    Where several algorithms ran, it names those with the best fitness. Without such points, yield nothing.
    """
    unsolved = [point for point in points if point.is_unsolved]
    goal = points[0].view.goal
    opening = f"No trial reached the {goal} at {len(unsolved):,} of the {len(points):,} {point_noun(points)}s"
    if any(len(point.algorithms) > 1 for point in unsolved):
        best = {point.names.point: [each.label for each in leaders(point, "fitness")] for point in unsolved}
        cases = [f"{listed(labels)} at {name}" for name, labels in best.items() if labels]
        best_there = f" The best mean fitness there: {first_few(cases)}." if cases else ""
        yield f"{opening}, where all rank alike.{best_there}"
    elif unsolved:
        yield f"{opening}."


def _fastest_sentences(points: Sequence[PointResults]) -> Iterator[str]:
    """Yield a sentence on who has the lowest ERT how often, where fitness can hardly separate algorithms."""
    counts = Counter(fastest[0].label for fastest in map(two_fastest, points) if fastest)
    if counts:
        parts = ", ".join(f"{label} at {count}" for label, count in counts.most_common())
        goal = points[0].view.goal
        yield f"Where several mostly reach the {goal}, the lowest ERT goes to {parts}. {HOW_TO_TEST_SPEED}"


def _best_settings_sentences(points: Sequence[PointResults]) -> list[str]:
    """Return a sentence for each algorithm that the sweep changes, on the swept values that suit it best.

    There are none unless all points have the same problem, seed, budget and metric. If there are any, a last
    sentence warns that the best of many is flattered by chance.
    """
    tasks = [(each.settings.problem, each.settings.seed, each.terms.budget, each.metric) for each in points]
    if any(task != tasks[0] for task in tasks):
        return []
    metric = points[0].metric
    sentences = []
    for label in dict.fromkeys(label for point in points for label in point.by_label):
        own = [point for point in points if label in point.by_label]
        scored = [point for point in own if math.isfinite(point.by_label[label].score(metric).mean)]
        if not scored:
            continue
        best = min(scored, key=lambda point: _shortfall(point.by_label[label], metric))
        algorithm = best.by_label[label]
        swept = {key: text for key, text in best.names.swept.items() if _changes_algorithm(key, label, own)}
        score = f"{A_SCORE[metric]} of {score_rounding(best, metric)(algorithm.score(metric).mean)}"
        if metric == "fitness" and algorithm.mostly_succeeds:
            score += f" and an ERT of {count_text(algorithm.ert.mean)}"
        if swept:
            sentences.append(f"{label} does best at {point_text(swept)}, with {score}.")
    warning = "The best of many points is flattered by chance: confirm it with another seed."
    return [*sentences, warning] if sentences else []


def _changes_algorithm(key: str, label: str, points: Sequence[PointResults]) -> bool:
    """Return whether sweeping `key` changes the settings of the algorithm `label`.

    It compares points whose other swept values agree. Every one of `points` must have the algorithm.
    """
    seen: dict[str, object] = {}
    for point in points:
        others = json.dumps({name: value for name, value in point.settings.swept.items() if name != key})
        settings = point.settings.algorithms[label]
        if seen.setdefault(others, settings) != settings:
            return True
    return False


def _shortfall(algorithm: AlgorithmResults, metric: Metric) -> tuple[float, float]:
    """Return a key that sorts the best result first. Of two equal gaps, that with the lower ERT is better."""
    if metric == "fitness" and algorithm.knows_optima:
        return algorithm.gap.mean, algorithm.ert.mean
    return -algorithm.merit(metric), 0

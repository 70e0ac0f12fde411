"""Who wins over all points: the ranks, how often each comparison goes which way, and the best settings."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from maxent_eda.config.study import Metric
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.comparison import Finding
from maxent_eda.report.content.pairs import NEITHER_SOLVED, outcome
from maxent_eda.report.content.phrases import (
    MEASURES,
    SCORES,
    Names,
    counted,
    is_unsolved,
    listed,
    problem_identity,
    score_rounding,
    some,
)
from maxent_eda.report.content.verdict import (
    MAX_PAIRS,
    NOT_EQUALITY,
    ert_assumption,
    leaders,
    point_verdict,
    solvers,
)
from maxent_eda.report.display import count_text, p_phrase
from maxent_eda.report.labels import point_text
from maxent_eda.report.points import PointResults
from maxent_eda.report.results import Results
from maxent_eda.stats.intervals import LEVEL

OUTCOMES = (*(finding.value for finding in Finding), NEITHER_SOLVED)


def verdict(results: Results, names: Names) -> list[str]:
    points = results.points
    if len(points) == 1:
        return point_verdict(points[0])
    return [
        *_ranks(results, names),
        *_tally_sentences(results, names),
        *_unsolved(points, names),
        *_fastest(points),
        *_best_settings(points, names),
        *ert_assumption(points, names),
    ]


def tallies(points: Sequence[PointResults]) -> dict[tuple[str, str], Counter[str]]:
    """How often each outcome came, by algorithm and baseline."""
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for point in points:
        for pair in point.by_metric:
            found[pair.algorithm, pair.baseline][outcome(pair, point)] += 1
    return dict(found)


def _measure(results: Results, words: dict[Metric, str]) -> str:
    others = sum(point.metric != results.metric for point in results.points)
    return words[results.metric] + (f" (or fitness, at {others:,} of them)" if others else "")


def _ranks(results: Results, names: Names) -> Iterator[str]:
    if not (ranking := results.ranking):
        return
    ranks = dict(sorted(ranking.mean_ranks.items(), key=lambda item: item[1]))
    least = min(ranks.values())
    first = [label for label, rank in ranks.items() if math.isclose(rank, least)]
    over = f"Over {len(results.points):,} {names.unit}s, by {_measure(results, SCORES)}"
    if len(first) == len(ranks):
        yield f"{over}, every algorithm has the same mean rank."
        return
    runners_up = listed(f"{label} ({ranks[label]:.2f})" for label in list(ranks)[len(first) :][:3])
    yield f"{over}, the best mean rank goes to {listed(first)} ({least:.2f}), followed by {runners_up}."
    p_value = p_phrase(ranking.friedman_p)
    if not ranking.friedman_p < LEVEL:
        yield f"Friedman's test detects no difference in rank ({p_value}): the order may be chance."
    else:
        close = [label for label, rank in ranks.items() if rank - least <= ranking.critical_difference][1:]
        within = f"within the critical difference ({ranking.critical_difference:.2f}) of {first[0]}"
        yield f"Friedman's test finds that the ranks differ ({p_value})."
        if close:
            verb = "is" if len(close) == 1 else "are"
            yield f"{listed(close)} {verb} {within}, so not shown to rank worse."
        else:
            yield f"No other algorithm is {within}."
    problems = len(set(map(problem_identity, results.points)))
    if problems < len(results.points):
        yield (
            f"The points are sizes or settings of {counted(problems, 'problem')}, not independent "
            "problems, so Friedman's test and the critical difference overstate the evidence."
        )


def _tally_sentences(results: Results, names: Names) -> Iterator[str]:
    found = tallies(results.points)
    if len(found) <= MAX_PAIRS:
        for (algorithm, baseline), counts in found.items():
            parts = ", ".join(f"{each} at {counts[each]:,}" for each in OUTCOMES if counts[each])
            yield (
                f"{algorithm} against {baseline} in {_measure(results, MEASURES)}, "
                f"over {counted(counts.total(), names.unit)}: {parts}."
            )
    if found:
        chance = (
            f"Each {names.unit} is tested on its own, so up to 1 in 20 with no true difference will show one."
        )
        undetected = any(counts[Finding.UNDETECTED.value] for counts in found.values())
        yield f"{chance} {NOT_EQUALITY}" if undetected else chance


def _unsolved(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    if unsolved := [point for point in points if is_unsolved(point)]:
        cases = [
            f"{listed(each.label for each in best)} at {names.point(point)}"
            for point in unsolved
            if (best := leaders(point, "fitness"))
        ]
        opening = f"No trial reached the optimum at {len(unsolved):,} of the {len(points):,} {names.unit}s"
        if all(len(point.algorithms) == 1 for point in unsolved):
            yield f"{opening}."
        else:
            best_there = f" The best mean fitness there: {some(cases)}." if cases else ""
            yield f"{opening}, where all rank alike.{best_there}"


def _fastest(points: Sequence[PointResults]) -> Iterator[str]:
    counts = Counter(
        found[0].label
        for point in points
        if (found := solvers(point)) and found[0].ert.mean < found[1].ert.mean
    )
    if counts:
        parts = ", ".join(f"{label} at {count}" for label, count in counts.most_common())
        yield (
            f"Where several mostly reach the optimum, the lowest ERT goes to {parts}. "
            "To test that, report with `--metric evaluations`."
        )


def _best_settings(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    """Each algorithm's best values of the swept keys that reach it, if all points pose the same task."""
    tasks = [(point.settings.problem, point.settings.seed, point.settings.evaluations) for point in points]
    if any(task != tasks[0] for task in tasks) or len({point.metric for point in points}) > 1:
        return
    metric, has_any = points[0].metric, False
    for label in dict.fromkeys(label for point in points for label in point.by_label):
        own = [point for point in points if label in point.by_label]
        keys = [key for key in names.keys if _reaches(key, label, own)]
        scored = [point for point in own if math.isfinite(point.by_label[label].score(metric).mean)]
        if not (keys and scored):
            continue
        point = min(scored, key=lambda point: _shortfall(point.by_label[label], metric))
        algorithm, has_any = point.by_label[label], True
        where = point_text({key: text for key, text in names.swept(point).items() if key in keys})
        score = f"{SCORES[metric]} of {score_rounding(point, metric)(algorithm.score(metric).mean)}"
        if metric == "fitness" and algorithm.mostly_succeeds:
            score += f" and an ERT of {count_text(algorithm.ert.mean)}"
        yield f"{label} does best at {where}, with {'an' if metric == 'evaluations' else 'a'} {score}."
    if has_any:
        yield "The best of many points is flattered by chance: confirm it with another seed."


def _reaches(key: str, label: str, points: Sequence[PointResults]) -> bool:
    """Whether the algorithm's settings differ between two points that differ in this key alone."""
    seen: dict[str, object] = {}
    for point in points:
        others = json.dumps({name: value for name, value in point.settings.swept.items() if name != key})
        settings = point.settings.algorithms[label]
        if seen.setdefault(others, settings) != settings:
            return True
    return False


def _shortfall(algorithm: AlgorithmResults, metric: Metric) -> tuple[float, float]:
    """Less is better. Of two settings that always reach the optimum, the faster is."""
    if metric == "fitness" and algorithm.knows_optima:
        return algorithm.gap.mean, algorithm.ert.mean
    return -algorithm.direction(metric) * algorithm.score(metric).mean, 0

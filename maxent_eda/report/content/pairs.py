"""One comparison of two algorithms, as a sentence."""

import math

from maxent_eda.report.comparison import Comparison, Finding
from maxent_eda.report.content.phrases import MEASURES, counted
from maxent_eda.report.display import interval_text, p_phrase, ratio_text, rounding_for
from maxent_eda.report.points import PointResults
from maxent_eda.stats.intervals import Interval

NEITHER_SOLVED = "neither solved"


def outcome(pair: Comparison, point: PointResults) -> str:
    """The finding, unless there were no running times to compare."""
    if pair.metric == "evaluations" and not any(_successes(pair, point)):
        return NEITHER_SOLVED
    return pair.finding.value


def pair_sentence(pair: Comparison, point: PointResults) -> str:
    if outcome(pair, point) == NEITHER_SOLVED:
        return f"Neither {pair.algorithm} nor {pair.baseline} reached the optimum."
    both = f"{pair.algorithm} and {pair.baseline}"
    if pair.wins == pair.losses == 0:
        return f"{both} have the same {MEASURES[pair.metric]} in all {pair.ties:,} trials."
    if pair.finding in (Finding.BETTER, Finding.WORSE):
        return _in_speed(pair, point) if pair.metric == "evaluations" else _by_difference(pair)
    evidence = f"{_effect(pair, point)}; {_test(pair)}"
    if pair.finding is Finding.UNDETECTED:
        return f"No detectable difference between {both} in {MEASURES[pair.metric]} ({evidence})."
    favoured = {1: pair.algorithm, -1: pair.baseline, 0: "neither"}
    return (
        f"{pair.algorithm} against {pair.baseline} is unclear: the "
        f"{'ERT' if pair.metric == 'evaluations' else 'mean'} favours {favoured[pair.mean_favours]}, "
        f"but the rank test favours {favoured[pair.ranks_favour]} ({evidence})."
    )


def _by_difference(pair: Comparison) -> str:
    opening = f"{pair.algorithm} {'beats' if pair.finding is Finding.BETTER else 'loses to'} {pair.baseline}"
    if pair.metric == "aocc":
        opening += " in AOCC"
    mean, low, high = pair.difference
    if math.isinf(mean):
        amount = "an infinite amount in some trials" if math.isnan(low) else "more than the largest float"
        return f"{opening}, by {amount} ({_test(pair)})."
    size = pair.difference if mean > 0 else Interval(-mean, -high, -low)
    text = rounding_for([pair.difference])
    return f"{opening} by {text(size.mean)} (95% interval {interval_text(size, text)}; {_test(pair)})."


def _in_speed(pair: Comparison, point: PointResults) -> str:
    opening = (
        f"{pair.algorithm} is {'faster' if pair.finding is Finding.BETTER else 'slower'} than {pair.baseline}"
    )
    if not all(_successes(pair, point)):
        return f"{opening}: {_effect(pair, point)} ({_test(pair)})."
    ratio = pair.difference
    if ratio.mean < 1:
        ratio = Interval(1 / ratio.mean, 1 / ratio.high, 1 / ratio.low if ratio.low else math.inf)
    return (
        f"{opening} by a factor of {ratio_text(ratio.mean)} in ERT "
        f"(95% interval {interval_text(ratio, ratio_text)}; {_test(pair)})."
    )


def _effect(pair: Comparison, point: PointResults) -> str:
    if pair.metric == "evaluations":
        own, other = _successes(pair, point)
        if not (own and other):
            trials = point.design.trials
            return f"{pair.algorithm} solved {own:,} of {trials:,} trials, and {pair.baseline} {other:,}"
    name, text = (
        ("ERT ratio", ratio_text)
        if pair.metric == "evaluations"
        else ("difference", rounding_for([pair.difference]))
    )
    mean, low, _ = pair.difference
    size = f"{name} {'undefined' if math.isnan(mean) else text(mean)}"
    return size if math.isnan(low) else f"{size}; 95% interval {interval_text(pair.difference, text)}"


def _test(pair: Comparison) -> str:
    record = (
        f"faster in {counted(pair.wins, 'trial')}, slower in {pair.losses:,}"
        if pair.metric == "evaluations"
        else f"won {pair.wins:,}, tied {pair.ties:,}, lost {pair.losses:,}"
    )
    return f"Holm {p_phrase(pair.p_holm)}; {record}"


def _successes(pair: Comparison, point: PointResults) -> tuple[int, int]:
    algorithms = point.by_label
    return algorithms[pair.algorithm].successes, algorithms[pair.baseline].successes

"""One comparison of two algorithms, as a sentence."""

import math

from maxent_eda.core.wording import counted
from maxent_eda.report.comparison import Comparison, Finding
from maxent_eda.report.display import interval_text, p_phrase, ratio_text, rounding_for
from maxent_eda.report.units import measure
from maxent_eda.stats.intervals import Interval


def pair_sentence(pair: Comparison) -> str:
    """Return the sentence that gives the comparison's finding, with the evidence for it."""
    algorithm, baseline = pair.labels
    goal = pair.algorithm.terms.goal
    measured = measure(pair.metric, goal)
    if pair.finding is Finding.NEITHER_SOLVED:
        return f"Neither {algorithm} nor {baseline} reached the {goal}."
    if pair.wins == pair.losses == 0:
        return f"{algorithm} and {baseline} have the same {measured} in all {pair.ties:,} trials."
    if pair.finding in (Finding.BETTER, Finding.WORSE):
        return _speed_sentence(pair) if pair.metric == "evaluations" else _difference_sentence(pair)
    evidence = f"{_effect_text(pair)}; {_test_text(pair)}"
    if pair.finding is Finding.UNDETECTED:
        return f"No detectable difference between {algorithm} and {baseline} in {measured} ({evidence})."
    says = {1: f"favours {algorithm}", -1: f"favours {baseline}", 0: "shows no significant difference"}
    return (
        f"{algorithm} against {baseline} is unclear: the "
        f"{'ERT' if pair.metric == 'evaluations' else 'mean'} {says[pair.mean_favours]}, "
        f"but the rank test {says[pair.ranks_favour]} ({evidence})."
    )


def _difference_sentence(pair: Comparison) -> str:
    """Return the sentence for an algorithm that was found better or worse in fitness or in AOCC."""
    verb = "beats" if pair.finding is Finding.BETTER else "loses to"
    opening = (
        f"{pair.algorithm.label} {verb} {pair.baseline.label}{' in AOCC' if pair.metric == 'aocc' else ''}"
    )
    mean, low, high = pair.difference
    if math.isinf(mean):
        amount = "an infinite amount in some trials" if math.isnan(low) else "more than the largest float"
        return f"{opening}, by {amount} ({_test_text(pair)})."
    size = pair.difference if mean > 0 else Interval(-mean, -high, -low)
    text = rounding_for([pair.difference])
    return f"{opening} by {text(size.mean)} (95% interval {interval_text(size, text)}; {_test_text(pair)})."


def _speed_sentence(pair: Comparison) -> str:
    """Return the sentence for an algorithm that was found faster or slower to reach the optimum."""
    speed = "faster" if pair.finding is Finding.BETTER else "slower"
    opening = f"{pair.algorithm.label} is {speed} than {pair.baseline.label}"
    if not (pair.algorithm.successes and pair.baseline.successes):
        return f"{opening}: {_effect_text(pair)} ({_test_text(pair)})."
    ratio = pair.difference
    if ratio.mean < 1:
        ratio = Interval(1 / ratio.mean, 1 / ratio.high, 1 / ratio.low if ratio.low else math.inf)
    return (
        f"{opening} by a factor of {ratio_text(ratio.mean)} in ERT "
        f"(95% interval {interval_text(ratio, ratio_text)}; {_test_text(pair)})."
    )


def _effect_text(pair: Comparison) -> str:
    """Return a phrase with the pair's difference or ratio of expected running times, and any interval.

    If running times are compared and either algorithm never succeeded, it says how many trials each solved.
    """
    is_ratio = pair.metric == "evaluations"
    if is_ratio and not (pair.algorithm.successes and pair.baseline.successes):
        return (
            f"{pair.algorithm.label} solved {pair.algorithm.successes:,} of {pair.algorithm.design.trials:,} "
            f"trials, and {pair.baseline.label} {pair.baseline.successes:,}"
        )
    text = ratio_text if is_ratio else rounding_for([pair.difference])
    mean, low, _ = pair.difference
    size = f"{'ERT ratio' if is_ratio else 'difference'} {'undefined' if math.isnan(mean) else text(mean)}"
    return size if math.isnan(low) else f"{size}; 95% interval {interval_text(pair.difference, text)}"


def _test_text(pair: Comparison) -> str:
    """Return a phrase with the corrected p-value, and in how many trials the algorithm won and lost."""
    record = (
        f"faster in {counted(pair.wins, 'trial')}, slower in {pair.losses:,}"
        if pair.metric == "evaluations"
        else f"won {pair.wins:,}, tied {pair.ties:,}, lost {pair.losses:,}"
    )
    return f"Holm {p_phrase(pair.p_holm)}; {record}"

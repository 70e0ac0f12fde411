"""Comparisons of algorithms with a baseline, paired by trial, in any metric."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.config.study import Metric
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.stats.intervals import LEVEL, Interval, mean_interval
from maxent_eda.stats.ranks import chance_of_higher, holm, midranks, signed_rank_test
from maxent_eda.stats.runtime import ert_ratio
from maxent_eda.stats.units import safe_unit

Pair = tuple[AlgorithmResults, AlgorithmResults]  # an algorithm and its baseline


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNDETECTED = "no detectable difference"
    UNCLEAR = "unclear"  # The interval and the rank test disagree.
    NEITHER_SOLVED = "neither solved"  # There are no running times to compare.


@dataclass(frozen=True)
class Comparison:
    """How an algorithm did against its baseline. Wins, ties and losses are the algorithm's, in trials."""

    algorithm: AlgorithmResults
    baseline: AlgorithmResults
    metric: Metric
    # The mean of algorithm minus baseline, which is infinite where no float holds it. For evaluations it is
    # the ratio of their ERTs instead: 0 or infinite if one never succeeds, and NaN if neither does.
    difference: Interval
    mean_favours: int  # 1 if the whole interval favours the algorithm, -1 if the baseline, and else 0
    ranks_favour: int  # the same for the rank test, after Holm's correction
    p_value: float
    p_holm: float
    wins: int
    ties: int
    losses: int
    a12: float  # the chance that a trial of the algorithm beats any one of the baseline's, with ties as half

    @property
    def labels(self) -> tuple[str, str]:
        return self.algorithm.label, self.baseline.label

    @property
    def finding(self) -> Finding:
        """Return BETTER or WORSE for the algorithm if the interval and the rank test both say so.

        It is UNDETECTED if neither shows a difference, and UNCLEAR if they disagree. It is NEITHER_SOLVED if
        running times are compared and neither algorithm reached the optimum.
        """
        if self.metric == "evaluations" and not (self.algorithm.successes or self.baseline.successes):
            return Finding.NEITHER_SOLVED
        if self.mean_favours != self.ranks_favour:
            return Finding.UNCLEAR
        return {1: Finding.BETTER, -1: Finding.WORSE, 0: Finding.UNDETECTED}[self.mean_favours]


def compare_all(pairs: Iterable[Pair], metric: Metric) -> list[Comparison]:
    """Return a comparison in the metric for each (algorithm, baseline) of `pairs`, in their order.

    Trials are paired by their number, and Holm's correction covers all the pairs.
    """
    comparisons = [_compare(algorithm, baseline, metric) for algorithm, baseline in pairs]
    corrected = holm(np.array([each.p_value for each in comparisons])).tolist()
    return [
        replace(each, p_holm=p_holm, ranks_favour=each.ranks_favour if p_holm < LEVEL else 0)
        for each, p_holm in zip(comparisons, corrected, strict=True)
    ]


@np.errstate(invalid="ignore", over="ignore")
def _compare(algorithm: AlgorithmResults, baseline: AlgorithmResults, metric: Metric) -> Comparison:
    """Return the paired comparison of two algorithms that met the same instances, trial by trial.

    It is not corrected for multiple tests: `p_holm` is the raw p-value, and `ranks_favour` is the rank test's
    direction even if that is not significant. The caller must correct both.
    """
    values = _tested_values(algorithm, baseline, metric)
    unit = float(safe_unit(values))
    tolerance = np.maximum(algorithm.tolerances(metric), baseline.tolerances(metric)) / unit
    differences = np.subtract(*(values / unit).reshape(2, -1))
    # Two equal infinities differ by NaN, which fails this test too, and so they tie.
    differences = np.where(np.abs(differences) > tolerance, differences, 0.0)
    observations = algorithm.design.observations(differences)
    observed_tolerance = algorithm.design.observations(tolerance)
    observations[np.abs(observations) <= observed_tolerance] = 0.0
    test = signed_rank_test(observations, observed_tolerance)
    if metric == "evaluations":
        effect = ert_ratio(algorithm.runtimes, baseline.runtimes)
        side = _side(effect, 1)
    else:
        scaled = mean_interval(observations)
        effect = Interval(*(part * unit for part in scaled))
        side = int(np.sign(scaled.mean)) if math.isinf(scaled.mean) else _side(scaled, 0)
    sign = algorithm.direction(metric)
    tolerances = np.concatenate([algorithm.tolerances(metric), baseline.tolerances(metric)])
    own, other = sign * values.reshape(2, -1)
    return Comparison(
        algorithm=algorithm,
        baseline=baseline,
        metric=metric,
        difference=effect,
        mean_favours=sign * side,
        ranks_favour=sign * test.direction,
        p_value=test.p_value,
        p_holm=test.p_value,
        wins=int(np.count_nonzero(sign * differences > 0)),
        ties=int(np.count_nonzero(differences == 0)),
        losses=int(np.count_nonzero(sign * differences < 0)),
        a12=chance_of_higher(own, other, tolerances),
    )


def _side(interval: Interval, value: float) -> int:
    """Return 1 if the whole interval is above the value, -1 if it is below, and else 0."""
    if interval.low > value:
        return 1
    return -1 if interval.high < value else 0


def _tested_values(algorithm: AlgorithmResults, baseline: AlgorithmResults, metric: Metric) -> Floats:
    """Return the metric's value in each of the algorithm's trials and then the baseline's, as one flat array.

    For "evaluations" the values are the joint ranks of the running times, with unsolved trials last.
    """
    if metric == "fitness":
        return np.concatenate([algorithm.best_fitness, baseline.best_fitness])
    if metric == "aocc":
        return np.concatenate([algorithm.areas, baseline.areas])
    # An unsolved trial's time is infinite, and ranks behind every solved one.
    return midranks(np.concatenate([algorithm.solving_times, baseline.solving_times]))

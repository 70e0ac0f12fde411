"""Each algorithm against the baseline, paired by trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.stats.intervals import LEVEL, Interval, mean_interval
from maxent_eda.stats.ranks import holm, signed_rank_test
from maxent_eda.stats.units import safe_unit


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNDETECTED = "no detectable difference"
    UNCLEAR = "unclear"  # the interval and the rank test disagree


@dataclass(frozen=True)
class Comparison:
    algorithm: str
    baseline: str
    sign: int  # 1 when maximising, -1 when minimising
    difference: Interval  # algorithm minus baseline; infinite where that is beyond the floats
    mean_direction: int  # 1 if the whole interval is above 0, -1 if below, else 0
    p_value: float
    p_holm: float
    rank_direction: int
    wins: int
    ties: int
    losses: int

    @property
    def mean_favours(self) -> int:
        """1 if the whole interval favours the algorithm, -1 if the baseline, else 0."""
        return self.sign * self.mean_direction

    @property
    def ranks_favour(self) -> int:
        """The same for the corrected rank test."""
        return self.sign * self.rank_direction if self.p_holm < LEVEL else 0

    @property
    def finding(self) -> Finding:
        if self.mean_favours != self.ranks_favour:
            return Finding.UNCLEAR
        return {1: Finding.BETTER, -1: Finding.WORSE, 0: Finding.UNDETECTED}[self.mean_favours]


def compare_all(algorithms: Sequence[AlgorithmResults]) -> list[Comparison]:
    """The others against the first, as one family for Holm's correction."""
    comparisons = [_compare(algorithm, algorithms[0]) for algorithm in algorithms[1:]]
    adjusted = holm(np.array([comparison.p_value for comparison in comparisons])).tolist()
    return [replace(comparison, p_holm=p) for comparison, p in zip(comparisons, adjusted, strict=True)]


@np.errstate(invalid="ignore", over="ignore")
def _compare(algorithm: AlgorithmResults, baseline: AlgorithmResults) -> Comparison:
    unit = float(safe_unit(np.concatenate([algorithm.best_fitness, baseline.best_fitness])))
    tolerance = np.maximum(algorithm.tolerance, baseline.tolerance) / unit
    differences = algorithm.best_fitness / unit - baseline.best_fitness / unit
    # Two equal infinities differ by NaN, which fails this test too, and so they tie.
    differences = np.where(np.abs(differences) > tolerance, differences, 0.0)
    observations = algorithm.design.observations(differences)
    observed_tolerance = algorithm.design.observations(tolerance)
    observations[np.abs(observations) <= observed_tolerance] = 0.0
    test = signed_rank_test(observations, observed_tolerance)
    mean, low, high = mean_interval(observations)
    return Comparison(
        algorithm=algorithm.label,
        baseline=baseline.label,
        sign=algorithm.sign,
        difference=Interval(mean * unit, low * unit, high * unit),
        mean_direction=int(np.sign(mean)) if math.isinf(mean) else (low > 0) - (high < 0),
        p_value=test.p_value,
        p_holm=test.p_value,
        rank_direction=test.direction,
        wins=int(np.count_nonzero(algorithm.sign * differences > 0)),
        ties=int(np.count_nonzero(differences == 0)),
        losses=int(np.count_nonzero(algorithm.sign * differences < 0)),
    )

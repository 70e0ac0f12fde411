"""What a panel shows of each algorithm's final result."""

import math
from collections.abc import Sequence
from enum import Enum

from maxent_eda.config.study import ALL_PAIRS
from maxent_eda.report.points import PointResults
from maxent_eda.stats.intervals import UNKNOWN, Interval


class Quantity(Enum):
    ERT = "Evaluations per success (ERT)"
    AOCC = "AOCC"
    GAP = "Mean gap to the optimum"
    DIFFERENCE = "Fitness minus the baseline's"
    FITNESS = "Mean best fitness"

    @classmethod
    def at(cls, points: Sequence[PointResults]) -> "Quantity":
        """The metric in force at all these points. Fitness is shown less what the landscape contributes."""
        metrics = {point.metric for point in points}
        if metrics == {"evaluations"}:
            return cls.ERT
        if metrics == {"aocc"}:
            return cls.AOCC
        if all(point.knows_optima for point in points):
            return cls.GAP
        # Along a sweep the baseline changes too, so differences would hide the trend.
        if len(points) == 1 and (pairs := points[0].comparisons):
            return (
                cls.DIFFERENCE if all(math.isfinite(pair.difference.mean) for pair in pairs) else cls.FITNESS
            )
        return cls.FITNESS

    def title(self, points: Sequence[PointResults]) -> str:
        is_signed = self in (Quantity.DIFFERENCE, Quantity.FITNESS)
        return fitness_title(self.value, is_signed and all(point.settings.minimize for point in points))

    def of(self, point: PointResults) -> dict[str, Interval]:
        """By label. The ERT of an algorithm without a success is infinite."""
        algorithms = point.by_label
        match self:
            case Quantity.ERT:
                unsolved = UNKNOWN._replace(mean=math.inf)
                return {label: each.ert if each.successes else unsolved for label, each in algorithms.items()}
            case Quantity.AOCC:
                return {label: each.aocc for label, each in algorithms.items()}
            case Quantity.GAP:
                return {label: each.gap for label, each in algorithms.items()}
            case Quantity.FITNESS:
                return {label: each.best for label, each in algorithms.items()}
        baseline = reference(point)
        pairs = (pair for pair in point.comparisons if pair.baseline == baseline)
        return {baseline: UNKNOWN._replace(mean=0.0)} | {pair.algorithm: pair.difference for pair in pairs}


def reference(point: PointResults) -> str:
    """The baseline's label; where all pairs are compared, the first."""
    return point.algorithms[0].label if point.baseline == ALL_PAIRS else point.baseline


def fitness_title(quantity: str, is_minimised: bool) -> str:
    return quantity + ("\n(lower is better)" if is_minimised else "")

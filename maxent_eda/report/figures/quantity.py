"""Which quantity a panel shows of each algorithm's final result."""

import math
from collections.abc import Sequence

from maxent_eda.report.points import PointResults
from maxent_eda.report.units import AXIS_TITLES, MARKER_MEANINGS, Quantity, with_direction
from maxent_eda.stats.intervals import Interval

UNSOLVED = Interval(math.inf, math.nan, math.nan)  # the ERT of an algorithm without a success


def choose_quantity(points: Sequence[PointResults]) -> Quantity:
    """Return the name of the quantity that one panel shows of these points' final results.

    It is "evaluations" or "aocc" if that is the metric of all of them, and else "gap" if all optima are
    known. Failing that, it is "difference" (from the baseline) for a single point whose compared algorithms
    have finite differences, and otherwise "fitness".
    """
    metrics = {point.metric for point in points}
    if metrics in ({"evaluations"}, {"aocc"}):
        return points[0].metric
    if all(point.knows_optima for point in points):
        return "gap"
    # Along a sweep the baseline changes too, so differences would hide the trend.
    pairs = points[0].compared_by("fitness") if len(points) == 1 else []
    return "difference" if pairs and all(math.isfinite(pair.difference.mean) for pair in pairs) else "fitness"


def final_results(point: PointResults, quantity: Quantity) -> dict[str, Interval]:
    """Return each algorithm's mean and interval of the quantity at the point, by label.

    For "evaluations" that is the expected running time, which is infinite without a success. For "difference"
    it is the fitness minus the baseline's, and the baseline has 0 with no interval.
    """
    if quantity == "difference":
        pairs = [pair for pair in point.compared_by("fitness") if pair.baseline is point.baseline]
        differences = {pair.algorithm.label: pair.difference for pair in pairs}
        return {point.baseline.label: Interval(0.0, math.nan, math.nan)} | differences
    if quantity == "evaluations":
        return {each.label: each.ert if each.successes else UNSOLVED for each in point.algorithms}
    return {each.label: each.gap if quantity == "gap" else each.score(quantity) for each in point.algorithms}


def quantity_title(quantity: Quantity, points: Sequence[PointResults]) -> str:
    is_minimised = quantity in ("difference", "fitness") and all(point.settings.minimize for point in points)
    return with_direction(AXIS_TITLES[quantity], is_minimised)


def marker_sentence(quantities: Sequence[Quantity]) -> str:
    return f"Each marker is {', or '.join(MARKER_MEANINGS[each] for each in dict.fromkeys(quantities))}."

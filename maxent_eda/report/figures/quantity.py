"""Which quantity a panel shows of each algorithm's final result."""

import math
from collections.abc import Sequence

from maxent_eda.report.points import PointResults
from maxent_eda.report.units import AXIS_TITLES, MARKER_MEANINGS, Quantity, with_direction
from maxent_eda.stats.intervals import Interval

UNSOLVED = Interval(math.inf, math.nan, math.nan)  # the ERT of an algorithm without a success


def choose_quantity(points: Sequence[PointResults]) -> Quantity:
    """Return what one panel shows of these points: the ERT or the AOCC, if that is the metric of all.

    Otherwise it is the gap, the difference from the baseline or the fitness, whichever is first available.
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
    """Return each algorithm's mean and interval of the quantity, by label. An unsolved ERT is infinite."""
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

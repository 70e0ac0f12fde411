"""Which points share a panel, and which swept key runs along it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from maxent_eda.compute.parameters import is_number
from maxent_eda.report.figures.grid import MAX_PANELS
from maxent_eda.report.labels import is_naming_key, is_problem_key, point_text, value_text
from maxent_eda.report.points import PointResults


class Panel(NamedTuple):
    title: str
    key: str | None  # the swept key on the horizontal axis, or None for a panel of one point
    points: Sequence[PointResults]
    is_pooled: bool = False  # whether it shows means over other keys


def split_into_panels(points: Sequence[PointResults]) -> list[Panel]:
    """Return the panels of a sweep's figure. Different problems never share one, but their sizes may."""
    problem_keys = [key for key, values in _varied(points).items() if _separates_problems(key, values)]
    problems = _grouped(points, problem_keys).values()
    most = max(1, MAX_PANELS // len(problems))
    return [panel for problem in problems for panel in _problem_panels(problem, problem_keys, most)]


def swept_values(points: Sequence[PointResults], key: str) -> list[Any]:
    """Return the distinct values of a swept key: numbers in ascending order, and others in the config's."""
    values = [point.settings.swept[key] for point in points if key in point.settings.swept]
    distinct = list({value_text(value): value for value in values}.values())
    return sorted(distinct) if all(map(is_number, distinct)) else distinct


def _separates_problems(key: str, values: Sequence[Any]) -> bool:
    return is_naming_key(key) or (is_problem_key(key) and not all(map(is_number, values)))


def _problem_panels(points: Sequence[PointResults], problem_keys: Sequence[str], most: int) -> list[Panel]:
    """Split the points of one problem into panels, each with one swept key along its x axis.

    `problem_keys` are the swept keys that tell problems apart, and their values begin each title. There is a
    panel for each combination of the remaining keys, or one without a key if nothing varies. If that makes
    more than `most`, the panels average over keys that are not the problem's, and may still exceed `most`.
    """
    values = {key: each for key, each in _varied(points).items() if key not in problem_keys}
    if not values:
        return [Panel(title, None, points) for title in _grouped(points, problem_keys)]
    # A line suits numbers best, and the key with most values leaves the fewest panels.
    keys = sorted(values, key=lambda key: (not all(map(is_number, values[key])), -len(values[key])))

    def panels_along(key: str, is_pooled: bool) -> list[Panel]:
        """Return a panel for each combination of the other keys or, if pooled, of the problem's alone."""
        others = [other for other in values if other != key and (is_problem_key(other) or not is_pooled)]
        return [
            Panel(title, key, group, is_pooled=len(group) > len(values[key]))
            for title, group in _grouped(points, [*problem_keys, *others]).items()
        ]

    for key in keys:
        whole = panels_along(key, is_pooled=False)
        if len(whole) <= most:
            return whole
    pooled = [panel for key in values for panel in panels_along(key, is_pooled=True)]
    return (
        pooled if len(pooled) <= most else min((panels_along(key, is_pooled=True) for key in keys), key=len)
    )


def _varied(points: Sequence[PointResults]) -> dict[str, list[Any]]:
    """Return the values of each swept key that has several among these points."""
    keys = dict.fromkeys(key for point in points for key in point.settings.swept)
    values = {key: swept_values(points, key) for key in keys}
    return {key: each for key, each in values.items() if len(each) > 1}


def _grouped(points: Sequence[PointResults], keys: Sequence[str]) -> dict[str, list[PointResults]]:
    """Return the groups of points that agree in these swept keys, by a title that gives their values."""
    groups = defaultdict(list)
    for point in points:
        swept = point.names.swept
        groups[point_text({key: swept[key] for key in keys if key in swept})].append(point)
    return groups

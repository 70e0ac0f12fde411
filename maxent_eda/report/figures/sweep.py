"""The figure of a sweep: the final result against one key, with a panel per setting of the others."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.parameters import is_number
from maxent_eda.report.figures.axis import ResultAxis, set_up_axis
from maxent_eda.report.figures.grid import panel_grid
from maxent_eda.report.figures.lettering import wrapped
from maxent_eda.report.figures.panels import Panel, swept_values
from maxent_eda.report.figures.quantity import choose_quantity, final_results, quantity_title
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import Series, add_legend, as_markers, series_of
from maxent_eda.report.figures.style import rule_lightly, shifted
from maxent_eda.report.labels import short_keys, told_apart, value_label, value_text
from maxent_eda.report.units import Quantity
from maxent_eda.stats.intervals import Interval, mean_interval

_STRIP_STEP = 5.0  # points between the markers of algorithms that are unsolved at one place


def draw_sweep(panels: Sequence[Panel]) -> Figure:
    """Draw the final results along each panel's swept key."""
    points = [point for panel in panels for point in panel.points]
    series = series_of(points)
    quantities = [choose_quantity(panel.points) for panel in panels]
    results = [_results(panel, each, list(series)) for panel, each in zip(panels, quantities, strict=True)]
    # Panels share their y axis only if they show the same quantity on the same problems.
    problems = [{value_text(point.settings.problem) for point in panel.points} for panel in panels]
    is_shared = len(set(quantities)) == 1 and all(each == problems[0] for each in problems)
    with panel_grid([panel.title for panel in panels], points[0].view.width, sharey=is_shared) as grid:
        titles = []
        for axes, panel, quantity, own in zip(grid.axes, panels, quantities, results, strict=True):
            spanned = [each for table in (results if is_shared else [own]) for row in table for each in row]
            axis = set_up_axis(axes, "y", quantity, spanned, ticks=7 if len(panels) <= 3 else 5)
            _plot_panel(axes, panel, own, list(series.values()), axis, grid.letters)
            titles.append(axis.scale.title(quantity_title(quantity, panel.points)))
        grid.title_x_axes([short_keys(f"{panel.key or ''}=").removesuffix("=") for panel in panels])
        add_legend(grid.figure, series.values())
        grid.title_y_axes(titles)
    return grid.figure


def plot_results(
    axes: Axes,
    axis: ResultAxis,
    places: Floats,
    results: Sequence[Sequence[Interval]],
    styles: Sequence[dict[str, Any]],
) -> None:
    """Draw a series of means with interval bars for each row of `results`, which is (series, places).

    `places` has the x positions, as (places,) for all series or as (series, places). `axis` is what
    `set_up_axis` returned for the y axis. `styles` has each series's keywords for `plot`. An infinite
    expected running time gets a marker in the axis's shaded strip.
    """
    x = np.broadcast_to(places, (len(results), places.shape[-1]))
    means, lows, highs = np.stack([axis.place(row) for row in results], axis=1)
    is_unsolved = means == axis.strip
    colours = np.repeat([style["color"] for style in styles], places.shape[-1])
    axes.vlines(x.ravel(), lows.ravel(), highs.ravel(), colours.tolist(), linewidth=0.8)
    for index, y in enumerate(np.where(is_unsolved, np.nan, means)):
        axes.plot(x[index], y, **styles[index])
    failing = np.flatnonzero(is_unsolved.any(axis=1)).tolist()
    step = min(_STRIP_STEP, 22 / max(len(failing), 1)) if places.ndim == 1 else 0
    for order, index in enumerate(failing):
        axes.plot(
            x[index, is_unsolved[index]],
            means[index, is_unsolved[index]],
            **as_markers(styles[index]),
            transform=shifted(axes, axes.transData, step * (order - (len(failing) - 1) / 2), 0),
            clip_on=False,
            in_layout=False,
        )
    axes.update_datalim([(place, 1) for place in places.ravel()], updatey=False)
    axes.margins(x=0.1 if failing else 0.05)
    rule_lightly(axes)


def _results(panel: Panel, quantity: Quantity, labels: Sequence[str]) -> list[list[Interval]]:
    """Return a row for each of the algorithms' labels, with its result at each value of the panel's key.

    Where several points share a value, the result is the mean of their means, with no interval. Where none
    has the algorithm, it is NaN. A panel without a key has one result in each row.
    """
    found = defaultdict(list)
    for point in panel.points:
        place = value_text(point.settings.swept[panel.key]) if panel.key else ""
        for label, interval in final_results(point, quantity).items():
            found[label, place].append(interval)
    places = [value_text(value) for value in swept_values(panel.points, panel.key)] if panel.key else [""]
    return [[_pooled(found[label, place]) for place in places] for label in labels]


def _pooled(intervals: Sequence[Interval]) -> Interval:
    """Return the one interval unchanged or, for several, the mean of their means with NaN for both ends.

    For no intervals, the mean is NaN too.
    """
    if len(intervals) == 1:
        return intervals[0]
    # The points share their landscapes, so they are not independent, and an interval would mislead.
    mean = mean_interval(np.array([each.mean for each in intervals])).mean if intervals else math.nan
    return Interval(mean, math.nan, math.nan)


def _plot_panel(
    axes: Axes,
    panel: Panel,
    results: Sequence[Sequence[Interval]],
    series: Sequence[Series],
    axis: ResultAxis,
    letters: int,
) -> None:
    """Draw a series for each row of `results`, which has one algorithm's result at each swept value.

    Numbers on the x axis are joined by lines, unless they are so large, small or close together that
    `AxisScale` would shift or rescale them. Then, and for other values, the algorithms stand side by side
    above each value's name. `axis` is the y axis, and about `letters` letters fit across the panel.
    """
    values = swept_values(panel.points, panel.key) if panel.key else [""]
    if all(map(is_number, values)) and AxisScale.of([values]) == AxisScale():
        places = np.array(values, float)
        spacing = {"markevery": 1 + 2 * len(values) // letters}
        styles = [each.style | spacing if len(values) > 1 else each.as_markers for each in series]
        plot_results(axes, axis, places, results, styles)
        mark_numbers(axes, places, letters)
    else:
        shifts = 0.7 * ((np.arange(len(results)) + 0.5) / len(results) - 0.5)
        plot_results(
            axes,
            axis,
            shifts[:, None] + np.arange(len(values)),
            results,
            [each.as_markers for each in series],
        )
        _mark_names(axes, [value_label(value) for value in values], letters)
    if not panel.key:
        axes.set_xticks([])


def mark_numbers(axes: Axes, ascending: Floats, letters: int, is_logarithmic: bool = False) -> None:
    """Tick the x axis at the distinct numbers `ascending`, and skip those whose labels would collide.

    About `letters` characters fit across the whole axis. It becomes logarithmic if `is_logarithmic`, or if
    the numbers are positive, differ widely and spread more evenly that way.
    """
    spread = ascending
    is_wide = ascending[0] > 0 and ascending[-1] >= 8 * ascending[0]
    if is_logarithmic or (is_wide and _largest_step(np.log(ascending)) <= _largest_step(ascending)):
        axes.set_xscale("log")
        axes.xaxis.minorticks_off()
        spread = np.log(ascending)
    most_ticks = letters / (1.5 + max(len(f"{value:.8g}") for value in ascending))
    kept = [0]
    for index in range(1, len(spread)):
        if spread[index] - spread[kept[-1]] >= (spread[-1] - spread[0]) / most_ticks:
            kept.append(index)
    axes.set_xticks(ascending[kept], [f"{tick:.8g}" for tick in ascending[kept]])


def _largest_step(ascending: Floats) -> float:
    """Return the largest step between neighbours, as a share of the whole range."""
    return float(np.diff(ascending).max() / (ascending[-1] - ascending[0]))


def _mark_names(axes: Axes, names: Sequence[str], letters: int) -> None:
    """Label the x positions 0, 1, ... with the names, and set the x limits to fit them.

    About `letters` characters fit across the whole axis, and each name is wrapped to an equal share of that.
    If any word is longer than its share, all names are slanted, and only every few are shown if there are
    `letters` names or more.
    """
    room = round(1.1 * letters / len(names))
    pieces = [name.replace("(", "\n(", 1) if len(name) > room else name for name in names]
    if all(len(word) <= room for name in pieces for word in name.split()):
        axes.set_xticks(range(len(names)), told_apart(wrapped(name, room) for name in pieces))
    else:
        step = 1 + len(names) // letters
        shown = told_apart(wrapped(name, 24) for name in names[::step])
        axes.set_xticks(range(0, len(names), step), shown, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(names) - 0.5)

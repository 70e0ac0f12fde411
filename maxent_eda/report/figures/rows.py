"""The figure of final results with a panel for each problem, and a row for each algorithm."""

import math
from collections.abc import Sequence
from statistics import mode

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maxent_eda.report.figures.axis import set_up_axis
from maxent_eda.report.figures.grid import PanelGrid, panel_grid
from maxent_eda.report.figures.lettering import LETTERS_PER_INCH, shown_length, wrapped
from maxent_eda.report.figures.panels import Panel
from maxent_eda.report.figures.quantity import choose_quantity, final_results, quantity_title
from maxent_eda.report.figures.series import Series, series_of
from maxent_eda.report.figures.style import GREY, NARROW
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import Quantity
from maxent_eda.stats.intervals import UNKNOWN

_LINE_HEIGHT = 0.115  # inches
_TITLES_HEIGHT = 0.45  # inches, above and below a panel
_FEW_PANELS = 6
_PANEL_LETTERS = 15  # the least width of a panel


def draw_rows(panels: Sequence[Panel]) -> Figure:
    """Draw panels of one point each, with a row for each algorithm's result."""
    points = [panel.points[0] for panel in panels]
    width = points[0].view.width
    series = series_of(points, max(24, round(0.35 * width * LETTERS_PER_INCH)))
    names = [each.name for each in series.values()]
    is_roomy = len(panels) <= _FEW_PANELS and width >= NARROW
    margin = max(shown_length(line) for name in names for line in name.split("\n"))
    lines = np.array([name.count("\n") + (1.6 if is_roomy else 1.2) for name in names])  # of each row
    depths = (np.cumsum(lines) - lines / 2).tolist()
    height = _TITLES_HEIGHT + max(1.2 if is_roomy else 0.6, _LINE_HEIGHT * lines.sum())
    is_mixed = len({quantity_title(choose_quantity([point]), [point]) for point in points}) > 1
    if is_mixed and len(panels) <= _FEW_PANELS:
        height += 3 * _LINE_HEIGHT  # Each panel gets the title of its own axis.
    panel_titles = [panel.title for panel in panels]
    with panel_grid(panel_titles, width, height, least_letters=_PANEL_LETTERS, margin_letters=margin) as grid:
        titles = []
        for index, (axes, point) in enumerate(zip(grid.axes, points, strict=True)):
            quantity = choose_quantity([point])
            ticks = min(6, grid.letters // (5 if quantity == "evaluations" else 6))
            titles.append(plot_rows(axes, point, quantity, series, depths, ticks))
            axes.set_ylim(lines.sum() + 0.1, -0.1)
            if index % grid.columns == 0:
                axes.set_yticks(depths, names, fontsize="medium" if is_roomy else 7)
        _title_x_axes(grid, titles)
    return grid.figure


def _title_x_axes(grid: PanelGrid, titles: Sequence[str]) -> None:
    """Title the x axes of the grid's panels from `titles`, which has a title for each, row by row.

    The commonest title is written once under the figure, and the others under their own panels. If the titles
    differ and there are at most _FEW_PANELS panels, every panel gets its own instead.
    """
    is_mixed = len(set(titles)) > 1
    usual = None if is_mixed and len(titles) <= _FEW_PANELS else mode(titles)
    for axes, title in zip(grid.axes, titles, strict=True):
        if title != usual:
            axes.set_xlabel("\n".join(wrapped(line, grid.letters) for line in title.splitlines()))
    if usual:
        exception = ", unless a panel says otherwise" if is_mixed else ""
        letters = round(grid.figure.get_figwidth() * LETTERS_PER_INCH)
        grid.figure.supxlabel(wrapped(usual.replace("\n", " ") + exception, letters), fontsize="medium")


def plot_rows(
    axes: Axes,
    point: PointResults,
    quantity: Quantity,
    series: dict[str, Series],
    depths: Sequence[float],
    ticks: int,
) -> str:
    """Draw each algorithm's mean and interval of `quantity` in a row, with a line at the baseline's mean.

    The i-th of the `series` is drawn at y = `depths[i]`, and its row is empty if the point lacks it. The x
    axis gets about `ticks` ticks. Return that axis's title. The caller must set it, and name the rows.
    """
    labels = list(series)
    results = final_results(point, quantity)
    intervals = [results.get(label, UNKNOWN) for label in labels]
    axis = set_up_axis(axes, "x", quantity, intervals, ticks)
    means, lows, highs = axis.place(intervals)
    styles = [each.as_markers for each in series.values()]
    axes.hlines(depths, 0, 1, "#e2e2e2", linewidth=0.5, zorder=0.5, transform=axes.get_yaxis_transform())
    axes.hlines(depths, lows, highs, [style["color"] for style in styles])
    for label, mean, depth, style in zip(labels, means, depths, styles, strict=True):
        axes.plot([mean], [depth], **style)
        if label == point.baseline.label and len(labels) > 1 and math.isfinite(results[label].mean):
            axes.axvline(mean, color=GREY, linewidth=0.5, zorder=0.6)
    axes.set_yticks([])
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return axis.scale.title(quantity_title(quantity, [point]))

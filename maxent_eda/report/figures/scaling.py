"""The ERT against the size of the problem, with fitted power laws."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_eda.report.across import Scaling
from maxent_eda.report.figures.axis import ResultAxis
from maxent_eda.report.figures.grid import evenly_spaced, panel_grid
from maxent_eda.report.figures.quantity import Quantity
from maxent_eda.report.figures.series import add_legend, series_names
from maxent_eda.report.figures.style import marker_style, save_figure, series_style
from maxent_eda.report.figures.sweep import mark_numbers, plot_results
from maxent_eda.report.labels import is_problem_key, point_text, problem_names, swept_labels
from maxent_eda.report.points import PointResults
from maxent_eda.stats.intervals import UNKNOWN, Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KEY_HEIGHT = 0.135  # inches, of a line in a panel's list of exponents


def scaling_panels(points: Sequence[PointResults], scalings: Sequence[Scaling]) -> dict[str, list[Scaling]]:
    """By title, the fits of each problem and setting of the other keys."""
    settings = [point.settings for point in points]
    titles = {}
    for point, problem, labels in zip(points, problem_names(settings), swept_labels(settings), strict=True):
        others = {key: text for key, text in labels.items() if not is_problem_key(key)}
        titles[point.index] = point_text({"problem": problem, **others})
    panels = defaultdict(list)
    for scaling in scalings:
        panels[titles[scaling.points[0].index]].append(scaling)
    return panels


def draw_scaling(points: Sequence[PointResults], panels: dict[str, list[Scaling]], stem: Path) -> None:
    names, titles = series_names(points), evenly_spaced(list(panels))
    erts = [
        _ert(fit, size) for title in titles for fit in panels[title] for size in (*fit.sizes, *fit.unsolved)
    ]
    height = max(2.8 if len(titles) <= 3 else 1.9, 0.8 + _KEY_HEIGHT * len(names))
    with panel_grid(titles, height, most_columns=3, sharey=True) as grid:
        for axes, title in zip(grid.axes, titles, strict=True):
            fits = {scaling.algorithm: scaling for scaling in panels[title]}
            axis = ResultAxis(axes, "y", Quantity.ERT, erts, ticks=7)
            _plot_panel(axes, axis, [fits.get(label) for label in names], grid.letters)
            _list_exponents(axes, [fits.get(label) for label in names], with_intervals=grid.columns < 3)
        add_legend(grid.figure, names)
        grid.title_vertical([Quantity.ERT.value])
        save_figure(grid.figure, stem)


def _plot_panel(axes: "Axes", axis: ResultAxis, fits: Sequence[Scaling | None], letters: int) -> None:
    sizes = sorted({size for fit in fits if fit for size in (*fit.sizes, *fit.unsolved)})
    results = [[_ert(fit, size) for size in sizes] for fit in fits]

    plot_results(axes, axis, np.array(sizes, float), results, linestyle="none")
    for index, fit in enumerate(fits):
        if fit and math.isfinite(fit.exponent.mean):
            # A least-squares line passes through the mean of its points.
            x, y = np.log(fit.sizes), np.log([ert.mean for ert in fit.erts.values()])
            line = y.mean() + fit.exponent.mean * (x - x.mean())
            axes.plot(np.exp(x), np.exp(line), linewidth=0.9, **series_style(index, markers=False))
    mark_numbers(axes, np.array(sizes, float), letters * 2 // 3, is_logarithmic=True)
    axes.set_xlabel("n")


def _ert(fit: Scaling | None, size: int) -> Interval:
    if fit is None:
        return UNKNOWN
    return UNKNOWN._replace(mean=math.inf) if size in fit.unsolved else fit.erts.get(size, UNKNOWN)


def _list_exponents(axes: "Axes", fits: Sequence[Scaling | None], with_intervals: bool) -> None:
    from matplotlib.lines import Line2D

    fitted = [(index, fit) for index, fit in enumerate(fits) if fit and math.isfinite(fit.exponent.mean)]
    if not fitted:
        return
    fitted.sort(key=lambda each: -each[1].exponent.mean)
    axes.legend(
        [Line2D([], [], **marker_style(index)) for index, _ in fitted],
        [_exponent_text(fit, with_intervals) for _, fit in fitted],
        title="exponent",
        alignment="left",
        loc="lower left",
        bbox_to_anchor=(1.02, 0),
        fontsize=7,
        title_fontsize=7,
        handlelength=0.8,
        handletextpad=0.4,
        labelspacing=0.3,
        borderpad=0,
        borderaxespad=0,
    )


def _exponent_text(fit: Scaling, with_interval: bool) -> str:
    mean, low, high = fit.exponent
    text = f"{mean:.2f}" + ("*" if fit.unsolved else "")
    if with_interval and not math.isnan(low):
        text += f" ({low:.2f} to {high:.2f})"
    return text.replace("inf", "∞").replace("-", "\N{MINUS SIGN}")

"""The figure of the ERT against the size of the problem, with fitted power laws."""

import math
from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from maxent_eda.report.figures.axis import set_up_axis
from maxent_eda.report.figures.grid import Drawn, evenly_spaced, omitted_panels, panel_grid
from maxent_eda.report.figures.quantity import UNSOLVED
from maxent_eda.report.figures.series import Series, add_legend, series_of
from maxent_eda.report.figures.style import NARROW
from maxent_eda.report.figures.sweep import mark_numbers, plot_results
from maxent_eda.report.study import Scaling, StudyResults
from maxent_eda.report.units import AXIS_TITLES
from maxent_eda.stats.intervals import UNKNOWN, Interval

_PANEL_LETTERS = 30  # the least width of a panel with its list of exponents
_MOST_NARROW_KEYS = 5  # in one column of that list, in a narrow figure
_KEY_HEIGHT = 0.135  # inches, of a line in a panel's list of exponents


def draw_scaling(results: StudyResults) -> Drawn:
    """Draw the expected running time against the size n.

    Each problem gets a panel, with each algorithm's fitted power law. `results.scalings` must not be empty.
    """
    series = series_of(results.points)
    panels: dict[str, dict[str, Scaling]] = defaultdict(dict)
    for fit in results.scalings:
        panels[fit.point.names.without_size][fit.algorithm] = fit
    titles = evenly_spaced(list(panels))
    all_erts = [ert for title in titles for fit in panels[title].values() for ert in _erts(fit).values()]
    width = results.view.width
    height = 2.8 if len(titles) <= 3 else 1.9
    if width < NARROW:
        height = 2.2 if len(titles) == 1 else 1.3
    key_columns = 2 if width < NARROW and len(series) > _MOST_NARROW_KEYS else 1
    height = max(height, 0.6 + _KEY_HEIGHT * len(series) / key_columns)
    with panel_grid(titles, width, height, least_letters=_PANEL_LETTERS, sharey=True) as grid:
        for axes, title in zip(grid.axes, titles, strict=True):
            fits = [panels[title].get(label) for label in series]
            erts = [_erts(fit) if fit else {} for fit in fits]
            sizes = np.array(sorted({size for by_size in erts for size in by_size}), float)
            axis = set_up_axis(axes, "y", "evaluations", all_erts, ticks=7 if height > 1.8 else 4)
            rows = [[by_size.get(size, UNKNOWN) for size in sizes] for by_size in erts]
            plot_results(axes, axis, sizes, rows, [each.as_markers for each in series.values()])
            _plot_fits(axes, fits, list(series.values()), key_columns, with_intervals=grid.letters >= 48)
            mark_numbers(axes, sizes, grid.letters * 2 // 3, is_logarithmic=True)
        grid.title_x_axes(["n"] * len(titles))
        add_legend(grid.figure, series.values())
        grid.title_y_axes([AXIS_TITLES["evaluations"]])
    caption = "The ERT against the size, with 95% intervals. Each line is a fitted power of n."
    if any(fit.unsolved for fit in results.scalings):
        caption += (
            " A marker in the shaded strip is a size that no trial solved."
            " An exponent with * leaves such sizes out, which flatters it."
        )
    return Drawn(grid.figure, "Scaling", caption + omitted_panels(len(panels), "panels"))


def _erts(fit: Scaling) -> dict[int, Interval]:
    """Return the ERT by size. It is infinite at a size that no trial solved."""
    return fit.erts | dict.fromkeys(fit.unsolved, UNSOLVED)


def _plot_fits(
    axes: Axes, fits: list[Scaling | None], series: list[Series], columns: int, with_intervals: bool
) -> None:
    """Draw each fitted power law as a line, and list the exponents beside the panel.

    `fits` has a fit or None for each of the `series`. A fit without a finite
    exponent is skipped. The list has so many `columns`, and `with_intervals` adds the intervals.
    """
    fitted = [(index, fit) for index, fit in enumerate(fits) if fit and math.isfinite(fit.exponent.mean)]
    for index, fit in fitted:
        x = np.log(list(fit.erts))
        y = np.log([ert.mean for ert in fit.erts.values()])
        line = y.mean() + fit.exponent.mean * (x - x.mean())  # It passes through the mean of its points.
        axes.plot(np.exp(x), np.exp(line), linewidth=0.9, **series[index].as_line)
    if fitted:
        fitted.sort(key=lambda each: -each[1].exponent.mean)
        axes.legend(
            [Line2D([], [], **series[index].as_markers) for index, _ in fitted],
            [_exponent_text(fit, with_intervals) for _, fit in fitted],
            title="exponent",
            ncols=columns,
            columnspacing=0.4,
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
    """Return the exponent as in `2.05* (1.90 to 2.20)`. The star means that unsolved sizes were left out."""
    mean, low, high = fit.exponent
    star = "*" if fit.unsolved else ""
    interval = f" ({low:.2f} to {high:.2f})" if with_interval and not math.isnan(low) else ""
    return f"{mean:.2f}{star}{interval}".replace("inf", "∞").replace("-", "\N{MINUS SIGN}")

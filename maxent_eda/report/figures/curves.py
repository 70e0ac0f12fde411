"""The figure of a run without a sweep: the curves, and beside them the final values close up."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import add_legend, series_names
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, save_figure, series_style
from maxent_eda.report.points import PointResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE_HEIGHT = 0.17  # inches
_TITLES_HEIGHT = 0.75  # inches, above and below the panels
_MARKERS_PER_CURVE = 6


def draw_curves(point: PointResults, stem: Path) -> None:
    names = list(series_names([point]).values())
    height = _TITLES_HEIGHT + max(2.3, _LINE_HEIGHT * sum(map(_row_lines, names)))
    with new_figure(1, 2, (PAGE_WIDTH, height), width_ratios=(5, 3)) as (figure, axes):
        plot_curves(axes[0], point)
        trials = point.design.trials
        title = "(a) One trial" if trials == 1 else f"(a) Mean of {trials:,} trials, with 95% bands"
        axes[0].set_title(title, loc="left")
        _plot_final_values(axes[1], point, names)
        add_legend(figure, names)
        figure.set_layout_engine("constrained", wspace=0.05)
        save_figure(figure, stem)


def fitness_title(quantity: str, is_minimised: bool) -> str:
    return quantity + ("\n(lower is better)" if is_minimised else "")


def curve_quantity(point: PointResults) -> str:
    """What the curves show. No title has a lower-case "fi": that ligature costs the PDF a second font."""
    if point.is_estimated:
        return "Best noisy value so far"
    return "True value of recommended string" if point.noise else "Fitness, best so far"


def plot_curves(axes: "Axes", point: PointResults, markers: bool = True) -> None:
    """Each algorithm's mean curve with its 95% band, and the optimum where it is known."""
    curves = [algorithm.curve for algorithm in point.algorithms]
    bands = [[curve.best_mean, curve.best_low, curve.best_high] for curve in curves]
    scale = AxisScale.of([point.mean_optimum, *bands])
    evaluations = curves[0].evaluations
    step = max(1, len(evaluations) // _MARKERS_PER_CURVE)
    for index, band in enumerate(bands):
        (mean, low, high), style = scale.place(band), series_style(index, markers)
        # Markers are staggered, so that curves that coincide can still be seen.
        first = (len(evaluations) - 1 - index * step // len(curves)) % step
        axes.plot(evaluations, mean, markevery=(first, step), **style)
        axes.fill_between(evaluations, low, high, color=style["color"], alpha=0.2, linewidth=0)
    if point.knows_optima:
        optimum = float(scale.place(point.mean_optimum))
        axes.axhline(optimum, color=GREY, linewidth=0.7, linestyle=(0, (8, 3)))
        name = "optimum" if point.design.instances == 1 else "mean optimum"
        _write_above(axes, name, optimum, (4, 0.5), GREY)
    axes.margins(y=0.07)
    mark_evaluations(axes, point)
    title = fitness_title(curve_quantity(point), point.settings.minimize)
    axes.set_ylabel(scale.title(title))


def mark_evaluations(axes: "Axes", point: PointResults) -> None:
    axes.set_xlim(0, point.settings.evaluations * 1.015)  # room for the last marker
    axes.locator_params(axis="x", nbins=6, integer=True)
    axes.set_xlabel("Evaluations")


def _plot_final_values(axes: "Axes", point: PointResults, names: Sequence[str]) -> None:
    scale = AxisScale.of(algorithm.best for algorithm in point.algorithms)
    depth = 0.0  # in lines of text, from the top
    for index, (algorithm, name) in enumerate(zip(point.algorithms, names, strict=True)):
        (mean, low, high), style = scale.place(algorithm.best), series_style(index)
        depth += _row_lines(name)
        text = name if math.isfinite(mean) else f"{name}: {mean}"
        _write_above(axes, text, depth, (0, 4), "black")
        axes.axhline(depth, color="#dddddd", linewidth=0.5, zorder=0)
        axes.plot([low, high], [depth, depth], color=style["color"], marker="|", markersize=5)
        axes.plot([mean], [depth], **style)
    axes.set_ylim(depth + 0.8, 0.3)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(scale.title("Fitness, with 95% interval" if point.design.trials > 1 else "Fitness"))
    axes.set_title(f"(b) After {point.settings.evaluations:,} evaluations", loc="left")


def _row_lines(name: str) -> float:
    """The height of an algorithm's row in panel (b), in lines of text."""
    return name.count("\n") + 1.8


def _write_above(axes: "Axes", text: str, height: float, offset: tuple[float, float], colour: str) -> None:
    left_edge = axes.get_yaxis_transform()
    axes.annotate(text, (0, height), offset, left_edge, "offset points", va="bottom", color=colour)

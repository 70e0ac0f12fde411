"""The figure of a run without a sweep: the curves, and beside them the final results."""

import math
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from maxent_eda.report.comparison import Finding
from maxent_eda.report.figures.axis import mark_evaluations, mark_log_evaluations
from maxent_eda.report.figures.quantity import choose_quantity, final_results, marker_sentence
from maxent_eda.report.figures.rows import plot_rows
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import MAX_SERIES, add_legend, plot_curve, series_names
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, save_figure, series_style
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import with_direction

_BLANK = {"facecolor": "white", "linewidth": 0, "pad": 0}  # behind a name, so that no line crosses it
_LINE_HEIGHT = 0.17  # inches
_TITLES_HEIGHT = 0.75  # inches, above and below the panels


def draw_curves(point: PointResults, stem: Path) -> str:
    """Save one point's mean curves and final results as `stem`.png and .pdf. Return its caption."""
    names = series_names([point])
    depths = list(accumulate(name.count("\n") + 1.8 for name in names.values()))  # in lines, from the top
    height = _TITLES_HEIGHT + max(2.3, _LINE_HEIGHT * depths[-1])
    with new_figure(1, 2, (PAGE_WIDTH, height), width_ratios=(5, 3)) as (figure, axes):
        plot_curves(axes[0], point)
        if point.metric == "evaluations":
            mark_log_evaluations(axes[0], point.terms.budget)
        trials = point.design.trials
        title = "(a) One trial" if trials == 1 else f"(a) Mean of {trials:,} trials, with 95% bands"
        axes[0].set_title(title, loc="left")
        _plot_final_results(axes[1], point, names, depths)
        add_legend(figure, names)
        figure.set_layout_engine("constrained", wspace=0.05)
        save_figure(figure, stem)
    markers = marker_sentence([choose_quantity([point])])
    caption = f"(a) The mean curves. (b) {markers} Bands and bars are 95% intervals."
    if point.pairs:
        caption += f" The vertical line marks {point.baseline.label}."
    if point.pairs and not point.compares_all_pairs:
        caption += ' "Better" and "worse" are findings of the paired test against it.'
    return caption


def plot_curves(axes: Axes, point: PointResults, markers: bool = True) -> None:
    """Draw each algorithm's mean best fitness so far with its 95% band, and the optimum if it is known.

    `markers` puts markers along the lines. The axes get their titles, but no legend.
    """
    curves = [algorithm.curve for algorithm in point.algorithms[:MAX_SERIES]]
    optimum = point.design.mean_interval(point.algorithms[0].optimum).mean
    scale = AxisScale.of([optimum, *(curve.best for curve in curves)])
    for index, curve in enumerate(curves):
        mean, low, high = scale.place(curve.best)
        plot_curve(axes, curve.evaluations, mean, index, len(curves), markers)
        axes.fill_between(
            curve.evaluations, low, high, color=series_style(index)["color"], alpha=0.2, linewidth=0
        )
    if point.knows_optima:
        height = float(scale.place(optimum))
        axes.axhline(height, color=GREY, linewidth=0.7, linestyle=(0, (8, 3)))
        name = "optimum" if point.design.instances == 1 else "mean optimum"
        _write_at_left(axes, name, height, (4, 0.5), color=GREY)
    axes.margins(y=0.07)
    mark_evaluations(axes, point.terms.budget)
    axes.set_ylabel(scale.title(with_direction(_curve_title(point), point.settings.minimize)))


def _curve_title(point: PointResults) -> str:
    """Return the y axis title for the point's best-so-far curves, which depends on whether it has noise."""
    # No title has a lower-case "fi", since that ligature costs the PDF a second font.
    if point.is_estimated:
        return "Best noisy value so far"
    return (
        "True value of recommended string" if point.settings.problem.get("noise") else "Fitness, best so far"
    )


def _plot_final_results(axes: Axes, point: PointResults, names: dict[str, str], depths: list[float]) -> None:
    """Draw the panel of final results, with a row for each algorithm's name, mean, interval and finding.

    `names` has the name of each algorithm to draw, by label. `depths` has, in the same order, each row's
    ascending distance from the top, in lines of text.
    """
    quantity = choose_quantity([point])
    title = plot_rows(axes, point, quantity, list(names), depths, ticks=4)
    results = final_results(point, quantity)
    findings = _findings(point)
    for (label, name), depth in zip(names.items(), depths, strict=True):
        mean = results[label].mean
        is_drawn = math.isfinite(mean) or quantity == "evaluations"
        _write_at_left(axes, name if is_drawn else f"{name}: {mean}", depth, (0, 5), bbox=_BLANK)
        if label in findings:
            edge = axes.get_yaxis_transform()
            axes.annotate(findings[label], (1, depth), (3, 0), edge, "offset points", va="center", color=GREY)
    axes.set(ylim=(depths[-1] + 0.8, 0.3), xlabel=title)
    preposition = "After" if point.metric == "fitness" else "Within"
    axes.set_title(f"(b) {preposition} {point.terms.budget:,} evaluations", loc="left")


def _findings(point: PointResults) -> dict[str, str]:
    """Return "baseline", "better" or "worse" by label, for those that the paired tests tell apart."""
    if point.compares_all_pairs or not point.pairs:
        return {}
    decided = [pair for pair in point.comparisons if pair.finding in (Finding.BETTER, Finding.WORSE)]
    return {point.baseline.label: "baseline"} | {pair.algorithm.label: pair.finding.value for pair in decided}


def _write_at_left(axes: Axes, text: str, height: float, offset: tuple[float, float], **style: Any) -> None:
    """Write text at the panel's left edge, above this height on the y axis, and moved by `offset` points."""
    axes.annotate(
        text, (0, height), offset, axes.get_yaxis_transform(), "offset points", va="bottom", **style
    )

"""The curves of the best fitness so far: those of one point beside its final results, or a grid of all."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes

from maxent_eda.report.comparison import Finding
from maxent_eda.report.figures.axis import mark_evaluations, mark_log_evaluations
from maxent_eda.report.figures.grid import Drawn, evenly_spaced, fitted, omitted_panels, point_grid
from maxent_eda.report.figures.quantity import choose_quantity, final_results, marker_sentence
from maxent_eda.report.figures.rows import plot_rows
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import Series, add_legend, plot_curve, series_of
from maxent_eda.report.figures.style import GREY, NARROW, new_figure
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import with_direction

_BLANK = {"facecolor": "white", "linewidth": 0, "pad": 0}  # behind a name, so that no line crosses it
_LINE_HEIGHT = 0.17  # inches
_TITLES_HEIGHT = 0.75  # inches, above and below a panel
_CURVES_HEIGHT = 1.6  # inches, in a narrow figure
_LEVEL_DASHES = {"optimum": (0, (8, 3)), "target": (0, (1, 1.5))}
_USUAL_TITLE = "Fitness, best so far"


def draw_point(point: PointResults) -> Drawn:
    """Draw one point's mean curves, and its final results beside them or, in a narrow figure, below."""
    series = series_of([point])
    depths = list(accumulate(each.name.count("\n") + 1.8 for each in series.values()))  # in lines
    width = point.view.width
    if width >= NARROW:
        height = _TITLES_HEIGHT + max(2.3, _LINE_HEIGHT * depths[-1])
        opened = new_figure(1, 2, (width, height), width_ratios=(5, 3))
    else:
        heights = (_CURVES_HEIGHT, _LINE_HEIGHT * (depths[-1] + 0.5))
        opened = new_figure(2, 1, (width, sum(heights) + 1.75 * _TITLES_HEIGHT), height_ratios=heights)
    with opened as (figure, axes):
        axes[0].set(xlabel="Evaluations", ylabel=plot_curves(axes[0], point, series))
        _mark_budget(axes[0], point, ticks=7 if width >= NARROW else 5)
        trials = point.design.trials
        title = "(a) One trial" if trials == 1 else f"(a) Mean of {trials:,} trials, 95% bands"
        axes[0].set_title(title, loc="left")
        _plot_final_results(axes[1], point, series, depths)
        if width >= NARROW:  # Otherwise the rows just below the curves serve as their key.
            add_legend(figure, series.values())
        figure.set_layout_engine("constrained", wspace=0.05)
    markers = marker_sentence([choose_quantity([point])])
    caption = (
        f"(a) The mean curves.{_target_sentence([point])} (b) {markers} Bands and bars are 95% intervals."
    )
    if point.pairs:
        caption += f" The vertical line marks {point.baseline.label}."
        caption += ' "Better" and "worse" are findings of the paired test against it.'
    return Drawn(figure, "Curves", caption)


def draw_curves(all_points: Sequence[PointResults]) -> Drawn:
    """Draw a panel of mean curves for each point, or for an evenly spaced choice if they are too many."""
    points = evenly_spaced(all_points)
    series = series_of(points)
    with point_grid(points) as grid:
        y_titles = []
        is_lone = len(points) == 1
        for axes, point in zip(grid.axes, points, strict=True):
            y_titles.append(plot_curves(axes, point, series, is_roomy=is_lone))
            _mark_budget(axes, point, ticks=min(6, grid.letters // 7))
            axes.locator_params(axis="y", nbins=6 if is_lone else 4)
        grid.title_x_axes(["Evaluations"] * len(points))
        add_legend(grid.figure, series.values())
        if len(set(y_titles)) > 1:  # A title for every panel would leave little room for the curves.
            for axes, title in zip(grid.axes, y_titles, strict=True):
                axes.set_ylabel(fitted(title.removeprefix(_USUAL_TITLE).strip(), grid.row_height), fontsize=7)
            y_titles = [_USUAL_TITLE]
        grid.title_y_axes(y_titles)
    caption = "The mean best fitness so far, with 95% bands. A grey line of long dashes is the mean optimum."
    caption += _target_sentence(points)
    return Drawn(grid.figure, "Curves", caption + omitted_panels(len(all_points), "points"))


def plot_curves(
    axes: Axes, point: PointResults, series: dict[str, Series], markers: bool = True, is_roomy: bool = True
) -> str:
    """Draw each algorithm's mean best fitness so far with its 95% band, and any known optimum and target.

    `markers` puts markers along the lines, and `is_roomy` names the optimum. Return the y axis's title.
    """
    curves = {label: each.curve for label, each in point.by_label.items() if label in series}
    levels = _levels(point)
    scale = AxisScale.of([*levels.values(), *(curve.best for curve in curves.values())])
    for label, curve in curves.items():
        mean, low, high = scale.place(curve.best)
        plot_curve(axes, curve.evaluations, mean, series[label], markers)
        colour = series[label].style["color"]
        axes.fill_between(curve.evaluations, low, high, color=colour, alpha=0.2, linewidth=0)
    for name, level in levels.items():
        height = float(scale.place(level))
        axes.axhline(height, color=GREY, linewidth=0.7, linestyle=_LEVEL_DASHES[name])
        if is_roomy and name == "optimum":
            text = name if point.design.instances == 1 else "mean optimum"
            _write_at_left(axes, text, height, (4, 0.5), color=GREY)
    axes.margins(y=0.09)
    return scale.title(with_direction(_curve_title(point), point.settings.minimize))


def _levels(point: PointResults) -> dict[str, float]:
    """Return the means of the trials' "optimum" and "target", where every trial has one."""
    first = point.algorithms[0]
    levels = {"optimum": first.optimum} if point.knows_optima else {}
    if point.terms.target is not None and point.has("evaluations"):
        levels["target"] = first.goal
    return {name: point.design.mean_interval(values).mean for name, values in levels.items()}


def _target_sentence(points: Sequence[PointResults]) -> str:
    """Return a sentence to append to a caption if any of the points' curves show a target."""
    has_target = any("target" in _levels(point) for point in points)
    return " A dotted grey line is the mean target." if has_target else ""


def _mark_budget(axes: Axes, point: PointResults, ticks: int) -> None:
    """Make the x axis count evaluations, on a logarithmic scale if the point is judged by them."""
    mark = mark_log_evaluations if point.metric == "evaluations" else mark_evaluations
    mark(axes, point.terms.budget, ticks)


def _curve_title(point: PointResults) -> str:
    """Return the y axis title for the point's best-so-far curves, which depends on whether it has noise."""
    # No title has a lower-case "fi", since that ligature costs the PDF a second font.
    if point.is_estimated:
        return "Best noisy value so far"
    return "True value of recommended string" if point.settings.problem.get("noise") else _USUAL_TITLE


def _plot_final_results(
    axes: Axes, point: PointResults, series: dict[str, Series], depths: list[float]
) -> None:
    """Draw the panel of final results, with a row for each algorithm's name, mean, interval and finding.

    `depths` has, in the order of `series`, each row's ascending distance from the top, in lines of text.
    """
    quantity = choose_quantity([point])
    title = plot_rows(axes, point, quantity, series, depths, ticks=4)
    results = final_results(point, quantity)
    findings = _findings(point)
    for (label, (name, *_)), depth in zip(series.items(), depths, strict=True):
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
    """Return "baseline", "better" or "worse" by label, for those that the paired tests tell apart.

    Among all pairs, the baseline is the first algorithm.
    """
    if not point.comparisons:
        return {}
    pairs = [pair for pair in point.comparisons if pair.baseline is point.baseline]
    decided = [pair for pair in pairs if pair.finding in (Finding.BETTER, Finding.WORSE)]
    return {point.baseline.label: "baseline"} | {pair.algorithm.label: pair.finding.value for pair in decided}


def _write_at_left(axes: Axes, text: str, height: float, offset: tuple[float, float], **style: Any) -> None:
    """Write text at the panel's left edge, above this height on the y axis, and moved by `offset` points."""
    axes.annotate(
        text, (0, height), offset, axes.get_yaxis_transform(), "offset points", va="bottom", **style
    )

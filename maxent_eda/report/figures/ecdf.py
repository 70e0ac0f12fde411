"""The figure of the share of targets reached against evaluations, over all points."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.report.figures.axis import mark_log_evaluations
from maxent_eda.report.figures.series import add_legend, plot_curve, series_names
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, rule_lightly, save_figure
from maxent_eda.report.points import PointResults

_STEPS = 300


def draw_ecdf(all_points: Sequence[PointResults], stem: Path) -> str:
    """Save the share of targets reached against evaluations as `stem`.png and .pdf. Return its caption.

    The targets are all values between a point's worst and best bound of fitness. The mean is over the points
    whose bounds are known, of which there must be one. An algorithm that any of them lacks is not drawn.
    """
    names = series_names(all_points)
    points = [point for point in all_points if point.has("aocc")]
    caption = f"The ECDF over {len(points):,} points, whose targets are all values between the AOCC's bounds."
    if len(points) < len(all_points):
        caption += f" Points without bounds are left out: {len(all_points) - len(points):,}."
    budgets = [point.terms.budget for point in points]
    evaluations = np.geomspace(1, max(budgets), _STEPS)
    everywhere = set(names).intersection(*(point.by_label for point in points))
    with new_figure(size=(PAGE_WIDTH, 3.4)) as (figure, [axes]):
        for index, label in enumerate(names):
            if label in everywhere:
                plot_curve(axes, evaluations, aggregated_ecdf(points, label, evaluations), index, len(names))
        if min(budgets) < max(budgets):
            axes.axvline(min(budgets), color=GREY, linewidth=0.5, zorder=1)
            top = axes.get_xaxis_transform()
            axes.annotate(
                "smallest budget", (min(budgets), 1), (0, 2), top, "offset points", ha="center", color=GREY
            )
            caption += " Beyond its budget, a point counts with what it had reached."
        mark_log_evaluations(axes, max(budgets))
        axes.set(ylim=(0, 1.02), ylabel="Share of targets reached")
        rule_lightly(axes)
        add_legend(figure, names, everywhere)
        save_figure(figure, stem)
    return caption


def aggregated_ecdf(points: Sequence[PointResults], label: str, evaluations: Floats) -> Floats:
    """Return the share of targets that the algorithm `label` has reached after each of `evaluations`.

    That is how far its best value has come from a point's worst bound of fitness (0) to its best (1),
    averaged over trials and points. Every point must have the algorithm and known bounds. A point's curve is
    interpolated between its checkpoints, and keeps its last value beyond its budget.
    """
    curves = [point.by_label[label].curve for point in points]
    shares = [np.interp(np.log(evaluations), np.log(curve.evaluations), curve.progress) for curve in curves]
    return np.asarray(np.mean(shares, axis=0))

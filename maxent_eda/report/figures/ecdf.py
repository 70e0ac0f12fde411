"""The figure of the share of targets reached against evaluations, over all points."""

from collections.abc import Sequence

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.wording import first_few
from maxent_eda.report.content.phrases import point_noun
from maxent_eda.report.figures.axis import mark_log_evaluations
from maxent_eda.report.figures.grid import Drawn
from maxent_eda.report.figures.series import add_legend, plot_curve, series_of
from maxent_eda.report.figures.style import GREY, NARROW, new_figure, rule_lightly
from maxent_eda.report.points import PointResults

_STEPS = 300


def draw_ecdf(all_points: Sequence[PointResults]) -> Drawn:
    """Draw the share of targets reached against evaluations.

    The targets are all values between a point's worst and best bound of fitness. The mean is over the points
    whose bounds are known, of which there must be one. An algorithm that any of them lacks is not drawn.
    """
    points = [point for point in all_points if point.has("aocc")]
    caption = "The ECDF, whose targets are all values between the AOCC's bounds. All points weigh the same."
    note = ""
    if len(points) < len(all_points):
        left_out = dict.fromkeys(point.names.problem for point in all_points if not point.has("aocc"))
        note = (
            f"Over {len(points):,} of {len(all_points):,} {point_noun(all_points)}s. "
            f"Left out, for lack of bounds: {first_few(list(left_out))}."
        )
        caption += f" {note} `report.bounds` sets them, unless the objective is noisy."
    budgets = [point.terms.budget for point in points]
    evaluations = np.geomspace(1, max(budgets), _STEPS)
    series = {
        label: each
        for label, each in series_of(points).items()
        if all(label in point.by_label for point in points)
    }
    width = points[0].view.width
    with new_figure(size=(width, 3.4 if width >= NARROW else 2.3)) as (figure, [axes]):
        for label, each in series.items():
            plot_curve(axes, evaluations, aggregated_ecdf(points, label, evaluations), each)
        if min(budgets) < max(budgets):
            axes.axvline(min(budgets), color=GREY, linewidth=0.5, zorder=1)
            top = axes.get_xaxis_transform()
            axes.annotate(
                "smallest budget", (min(budgets), 1), (0, 2), top, "offset points", ha="right", color=GREY
            )
            caption += " Beyond its budget, a point counts with what it had reached."
        mark_log_evaluations(axes, max(budgets), ticks=7 if width >= NARROW else 5)
        axes.set(ylim=(0, 1.02), xlabel="Evaluations", ylabel="Share of targets reached")
        rule_lightly(axes)
        add_legend(figure, series.values())
    return Drawn(figure, "Targets reached", caption, note)


def aggregated_ecdf(points: Sequence[PointResults], label: str, evaluations: Floats) -> Floats:
    """Return the share of targets that the algorithm `label` has reached after each of `evaluations`.

    That is how far its best value has come from a point's worst bound of fitness (0) to its best (1),
    averaged over trials and points. Every point must have the algorithm and known bounds. A point's curve is
    interpolated between its checkpoints, and keeps its last value beyond its budget.
    """
    curves = [point.by_label[label].curve for point in points]
    shares = [np.interp(np.log(evaluations), np.log(curve.evaluations), curve.progress) for curve in curves]
    return np.asarray(np.mean(shares, axis=0))

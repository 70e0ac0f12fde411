"""Which figures a run gets."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from maxent_eda.core.errors import notices
from maxent_eda.report.figures.curves import draw_curves
from maxent_eda.report.figures.ecdf import draw_ecdf
from maxent_eda.report.figures.entropy import draw_entropy, labels_with_entropy
from maxent_eda.report.figures.grid import evenly_spaced, omitted_panels
from maxent_eda.report.figures.panels import split_into_panels
from maxent_eda.report.figures.quantity import choose_quantity, marker_sentence
from maxent_eda.report.figures.ranks import draw_ranks
from maxent_eda.report.figures.rows import draw_rows
from maxent_eda.report.figures.scaling import draw_scaling
from maxent_eda.report.figures.series import MAX_SERIES
from maxent_eda.report.figures.sweep import draw_sweep
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults


class Drawn(NamedTuple):
    """A figure that was saved, and what the page says about it."""

    stem: Path  # its path without `.png` or `.pdf`
    title: str
    caption: str


def draw_figures(results: StudyResults, folder: Path) -> list[Drawn]:
    """Save each figure that applies to these results into the folder. List them, the main one first."""
    points = results.points
    if any(len(point.algorithms) > MAX_SERIES for point in points):
        notices.warning("Plots show only the first %d algorithms; the tables have all.", MAX_SERIES)
    figures = [_draw_main(points, folder / "figure")]
    if results.has_solved_sizes:
        figures.append(Drawn(folder / "scaling", "Scaling", draw_scaling(results, folder / "scaling")))
    if results.ranking:
        figures.append(
            Drawn(folder / "ranks", "Mean ranks", draw_ranks(results.ranking, points, folder / "ranks"))
        )
    if len([point for point in points if point.has("aocc")]) > 1:  # The ECDF of one would repeat its curves.
        figures.append(Drawn(folder / "ecdf", "Targets reached", draw_ecdf(points, folder / "ecdf")))
    if "entropy" in results.record and any(map(labels_with_entropy, points)):
        figures.append(Drawn(folder / "entropy", "Diversity", draw_entropy(points, folder / "entropy")))
    return figures


def _draw_main(points: Sequence[PointResults], stem: Path) -> Drawn:
    """Save the main figure as `stem`.png and .pdf, and return its path, title and caption.

    A single point gets its curves. Several get their final results along a swept key or, if only the problem
    varies, in a panel for each problem.
    """
    if len(points) == 1:
        return Drawn(stem, "Curves", draw_curves(points[0], stem))
    all_panels = split_into_panels(points)
    panels = evenly_spaced(all_panels)
    caption = marker_sentence([choose_quantity(panel.points) for panel in panels])
    if any(panel.is_pooled for panel in panels):
        caption += (
            " Results are averaged over the keys that a panel does not name, and then have no interval."
        )
    caption += " Bars, where drawn, are 95% intervals."
    if any(panel.key for panel in panels):
        draw_sweep(panels, stem)
        return Drawn(stem, "Sweep", caption + omitted_panels(len(all_panels), "panels"))
    draw_rows(panels, stem)
    caption += f" The vertical line marks {points[0].baseline.label}."
    return Drawn(stem, "Results by problem", caption + omitted_panels(len(all_panels), "problems"))

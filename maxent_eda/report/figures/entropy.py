"""The figure of the diversity of the strings that each algorithm tries, against evaluations."""

from collections.abc import Sequence

import numpy as np

from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.report.figures.axis import mark_evaluations
from maxent_eda.report.figures.grid import Drawn, evenly_spaced, omitted_panels, point_grid
from maxent_eda.report.figures.series import add_legend, plot_curve, series_of
from maxent_eda.report.figures.style import rule_lightly
from maxent_eda.report.points import PointResults


def labels_with_entropy(point: PointResults) -> list[str]:
    return [each.label for each in point.algorithms if not np.isnan(each.curve.entropy).all()]


def draw_entropy(all_points: Sequence[PointResults]) -> Drawn:
    """Draw the strings' entropy per locus against evaluations.

    Each point that recorded entropy gets a panel, or an evenly spaced choice of them if they are too many.
    There must be at least one.
    """
    series = series_of(all_points)
    points = [point for point in all_points if labels_with_entropy(point)]
    shown = evenly_spaced(points)
    top = max(_most_entropy(point.settings.alphabet) for point in points)
    with point_grid(shown, sharey=True) as grid:
        for axes, point in zip(grid.axes, shown, strict=True):
            recorded = labels_with_entropy(point)
            for label, each in series.items():
                if label in recorded:
                    curve = point.by_label[label].curve
                    is_known = ~np.isnan(curve.entropy)
                    plot_curve(axes, curve.recorded_at[is_known], curve.entropy[is_known], each)
            axes.set_ylim(-0.02 * top, 1.02 * top)
            axes.set_yticks([0, 0.5, 1] if top <= 1 else range(int(top) + 1))
            mark_evaluations(axes, point.terms.budget, min(6, grid.letters // 7))
            rule_lightly(axes)
        grid.title_x_axes(["Evaluations"] * len(shown))
        drawn = {label for point in shown for label in labels_with_entropy(point)}
        add_legend(grid.figure, (each for label, each in series.items() if label in drawn))
        grid.title_y_axes(["Entropy per locus (bits)"])
    caption = (
        "The entropy per locus of each batch of strings, averaged over the trials that are still running: "
        "1 for random bits, 0 for identical strings. An algorithm that tries one string at a time has none."
        + omitted_panels(len(points), "points")
    )
    return Drawn(grid.figure, "Diversity", caption)


def _most_entropy(alphabet: SpaceAlphabet) -> float:
    """Return the entropy per locus of random strings, in bits."""
    sizes = Space(len(alphabet) if isinstance(alphabet, tuple) else 1, alphabet).sizes
    return float(np.log2(sizes).mean())

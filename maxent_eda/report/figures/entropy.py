"""The figure of the diversity of the strings that each algorithm tries, against evaluations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.report.display import tick_count_text
from maxent_eda.report.figures.grid import evenly_spaced, omitted_panels, panel_grid
from maxent_eda.report.figures.series import add_legend, plot_curve, series_names
from maxent_eda.report.figures.style import rule_lightly, save_figure
from maxent_eda.report.points import PointResults


def labels_with_entropy(point: PointResults) -> list[str]:
    return [each.label for each in point.algorithms if not np.isnan(each.curve.entropy).all()]


def draw_entropy(all_points: Sequence[PointResults], stem: Path) -> str:
    """Save the strings' entropy per locus against evaluations as `stem`.png and .pdf. Return its caption.

    Each point that recorded entropy gets a panel, or an evenly spaced choice of them if they are too many.
    There must be at least one.
    """
    names = series_names(all_points)
    points = [point for point in all_points if labels_with_entropy(point)]
    shown = evenly_spaced(points)
    top = max(_most_entropy(point.settings.alphabet) for point in points)
    with panel_grid([point.names.point for point in shown], sharey=True) as grid:
        for axes, point in zip(grid.axes, shown, strict=True):
            recorded = labels_with_entropy(point)
            for index, label in enumerate(names):
                if label in recorded:
                    curve = point.by_label[label].curve
                    is_known = ~np.isnan(curve.entropy)
                    plot_curve(axes, curve.recorded_at[is_known], curve.entropy[is_known], index, len(names))
            axes.set(xlim=(0, None), ylim=(-0.02 * top, 1.02 * top))
            axes.set_yticks([0, 0.5, 1] if top <= 1 else range(int(top) + 1))
            axes.locator_params(axis="x", nbins=min(6, grid.letters // 7), integer=True, steps=[1, 2, 5, 10])
            axes.xaxis.set_major_formatter(lambda count, _: tick_count_text(count))
            rule_lightly(axes)
        for lowest in grid.axes[-grid.columns :]:
            lowest.set_xlabel("Evaluations")
        add_legend(grid.figure, names, {label for point in shown for label in labels_with_entropy(point)})
        grid.title_y_axes(["Entropy per locus (bits)"])
        save_figure(grid.figure, stem)
    return (
        "The entropy per locus of each batch of strings, averaged over the trials that are still running: "
        "1 for random bits, 0 for identical strings. An algorithm that tries one string at a time has none."
        + omitted_panels(len(points), "points")
    )


def _most_entropy(alphabet: SpaceAlphabet) -> float:
    """Return the entropy per locus of random strings, in bits."""
    sizes = Space(len(alphabet) if isinstance(alphabet, tuple) else 1, alphabet).sizes
    return float(np.log2(sizes).mean())

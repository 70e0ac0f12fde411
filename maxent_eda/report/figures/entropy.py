"""The diversity of the strings that each algorithm tries, against evaluations."""

from pathlib import Path

import numpy as np

from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.report.figures.axis import count_label
from maxent_eda.report.figures.grid import evenly_spaced, panel_grid
from maxent_eda.report.figures.series import add_legend, plot_curve
from maxent_eda.report.figures.style import rule_lightly, save_figure
from maxent_eda.report.points import PointResults


def with_entropy(point: PointResults) -> list[str]:
    """The labels of the algorithms whose entropy was recorded."""
    return [each.label for each in point.algorithms if not np.isnan(each.curve.entropy).all()]


def draw_entropy(points: dict[str, PointResults], names: dict[str, str], stem: Path) -> None:
    """A panel for each point, by title."""
    titles, drawn = evenly_spaced(list(points)), set()
    top = max(_most_entropy(point.settings.alphabet) for point in points.values())
    with panel_grid(titles, sharey=True) as grid:
        for place, (axes, title) in enumerate(zip(grid.axes, titles, strict=True)):
            point = points[title]
            labels = with_entropy(point)
            drawn.update(labels)
            for index, label in enumerate(names):
                if label in labels:
                    curve = point.by_label[label].curve
                    is_known = ~np.isnan(curve.entropy)
                    plot_curve(axes, curve.evaluations[is_known], curve.entropy[is_known], index, len(names))
            axes.set(xlim=(0, None), ylim=(-0.02 * top, 1.02 * top))
            axes.set_yticks([0, 0.5, 1] if top <= 1 else range(int(top) + 1))
            axes.locator_params(axis="x", nbins=min(6, grid.letters // 7), integer=True, steps=[1, 2, 5, 10])
            axes.xaxis.set_major_formatter(lambda count, _: count_label(count))
            if place + grid.columns >= len(titles):
                axes.set_xlabel("Evaluations")
            rule_lightly(axes)
        add_legend(grid.figure, names, drawn)
        grid.title_vertical(["Entropy per locus (bits)"])
        save_figure(grid.figure, stem)


def _most_entropy(alphabet: SpaceAlphabet) -> float:
    sizes = Space(len(alphabet) if isinstance(alphabet, tuple) else 1, alphabet).sizes
    return float(np.log2(sizes).mean())

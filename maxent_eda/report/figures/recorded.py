"""The figure of one name in a study's `record`, against evaluations: the entropy, or a class's attribute."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.report.figures.axis import mark_evaluations
from maxent_eda.report.figures.grid import Drawn, evenly_spaced, omitted_panels, point_grid
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import add_legend, plot_curve, series_of
from maxent_eda.report.figures.style import rule_lightly
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults

Lines = dict[str, tuple[Ints, Floats]]  # by an algorithm's label: evaluations, and the mean at each

_ENTROPY_CAPTION = (
    "The entropy per locus of each batch of strings, averaged over the trials that are still running: "
    "1 for random bits, 0 for identical strings. An algorithm that tries one string at a time has none."
)


def recorded_lines(results: StudyResults, name: str) -> dict[PointResults, Lines]:
    """Return the known means of a name in `record`, without the algorithms and points that have none."""
    lines: dict[PointResults, Lines] = {}
    for point in results.points:
        for label, algorithm in point.by_label.items():
            means = algorithm.curve.recorded(name, results.record)
            is_known = np.isfinite(means)
            if is_known.any():
                lines.setdefault(point, {})[label] = algorithm.curve.recorded_at[is_known], means[is_known]
    return lines


def draw_recorded(results: StudyResults, name: str) -> Drawn:
    """Draw a name in `record` against evaluations. Some algorithm must have values of it.

    Each point that has some gets a panel, or an evenly spaced choice of them if they are too many.
    """
    series = series_of(results.points)
    lines = recorded_lines(results, name)
    points = evenly_spaced(list(lines))
    is_entropy = name == "entropy"
    all_means = [means for point in points for _, means in lines[point].values()]
    scale = AxisScale() if is_entropy else AxisScale.of(all_means)
    with point_grid(points, sharey=is_entropy) as grid:
        for axes, point in zip(grid.axes, points, strict=True):
            for label, (evaluations, means) in lines[point].items():
                if label in series:
                    plot_curve(axes, evaluations, scale.place(means), series[label])
            axes.locator_params(axis="y", nbins=4)
            mark_evaluations(axes, point.terms.budget, min(6, grid.letters // 7))
            rule_lightly(axes)
        if is_entropy:
            _mark_entropy(grid.axes[0], points)
        grid.title_x_axes(["Evaluations"] * len(points))
        drawn = {label for point in points for label in lines[point]}
        add_legend(grid.figure, (each for label, each in series.items() if label in drawn))
        grid.title_y_axes(["Entropy per locus (bits)" if is_entropy else scale.title(f"Mean {name}")])
    omitted = omitted_panels(len(lines), "points")
    if is_entropy:
        return Drawn(grid.figure, "Diversity", _ENTROPY_CAPTION + omitted)
    caption = f"The attribute {name} after each batch, averaged over the trials that are still running."
    return Drawn(grid.figure, f"Recorded {name}", caption + omitted)


def _mark_entropy(axes: Axes, points: Sequence[PointResults]) -> None:
    """Make the y axis go from 0 to the entropy of random strings."""
    top = max(_most_entropy(point.settings.alphabet) for point in points)
    axes.set_ylim(-0.02 * top, 1.02 * top)
    axes.set_yticks([0, 0.5, 1] if top <= 1 else range(int(top) + 1))


def _most_entropy(alphabet: SpaceAlphabet) -> float:
    """Return the entropy per locus of random strings, in bits."""
    sizes = Space(len(alphabet) if isinstance(alphabet, tuple) else 1, alphabet).sizes
    return float(np.log2(sizes).mean())

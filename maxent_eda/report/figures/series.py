"""Algorithms as the series of a figure: how many are drawn, their names, and the legend."""

import math
from collections.abc import Container, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from maxent_eda.report.figures.style import series_style, wrapped
from maxent_eda.report.labels import told_apart
from maxent_eda.report.points import PointResults, algorithm_names

MAX_SERIES = 60
_MARKER_SPACING = 0.2  # along a curve, as a share of the panel's diagonal
_LABEL_LETTERS = 34  # per line


def series_names(points: Sequence[PointResults]) -> dict[str, str]:
    """Return the wrapped name of each algorithm that is drawn, by label. Its place decides its style."""
    names = dict(list(algorithm_names(points).items())[:MAX_SERIES])
    return dict(zip(names, told_apart(wrapped(name, _LABEL_LETTERS) for name in names.values()), strict=True))


def plot_curve(axes: Axes, x: ArrayLike, y: ArrayLike, index: int, count: int, markers: bool = True) -> None:
    """Draw the line of series `index` out of `count`. Markers are staggered, so that equal curves show."""
    markers = markers and bool(np.isfinite(y).any())  # matplotlib cannot space markers along an empty line.
    spacing = ((index + 0.5) / count * _MARKER_SPACING, _MARKER_SPACING) if markers else None
    axes.plot(x, y, markevery=spacing, **series_style(index, markers))


def add_legend(figure: Figure, names: dict[str, str], drawn: Container[str] | None = None) -> None:
    """Make the figure taller, and put a legend along its bottom in as few rows as fit.

    `names` has the name of every series by label, and the i-th gets `series_style(i)`. If `drawn` is given,
    only its labels are listed.
    """
    shown = {index: names[label] for index, label in enumerate(names) if drawn is None or label in drawn}
    lines = [Line2D([], [], **series_style(index)) for index in shown]
    texts = list(shown.values())
    one_column = figure.legend(lines, texts, borderpad=1)  # The padding stands for the gap between columns.
    most_columns = max(1, int(figure.bbox.width / one_column.get_window_extent().width))
    one_column.remove()
    rows = math.ceil(len(texts) / most_columns)
    legend = figure.legend(lines, texts, loc="outside lower center", ncols=math.ceil(len(texts) / rows))
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)

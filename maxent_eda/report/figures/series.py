"""Algorithms as series: how many are drawn, their names, and the legend."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from maxent_eda.report.figures.style import series_style, wrapped
from maxent_eda.report.labels import marked, told_apart
from maxent_eda.report.points import PointResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SERIES = 60
_LABEL_LETTERS = 34  # per line


def drawn_part(point: PointResults) -> PointResults:
    return replace(point, algorithms=point.algorithms[:MAX_SERIES])


def series_names(points: Sequence[PointResults]) -> dict[str, str]:
    """What a figure calls each algorithm, by label."""
    labels = dict.fromkeys(algorithm.label for point in points for algorithm in point.algorithms)
    told = {label for point in points for label in point.settings.told_blocks}
    names = (marked(label, label in told) for label in labels)
    return dict(zip(labels, told_apart(wrapped(name, _LABEL_LETTERS) for name in names), strict=True))


def add_legend(figure: "Figure", names: Sequence[str]) -> None:
    """Make the figure taller, and put the legend along its bottom in as few rows as fit."""
    from matplotlib.lines import Line2D

    keys = [Line2D([], [], **series_style(index)) for index in range(len(names))]
    one_column = figure.legend(keys, names, borderpad=1)  # The padding stands for the gap between columns.
    fitting = max(1, int(figure.bbox.width / one_column.get_window_extent().width))
    one_column.remove()
    rows = math.ceil(len(names) / fitting)
    legend = figure.legend(keys, names, loc="outside lower center", ncols=math.ceil(len(names) / rows))
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)

"""Algorithms as the series of a figure: how many are drawn, their names and styles, and the legend."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from maxent_eda.config.reporting import Style
from maxent_eda.report.figures.lettering import wrapped
from maxent_eda.report.figures.style import COLOURS, MARKERS, series_style
from maxent_eda.report.labels import told_apart
from maxent_eda.report.points import PointResults, algorithm_names

MAX_SERIES = 60
_MARKER_SPACING = 0.2  # along a curve, as a share of the panel's diagonal
_SMALL_PANEL = 1.6  # inches wide. Its markers are smaller, and twice as far apart.
_LABEL_LETTERS = 34  # per line


class Series(NamedTuple):
    """How one algorithm looks."""

    name: str  # wrapped and escaped for matplotlib
    style: dict[str, Any]  # keywords for matplotlib's `plot`
    place: float  # among the series that are drawn, between 0 and 1

    @property
    def as_line(self) -> dict[str, Any]:
        """The style without markers. It has a line even if the user gave it none."""
        return _with_default(self.style, "linestyle", "-") | {"marker": "none"}

    @property
    def as_markers(self) -> dict[str, Any]:
        return as_markers(self.style)


def as_markers(style: dict[str, Any]) -> dict[str, Any]:
    """Return a style without its line. It has markers even if the user gave it none."""
    return _with_default(style, "marker", "o") | {"linestyle": "none"}


def series_of(points: Sequence[PointResults], letters: int = _LABEL_LETTERS) -> dict[str, Series]:
    """Return the series of each algorithm that is drawn, by label, with names in lines of about `letters`."""
    given = points[0].view.styles
    styles = _styles(given)
    names = {}
    for label, shown in list(algorithm_names(points).items())[:MAX_SERIES]:
        name = given[label].name
        names[label] = wrapped(name + shown.removeprefix(label) if name else shown, letters, bool(name))
    return {
        label: Series(name, styles[label], (index + 0.5) / len(names))
        for index, (label, name) in enumerate(zip(names, told_apart(names.values()), strict=True))
    }


def _styles(given: dict[str, Style]) -> dict[str, dict[str, Any]]:
    """Return the keywords for `plot` of every algorithm of the study, so that none depends on what is shown.

    What the user left open follows the config's order, and avoids the colours and markers that they chose.
    """
    chosen = {label: style.model_dump(exclude={"name"}, exclude_none=True) for label, style in given.items()}
    taken = {to_hex(style.color).upper() for style in given.values() if style.color}
    taken |= {style.marker for style in given.values() if style.marker}
    styles = {label: series_style(index) | chosen[label] for index, label in enumerate(given)}
    for key, choices in (("color", COLOURS), ("marker", MARKERS)):
        free = [choice for choice in choices if choice not in taken] or choices
        for index, label in enumerate(label for label in given if key not in chosen[label]):
            styles[label][key] = free[index % len(free)]
    return styles


def _with_default(style: dict[str, Any], key: str, default: str) -> dict[str, Any]:
    return style | {key: default} if style[key] == "none" else style


def plot_curve(axes: Axes, x: ArrayLike, y: ArrayLike, series: Series, markers: bool = True) -> None:
    """Draw the line of a series. Markers are staggered, so that equal curves show."""
    if markers and np.isfinite(y).any():  # matplotlib cannot space markers along an empty line.
        is_small = axes.bbox.width < _SMALL_PANEL * axes.figure.dpi
        spacing = 2 * _MARKER_SPACING if is_small else _MARKER_SPACING
        size = 3 if is_small else None
        axes.plot(x, y, markevery=(series.place * spacing, spacing), markersize=size, **series.style)
    else:
        axes.plot(x, y, **series.as_line)


def add_legend(figure: Figure, drawn: Iterable[Series]) -> None:
    """Make the figure taller, and put a legend of these series along its bottom in as few rows as fit."""
    series = list(drawn)
    lines = [Line2D([], [], **each.style) for each in series]
    texts = [each.name for each in series]
    one_column = figure.legend(lines, texts, borderpad=0.6)  # The padding stands for the gap between columns.
    most_columns = max(1, int(figure.bbox.width / one_column.get_window_extent().width))
    one_column.remove()
    rows = math.ceil(len(texts) / most_columns)
    legend = figure.legend(lines, texts, loc="outside lower center", ncols=math.ceil(len(texts) / rows))
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)

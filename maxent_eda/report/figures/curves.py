"""The figure of a run without a sweep: the curves, and beside them the final values close up."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.style import (
    GREY,
    PAGE_WIDTH,
    new_figure,
    plain,
    save_figure,
    series_style,
    told_apart,
)
from maxent_eda.report.points import PointResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SERIES = 60

# The page is laid out by hand, in inches, because a layout engine would draw everything twice more.
_LETTER_WIDTH = 0.068
_LINE_HEIGHT = 0.17
_LEGEND_KEY_WIDTH = 0.7
_LABEL_LETTERS = 34


def draw_curves(point: PointResults, stem: Path) -> None:
    labels = told_apart(series_label(outcome.label, [point]) for outcome in point.outcomes)
    legend = Legend(labels)
    lines = sum(label.count("\n") + 1 for label in labels)
    panel_height = max(2.3, _LINE_HEIGHT * (lines + 0.8 * len(labels)))
    final_ruler = AxisScale.of(outcome.best for outcome in point.outcomes)
    bottom = legend.height + 0.45 + _LINE_HEIGHT * (final_ruler != AxisScale())
    height = bottom + panel_height + 0.22
    with new_figure(1, 2, (PAGE_WIDTH, height), layout=None, width_ratios=(5, 3)) as (figure, axes):
        left = 0.35 + _LETTER_WIDTH * _plot_curves(axes[0], point)
        _plot_final_values(axes[1], point, labels, final_ruler)
        figure.subplots_adjust(left / PAGE_WIDTH, bottom / height, 0.965, 1 - 0.22 / height, wspace=0.12)
        legend.draw(figure)
        save_figure(figure, stem)


def drawn_part(point: PointResults) -> PointResults:
    return replace(point, outcomes=point.outcomes[:MAX_SERIES])


def series_label(label: str, points: Sequence[PointResults]) -> str:
    if any(label in point.settings.told_blocks for point in points):
        label += " (told the blocks)"
    return wrapped(label, _LABEL_LETTERS)


def wrapped(text: str, letters: int) -> str:
    """`plain(text)` on as many lines as it needs, up to four."""
    # A letter that no font has takes eight places, and splitting `plain`'s output could cut an escape in two.
    growth = max(1.0, len(plain(text)) / max(len(text), 1))
    lines = textwrap.wrap(text, max(4, round(letters / growth)))
    if len(lines) > 4:
        lines[2:-1] = ["…"]
    return plain("\n".join(lines))


class Legend:
    """A key to the series along the bottom of a figure, whose size is known before it is drawn."""

    def __init__(self, labels: Sequence[str], page_width: float = PAGE_WIDTH) -> None:
        self._labels = labels
        letters = max(len(line) for label in labels for line in label.split("\n"))
        fitting = max(1, int(page_width / (_LEGEND_KEY_WIDTH + _LETTER_WIDTH * letters)))
        rows = math.ceil(len(labels) / fitting)
        self._columns = math.ceil(len(labels) / rows)
        lines = np.array([label.count("\n") + 1 for label in labels])
        tallest = max(int(column.sum()) for column in np.array_split(lines, self._columns))
        self.height = 0.1 + _LINE_HEIGHT * tallest

    def draw(self, figure: "Figure") -> None:
        from matplotlib.lines import Line2D

        keys = [Line2D([], [], **series_style(index)) for index in range(len(self._labels))]
        figure.legend(keys, self._labels, loc="lower center", ncols=self._columns, borderaxespad=0.2)


def fitness_title(quantity: str, is_minimised: bool) -> str:
    return quantity + (" (lower is better)" if is_minimised else "")


def curves_ruler(point: PointResults) -> AxisScale:
    curves = [outcome.curve for outcome in point.outcomes]
    return AxisScale.of(
        [point.mean_optimum, *([each.best_mean, each.best_low, each.best_high] for each in curves)]
    )


def _plot_curves(axes: "Axes", point: PointResults) -> int:
    """Returns the room, in letters, that the vertical axis needs beside a title of one line."""
    count, ruler = len(point.outcomes), curves_ruler(point)
    for index, outcome in enumerate(point.outcomes):
        curve, style = outcome.curve, series_style(index)
        # Markers are staggered, so that curves that coincide can still be seen.
        step = max(1, len(curve.evaluations) // 6)
        first = (len(curve.evaluations) - 1 - index * step // count) % step
        mean, low, high = ruler.place([curve.best_mean, curve.best_low, curve.best_high])
        axes.plot(curve.evaluations, mean, markevery=(first, step), **style)
        axes.fill_between(curve.evaluations, low, high, color=style["color"], alpha=0.2, linewidth=0)
    if point.knows_optima:
        optimum = float(ruler.place(point.mean_optimum))
        axes.axhline(optimum, color=GREY, linewidth=0.7, linestyle=(0, (8, 3)))
        name = "optimum" if point.design.instances == 1 else "mean optimum"
        _write_above(axes, name, optimum, (4, 0.5), GREY)
        axes.margins(y=0.07)
    axes.set_xlim(0, point.settings.evaluations * 1.015)
    axes.locator_params(axis="x", nbins=6, integer=True)
    axes.set_xlabel("Evaluations")
    # A lower-case "fi" is a ligature, for which the PDF would embed the font again, at a cost of 0.1 s.
    axes.set_ylabel(ruler.title(fitness_title("Fitness, best so far", point.settings.minimize)))
    trials = point.design.trials
    numbers = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    _title(axes, "(a) One trial" if trials == 1 else f"(a) Mean of {trials:,} trials, with 95% bands")
    return max(map(len, numbers)) + 2 * axes.get_ylabel().count("\n")


def _plot_final_values(axes: "Axes", point: PointResults, labels: Sequence[str], ruler: AxisScale) -> None:
    depth = 0.0  # in lines of text, from the top
    for index, (outcome, label) in enumerate(zip(point.outcomes, labels, strict=True)):
        (mean, low, high), style = ruler.place(outcome.best), series_style(index)
        depth += label.count("\n") + 1.8
        text = label if math.isfinite(mean) else f"{label}: {mean}"
        _write_above(axes, text, depth, (0, 4), "black")
        axes.axhline(depth, color="#dddddd", linewidth=0.5, zorder=0)
        axes.plot([low, high], [depth, depth], color=style["color"], marker="|", markersize=5)
        axes.plot([mean], [depth], **style)
    axes.set_ylim(depth + 0.8, 0.3)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(ruler.title("Fitness, with 95% interval" if point.design.trials > 1 else "Fitness"))
    _title(axes, f"(b) After {point.settings.evaluations:,} evaluations")


def _write_above(axes: "Axes", text: str, height: float, offset: tuple[float, float], colour: str) -> None:
    left_edge = axes.get_yaxis_transform()
    axes.annotate(text, (0, height), offset, left_edge, "offset points", va="bottom", color=colour)


def _title(axes: "Axes", text: str) -> None:
    has_multiplier = bool(axes.yaxis.get_major_formatter().get_offset())  # such as 1e9, above the axis
    # With `y` given, matplotlib does not measure every tick label to place the title.
    axes.set_title(text, loc="left", x=0.1 if has_multiplier else 0, y=1.0)

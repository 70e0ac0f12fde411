"""The layout of figures that have many panels."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maxent_eda.report.figures.lettering import LETTERS_PER_INCH, wrapped
from maxent_eda.report.figures.style import NARROW, new_figure
from maxent_eda.report.labels import short_keys, told_apart
from maxent_eda.report.points import PointResults

MAX_PANELS = 30
_ROW_HEIGHTS = {1: 3.0, 2: 2.0, 3: 2.0}  # in inches, by the number of rows
_LEAST_ROW_HEIGHT = 1.6  # for more rows
_NARROW_HEIGHTS = {1: 2.3, 2: 1.5}  # the same in a narrow figure
_LEAST_NARROW_HEIGHT = 1.15

T = TypeVar("T")


class Drawn(NamedTuple):
    """A figure, and what the page says about it."""

    figure: Figure
    title: str
    caption: str
    note: str = ""  # what a reader must know even without the caption. It goes above the figure.


class PanelGrid(NamedTuple):
    figure: Figure
    axes: list[Axes]  # row by row
    columns: int
    letters: int  # About this many letters fit across a panel.
    height: float  # in inches, without a legend

    @property
    def row_height(self) -> float:
        return self.height / math.ceil(len(self.axes) / self.columns)

    def title_x_axes(self, titles: Sequence[str]) -> None:
        """Title each panel's x axis, or only those at the bottom if the titles are all the same."""
        first = -self.columns if len(set(titles)) == 1 else 0
        for axes, title in zip(self.axes[first:], titles[first:], strict=True):
            axes.set_xlabel(wrapped(title, self.letters))

    def title_y_axes(self, titles: Sequence[str]) -> None:
        """Give each panel's y axis its title, or the figure a single one if the titles are all the same.

        `titles` has a title for each panel, row by row, or a single one for all.
        """
        if len(set(titles)) == 1:
            middle = 1 - self.height / 2 / self.figure.get_figheight()
            self.figure.supylabel(fitted(titles[0], self.height), y=middle, fontsize="medium")
        else:
            for axes, title in zip(self.axes, titles, strict=True):
                axes.set_ylabel(fitted(title, self.row_height))


@contextmanager
def panel_grid(
    titles: Sequence[str],
    width: float,
    row_height: float | None = None,
    columns: int | None = None,
    least_letters: int = 20,
    margin_letters: int = 0,
    sharey: bool = False,
) -> Iterator[PanelGrid]:
    """Open, for a `with` block, a figure that is `width` inches wide, with a panel for each of `titles`.

    `row_height` is in inches. It and `columns` by default suit the number of panels. There are fewer columns
    if a panel would be under `least_letters` wide. `margin_letters` is the room that labels take at the left,
    in letters. `sharey` gives all panels one y axis. The caller must draw inside the block.
    """
    count = len(titles)
    room = round(width * LETTERS_PER_INCH) - margin_letters
    columns = max(1, min(count, columns or _suited_columns(count), room // least_letters))
    rows = math.ceil(count / columns)
    letters = room // columns
    distinct = dict.fromkeys(titles)
    texts = told_apart(wrapped(short_keys(title), letters - 2) for title in distinct)
    shown = dict(zip(distinct, texts, strict=True))
    if width >= NARROW:
        height = rows * (row_height or _ROW_HEIGHTS.get(rows, _LEAST_ROW_HEIGHT))
    else:
        height = rows * (row_height or _NARROW_HEIGHTS.get(rows, _LEAST_NARROW_HEIGHT))
    height += 0.13 * rows * max(title.count("\n") for title in shown.values())
    with new_figure(rows, columns, (width, height), sharey=sharey) as (figure, all_axes):
        for axes, title in zip(all_axes, titles, strict=False):
            axes.tick_params(labelsize=7 if letters < 20 else "medium")
            # Without `y`, matplotlib measures every tick label.
            axes.set_title(shown[title], y=1.0, fontsize=7 if letters < 20 else "medium", pad=4)
        for unused in all_axes[count:]:
            unused.remove()
        yield PanelGrid(figure, all_axes[:count], columns, letters, height)


def point_grid(points: Sequence[PointResults], sharey: bool = False) -> AbstractContextManager[PanelGrid]:
    """Open a `panel_grid` with a panel for each point. Where they fit, each problem gets a row."""
    titles = [point.names.point for point in points]
    width = points[0].view.width
    per_problem = set(Counter(point.names.problem for point in points).values())
    row = per_problem.pop() if len(per_problem) == 1 else 0
    if 1 < row < len(points) and row <= 5:
        return panel_grid(titles, width, columns=row, least_letters=15, sharey=sharey)
    return panel_grid(titles, width, sharey=sharey)


def fitted(title: str, inches: float) -> str:
    """Return the title of an axis with each of its lines wrapped to that length."""
    return "\n".join(wrapped(line, round(1.15 * inches * LETTERS_PER_INCH)) for line in title.splitlines())


def _suited_columns(count: int) -> int:
    """Return the number of columns that makes a grid of `count` panels nearly square, and at most 5."""
    if count <= 9:
        return 2 if count == 4 else 3
    return 4 if count <= 20 else 5


def evenly_spaced(items: Sequence[T], most: int = MAX_PANELS) -> list[T]:
    """Return all the items, or `most` of them that are evenly spaced from the first to the last."""
    return [items[index] for index in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def omitted_panels(count: int, things: str) -> str:
    """Return a sentence to append to a caption if not all `count` things got a panel, and else nothing."""
    return f" These are {MAX_PANELS} of {count:,} {things}, evenly spaced." if count > MAX_PANELS else ""

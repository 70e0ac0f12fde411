"""The layout of figures that have many panels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maxent_eda.report.figures.style import PAGE_WIDTH, new_figure, wrapped
from maxent_eda.report.labels import told_apart

MAX_PANELS = 30
PAGE_LETTERS = 96  # About this many letters fit across the page.
_ROW_HEIGHTS = {1: 3.0, 2: 2.0, 3: 2.0, 4: 2.0}  # in inches, by the number of rows
_LEAST_ROW_HEIGHT = 1.6  # for more rows

T = TypeVar("T")


class PanelGrid(NamedTuple):
    figure: Figure
    axes: list[Axes]  # row by row
    columns: int
    letters: int  # About this many letters fit across a panel.
    height: float  # in inches, without a legend

    def title_y_axes(self, titles: Sequence[str]) -> None:
        """Give each panel's y axis its title, or the figure a single one if the titles are all the same.

        `titles` has a title for each panel, row by row, or a single one for all.
        """
        if len(set(titles)) == 1:
            middle = 1 - self.height / 2 / self.figure.get_figheight()
            self.figure.supylabel(titles[0], y=middle, fontsize="medium")
        else:
            for axes, title in zip(self.axes, titles, strict=True):
                axes.set_ylabel(title)


@contextmanager
def panel_grid(
    titles: Sequence[str],
    row_height: float | None = None,
    most_columns: int = 4,
    margin_letters: int = 0,
    sharey: bool = False,
) -> Iterator[PanelGrid]:
    """Open, for a `with` block, a figure as wide as the page with a titled panel for each of `titles`.

    `row_height` is in inches, and by default suits the number of rows. `margin_letters` is the room that
    labels take at the left of the page, in letters. `sharey` gives all panels one y axis. A row has at most
    `most_columns` panels. The caller must draw and save inside the block.
    """
    count = len(titles)
    columns = min(count, most_columns, _suited_columns(count))
    rows = math.ceil(count / columns)
    letters = (PAGE_LETTERS - margin_letters) // columns
    distinct = dict.fromkeys(titles)
    shown = dict(zip(distinct, told_apart(wrapped(title, letters) for title in distinct), strict=True))
    height = rows * (row_height or _ROW_HEIGHTS.get(rows, _LEAST_ROW_HEIGHT))
    height += 0.13 * rows * max(title.count("\n") for title in shown.values())
    with new_figure(rows, columns, (PAGE_WIDTH, height), sharey=sharey) as (figure, all_axes):
        for axes, title in zip(all_axes, titles, strict=False):
            # Without `y`, matplotlib measures every tick label.
            axes.set_title(shown[title], y=1.0, fontsize=7 if columns > 4 else "medium", pad=4)
        for unused in all_axes[count:]:
            unused.remove()
        yield PanelGrid(figure, all_axes[:count], columns, letters, height)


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

"""The critical-difference diagram.

See Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets".
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_eda.report.across import Ranking
from maxent_eda.report.display import p_phrase
from maxent_eda.report.figures.style import PAGE_WIDTH, new_figure, save_figure, series_style, shifted
from maxent_eda.stats.intervals import LEVEL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Depths below the axis of ranks, in inches
_BAR_STEP, _LINE_HEIGHT, _ABOVE = 0.08, 0.15, 0.65


def undivided_groups(ascending: Sequence[float], ranking: Ranking) -> list[tuple[int, int]]:
    """The first and last of each longest run of mean ranks that the tests do not tell apart."""
    # Nemenyi's test follows only on a significant Friedman test.
    reach = ranking.critical_difference if ranking.friedman_p < LEVEL else math.inf
    lasts = (np.searchsorted(ascending, np.add(ascending, reach), side="right") - 1).tolist()
    return [(first, last) for first, last in enumerate(lasts) if last > max([first, *lasts[:first]])]


def draw_ranks(ranking: Ranking, names: dict[str, str], stem: Path) -> None:
    means, count = ranking.mean_ranks, len(ranking.labels)
    labels = sorted((label for label in names if label in means), key=means.__getitem__)
    ascending = [means[label] for label in labels]
    groups = undivided_groups(ascending, ranking)
    half = math.ceil(len(labels) / 2)
    step = _LINE_HEIGHT * max(names[label].count("\n") + 1.2 for label in labels)
    top = _BAR_STEP * (len(groups) + 2.5)
    bottom = top + step * (half - 0.5)
    with new_figure(size=(PAGE_WIDTH, _ABOVE + bottom + 0.1)) as (figure, [axes]):
        for place, (label, mean) in enumerate(zip(labels, ascending, strict=True)):
            is_left = place < half
            depth = top + step * (place if is_left else len(labels) - 1 - place)
            _name_rank(axes, names[label], mean, depth, 1 if is_left else count, list(names).index(label))
        for row, (first, last) in enumerate(groups):
            overhang = count / 300  # so that a tie has a bar too
            ends, depth = [ascending[first] - overhang, ascending[last] + overhang], _BAR_STEP * (row + 1.5)
            axes.plot(ends, [depth, depth], color="black", linewidth=2.5, clip_on=False, zorder=3)
        axes.set(xlim=(1, count), ylim=(bottom, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 25))
        axes.xaxis.tick_top()
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        _draw_ruler(axes, ranking, count)
        save_figure(figure, stem)


def _name_rank(axes: "Axes", name: str, mean: float, depth: float, edge: int, index: int) -> None:
    style, side = series_style(index), -1 if edge == 1 else 1
    axes.plot([mean, mean, edge], [0, depth, depth], color=style["color"], linewidth=0.8, clip_on=False)
    axes.plot([edge], [depth], **style, clip_on=False)
    text = f"{name} ({mean:.2f})"
    axes.annotate(
        text,
        (edge, depth),
        (6 * side, 0),
        textcoords="offset points",
        ha="right" if side < 0 else "left",
        va="center",
        annotation_clip=False,
    )


def _draw_ruler(axes: "Axes", ranking: Ranking, count: int) -> None:
    """The critical difference above the axis: to scale, unless it is longer than the axis."""

    difference = ranking.critical_difference
    above = shifted(axes, axes.get_xaxis_transform(), 0, 22)
    if 1 + difference <= count:
        axes.plot([1, 1 + difference], [1, 1], "|-", color="black", transform=above, clip_on=False)
    axes.set_title(
        f"CD = {difference:.2f}, Friedman {p_phrase(ranking.friedman_p)}", loc="left", y=1.0, pad=28
    )
    axes.set_xlabel(f"Mean rank over {len(ranking.ranks):,} points (1 is best)")

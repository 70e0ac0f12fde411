"""The critical-difference diagram.

See Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets".
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from maxent_eda.report.display import p_phrase
from maxent_eda.report.figures.series import series_names
from maxent_eda.report.figures.style import PAGE_WIDTH, new_figure, save_figure, series_style, shifted
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import Ranking
from maxent_eda.stats.intervals import LEVEL

_BAR_STEP = 0.08  # inches between two thick bars
_LINE_HEIGHT = 0.15  # inches
_TITLES_HEIGHT = 0.65  # inches above the axis of ranks


def draw_ranks(ranking: Ranking, points: Sequence[PointResults], stem: Path) -> str:
    """Save the critical-difference diagram of `ranking` as `stem`.png and .pdf. Return its caption.

    `points` are those over which the algorithms were ranked.
    """
    names = series_names(points)
    means = ranking.mean_ranks
    count = len(means)
    labels = sorted((label for label in names if label in means), key=lambda label: means[label])
    ascending = [means[label] for label in labels]
    groups = undivided_groups(ascending, ranking)
    # The better half is named at the left, and the rest at the right. Depths are in inches below the axis.
    half = math.ceil(len(labels) / 2)
    step = _LINE_HEIGHT * max(names[label].count("\n") + 1.2 for label in labels)
    top = _BAR_STEP * (len(groups) + 2.5)
    bottom = top + step * (half - 0.5)
    with new_figure(size=(PAGE_WIDTH, _TITLES_HEIGHT + bottom + 0.1)) as (figure, [axes]):
        for place, label in enumerate(labels):
            end = (1, top + step * place) if place < half else (count, top + step * (len(labels) - 1 - place))
            _name_rank(axes, names[label], means[label], end, list(names).index(label))
        overhang = count / 300  # so that a tie has a bar too
        for row, (first, last) in enumerate(groups):
            ends = [ascending[first] - overhang, ascending[last] + overhang]
            axes.plot(
                ends, [_BAR_STEP * (row + 1.5)] * 2, color="black", linewidth=2.5, clip_on=False, zorder=3
            )
        axes.set(xlim=(1, count), ylim=(bottom, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 25))
        axes.xaxis.tick_top()
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        difference = ranking.critical_difference
        if 1 + difference <= count:
            above = shifted(axes, axes.get_xaxis_transform(), 0, 22)
            axes.plot([1, 1 + difference], [1, 1], "|-", color="black", transform=above, clip_on=False)
        axes.set_title(
            f"CD = {difference:.2f}, Friedman {p_phrase(ranking.friedman_p)}", loc="left", y=1.0, pad=28
        )
        axes.set_xlabel(f"Mean rank over {len(points):,} points (1 is best)")
        save_figure(figure, stem)
    return (
        "A thick bar joins algorithms that the ranks do not tell apart: those within Nemenyi's critical "
        "difference (CD), or all if Friedman's test finds nothing at the 5% level."
    )


def undivided_groups(ascending: Sequence[float], ranking: Ranking) -> list[tuple[int, int]]:
    """Return the first and last index of each longest run of mean ranks that no test tells apart."""
    # Nemenyi's test follows only on a significant Friedman test.
    reach = ranking.critical_difference if ranking.friedman_p < LEVEL else math.inf
    lasts = (np.searchsorted(ascending, np.add(ascending, reach), side="right") - 1).tolist()
    return [(first, last) for first, last in enumerate(lasts) if last > max([first, *lasts[:first]])]


def _name_rank(axes: Axes, name: str, mean_rank: float, end: tuple[int, float], index: int) -> None:
    """Draw a line from `mean_rank` on the top axis down and across to `end`, and write the name there.

    `end` is (x, y) in data coordinates: x is 1 for the left edge or the last rank for the right, and y is the
    depth below the axis. `index` is the algorithm's number for `series_style`.
    """
    edge, depth = end
    style = series_style(index)
    axes.plot(
        [mean_rank, mean_rank, edge], [0, depth, depth], color=style["color"], linewidth=0.8, clip_on=False
    )
    axes.plot([edge], [depth], **style, clip_on=False)
    axes.annotate(
        f"{name} ({mean_rank:.2f})",
        end,
        (-6 if edge == 1 else 6, 0),
        textcoords="offset points",
        ha="right" if edge == 1 else "left",
        va="center",
        annotation_clip=False,
    )

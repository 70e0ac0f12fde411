"""The critical-difference diagram.

See Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets".
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from maxent_eda.report.display import p_phrase
from maxent_eda.report.figures.grid import Drawn
from maxent_eda.report.figures.lettering import LETTERS_PER_INCH
from maxent_eda.report.figures.series import Series, series_of
from maxent_eda.report.figures.style import NARROW, new_figure, shifted
from maxent_eda.report.study import Ranking
from maxent_eda.stats.intervals import LEVEL

_BAR_STEP = 0.08  # inches between two thick bars
_LINE_HEIGHT = 0.15  # inches
_NARROW_LETTERS = 22  # in a line of a name
_TITLES_HEIGHT = 0.65  # inches above the axis of ranks


def draw_ranks(ranking: Ranking) -> Drawn:
    """Draw the critical-difference diagram."""
    points = ranking.points
    width = points[0].view.width
    series = series_of(points, round(0.33 * width * LETTERS_PER_INCH) if width >= NARROW else _NARROW_LETTERS)
    means = ranking.mean_ranks
    count = len(means)
    labels = sorted((label for label in series if label in means), key=lambda label: means[label])
    ascending = [means[label] for label in labels]
    groups = undivided_groups(ascending, ranking)
    # The better half is named at the left and the rest at the right, where a narrow figure names them all.
    half = math.ceil(len(labels) / 2) if width >= NARROW else 0
    # Depths are in inches below the axis. On either side, the rank that is nearest the edge is named first.
    top = _BAR_STEP * (len(groups) + 1.5)
    bottom = top
    name_at = {}
    for edge, side in ((1, labels[:half]), (count, labels[half:][::-1])):
        depth = top
        for label in side:
            height = _LINE_HEIGHT * (series[label].name.count("\n") + 1.2)
            name_at[label] = (edge, depth + height / 2)
            depth += height
        bottom = max(bottom, depth)
    with new_figure(size=(width, _TITLES_HEIGHT + bottom + 0.1)) as (figure, [axes]):
        for label in labels:
            _name_rank(axes, series[label], means[label], name_at[label])
        overhang = count / 300  # so that a tie has a bar too
        for row, (first, last) in enumerate(groups):
            ends = [ascending[first] - overhang, ascending[last] + overhang]
            axes.plot(
                ends, [_BAR_STEP * (row + 1.5)] * 2, color="black", linewidth=2.5, clip_on=False, zorder=3
            )
        axes.set(
            xlim=(1, count),
            ylim=(bottom, 0),
            yticks=[],
            xticks=range(1, count + 1, 1 + count // round(3.5 * width)),
        )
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
        figure.supxlabel(f"Mean rank over {len(points):,} points (1 is best)", fontsize="medium")
    caption = (
        "A thick bar joins algorithms that the ranks do not tell apart: those within Nemenyi's critical "
        "difference (CD), or all if Friedman's test finds nothing at the 5% level."
    )
    return Drawn(figure, "Mean ranks", caption)


def undivided_groups(ascending: Sequence[float], ranking: Ranking) -> list[tuple[int, int]]:
    """Return the first and last index of each longest run of mean ranks that no test tells apart."""
    # Nemenyi's test follows only on a significant Friedman test.
    reach = ranking.critical_difference if ranking.friedman_p < LEVEL else math.inf
    lasts = (np.searchsorted(ascending, np.add(ascending, reach), side="right") - 1).tolist()
    return [(first, last) for first, last in enumerate(lasts) if last > max([first, *lasts[:first]])]


def _name_rank(axes: Axes, series: Series, mean_rank: float, end: tuple[int, float]) -> None:
    """Draw a line from `mean_rank` on the top axis down and across to `end`, and write the name there.

    `end` is (x, y) in data coordinates: x is 1 for the left edge or the last rank for the right, and y is the
    depth below the axis.
    """
    edge, depth = end
    style = series.as_markers
    axes.plot(
        [mean_rank, mean_rank, edge], [0, depth, depth], color=style["color"], linewidth=0.8, clip_on=False
    )
    axes.plot([edge], [depth], **style, clip_on=False)
    axes.annotate(
        f"{series.name} ({mean_rank:.2f})",
        end,
        (-6 if edge == 1 else 6, 0),
        textcoords="offset points",
        ha="right" if edge == 1 else "left",
        va="center",
        annotation_clip=False,
    )

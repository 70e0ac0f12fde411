"""The axis along which final results are drawn, and logarithmic ticks."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from maxent_eda.compute.arrays import Floats
from maxent_eda.report.display import tick_count_text
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.units import Quantity
from maxent_eda.stats.intervals import Interval

Along = Literal["x", "y"]

_WIDE_RATIO = 12  # Gaps that differ by this factor get a logarithmic axis.
_LEAST_LOG_TICKS = 4  # With fewer, a reader would take it for a linear one.
_REACH = 5  # On a logarithmic axis, an interval is cut this factor beyond the outermost mean.
_MARGIN = 0.07  # as a share of the results' range
_STRIP = 0.14  # the width of the strip for infinite ERTs, as a share of that range
_LOWEST_DECADES = 6  # Gaps this many powers of ten below the largest are drawn next to 0.


class ResultAxis(NamedTuple):
    """Where results go on an axis that `set_up_axis` has prepared."""

    scale: AxisScale
    floor: float = -math.inf  # Intervals are cut here, and at the ceiling.
    ceiling: float = math.inf
    strip: float = math.nan  # where an infinite ERT is drawn

    def place(self, intervals: Sequence[Interval]) -> Floats:
        """Return the places of the means, and of their bars' low and high ends, as (3, intervals)."""
        mean, low, high = self.scale.place(intervals).T
        ends = np.clip([low, high], self.floor, self.ceiling)
        return np.array([np.where(mean == math.inf, self.strip, mean), *ends])


def set_up_axis(
    axes: Axes, along: Along, quantity: Quantity, intervals: Sequence[Interval], ticks: int
) -> ResultAxis:
    """Give the x or y axis the scale and limits that suit these results, with about `ticks` ticks.

    `intervals` has every (mean, low, high) of `quantity` that will be drawn. Expected running times, and gaps
    that differ widely, get a logarithmic axis. The returned object's `place` gives their coordinates.
    """
    values = np.array(intervals, float).reshape(-1, 3)
    if quantity == "evaluations":
        return _set_up_erts(axes, along, values, ticks)
    scale = AxisScale.of([values])
    values = scale.place(values)
    finite = values[np.isfinite(values[:, 0])]
    if quantity == "gap" and ticks >= _LEAST_LOG_TICKS and not scale.origin and _differ_widely(finite[:, 0]):
        return ResultAxis(scale, *_set_up_wide_gaps(axes, along, finite, ticks))
    axes.locator_params(axis=along, nbins=ticks, steps=[1, 2, 5, 10], min_n_ticks=2)
    drawn = values[np.isfinite(values)]
    if quantity == "gap" and drawn.size and not drawn.any():  # A margin would show gaps down to -1.
        _set_ticks(axes, along, {0.0: "0"}, (-_MARGIN, 1.0))
    elif drawn.size:
        size = np.ptp(drawn) if np.ptp(drawn) > 0 else abs(drawn[0])
        margin = _MARGIN * size if size > 0 else 1.0
        axes.set(**{f"{along}lim": (drawn.min() - margin, drawn.max() + margin)})
    return ResultAxis(scale)


def _differ_widely(gaps: Floats) -> bool:
    """Return whether no gap is negative, and the positive ones differ enough for a logarithmic axis."""
    positive = gaps[gaps > 0]
    return bool(positive.size > 1 and gaps.min() >= 0 and positive.max() >= _WIDE_RATIO * positive.min())


def _set_up_erts(axes: Axes, along: Along, erts: Floats, ticks: int) -> ResultAxis:
    """Make the x or y axis a logarithmic one for expected running times, with about `ticks` ticks.

    `erts` is (results, 3), with rows of (mean, low, high). If any mean is infinite, one shaded strip is added
    for those at the high end. The returned object's `place` gives a result's coordinates.
    """
    solved = erts[np.isfinite(erts[:, 0])]
    floor, ceiling = _log_limits(solved) if len(solved) else (1.0, 10.0)
    labels = {tick: tick_count_text(tick) for tick in log_ticks(floor, ceiling, ticks)} if len(solved) else {}
    span = ceiling / floor
    strip = ceiling * span ** (_STRIP / 2)
    end = ceiling
    if np.isinf(erts[:, 0]).any():
        end = ceiling * span**_STRIP
        shade = axes.axvspan if along == "x" else axes.axhspan
        shade(ceiling, end, color="#e8e8e8", linewidth=0, zorder=0)
        if len(labels) > 2 and max(labels) * span ** (0.55 / ticks) > strip:
            labels.popitem()  # The last label would touch that of the strip.
        labels[strip] = "∞"
    axes.set(**{f"{along}scale": "log"})
    _set_ticks(axes, along, labels, (floor, end))
    return ResultAxis(AxisScale(), floor, ceiling, strip)


def _set_up_wide_gaps(axes: Axes, along: Along, gaps: Floats, ticks: int) -> tuple[float, float]:
    """Make the x or y axis a logarithmic one for gaps to the optimum, and return its low and high limit.

    `gaps` is (results, 3), with rows of (mean, low, high). No mean may be negative, and one must be positive.
    If a mean is 0, the axis is linear near 0 so as to show it. It gets about `ticks` ticks.
    """
    positive = gaps[gaps[:, 0] > 0]
    floor, ceiling = _log_limits(positive)
    set_scale = axes.set_xscale if along == "x" else axes.set_yscale
    if len(positive) == len(gaps):
        set_scale("log")
        marks = log_ticks(floor, ceiling, ticks)
    else:
        # The axis is linear from 0 up to the least gap, and that stretch is as long as one tick needs.
        least = float(max(positive[:, 0].min(), positive[:, 0].max() / 10**_LOWEST_DECADES))
        set_scale(
            "symlog", linthresh=least, linscale=min(math.log10(ceiling / floor), _LOWEST_DECADES) / ticks
        )
        marks = [0.0, *log_ticks(least, ceiling, ticks - 1)]
        floor = -0.3 * least
    _set_ticks(axes, along, {mark: f"{mark:g}" for mark in marks}, (floor, ceiling))
    return floor, ceiling


def _log_limits(intervals: Floats) -> tuple[float, float]:
    """Return the ends of a logarithmic axis for rows of (mean, low, high) whose means are positive."""
    means = intervals[:, 0]
    ends = np.clip(intervals[np.isfinite(intervals)], means.min() / _REACH, means.max() * _REACH)
    margin = max(ends.max() / ends.min(), 2.0) ** _MARGIN
    return float(ends.min() / margin), float(ends.max() * margin)


def _set_ticks(axes: Axes, along: Along, labels: dict[float, str], limits: tuple[float, float]) -> None:
    """Give the x or y axis these limits, and only the ticks that `labels` has, by place."""
    axis = axes.xaxis if along == "x" else axes.yaxis
    axis.set_ticks(list(labels), list(labels.values()))
    axis.minorticks_off()
    axes.set(**{f"{along}lim": limits})


def log_ticks(low: float, high: float, most: float) -> list[float]:
    """Return ascending round numbers from `low` to `high`, both positive, as ticks for a logarithmic axis.

    Their number is from two up to about `most`.
    """
    fine = _round_numbers(low, high, (1, 2, 5))
    if len(fine) < 2:
        even = MaxNLocator(max(2, int(most) - 1), steps=[1, 2, 5, 10]).tick_values(low, high)
        return [float(tick) for tick in even if low <= tick <= high]
    decades_apart = math.log10(high / low) / most
    if decades_apart <= 0.3:
        return fine
    spaced = _round_numbers(low, high, (1, 3) if decades_apart <= 0.47 else (1,), math.ceil(decades_apart))
    return spaced if len(spaced) > 1 else [fine[0], fine[-1]]


def _round_numbers(low: float, high: float, digits: Sequence[int], stride: int = 1) -> list[float]:
    """Return the numbers from `low` to `high` that are a digit times every `stride`th power of ten."""
    powers = range(math.ceil(math.log10(low)) - stride, math.ceil(math.log10(high)) + 1, stride)
    numbers = [digit * 10.0**power for power in powers for digit in digits]
    return [number for number in numbers if low <= number <= high]


def mark_evaluations(axes: Axes, budget: int, ticks: int = 6) -> None:
    """Make the x axis count the evaluations up to the budget, with up to about so many `ticks`."""
    axes.set_xlim(0, budget * 1.015)  # with room for the last marker
    axes.locator_params(axis="x", nbins=ticks, integer=True, steps=[1, 2, 2.5, 5, 10])
    axes.xaxis.set_major_formatter(FuncFormatter(_count_label))


def _count_label(count: float, _position: int) -> str:
    return tick_count_text(count)


def mark_log_evaluations(axes: Axes, budget: int, ticks: int = 7) -> None:
    """Make the x axis count the evaluations up to the budget, on a logarithmic scale."""
    last = max(budget, 2)
    labels = {tick: tick_count_text(tick) for tick in log_ticks(1, last, ticks) if tick == round(tick)}
    axes.set_xscale("log")
    _set_ticks(axes, "x", labels, (1, last**1.015))  # with room for the last marker

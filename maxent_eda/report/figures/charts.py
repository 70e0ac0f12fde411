"""The report's small plots, as coordinates for inline SVG. A browser draws them, which costs us nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.report.figures.curves import fitness_title
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.points import PointResults

WIDTH, HEIGHT = 360, 220  # of the area inside the axes
_QUANTILES = 200


class Tick(NamedTuple):
    place: float
    text: str


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[str]  # a polyline's points for each algorithm
    bands: list[str]  # a polygon's points for each algorithm, if any
    optimum: float | None = None  # its height


class _Axis:
    """A linear map from values to the page, over a range that ends on round numbers."""

    def __init__(self, values: Sequence[Array], start: float, end: float) -> None:
        from matplotlib.ticker import MaxNLocator

        self.ruler = AxisScale.of(values)
        finite = self.ruler.place(np.concatenate(values))
        finite = finite[np.isfinite(finite)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
        if high - low <= 1e-12 * abs(high):
            high += abs(high) / 10 or 1.0
        self._round = np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
        self._ends = start, end

    def places(self, values: Array) -> Floats:
        return np.interp(self.ruler.place(values), self._round[[0, -1]], self._ends)

    def ticks(self, suffix: str = "") -> list[Tick]:
        places = np.linspace(*self._ends, len(self._round)).round(1).tolist()
        return [Tick(at, f"{value:z.12g}{suffix}") for at, value in zip(places, self._round, strict=True)]


def curves_chart(point: PointResults) -> Chart:
    curves = [outcome.curve for outcome in point.outcomes]
    marks, optimum = curves[0].evaluations, np.array([point.mean_optimum])
    x = _Axis([marks, np.zeros(1)], 0, WIDTH)
    heights = [column for curve in curves for column in (curve.best_mean, curve.best_low, curve.best_high)]
    y = _Axis([*heights, optimum], HEIGHT, 0)
    there_and_back = np.concatenate([marks, marks[::-1]])
    outlines = [np.concatenate([curve.best_low, curve.best_high[::-1]]) for curve in curves]
    return Chart(
        "Mean best so far, with 95% bands",
        "Evaluations",
        y.ruler.title(fitness_title("Best fitness", point.settings.minimize)),
        x.ticks(),
        y.ticks(),
        lines=[_points(x, y, marks, curve.best_mean) for curve in curves],
        bands=[_points(x, y, there_and_back, outline) for outline in outlines],
        optimum=round(float(y.places(optimum)[0]), 1) if point.knows_optima else None,
    )


def distribution_chart(point: PointResults) -> Chart:
    """The empirical distribution of final gaps or, where there are none, of final fitness."""
    trials = point.design.trials
    ranks = np.unique(np.linspace(0, trials - 1, _QUANTILES).round().astype(int))
    finals = [outcome.gaps if point.knows_optima else outcome.best_fitness for outcome in point.outcomes]
    quantiles = [np.sort(values)[ranks] for values in finals]
    shares = np.concatenate([[0], 100 * (ranks + 1) / trials])
    x, y = _Axis(quantiles, 0, WIDTH), _Axis([shares], HEIGHT, 0)
    fitness = fitness_title("Best fitness", point.settings.minimize)
    return Chart(
        "Distribution of final " + ("gaps" if point.knows_optima else "fitness"),
        x.ruler.title("Gap to the optimum" if point.knows_optima else fitness),
        "Trials at or below",
        x.ticks(),
        y.ticks("%"),
        lines=[_points(x, y, np.repeat(values, 2), np.repeat(shares, 2)[1:-1]) for values in quantiles],
        bands=[],
    )


def solved_chart(point: PointResults) -> Chart:
    marks = point.outcomes[0].curve.evaluations
    shares = []
    for outcome in point.outcomes:
        times = np.sort(outcome.evaluations_to_optimum[outcome.evaluations_to_optimum > 0])
        shares.append(100 * np.searchsorted(times, marks, side="right") / point.design.trials)
    x, y = _Axis([marks, np.zeros(1)], 0, WIDTH), _Axis([*shares, np.zeros(1)], HEIGHT, 0)
    lines = [_points(x, y, marks, share) for share in shares]
    return Chart("Share solved", "Evaluations", "Trials at the optimum", x.ticks(), y.ticks("%"), lines, [])


def _points(x: _Axis, y: _Axis, xs: Array, ys: Array) -> str:
    finite = np.isfinite(xs) & np.isfinite(ys)
    pairs = zip(x.places(xs[finite]).tolist(), y.places(ys[finite]).tolist(), strict=True)
    return " ".join(f"{across:.1f},{down:.1f}" for across, down in pairs)

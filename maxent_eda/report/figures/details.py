"""The page's small plots of a sweep point, as SVG. The page adds their titles and their legend."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from maxent_eda.report.figures.axis import mark_evaluations
from maxent_eda.report.figures.curves import plot_curves
from maxent_eda.report.figures.grid import evenly_spaced
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.series import series_of
from maxent_eda.report.figures.style import NO_METADATA, new_figure, rule_lightly
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import with_direction

Plot = Callable[[Axes, PointResults], None]

_SIZE = (4.0, 2.7)  # inches
# Margins and titles have fixed places, because measuring text would take most of the time.
_MARGINS = {"left": 0.2, "right": 0.96, "bottom": 0.19, "top": 0.94}
_QUANTILES = 200  # At most this many steps stand for a distribution.


def detail_plots(points: Sequence[PointResults], with_curves: bool) -> list[dict[str, str]]:
    """Return, for each point, a dict of its small plots as `<svg>` text by title.

    They show the distribution of final results and, if successes are known, the share solved. `with_curves`
    adds the mean best-so-far curves.
    """
    # All are drawn on one pair of axes, because making axes is slow.
    with new_figure(size=_SIZE, layout=None, gridspec_kw=_MARGINS) as (figure, [axes]):
        axes.xaxis.set_label_coords(0.5, -0.11)
        axes.yaxis.set_label_coords(-0.2, 0.5)
        axes.tick_params(left=False)
        rule_lightly(axes)
        return [
            {title: _svg(figure, plot, point) for title, plot in _plots(point, with_curves).items()}
            for point in points
        ]


def _plots(point: PointResults, with_curves: bool) -> dict[str, Plot]:
    """Return by title the functions that draw the plots that `detail_plots` describes."""
    plots: dict[str, Plot] = {}
    if with_curves:
        plots["Mean curves, with 95% bands"] = _plot_mean_curves
    if point.has("fitness"):
        plots["Distribution of final " + ("gaps" if point.knows_optima else "fitness")] = plot_distribution
    if point.has("evaluations"):
        plots["Share solved"] = plot_share_solved
    return plots


def _svg(figure: Figure, plot: Plot, point: PointResults) -> str:
    """Remove the data from the figure's axes, call `plot(axes, point)`, and return it as `<svg>` text."""
    [axes] = figure.axes
    # Unlike `axes.clear()`, this keeps the ticks, which are slow to make.
    for artist in [*axes.lines, *axes.collections, *axes.texts]:
        artist.remove()
    axes.relim()
    axes.set(xlim=(0, 1), ylim=(0, 1), autoscale_on=True)  # The limits hold if nothing finite is drawn.
    axes.margins(0.05)
    axes.locator_params(nbins=6, integer=False)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    plot(axes, point)
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=NO_METADATA["svg"])
    return "<svg" + file.getvalue().partition("<svg")[2]


def _plot_mean_curves(axes: Axes, point: PointResults) -> None:
    axes.set(xlabel="Evaluations", ylabel=plot_curves(axes, point, series_of([point]), markers=False))
    mark_evaluations(axes, point.terms.budget)


def plot_distribution(axes: Axes, point: PointResults) -> None:
    """Draw each algorithm's cumulative distribution of final gaps or, without optima, of final fitness."""
    trials = point.design.trials
    ranks = np.array(evenly_spaced(range(trials), _QUANTILES))
    series = series_of([point])
    algorithms = point.algorithms[: len(series)]
    finals = [each.gaps() if point.knows_optima else each.best_fitness for each in algorithms]
    quantiles = [np.sort(values)[np.append(0, ranks)] for values in finals]
    percentages = np.append(0, 100 * (ranks + 1) / trials)
    scale = AxisScale.of(quantiles)
    for each, values in zip(series.values(), quantiles, strict=True):
        axes.step(scale.place(values), percentages, where="post", **each.as_line)
    title = (
        "Gap to the optimum"
        if point.knows_optima
        else with_direction("Final fitness", point.settings.minimize)
    )
    axes.set(xlabel=scale.title(title), ylabel="Trials at or below (%)", ylim=(-3, 103))


def plot_share_solved(axes: Axes, point: PointResults) -> None:
    """Draw the percentage of each algorithm's trials that have reached the optimum, against evaluations."""
    series = series_of([point])
    algorithms = point.algorithms[: len(series)]
    for each, algorithm in zip(series.values(), algorithms, strict=True):
        evaluations = algorithm.curve.evaluations
        solved = np.searchsorted(np.sort(algorithm.solving_times), evaluations, side="right")
        axes.plot(evaluations, 100 * solved / point.design.trials, **each.as_line)
    if not any(algorithm.successes for algorithm in algorithms):
        axes.set_ylim(-3, 103)  # The axis would otherwise be centred on 0.
    mark_evaluations(axes, point.terms.budget)
    axes.set(xlabel="Evaluations", ylabel=f"Trials at the {point.terms.goal} (%)")

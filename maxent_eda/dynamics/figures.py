"""This module draws the figures of the three commands."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.dynamics.experts import Mixing
from maxent_eda.dynamics.fitting import Fit
from maxent_eda.dynamics.goodness import Goodness
from maxent_eda.dynamics.mixtures import KINDS
from maxent_eda.report.figures.lettering import plain
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, save_figure, series_style
from maxent_eda.report.labels import told_apart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ALGORITHMS_DRAWN = 12
MAX_EXPERTS_DRAWN = 12

_BLUE = series_style(1)["color"]
_ORANGE = series_style(2)["color"]


class Trajectories(NamedTuple):
    """This holds the mean fitness and the share of optimal individuals, on the last axis, by generation."""

    population: int
    finite: Floats  # (runs, generations, 2)
    infinite: Floats  # (generations, 2)


def draw_simulation(simulated: Mapping[str, Trajectories], stem: Path) -> None:
    """Save `stem`.png and .pdf, with each algorithm's mean fitness and share of optima by generation.

    `simulated` is by label. Only the first MAX_ALGORITHMS_DRAWN are drawn.
    """
    shown = list(simulated.items())[:MAX_ALGORITHMS_DRAWN]
    labels = _labels(label for label, _ in shown)
    fitness = AxisScale.of(part[..., 0] for _, paths in shown for part in (paths.finite, paths.infinite))
    measures = ("mean fitness", fitness), ("share at the optimum", AxisScale())
    with new_figure(len(shown), 2, (PAGE_WIDTH, 0.5 + 2.0 * len(shown)), sharey="col") as (figure, axes):
        for row, (_, paths) in enumerate(shown):
            for column, (measure, scale) in enumerate(measures):
                panel = axes[2 * row + column]
                _draw_trajectories(
                    panel, scale.place(paths.finite[..., column]), scale.place(paths.infinite[:, column])
                )
                title = f"{labels[row]}, population {paths.population:,}"
                panel.set(title=title, xlabel="generation", ylabel=scale.title(measure))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        if len(shown) < len(simulated):
            figure.suptitle(f"The first {len(shown)} of {len(simulated)} algorithms")
        save_figure(figure, stem)


def _draw_trajectories(panel: "Axes", finite: Floats, infinite: Floats) -> None:
    """Draw one measure by generation: the runs' mean and middle 90%, and the infinite population's value.

    `finite` has the shape (runs, generations), and `infinite` the shape (generations,).
    """
    from matplotlib.ticker import MaxNLocator

    generations = np.arange(len(infinite))
    marker = "o" if len(infinite) == 1 else ""
    finite, infinite = (np.where(np.isfinite(values), values, np.nan) for values in (finite, infinite))
    low, high = np.quantile(finite, (0.05, 0.95), axis=0)
    panel.plot(generations, infinite, color="black", marker=marker, label="infinite population", zorder=3)
    mean_label = f"mean of {len(finite):,} runs" if len(finite) > 1 else "one run"
    panel.plot(generations, finite.mean(axis=0), color=_BLUE, linestyle="--", marker=marker, label=mean_label)
    panel.fill_between(
        generations, low, high, color=_BLUE, alpha=0.2, linewidth=0, label="middle 90% of runs"
    )
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def draw_fit(fit: Fit, goodness: Goodness, stem: Path) -> None:
    """Save `stem`.png and .pdf, which compare the observed numbers of children with the fit's predictions.

    One panel is by genotype, and the other by predicted probability. `goodness` is the result of
    `fit.goodness()`.
    """
    predicted = np.asarray(sum(counts.sum(axis=1) @ fit.model(x) for _, x, counts in fit.data.chunks()))
    observed = fit.data.children.sum(axis=0)
    with new_figure(1, 2, (PAGE_WIDTH, 3.3)) as (figure, (births, rarity)):
        top = 1.5 * max(predicted.max(), observed.max())
        births.plot([0, top], [0, top], color=GREY, linewidth=0.6)
        visible = (observed > 0) | (predicted > 0.01)
        births.plot(predicted[visible], observed[visible], ".", color=_BLUE, markersize=3, rasterized=True)
        births.set_xscale("symlog", linthresh=1, linscale=0.4)
        births.set_yscale("symlog", linthresh=1, linscale=0.4)
        births.set(
            title="Each genotype, in all",
            xlabel="children predicted",
            ylabel="children observed",
            xlim=(-0.3, top),
            ylim=(-0.3, top),
        )
        _draw_calibration(rarity, goodness.calibration)
        verdict = "No misfit found" if goodness.fits else "The model does not fit"
        figure.suptitle(f"{verdict} (p = {goodness.p_value:.3g})")
        save_figure(figure, stem)


def _draw_calibration(panel: "Axes", calibration: Floats) -> None:
    """Draw observed over predicted children for each class of probability, with the model's 95% range.

    `calibration` has a row for each class and five columns: its probability, the observed and the expected
    number of children, and the range's low and high end, also in children. Classes with fewer than two
    expected children are left out.
    """
    panel.set(
        title="Children by how likely the model found them",
        xlabel="predicted probability of the child's genotype",
        ylabel="observed / predicted",
    )
    probability, seen, expected, low, high = calibration[calibration[:, 2] >= 2].T
    if not len(probability):
        panel.text(0.5, 0.5, "nothing to compare", ha="center", transform=panel.transAxes)
        return
    panel.axhline(1, color=GREY, linewidth=0.6)
    panel.vlines(
        probability,
        low / expected,
        high / expected,
        color=_BLUE,
        alpha=0.25,
        linewidth=7,
        label="95% range if the model is right",
    )
    panel.plot(probability, seen / expected, "o", color="black", label="the data")
    panel.set_xscale("log")
    panel.figure.legend(loc="outside lower right", ncols=2)


def draw_mixing(mixing: Mixing, stem: Path) -> None:
    """Save `stem`.png and .pdf, with the heaviest experts' weights and the best models' held-out losses."""
    heaviest = np.max([mixing.fits[kind].weights for kind in KINDS], axis=0)
    shown = np.sort(np.argsort(-heaviest, kind="stable")[:MAX_EXPERTS_DRAWN])
    alone = sorted(mixing.alone.items(), key=lambda item: item[1].held_out)[: MAX_EXPERTS_DRAWN - len(KINDS)]
    scores = [*((f"{kind} mixture", mixing.mixtures[kind]) for kind in KINDS), *alone]
    with new_figure(1, 2, (PAGE_WIDTH, 1.4 + 0.2 * len(scores))) as (figure, (weights, losses)):
        places = np.arange(len(shown))
        for kind, offset, colour in zip(KINDS, (-0.2, 0.2), (_BLUE, _ORANGE), strict=True):
            weights.barh(places + offset, mixing.fits[kind].weights[shown], 0.4, color=colour, label=kind)
        weights.set_yticks(places, _labels(mixing.experts[expert] for expert in shown))
        some = f"The {len(shown)} heaviest of {len(heaviest)} experts"
        weights.set(xlabel="weight", title="Experts" if len(shown) == len(heaviest) else some)
        for place, (_, score) in enumerate(scores):
            colour = (_BLUE, _ORANGE)[place] if place < len(KINDS) else GREY
            losses.plot([score.excess_low, score.excess_high], [place, place], color=colour)
            losses.plot(score.excess, place, "o", color=colour)
        losses.set_yticks(range(len(scores)), _labels(label for label, _ in scores))
        losses.axvline(0, color=GREY, linewidth=0.6, zorder=0)
        losses.locator_params(axis="x", nbins=5)
        losses.set(xlabel="nats per child, with 95% intervals", title="Held-out loss over the better mixture")
        weights.invert_yaxis()
        losses.invert_yaxis()
        figure.legend(loc="outside lower center", ncols=2)
        save_figure(figure, stem)


def _labels(texts: Iterable[str]) -> list[str]:
    """Return the texts as distinct labels for a figure, each on one line and shortened if it is long."""
    lines = (" ".join(text.split()) for text in texts)
    return told_apart(plain(line if len(line) <= 30 else f"{line[:15]}…{line[-14:]}") for line in lines)

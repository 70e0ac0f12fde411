"""Finite populations approach the infinite-population path as they grow, for the GA and the EDA."""

from pathlib import Path

import numpy as np

from maxent_eda.dynamics import Experiment
from maxent_eda.publishing import GREY, new_figure, save_figure, series_style, write_csv

FOLDER = Path("results/dynamics_convergence")
LABELS = ("ga", "order-2")
POPULATIONS = (30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
DRAWN = (100, 1000, 10_000, 100_000)
RUNS = 40
GENERATIONS = 21
COMPARED = 10


def distances(label: str, population: int) -> np.ndarray:
    """The total variation distance of each run from the path, by generation."""
    settings = {"trials": RUNS, "population": population, "evaluations": population * GENERATIONS}
    experiment = Experiment("dynamics", settings)
    path = np.array(list(experiment.map(label).path(GENERATIONS)))
    shares = experiment.simulate(label).counts.toarray().reshape(RUNS, GENERATIONS, -1) / population
    return np.abs(shares - path).sum(axis=2) / 2


def draw(found: dict[tuple[str, int], np.ndarray]) -> None:
    with new_figure(1, 3, sharey=True) as (figure, (*trajectories, trend)):
        for place, (label, panel) in enumerate(zip(LABELS, trajectories, strict=True)):
            for index, size in enumerate(DRAWN):
                style = series_style(index + 2) | {"marker": ""}
                panel.plot(found[label, size].mean(axis=0), label=f"population {size:,}", **style)
            panel.set(title=label, xlabel="generation")
            means = [found[label, size][:, COMPARED].mean() for size in POPULATIONS]
            trend.loglog(POPULATIONS, means, label=label, **series_style(place))
        sizes = np.array(POPULATIONS)
        trend.plot(sizes, 1 / np.sqrt(sizes), color=GREY, linewidth=0.6, label=r"$1/\sqrt{n}$")
        trend.set(title=f"generation {COMPARED}", xlabel="population n")
        trend.legend(loc="lower left", handlelength=2)
        trajectories[0].set_ylabel("total variation distance from the path")
        figure.legend(*trajectories[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        save_figure(figure, FOLDER / "figure")


def main() -> None:
    found = {(label, size): distances(label, size) for label in LABELS for size in POPULATIONS}
    rows = [
        (
            *key,
            COMPARED,
            round(runs[:, COMPARED].mean(), 5),
            round(runs[:, COMPARED].std(ddof=1) / RUNS**0.5, 5),
        )
        for key, runs in found.items()
    ]
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "distances.csv", ("algorithm", "population", "generation", "distance", "error"), rows)
    draw(found)


if __name__ == "__main__":
    main()

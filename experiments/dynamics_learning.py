"""The error of both losses against the amount of data, beside the Cramér-Rao bound."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.dynamics import Experiment, cramer_rao_bound, fit
from maxent_eda.publishing import GREY, new_figure, save_figure, series_style, write_csv

FOLDER = Path("results/dynamics_learning")
TRUTH = {"mutation": 0.02, "crossover_rate": 0.7, "selection": 2.0}
TITLES = ("mutation rate 0.02", "crossover rate 0.7", "tournament size 2")
LOSSES: tuple[Literal["kl", "squared"], ...] = ("kl", "squared")
AMOUNTS = (10, 30, 100, 300)  # transitions
REPEATS = 300
STEPS = 10  # A run has this many transitions.


class Row(NamedTuple):
    transitions: int
    loss: str
    parameter: str
    error: float  # root mean square
    cramer_rao: float
    coverage: float
    undetermined: int  # repeats without an estimate, which the other columns leave out


def measure(amount: int) -> list[Row]:
    settings = {"problem.n": 6, "trials": REPEATS * amount // STEPS, "evaluations": 100 * (STEPS + 1)}
    experiment = Experiment("dynamics", settings)
    truth = experiment.map("ga")
    data = experiment.simulate("ga").transitions()
    bounds = cramer_rao_bound(truth, data, TRUTH)
    start = replace(truth, mutation=0.01, crossover_rate=1, strength=3)
    rows = []
    for loss in LOSSES:
        fits = [fit(start, data.take(part), TRUTH, loss) for part in np.split(np.arange(len(data)), REPEATS)]
        for name, value in TRUTH.items():
            found = [each.estimates[name] for each in fits if each.estimates[name].is_determined]
            error = np.sqrt(np.mean([(estimate.value - value) ** 2 for estimate in found]))
            coverage = np.mean([estimate.low <= value <= estimate.high for estimate in found])
            numbers = (float(f"{number:.3g}") for number in (error, bounds[name] * REPEATS**0.5, coverage))
            rows.append(Row._make((amount, loss, name, *numbers, REPEATS - len(found))))
    return rows


def draw(rows: list[Row]) -> None:
    with new_figure(1, 3) as (figure, axes):
        for name, title, panel in zip(TRUTH, TITLES, axes, strict=True):
            for index, loss in enumerate(LOSSES):
                own = [row for row in rows if (row.parameter, row.loss) == (name, loss)]
                panel.loglog(
                    AMOUNTS, [row.error for row in own], label=f"{loss} loss", **series_style(index + 1)
                )
            panel.plot(
                AMOUNTS, [row.cramer_rao for row in own], color=GREY, label="Cramér-Rao bound", zorder=0
            )
            panel.set(title=title, xlabel="transitions")
            panel.set_xticks(AMOUNTS, [str(amount) for amount in AMOUNTS])
            panel.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
            panel.yaxis.set_major_formatter("{x:g}")
            panel.minorticks_off()
        axes[0].set_ylabel("root mean square error")
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        save_figure(figure, FOLDER / "figure")


def main() -> None:
    rows = [row for amount in AMOUNTS for row in measure(amount)]
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "errors.csv", Row._fields, rows)
    draw(rows)


if __name__ == "__main__":
    main()

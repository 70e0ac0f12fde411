"""Measures speed and memory into results/bench. docs/speed.md gives the method."""

import os
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from experiments.bench import one_core, whole_program
from maxent_eda.publishing import GREY, new_figure, save_figure, series_style, write_csv

FOLDER = Path("results/bench")
PEERS = ("JAX", "NumPy", "DEAP", "pymoo")
DRAWN = (*one_core.ALGORITHMS, *PEERS)


def spread(values):
    return [float(f"{value:.4g}") for value in (np.median(values), min(values), max(values))]


def repeated(measure, times):
    rounds = [measure() for _ in range(times)]
    return {name: [each[name] for each in rounds] for name in rounds[0]}


def ratios(measured):
    """Each is taken within a round, so that the machine's changing speed cancels."""
    cost = {name: values[:, 0] for name, values in measured.items()}
    found = {f"{peer} against GA": cost[peer] / cost["GA"] for peer in PEERS}
    found["NumPy against order 2"] = cost["NumPy"] / cost["order 2"]
    for name in one_core.ALGORITHMS:
        for size, (n, *_) in one_core.SIZES.items():
            found[f"{name}, {size}: cost per bit against Figure 1's"] = (
                cost[f"{name}, {size}"] * 64 / n / cost[name]
            )
    found["NumPy's 1,000 trials (s)"] = cost["NumPy"] * 1000 * one_core.EVALUATIONS
    return found


def draw(measured):
    with new_figure(size=(5.5, 2.4)) as (figure, (axes,)):
        for row, name in enumerate(DRAWN):
            middle, low, high = spread(1e9 * measured[name][:, 0])
            colour = GREY if name in PEERS else series_style(1)["color"]
            axes.errorbar(middle, row, xerr=[[middle - low], [high - middle]], fmt="o", color=colour)
            axes.annotate(
                f"{middle:,.0f}", (high, row), xytext=(6, 0), textcoords="offset points", va="center"
            )
        labels = [f"{name}: GA" if name in PEERS else f"maxent-eda: {name}" for name in DRAWN]
        axes.set_yticks(range(len(DRAWN)), labels)
        axes.set(xscale="log", xlabel="CPU nanoseconds per evaluation (median and range)")
        axes.margins(x=0.15, y=0.1)
        axes.invert_yaxis()
        save_figure(figure, FOLDER / "figure", ("png",))


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    whole = repeated(whole_program.start_up, 3) | repeated(whole_program.long_runs, 2)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads
    with threadpool_limits(1):
        measured = one_core.measure(rounds=5)
    costs = [
        [name, *spread(1e9 * values[:, 0]), round(values[:, 1].mean(), 5)]
        for name, values in measured.items()
    ]
    write_csv(FOLDER / "costs.csv", ["contender", "median_ns", "lowest_ns", "highest_ns", "gap_mean"], costs)
    measures = ratios(measured) | whole
    rows = [[name, *spread(values)] for name, values in measures.items()]
    write_csv(FOLDER / "measures.csv", ["measure", "median", "lowest", "highest"], rows)
    draw(measured)
    for name in ("costs.csv", "measures.csv"):
        print((FOLDER / name).read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()

"""Measures speed and memory into results/bench. docs/speed.md gives the method."""

import argparse
import math
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from experiments.bench import numpy_ga, whole_program
from experiments.bench.interfaces import EVALUATIONS, bare_loop, timed
from experiments.bench.rows import ALGORITHMS, FIGURE_1, PEERS, all_rows
from maxent_eda.publishing import GREY, new_figure, save_figure, series_style, write_csv

ROUNDS = 3
_TABLES = np.random.default_rng(0).random((2, 64, 16)) / 64


class Cost(NamedTuple):
    """Of one evaluation: the median of the rounds, unless named otherwise."""

    ns: float
    lowest_ns: float
    highest_ns: float
    times_numpy: float  # in speed
    bare_loops: float  # its cost, less any objective's, over that of the bare loop
    ns_beyond_objective: float
    gap_mean: float


def rounded(value):
    return float(f"{value:.3g}")


def numpy_seconds():
    """Per evaluation. It is taken beside each round, so that the machine's changing speed cancels."""
    return timed(numpy_ga.run, _TABLES, 0)[1] / (len(_TABLES) * EVALUATIONS)


def yardsticks():
    """The seconds of an evaluation in NumPy's GA, and in the bare loop."""
    return numpy_seconds(), bare_loop().seconds / EVALUATIONS


def measure(row, seconds):
    """The work grows until it takes about so long. If the least work takes longer, it gets fewer rounds."""
    if row.interface != "CLI":
        row.work(1)  # It pays for imports and compilation.
    amount = 1
    work = row.work(1)
    while work.seconds < 0.6 * seconds and row.interface != "CLI":
        amount = math.ceil(amount * seconds / max(work.seconds, seconds / 30))
        spent = work.evaluations
        if (work := row.work(amount)).evaluations == spent:
            break  # Its one trial has converged.
    rounds = [(*work, *yardsticks())]
    while len(rounds) < min(ROUNDS, 2 * ROUNDS * seconds // max(work.seconds, seconds)):
        rounds.append((*row.work(amount), *yardsticks()))
    evaluations, whole, objective, gap, baseline, bare = np.array(rounds).T
    ns = 1e9 * whole / evaluations
    beyond = np.median(1e9 * (whole - objective) / evaluations)
    bare_loops = np.median((whole - np.nan_to_num(objective)) / evaluations / bare)
    cost = np.median(ns), ns.min(), ns.max(), np.median(1e9 * baseline / ns), bare_loops, beyond, gap.mean()
    return Cost(*map(rounded, cost))


def matrix(costs):
    """The algorithms side by side, in Markdown."""
    cases = {}
    for row, cost in costs.items():
        if row.algorithm in ALGORITHMS:
            cases.setdefault(f"{row.case} ({row.interface})", {})[row.algorithm] = f"{cost.ns:,.0f}"
    lines = [["", *(f"`{algorithm}`" for algorithm in ALGORITHMS)], ["---", *["--:"] * len(ALGORITHMS)]]
    lines += [
        [case, *(cells.get(algorithm, "") for algorithm in ALGORITHMS)] for case, cells in cases.items()
    ]
    head = "# CPU nanoseconds per evaluation\n\n[Speed](../../docs/speed.md) explains the rows.\n\n"
    return head + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def draw(costs, folder):
    labels = {"ga": "maxent-eda: GA", "maxent": "maxent-eda: order 2"}
    labels |= {f"{peer}'s GA": f"{peer}: GA" for peer in PEERS}
    drawn = {row: cost for row, cost in costs.items() if row.case == FIGURE_1 and row.algorithm in labels}
    with new_figure(size=(5.5, 2.4)) as (figure, (axes,)):
        for place, (row, (middle, low, high, *_)) in enumerate(drawn.items()):
            colour = GREY if row.interface == "peer" else series_style(1)["color"]
            axes.errorbar(middle, place, xerr=[[middle - low], [high - middle]], fmt="o", color=colour)
            axes.annotate(
                f"{middle:,.0f}", (high, place), xytext=(6, 0), textcoords="offset points", va="center"
            )
        axes.set_yticks(range(len(drawn)), [labels[row.algorithm] for row in drawn])
        axes.set(xscale="log", xlabel="CPU nanoseconds per evaluation (median and range)")
        axes.margins(x=0.15, y=0.1)
        axes.invert_yaxis()
        save_figure(figure, folder / "figure", ("png",))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="print only the rows that match one of these expressions")
    parser.add_argument("--seconds", type=float, default=0.1, help="for one round of a row")
    parser.add_argument("-o", "--output", type=Path, default=Path("results/bench"))
    options = parser.parse_args()
    is_wanted = re.compile("|".join(options.names)).search

    measures = {}
    costs = {}
    for name, group in whole_program.GROUPS.items():
        for measure_name, value in (group(numpy_seconds) if is_wanted(name) else {}).items():
            measures[measure_name] = rounded(value)
            print(f"{measure_name:<64}{value:>12,.2f}")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads
    print(f"{'':<64}{'ns':>12}{'x NumPy':>10}{'bare loops':>12}{'ns beyond the objective':>26}")
    with threadpool_limits(1):
        for row in (row for row in all_rows() if is_wanted(row.name)):
            costs[row] = cost = measure(row, row.weight * options.seconds)
            beyond = "" if math.isnan(cost.ns_beyond_objective) else f"{cost.ns_beyond_objective:>26,.0f}"
            print(f"{row.name:<64}{cost.ns:>12,.0f}{cost.times_numpy:>10.3g}{cost.bare_loops:>12.3g}{beyond}")
    if not options.names:
        (folder := options.output).mkdir(parents=True, exist_ok=True)
        rows = [[*row[:3], *cost] for row, cost in costs.items()]
        write_csv(folder / "costs.csv", ["algorithm", "case", "interface", *Cost._fields], rows)
        write_csv(folder / "measures.csv", ["measure", "value"], [list(each) for each in measures.items()])
        (folder / "README.md").write_text(matrix(costs), encoding="utf-8")
        draw(costs, folder)


if __name__ == "__main__":
    main()

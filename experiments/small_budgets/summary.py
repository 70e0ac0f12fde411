"""The stored runs, and the tables and the figure that are made from them."""

import csv
from collections import defaultdict
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_eda.publishing import PAGE_WIDTH, new_figure, save_figure, series_style, write_csv

FOLDER = Path("results/small-budgets")
CHECKPOINTS = (30, 50, 100)  # evaluations, of which the last is the budget
BESTS = [f"best_{checkpoint}" for checkpoint in CHECKPOINTS]
COLUMNS = ["task", "seed", "evaluations", *BESTS, "cpu_seconds"]
VERDICTS = ("behind", "level", "ahead")

Row = dict[str, str]
Runs = dict[str, dict[str, list[Row]]]  # by task, and then by method


class Estimate(NamedTuple):
    mean: float
    error: float  # the standard error of the mean


class Verdict(NamedTuple):
    task: str
    evaluations: int
    gibbs_is: str
    rival: str
    rival_evaluations: int
    difference: float
    error: float  # the standard error of the difference


def rounded(number: float) -> float:
    return float(f"{number:.6g}")


def read_runs(method: str) -> list[Row]:
    path = FOLDER / "runs" / f"{method}.csv"
    if not path.exists():
        return []
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def store_runs(method: str, task: str, rows: list[list]) -> None:
    """Replace the method's runs on this task, and keep its runs on the others."""
    kept = [list(row.values()) for row in read_runs(method) if row["task"] != task]
    (FOLDER / "runs").mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "runs" / f"{method}.csv", COLUMNS, sorted(kept + rows, key=lambda row: row[0]))


def estimate(rows: list[Row], column: str) -> Estimate:
    """Return a column's mean and its standard error. Each is NaN if there are too few runs.

    The mean is −∞ if every call of some run had crashed so far.
    """
    values = np.array([row[column] for row in rows], float)
    if len(values) == 0:
        return Estimate(np.nan, np.nan)
    if len(values) == 1 or np.isinf(values).any():
        return Estimate(rounded(values.mean()), np.nan)
    return Estimate(rounded(values.mean()), rounded(values.std(ddof=1) / np.sqrt(len(values))))


def judge(task: str, runs: dict[str, list[Row]], evaluations: int, rival: str, theirs: int) -> Verdict:
    """Compare `gibbs` after `evaluations` with the rival after `theirs`.

    They are level within two standard errors of the difference. The runs are taken as independent, since
    methods may have different numbers of seeds.
    """
    own = estimate(runs["gibbs"], f"best_{evaluations}")
    other = estimate(runs[rival], f"best_{theirs}")
    difference = own.mean - other.mean
    error = np.hypot(own.error, other.error)
    if abs(difference) > 2 * error or np.isinf(difference):
        gibbs_is = "ahead" if difference > 0 else "behind"
    else:
        gibbs_is = "level"
    return Verdict(task, evaluations, gibbs_is, rival, theirs, rounded(difference), rounded(error))


def verdicts_of(task: str, runs: dict[str, list[Row]]) -> list[Verdict]:
    """Judge `gibbs` against the best rival at each checkpoint, and at half the budget against TPE.

    The best rival is the one that gives the worst verdict, and among those has the highest mean. So a rival
    with few seeds and a wide error cannot hide a loss to another. A method needs two seeds to take part.
    """
    rivals = [method for method, rows in runs.items() if method != "gibbs" and len(rows) > 1]
    if len(runs["gibbs"]) < 2 or not rivals:
        return []
    verdicts = []
    for checkpoint in CHECKPOINTS:
        each = [judge(task, runs, checkpoint, rival, checkpoint) for rival in rivals]
        verdicts.append(min(each, key=lambda verdict: (VERDICTS.index(verdict.gibbs_is), verdict.difference)))
    if "tpe" in rivals:
        verdicts.append(judge(task, runs, 50, "tpe", 100))
    return verdicts


def write_means(runs: Runs) -> None:
    header = ["task", "method", "seeds", "evaluations"]
    for best in BESTS:
        header += [f"{best}_mean", f"{best}_error"]
    table = []
    for task, methods in runs.items():
        for method, rows in methods.items():
            bests = [number for best in BESTS for number in estimate(rows, best)]
            evaluations = estimate(rows, "evaluations").mean
            table.append([task, method, len(rows), evaluations, *bests, estimate(rows, "cpu_seconds").mean])
    write_csv(FOLDER / "summary.csv", [*header, "cpu_seconds"], table)


def draw(runs: Runs) -> None:
    columns = min(3, len(runs))
    lines = ceil(len(runs) / columns)
    handles = {}
    with new_figure(lines, columns, (PAGE_WIDTH, 0.6 + 1.5 * lines)) as (figure, axes):
        for (task, methods), panel in zip(runs.items(), axes, strict=False):
            for index, (method, rows) in enumerate(methods.items()):
                if not rows:
                    continue
                means, errors = np.transpose([estimate(rows, best) for best in BESTS])
                places = np.add(CHECKPOINTS, index - (len(methods) - 1) / 2)  # so that bars do not overlap
                style = series_style(index) | {"zorder": 3 if method == "gibbs" else 2}
                handles[method] = panel.errorbar(places, means, errors, elinewidth=0.6, **style)
            panel.set(title=task.replace("_", " "), xticks=CHECKPOINTS)
        for panel in axes[len(runs) :]:
            panel.remove()
        figure.supxlabel("evaluations", fontsize="medium")
        figure.supylabel("mean best value ± its standard error (more is better)", fontsize="medium")
        figure.legend(handles.values(), handles, loc="outside upper center", ncols=len(handles))
        save_figure(figure, FOLDER / "figure", ["png"])


def summarise(tasks: list[str], methods: list[str]) -> list[Verdict]:
    """Write the tables and the figure from all stored runs, in the given order, and return the verdicts."""
    stored = defaultdict(lambda: {method: [] for method in methods})
    for method in methods:
        for row in read_runs(method):
            stored[row["task"]][method].append(row)
    runs = {task: stored[task] for task in tasks if task in stored}
    if not runs:
        return []
    verdicts = [verdict for task in runs for verdict in verdicts_of(task, runs[task])]
    write_means(runs)
    write_csv(FOLDER / "verdicts.csv", Verdict._fields, verdicts)
    draw(runs)
    return verdicts

"""Gives each algorithm of a scan its best population, then measures it on a seed that the scan never saw."""

import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

import maxent_eda as me
from maxent_eda.publishing import Interval, mean_interval, write_csv

REPORT_SEED = 3


class Tuned(NamedTuple):
    population: int | None
    gaps: np.ndarray
    gap: Interval


def run_scan(name):
    return me.run(name, Path("results", name), overwrite=True)


def rows_where(table, **values):
    return np.all([table[key] == value for key, value in values.items()], axis=0)


def tune(name, scan, trials):
    """{other swept values: {label: Tuned}}, which is also written to tuned.csv."""
    config = yaml.safe_load(Path("configs", f"{name}.yaml").read_text(encoding="utf-8"))
    keys = [key for key in config.pop("sweep") if key != "population"]
    found = {}
    for values in dict.fromkeys(zip(*(scan.summary[key].tolist() for key in keys), strict=True)):
        setting = dict(zip(keys, values, strict=True))
        algorithms = copy.deepcopy(config["algorithms"])
        for label, algorithm in algorithms.items():
            if algorithm["type"] in ("ga", "maxent"):
                rows = rows_where(scan.summary, algorithm=label, **setting)
                algorithm["population"] = _best_population(scan.summary, rows)
        fresh = me.run(config | {"algorithms": algorithms}, seed=REPORT_SEED, trials=trials, **setting).trials
        gaps = {label: fresh["gap"][fresh["algorithm"] == label] for label in algorithms}
        found[values] = {
            label: Tuned(algorithms[label].get("population"), gaps[label], mean_interval(gaps[label]))
            for label in gaps
        }
    header = [*keys, "algorithm", "population", "gap_mean", "gap_ci_low", "gap_ci_high", "success_rate"]
    rows = [
        [
            *values,
            label,
            tuned.population,
            *(round(value, 6) for value in tuned.gap),
            (tuned.gaps == 0).mean(),
        ]
        for values, algorithms in found.items()
        for label, tuned in algorithms.items()
    ]
    write_csv(Path("results", name, "tuned.csv"), header, rows)
    return found


def _best_population(summary, rows):
    """The smallest mean gap; among equals, the one that gets there soonest."""
    order = np.lexsort((summary["ert"][rows], summary["gap_mean"][rows]))
    return int(summary["population"][rows][order[0]])


def draw_grid(axes, columns, number_format):
    """Mean gaps as a shaded table, the best of each column in bold. `columns` has results by heading."""
    labels = list(next(iter(columns.values())))
    gaps = np.array([[results[label].gap.mean for results in columns.values()] for label in labels])
    shade = gaps / gaps.max(axis=0)
    axes.imshow(shade, cmap="Blues", vmin=0, vmax=1.9, aspect="auto")
    for (row, column), gap in np.ndenumerate(gaps):
        weight = "bold" if gap == gaps[:, column].min() else "normal"
        axes.text(column, row, format(gap, number_format), ha="center", va="center", weight=weight)
    axes.set_xticks(range(len(columns)), list(columns))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

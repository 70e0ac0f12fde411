"""`gibbs` with and without each of its parts, on a problem that shows what that part is for."""

from pathlib import Path

import numpy as np

import maxent_eda as me
from experiments.gibbs_views import viewed
from experiments.landscapes import nk_landscapes
from maxent_eda.publishing import write_csv

FOLDER = Path("results/gibbs-ablation")
SEED = 700
TRIALS = 50
HIDDEN = {"shuffle": True, "flip": True}
COLUMNS = ["algorithm", "best_mean", "success_rate", "median_evaluations_to_optimum"]


def nk(n, k, **settings):
    return {"type": "nk", "n": n, "k": k, **settings}


def cases():
    """Return the name, settings and budget of each problem, and the parts to leave out in turn on it."""
    steep = viewed(nk_landscapes(SEED, TRIALS, n=40, k=3), "exp(100f)")
    return [
        ("adjacent NK 64/3", nk(64, 3), 600, ["windows"]),
        ("adjacent NK 32/2 with four letters", nk(32, 2, alphabet=4), 1000, ["windows"]),
        ("NK 64/3", nk(64, 3, **HIDDEN), 1500, ["probing"]),
        ("adjacent NK 40/3 with noise", nk(40, 3, noise=0.01), 1000, ["regression"]),
        ("adjacent NK 40/3 as exp(100f)", steep, 2500, ["link"]),
        ("NK 40/2 with noise", nk(40, 2, noise=0.01, **HIDDEN), 1500, ["sparse"]),
        ("NK 8/1 with twenty letters", nk(8, 1, alphabet=20, shuffle=True), 100, ["process"]),
        ("NK 200/3", nk(200, 3, **HIDDEN), 1500, ["tabu", "annealing"]),
        ("HIFF 128", {"type": "hiff", "n": 128, **HIDDEN}, 30_000, ["p3"]),
        ("PBO F9", {"type": "ioh", "id": 9, "n": 64}, 500, ["ga"]),
    ]


def rows_of(name, problem, budget, parts):
    """Return a row for `gibbs`, and one for it without each of `parts`, with a paired test of the fitness."""
    algorithms = {"gibbs": "gibbs"} | {f"no {part}": {"type": "gibbs", "without": part} for part in parts}
    config = {"problem": problem, "algorithms": algorithms, "evaluations": budget, "stop_at_optimum": True}
    config["report"] = {"metric": "fitness"}
    results = me.run(config, seed=SEED, trials=TRIALS)
    summary = results.summary
    summary["best_mean"][summary["best_mean"] > 1e20] = np.nan  # A view's values are not the fitness.
    p_values = [np.nan, *results.comparisons["p_value"]]
    columns = [summary[column] for column in COLUMNS]
    return [(name, budget, *row) for row in zip(*columns, p_values, strict=True)]


def main():
    rows = [row for case in cases() for row in rows_of(*case)]
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "parts.csv", ["problem", "evaluations", *COLUMNS, "p_value"], rows)


if __name__ == "__main__":
    main()

"""`gibbs` without each of its parts in turn, on problems that show what each is for."""

from pathlib import Path

import numpy as np

import maxent_eda as me
from experiments.gibbs_views import viewed
from experiments.landscapes import nk_landscapes
from experiments.tables import write_columns

FOLDER = Path("results/gibbs-ablation")
SEED = 700
TRIALS = 20
PARTS = ("windows", "probing", "regression", "link", "sparse", "tabu", "annealing", "p3", "ga")
HIDDEN = {"shuffle": True, "flip": True}


def problems():
    adjacent, shuffled = (nk_landscapes(SEED, TRIALS, n=40, k=3, shuffle=hide) for hide in (False, True))
    return {
        "adjacent NK 64/3": {"type": "nk", "n": 64, "k": 3, "evaluations": 600},
        "NK 64/3": {"type": "nk", "n": 64, "k": 3, **HIDDEN, "evaluations": 1500},
        "adjacent NK 40/3 with noise": {"type": "nk", "n": 40, "k": 3, "noise": 0.01, "evaluations": 1000},
        "adjacent NK 40/3 as exp(100f) on a tight budget": viewed(adjacent, "exp(100f)")
        | {"evaluations": 600},
        "adjacent NK 40/3 as exp(100f)": viewed(adjacent, "exp(100f)") | {"evaluations": 2500},
        "NK 40/3 as exp(8f)": viewed(shuffled, "exp(8f)") | {"evaluations": 2000},
        "NK 200/3": {"type": "nk", "n": 200, "k": 3, **HIDDEN, "evaluations": 1500},
        "LABS 50": {"type": "labs", "n": 50, "evaluations": 1000},
        "HIFF 64": {"type": "hiff", "n": 64, **HIDDEN, "evaluations": 8000},
        "PBO F9": {"type": "ioh", "id": 9, "n": 64, "evaluations": 500},
    }


def main():
    algorithms = {"gibbs": "gibbs"} | {f"no {part}": {"type": "gibbs", "without": part} for part in PARTS}
    config = {"name": FOLDER.name, "problems": problems(), "algorithms": algorithms, "stop_at_optimum": True}
    summary = me.run(config, FOLDER, seed=SEED, trials=TRIALS, overwrite=True).summary
    summary["best_mean"][summary["best_mean"] > 1e20] = np.nan  # A view's values are not the fitness.
    columns = ["problem", "algorithm", "best_mean", "success_rate", "median_evaluations_to_optimum"]
    write_columns(FOLDER / "parts.csv", summary, columns)


if __name__ == "__main__":
    main()

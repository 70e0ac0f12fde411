"""The bundled study `gibbs`, and beside it noise and warping, small budgets on LABS, and CPU time."""

from contextlib import suppress
from pathlib import Path

import numpy as np

import maxent_eda as me
from experiments import gibbs_cpu
from experiments.gibbs_views import VIEWS, viewed
from experiments.landscapes import nk_landscapes
from experiments.tables import write_columns
from maxent_eda.publishing import write_csv

FOLDER = Path("results/gibbs")
STUDY = "gibbs"
LANDSCAPE = {"n": 64, "k": 3}
SEED = 700  # No landscape of this seed was used to choose gibbs's constants.


def calls_under_noise(landscape, seed):
    """Return the call on which a noisy search first tries the true optimum, or infinity."""
    rng = np.random.default_rng(seed)
    is_optimal = []

    def noisy(rows):
        if any(is_optimal):
            raise StopIteration("The optimum has been tried.")
        fitness = landscape(rows)
        is_optimal.extend(fitness >= landscape.target)
        return fitness + rng.normal(0, 0.01, len(rows))

    with suppress(me.RunError):
        me.maximize(noisy, landscape.n, seed=seed, vectorized=True)
    return is_optimal.index(True) + 1 if any(is_optimal) else np.inf


def views():
    landscapes = nk_landscapes(SEED, 50, **LANDSCAPE)
    config = {"problems": {name: viewed(landscapes, name) for name in VIEWS}, "algorithms": ["gibbs"]}
    summary = me.run(config, seed=SEED, trials=len(landscapes), stop_at_optimum=True).summary
    columns = ["problem", "trials", "success_rate", "median_evaluations_to_optimum"]
    # A study never stops a noisy trial at the optimum, so these are searches of their own.
    calls = [calls_under_noise(landscape, SEED + trial) for trial, landscape in enumerate(landscapes)]
    noise = ["noise", len(calls), np.isfinite(calls).mean(), np.median(calls)]
    rows = zip(*(summary[column] for column in columns), strict=True)
    write_csv(FOLDER / "views.csv", columns, [noise, *rows])


def labs():
    config = {"problem": {"type": "labs", "n": 50}, "algorithms": ["gibbs", "annealing"]}
    summary = me.run(config, seed=SEED, trials=300, sweep={"evaluations": [200, 500]}).summary
    write_columns(
        FOLDER / "labs.csv",
        summary,
        ["sweep.evaluations", "algorithm", "best_mean", "best_ci_low", "best_ci_high"],
    )


def draw_learned():
    (landscape,) = nk_landscapes(SEED, 1, **LANDSCAPE, shuffle=True)
    best = me.maximize(landscape, landscape.n, 1500, SEED, vectorized=True)
    me.draw_learned(best.learned, FOLDER / "shuffled", "shuffled NK")


def main():
    me.run(STUDY, FOLDER, overwrite=True)
    views()
    labs()
    draw_learned()
    write_csv(FOLDER / "cpu.csv", gibbs_cpu.HEADER, list(gibbs_cpu.rows(SEED)))


if __name__ == "__main__":
    main()

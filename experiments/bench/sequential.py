"""The speed of sequential algorithms, as a multiple of the NumPy GA's per evaluation."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import maxent_eda as me
from experiments.bench import numpy_ga
from experiments.bench.one_core import EVALUATIONS, cpu_seconds
from maxent_eda.publishing import write_csv

ROUNDS = 5


def study(algorithm, problem, trials, evaluations, **settings):
    config = {
        "problem": problem,
        "algorithms": {"it": algorithm},
        "trials": trials,
        "evaluations": evaluations,
    }
    return me.run(config | settings, workers=1, quiet=True).trials["evaluations"].sum()


def maximize(objective):
    return me.maximize(objective, 64, 100_000, algorithm="hill-climber").evaluations


def nk(n, k=3, **settings):
    return {"type": "nk", "n": n, "k": k, **settings}


def to_optimum(algorithm, problem, trials):
    return study(algorithm, problem, trials, 10**7, stop_at_optimum=True)


def gomea_package(name, *arguments, **options):
    """The `gomea` package with its linkage tree, on one of its own compiled black boxes."""
    import gomea

    spent = 0
    for seed in range(1, 6):
        problem, linkage = getattr(gomea.fitness, name)(*arguments, **options), gomea.linkage.LinkageTree()
        search = gomea.DiscreteGOMEA(
            fitness=problem, linkage_model=linkage, max_number_of_evaluations=10**7, random_seed=seed
        )
        spent += search.run()["evaluations"][-1]
    return spent


TRAPS, HIFF = {"type": "trap", "n": 100, "size": 5}, {"type": "hiff", "n": 128}
# Each returns the evaluations that it made.
CASES = {
    "hill-climber: one long trial, NK n=64": partial(study, "hill-climber", nk(64), 1, 2 * 10**7),
    "hill-climber: 1,000 trials of 5,000, NK n=1,000": partial(study, "hill-climber", nk(1000), 1000, 5000),
    "hill-climber: 200 trials of 50,000, NK n=1,000": partial(study, "hill-climber", nk(1000), 200, 50_000),
    "hill-climber: maximize x[0]": partial(maximize, lambda x: x[0]),
    "hill-climber: maximize x.sum()": partial(maximize, lambda x: x.sum()),
    "ea: 2,000 trials of 5,000, NK n=64": partial(study, "ea", nk(64), 2000, 5000),
    "annealing: 2,000 trials of 5,000, NK n=64": partial(study, "annealing", nk(64), 2000, 5000),
    "p3: traps of 5, n=100": partial(to_optimum, "p3", TRAPS, 100),
    "p3: HIFF, n=128": partial(to_optimum, "p3", HIFF, 100),
    "p3: NK, n=50, k=5": partial(to_optimum, "p3", nk(50, 5), 20),
    "ltga 150: traps of 5, n=100": partial(to_optimum, {"type": "ltga", "population": 150}, TRAPS, 50),
    "hboa 2,000: traps of 5, n=50": partial(
        to_optimum, {"type": "hboa", "population": 2000}, TRAPS | {"n": 50}, 7
    ),
    "lambda-lambda: OneMax, n=1,000": partial(to_optimum, "lambda-lambda", {"type": "onemax", "n": 1000}, 50),
    "gomea: traps of 5, n=100": partial(to_optimum, "gomea", TRAPS, 50),
    "the gomea package: traps of 5, n=100": partial(
        gomea_package, "DeceptiveTrapFunctionBBO", 100, trap_size=5
    ),
    "gomea: HIFF, n=128": partial(to_optimum, "gomea", HIFF, 50),
    "the gomea package: HIFF, n=128": partial(gomea_package, "HierarchicalIfAndOnlyIfFunctionBBO", 128),
}


def speed(case):
    tables = np.random.default_rng(0).random((60, 64, 16)) / 64
    baseline = cpu_seconds(lambda: numpy_ga.run(tables, 0))[0] / (len(tables) * EVALUATIONS)
    seconds, evaluations = cpu_seconds(case)
    return baseline * evaluations / seconds


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with threadpool_limits(1):
        # The first round pays for imports and compilation.
        speeds = np.array([[speed(case) for case in CASES.values()] for _ in range(1 + ROUNDS)])[1:]
    spreads = np.quantile(speeds, [0.5, 0, 1], axis=0).T
    rows = [[name, *(float(f"{x:.3g}") for x in spread)] for name, spread in zip(CASES, spreads, strict=True)]
    write_csv(Path("results/bench/sequential.csv"), ["case", "median", "lowest", "highest"], rows)
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()

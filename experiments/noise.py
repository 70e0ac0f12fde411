"""Measures the bias of `best.fitness` under noise, and how often two errors cover the truth.

    python -m experiments.noise

It tries each kind of noise, budget and way of ending, and writes results/noise/estimates.csv.
"""

import itertools
import math
import tempfile
from pathlib import Path

import numpy as np

import maxent_eda as me
from maxent_eda.publishing import write_csv

N = 20
FOLDER = Path("results/noise")
SEARCHES = {30: 200, 300: 100, 3000: 25}  # at each budget
FIRST_SEED = 5000  # Constants were chosen on lower ones.
STOP_SHARE = 0.6  # of the budget, after which a search is interrupted
PLATE = 12
SMALL_GA = {"type": "ga", "population": 20}  # It is much quicker than gibbs.

# For each kind of noise: the true value of a string, a noisy draw around it, and the noise's deviation.
NOISES = {
    "Gaussian, weak signal": (lambda x: 0.1 * x.sum(), lambda mean, rng: mean + rng.normal(), 1),
    "Gaussian, strong signal": (lambda x: 1.0 * x.sum(), lambda mean, rng: mean + rng.normal(), 1),
    "pass or fail": (lambda x: 0.9 * x.mean(), lambda mean, rng: float(rng.random() < mean), 0.45),
    "rare and large": (
        lambda x: 1.0 * x.sum(),
        lambda mean, rng: mean + rng.normal(0, 0.5) + 30 * (rng.random() < 0.02) - 0.6,
        math.hypot(0.5, 30 * math.sqrt(0.02 * 0.98)),
    ),
}


def by_budget(f, budget, **settings):
    return me.maximize(f, N, budget, **settings)


def by_callback(f, budget, **settings):
    return me.maximize(
        f, N, budget, callback=lambda best: best.evaluations >= STOP_SHARE * budget, **settings
    )


def by_error(f, budget, **settings):
    calls = itertools.count()

    def crashing(x):
        if next(calls) >= STOP_SHARE * budget:
            raise OSError("the instrument has broken")
        return f(x)

    try:
        return me.maximize(crashing, N, budget, **settings)
    except me.RunError as error:
        return error.best


def by_resuming(f, budget, **settings):
    with tempfile.TemporaryDirectory() as folder:
        me.maximize(f, N, budget, log=Path(folder, "calls.csv"), **settings)
        return me.maximize(f, N, budget + 1, log=Path(folder, "calls.csv"), **settings)


def in_own_loop(f, budget, **settings):
    optimizer = me.Optimizer(N, evaluations=budget, noisy=True, **settings)
    for _ in range(budget // PLATE):
        genomes = optimizer.ask(PLATE)
        optimizer.tell(genomes, [f(x) for x in genomes])
    return optimizer.best


def with_own_repeats(f, budget, **settings):
    """The user measures one string of each plate twice, so no call was made to confirm a choice."""
    optimizer = me.Optimizer(N, evaluations=budget, **settings)
    for _ in range(budget // PLATE):
        genomes = optimizer.ask(PLATE - 1)
        genomes = np.vstack([genomes, genomes[:1]])
        optimizer.tell(genomes, [f(x) for x in genomes])
    return optimizer.best


ENDINGS = {
    "budget": by_budget,
    "callback": by_callback,
    "error": by_error,
    "log resumed": by_resuming,
    "Optimizer": in_own_loop,
    "Optimizer, own repeats": with_own_repeats,
}


def search(noise, ending, budget, algorithm, seed):
    """Return the estimate's miss, its error and the string's true value, for one search."""
    worth, draw, _ = NOISES[noise]
    rng = np.random.default_rng(seed)
    best = ENDINGS[ending](lambda x: draw(worth(x), rng), budget, algorithm=algorithm, seed=seed)
    return best.fitness - worth(best.x), best.error, worth(best.x)


def measure(noise, ending, budget, algorithm, seeds):
    """Return a row of the table. Searches in which no repeat showed the noise are only counted."""
    found = np.array([search(noise, ending, budget, algorithm, seed) for seed in seeds])
    misses, errors, worths = found[found[:, 1] > 0].T
    biases = misses / NOISES[noise][2]
    figures = [biases.mean(), biases.std() / math.sqrt(len(biases)), np.mean(np.abs(misses) <= 2 * errors)]
    figures += [np.median(errors), worths.mean()]
    return [noise, ending, budget, len(misses), *(round(float(figure), 3) for figure in figures)]


def main(searches=SEARCHES):
    header = ["noise", "ending", "budget", "searches", "bias", "bias_error", "coverage", "error", "worth"]
    rows = []
    for noise, ending, budget in itertools.product(NOISES, ENDINGS, searches):
        seeds = range(FIRST_SEED, FIRST_SEED + searches[budget])
        rows.append(measure(noise, ending, budget, SMALL_GA, seeds))
        print(*rows[-1], sep="\t", flush=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "estimates.csv", header, rows)


if __name__ == "__main__":
    main()

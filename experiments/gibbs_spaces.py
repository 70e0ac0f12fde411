"""`gibbs` on other alphabets, under a limit on the ones, and in batches. It prints the figures of its docs.

    python -m experiments.gibbs_spaces proteins | features | sequences | batches
    python -m experiments.gibbs_spaces table PATH.csv --batch 96 --seeds 200
    python -m experiments.gibbs_spaces reactions FOLDER --batch 5 --seeds 200

`features` needs scikit-learn. A table has the columns `sequences` and `fitness`. The FOLDER of `reactions` is
described in small_budgets/base_tasks.py.

The tables in the docs are Wu2016_GB1.csv, Lite2020_ParD3.csv, Westmann2024.csv, Poelwijk2019.csv and
Phillips2021_CR6261_h1.csv, in data/BioSequence of github.com/COLA-Laboratory/GraphFLA.
"""

import argparse
import time
from functools import cache, partial
from pathlib import Path

import numpy as np

import maxent_eda as me
from experiments.gibbs_tasks import feature_task, measured_table, protein_like, rough_process, swapping_ea
from experiments.landscapes import nk_landscapes
from experiments.small_budgets.base_tasks import arylation

FIRST_SEED = 2000  # Constants were chosen on lower ones.
ROUNDS = 5
FEATURE_TASKS = (("digits-neighbour", 10), ("breast_cancer-neighbour", 5), ("wine-lda", 3))


def compare(title, count, rivals):
    """Print each rival's mean result over `count` seeds. A rival is a function of the seed."""
    for name, rival in rivals.items():
        began = time.process_time()
        results = [rival(seed) for seed in range(FIRST_SEED, FIRST_SEED + count)]
        mean = np.mean(results)
        error = np.std(results, ddof=1) / np.sqrt(count)
        seconds = (time.process_time() - began) / count
        print(
            f"{title}, {name}: mean {mean:.4f} ± {error:.4f}, median {np.median(results):.4f}, "
            f"{seconds:.2f} s each",
            flush=True,
        )


def in_rounds(title, table_of, options):
    def gibbs(seed):
        table = table_of(seed)
        best = me.maximize(
            lambda rows: table[tuple(rows.T)],
            table.ndim,
            ROUNDS * options.batch,
            seed,
            alphabet=len(table),
            batch=options.batch,
            vectorized=True,
        )
        return best.fitness / table.max()

    def process(seed):
        table = table_of(seed)
        return rough_process(table, ROUNDS, options.batch, seed) / table.max()

    compare(title, options.seeds, {"gibbs": gibbs, "rough process": process})


def table(options):
    values = measured_table(options.path)
    in_rounds(options.path.stem, lambda _: values, options)


def proteins(options):
    in_rounds("protein-like", protein_like, options)


def reactions(options):
    """Print the best yield of a direct arylation after 30 and 50 evaluations of a budget of 50."""
    task = arylation(0, options.path)
    # Numbers are ordered, and text is not.
    space = {
        f"x{i}": range(size) if i in task.ordered else [str(value) for value in range(size)]
        for i, size in enumerate(task.sizes)
    }

    def f(parameters):
        return task.f(np.array(list(parameters.values()), int))

    @cache
    def yields(seed):
        best = me.maximize(f, space=space, evaluations=50, seed=seed, batch=options.batch, noisy=False)
        return best.history["fitness"]

    checkpoints = {"at 30": lambda seed: max(yields(seed)[:30]), "at 50": lambda seed: max(yields(seed))}
    compare("arylation", options.seeds, checkpoints)


def features(options):
    for name, ones in FEATURE_TASKS:
        f, n = feature_task(name)
        rivals = {
            "gibbs": lambda seed, f=f, n=n, ones=ones: me.maximize(f, n, 300, seed, ones=[0, ones]).fitness,
            "swapping EA": lambda seed, f=f, n=n, ones=ones: swapping_ea(f, n, ones, 300, seed),
        }
        compare(f"{name}, {ones} of {n}", options.seeds, rivals)


def sequences(options):
    for n, k, shuffle in ((32, 2, False), (64, 3, False), (32, 2, True), (64, 3, True)):
        problem = {"type": "nk", "n": n, "k": k, "alphabet": 4, "shuffle": shuffle}
        for name in ("gibbs", "hill-climber", "annealing"):
            config = {"problem": problem, "algorithms": [name], "evaluations": 2000}
            began = time.process_time()
            trials = me.run(config, trials=options.seeds, seed=FIRST_SEED, workers=1, quiet=True).trials
            best = trials["best_fitness"]
            seconds = (time.process_time() - began) / options.seeds
            print(
                f"n={n}, k={k}, shuffle={shuffle}, {name}: {best.mean():.4f} "
                f"± {best.std(ddof=1) / np.sqrt(len(best)):.4f} of {trials['optimum'].mean():.4f}, "
                f"{seconds:.2f} s each",
                flush=True,
            )


def batches(options):
    """Evaluations to the optimum on the landscapes of the binary study's first row."""
    landscapes = nk_landscapes(FIRST_SEED, options.seeds, n=64, k=3)

    def needed(seed, batch):
        f = landscapes[seed - FIRST_SEED]
        best = me.maximize(f, f.n, 5000, seed, optimum=f.optimum, batch=batch, vectorized=True)
        return best.found_at if best.fitness >= f.target else np.inf

    rivals = {f"batch {batch}": partial(needed, batch=batch) for batch in (None, 4, 16)}
    compare("evaluations to the optimum", options.seeds, rivals)


def main():
    parts = {part.__name__: part for part in (table, proteins, reactions, features, sequences, batches)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--batch", type=int, default=96)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()

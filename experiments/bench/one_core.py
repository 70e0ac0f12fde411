"""CPU time per evaluation on one core: this runner beside its peers, and at other sizes."""

import tempfile
import time
from functools import partial

import numpy as np

import maxent_eda as me
from maxent_eda.config.loader import load_study
from maxent_eda.engine.loop import Loop, Setup

EVALUATIONS = 5000
ALGORITHMS = {"GA": {"type": "ga"}, "order 2": {"type": "maxent", "order": 2}}
# n, population, evaluations, trials
SIZES = {
    "n=640": (640, 100, 5000, 1000),
    "n=6,400": (6400, 100, 5000, 100),
    "population 1,000": (64, 1000, 50_000, 1000),
    "population 10,000": (64, 10_000, 500_000, 100),
}


def cpu_seconds(call):
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def whole_run(algorithm, n=64, population=100, evaluations=EVALUATIONS, trials=20_000):
    """Seconds per evaluation that more trials add to a run into a folder, and the mean gap."""
    config = {
        "problem": {"type": "nk", "n": n, "k": 3},
        "population": population,
        "evaluations": evaluations,
        "algorithms": {"it": algorithm},
    }

    def measure(count):
        with tempfile.TemporaryDirectory() as folder:
            return cpu_seconds(lambda: me.run(config, folder, workers=1, quiet=True, trials=count))

    few = trials // 20
    (short, _), (long, results) = measure(few), measure(few + trials)
    return (long - short) / (trials * evaluations), results.summary["gap_mean"][0]


def peer(module, landscapes, trials, seed):
    """A peer is handed the tables, and is not charged for them, for the optimum or for any file."""
    rows = (seed * trials + np.arange(trials)) % len(landscapes.optimum)
    tables = np.array([landscapes.blocks(row).tables for row in rows])
    seconds, best = cpu_seconds(lambda: module.run(tables, seed))
    return seconds / (trials * EVALUATIONS), (landscapes.optimum[rows] - best).mean()


def evaluation_alone(point, repeats=50):
    """The floor: evaluating again the very populations that the GA made."""
    populations, trials = [], np.arange(32)
    start = point.algorithms["ga"].start
    loop = Loop(Setup(point.problem, start, 1, EVALUATIONS), trials)
    loop.watch = lambda genomes, _: populations.append(genomes)
    loop.run()

    def evaluate():
        for genomes in populations * repeats:
            loop.landscapes.evaluate(genomes)

    return cpu_seconds(evaluate)[0] / (repeats * len(trials) * EVALUATIONS), np.nan


def measure(rounds):
    """For each contender, its (seconds per evaluation, mean gap) in each round. They take turns."""
    from experiments.bench import deap_ga, jax_ga, numpy_ga, pymoo_ga

    point = load_study("figure1").points[0]
    landscapes = point.problem.open(1, np.arange(2000))
    peers = {"JAX": (jax_ga, 2000), "NumPy": (numpy_ga, 300), "DEAP": (deap_ga, 40), "pymoo": (pymoo_ga, 10)}
    measured = {}
    for seed in range(rounds + 1):
        turns = {"evaluation alone": partial(evaluation_alone, point)}
        turns |= {name: partial(whole_run, algorithm) for name, algorithm in ALGORITHMS.items()}
        turns |= {
            name: partial(peer, module, landscapes, trials, seed) for name, (module, trials) in peers.items()
        }
        for name, algorithm in ALGORITHMS.items():
            turns |= {f"{name}, {size}": partial(whole_run, algorithm, *SIZES[size]) for size in SIZES}
        for name, turn in turns.items():
            measured.setdefault(name, []).append(turn())
    # The first round pays for imports and compilation.
    return {name: np.array(values[1:]) for name, values in measured.items()}

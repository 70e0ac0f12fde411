"""CPU time per evaluation on one core: this runner beside its peers, and at other sizes."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import maxent_eda as me
from experiments import landscapes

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


def peer(module, tables, optima, trials, seed):
    """A peer is handed the tables, and is not charged for them, for the optimum or for any file."""
    rows = (seed * trials + np.arange(trials)) % len(optima)
    seconds, best = cpu_seconds(partial(module.run, tables[rows], seed))
    return seconds / (trials * EVALUATIONS), (optima[rows] - best).mean()


def measure(rounds):
    """For each contender, its (seconds per evaluation, mean gap) in each round. They take turns."""
    from experiments.bench import deap_ga, jax_ga, numpy_ga, pymoo_ga

    with tempfile.TemporaryDirectory() as folder:
        files, optima = landscapes.export({"type": "nk", "n": 64, "k": 3}, 1, 2000, Path(folder))
        tables = np.array([landscapes.read(file)[2] for file in files])
    peers = {"JAX": (jax_ga, 2000), "NumPy": (numpy_ga, 300), "DEAP": (deap_ga, 40), "pymoo": (pymoo_ga, 10)}
    measured = {}
    for seed in range(rounds + 1):
        turns = {name: partial(whole_run, algorithm) for name, algorithm in ALGORITHMS.items()}
        turns |= {
            name: partial(peer, module, tables, optima, trials, seed)
            for name, (module, trials) in peers.items()
        }
        for name, algorithm in ALGORITHMS.items():
            turns |= {f"{name}, {size}": partial(whole_run, algorithm, *SIZES[size]) for size in SIZES}
        for name, turn in turns.items():
            measured.setdefault(name, []).append(turn())
    # The first round pays for imports and compilation.
    return {name: np.array(values[1:]) for name, values in measured.items()}

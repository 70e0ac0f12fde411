"""The ways to have evaluations made. Each takes an amount of work, and times itself."""

import importlib
import itertools
import json
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import maxent_eda as me
from experiments.bench.own_code import SPACE, Walk, linear, of_parameters
from experiments.landscapes import nk_landscapes

EVALUATIONS = 5000  # of a trial, unless a row says otherwise
_LANDSCAPES = 400  # that the peers get in turn
_peer_seeds = itertools.count()  # Each round has fresh trials, so that all add to the mean gap.
_study_seeds = itertools.count(10_000)  # With one seed, later rounds would find costly optima remembered.


class Work(NamedTuple):
    evaluations: int
    seconds: float  # of CPU time
    objective_seconds: float = np.nan  # of those, what the objective takes for as many calls on its own
    gap: float = np.nan


def timed(call, *arguments, **keywords):
    started = time.process_time()
    result = call(*arguments, **keywords)
    return result, time.process_time() - started


def seconds_per_call(function, argument):
    timer = timeit.Timer("function(argument)", timer=time.process_time, globals=locals())
    return min(timer.repeat(3, 300)) / 300


def bare_loop():
    """Run a user's class on ioh's Ising ring in a loop written by hand: the yardstick for our overhead."""
    import ioh

    function = ioh.get_problem(19, 1, 64, ioh.ProblemClass.PBO)
    walk = Walk(64, np.random.default_rng(0), EVALUATIONS)
    started = time.process_time()
    for _ in range(EVALUATIONS):
        genomes = walk.ask()
        walk.tell(genomes, [function(genomes[0])])
    return Work(EVALUATIONS, time.process_time() - started)


def study(config, amount):
    """`amount` is the number of trials. If the config fixes that, it multiplies their length instead."""
    scaled = {"evaluations": config["evaluations"] * amount} if "trials" in config else {"trials": amount}
    results, seconds = timed(me.run, config | scaled, seed=next(_study_seeds), workers=1, quiet=True)
    evaluations = int(results.trials["evaluations"].sum())
    own = evaluations * _objective_seconds(config["problem"])
    return Work(evaluations, seconds - _empty_study_seconds(), own, results.summary["gap_mean"][0])


@cache
def _empty_study_seconds():
    """For reading a config and opening a store. It would swamp the table's short rounds."""
    config = {"problem": {"type": "onemax", "n": 8}, "algorithms": ["ga"], "trials": 1, "evaluations": 1}
    return min(timed(me.run, config, workers=1, quiet=True)[1] for _ in range(5))


def _objective_seconds(problem):
    x = np.arange(64) % 2
    if problem["type"] == "ioh":
        import ioh

        function = ioh.get_problem(problem["id"], 1, problem["n"], ioh.ProblemClass.PBO)
        return seconds_per_call(function, x.tolist())
    return seconds_per_call(linear, x) if problem["type"] == "python" else np.nan


def command(config, trials):
    """A whole process, with its imports, tables and figures."""
    me.run(config, workers=1, quiet=True, trials=1)  # so that it finds its kernels compiled
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "study.yaml")).write_text(json.dumps(config | {"trials": trials}), "utf-8")
        arguments = "run", path, "-o", Path(folder, "results"), "--workers", "1", "--quiet"
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "maxent_eda", *arguments], check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return Work(int(me.load(Path(folder, "results")).trials["evaluations"].sum()), seconds)


def maximize(algorithm, evaluations, options, calls):
    def search():
        return sum(
            me.maximize(linear, 64, evaluations, seed, algorithm=algorithm, **options).evaluations
            for seed in range(calls)
        )

    spent, seconds = timed(search)
    rows = np.ones((100, 64) if options.get("vectorized") else 64, np.int64)
    return Work(spent, seconds, spent * seconds_per_call(linear, rows) / (rows.size // 64))


def maximize_parameters(algorithm, calls):
    def search():
        return sum(
            me.maximize(
                of_parameters, space=SPACE, evaluations=EVALUATIONS, seed=seed, algorithm=algorithm
            ).evaluations
            for seed in range(calls)
        )

    spent, seconds = timed(search)
    string = {name: values[0] for name, values in SPACE.items()}
    return Work(spent, seconds, spent * seconds_per_call(of_parameters, string))


def logged(interface, algorithm, evaluations, searches):
    """`interface` is `maximize` or `optimizer`. Each search gets a new log."""
    works = []
    for _ in range(searches):
        with tempfile.TemporaryDirectory() as folder:
            works.append(interface(algorithm, evaluations, {"log": Path(folder, "log.csv")}, 1))
    return Work(*np.sum(works, axis=0))


def imported(kind, amount):
    """Import an export of 200 runs for each `amount`. Here each row of the files counts as an evaluation."""
    config = {"problem": {"type": "nk", "n": 100, "k": 2}, "trials": 200 * amount, "evaluations": 2000}
    with tempfile.TemporaryDirectory() as folder:
        me.run(config | {"algorithms": ["ea"]}, Path(folder, "theirs"), workers=1, quiet=True)
        arguments = "export", Path(folder, "theirs"), "--to", kind, "-o", (files := Path(folder, "files"))
        subprocess.run([sys.executable, "-m", "maxent_eda", *arguments], check=True, capture_output=True)
        logs, path = ("*.csv", files / "*.csv") if kind == "csv" else ("*.dat", files / "**/*.json")
        rows = sum(log.read_bytes().count(b"\n") for log in files.rglob(logs))
        algorithms = {"ea": {"type": "imported", "path": str(path)}}
        seconds = timed(me.run, config | {"algorithms": algorithms}, workers=1, quiet=True)[1]
    return Work(rows, seconds - _empty_study_seconds())


def optimizer(algorithm, evaluations, options, searches):
    """The objective takes each `ask` whole."""

    def search():
        spent = asks = 0
        for seed in range(searches):
            stepper = me.Optimizer(64, algorithm, seed, evaluations=evaluations, **options)
            while spent < (seed + 1) * evaluations:
                genomes = stepper.ask()
                stepper.tell(genomes, linear(genomes))
                spent = spent + len(genomes)
                asks = asks + 1
        return spent, asks

    (spent, asks), seconds = timed(search)
    return Work(spent, seconds, asks * seconds_per_call(linear, np.ones((spent // asks, 64), np.int64)))


@cache
def _figure1_landscapes():
    landscapes = nk_landscapes(1, _LANDSCAPES, n=64, k=3)
    return np.array([own.tables for own in landscapes]), np.array([own.optimum for own in landscapes])


def peer_ga(name, amount):
    """A peer is handed the tables, and is not charged for them, for the optimum or for any file."""
    module = importlib.import_module(f"experiments.bench.{name.lower()}_ga")
    tables, optima = _figure1_landscapes()
    size = getattr(module, "BATCH", 1)  # JAX would compile again for another.
    seeds = np.fromiter(_peer_seeds, int, amount)
    batches = (size * seeds[:, np.newaxis] + np.arange(size)) % _LANDSCAPES
    best, seconds = timed(list, map(module.run, tables[batches], seeds.tolist()))
    return Work(batches.size * EVALUATIONS, seconds, gap=(optima[batches] - best).mean())


def gomea_package(name, n, options, trials):
    """With its linkage tree, on one of its own compiled black boxes, to the optimum."""
    import gomea

    def trial(seed):
        problem = getattr(gomea.fitness, name)(n, **options)
        linkage = gomea.linkage.LinkageTree()
        search = gomea.DiscreteGOMEA(
            fitness=problem, linkage_model=linkage, max_number_of_evaluations=10**7, random_seed=seed
        )
        return int(search.run()["evaluations"][-1])

    return Work(*timed(sum, map(trial, range(1, trials + 1))))

"""CPU time to the optimum, for `maximize` and the `gomea` package, on the same landscapes."""

import time

import gomea
import numpy as np
from threadpoolctl import threadpool_limits

import maxent_eda as me
from experiments.landscapes import nk_landscapes

HEADER = ["landscape", "algorithm", "trials", "solved", "median_evaluations", "median_seconds"]
CASES = {
    "adjacent NK 64/3": (50, {"n": 64, "k": 3}),
    "NK 64/3": (50, {"n": 64, "k": 3, "shuffle": True}),
    "adjacent NK 50/5": (20, {"n": 50, "k": 5}),
    "adjacent NK 100/5": (11, {"n": 100, "k": 5}),
}


class Meter:
    """Counts the calls to the optimum, and the objective's time, which is more for those who ask singly."""

    def __init__(self, landscape):
        self.landscape = landscape
        self.calls = 0
        self.hit = np.inf
        self.seconds = 0.0

    def __call__(self, rows):
        started = time.process_time()
        values = self.landscape(rows)
        if values.max() >= self.landscape.target:
            self.hit = min(self.hit, self.calls + 1 + (values >= self.landscape.target).argmax())
        self.calls += len(values)
        self.seconds += time.process_time() - started
        return values


def _gibbs(meter, seed):
    me.maximize(meter, meter.landscape.n, 5000, seed, optimum=meter.landscape.optimum, vectorized=True)


def _gomea(meter, seed):
    class BlackBox(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, index, variables):
            return meter(variables[None])[0]

    # gomea does not keep these two alive itself.
    problem = BlackBox(meter.landscape.n, value_to_reach=meter.landscape.target)
    linkage = gomea.linkage.LinkageTree()
    limits = {"max_number_of_evaluations": 3_000_000, "random_seed": seed}
    gomea.DiscreteGOMEA(fitness=problem, linkage_model=linkage, **limits).run()


def _trial(search, landscape, seed):
    meter = Meter(landscape)
    started = time.process_time()
    search(meter, seed)
    return meter.hit, time.process_time() - started - meter.seconds


@threadpool_limits.wrap(1)
def rows(seed):
    """The two take turns, so that a change in the machine's speed touches both."""
    searches = {"gibbs": _gibbs, "the gomea package": _gomea}
    for name, (count, settings) in CASES.items():
        landscapes = nk_landscapes(seed, count, **settings)
        _trial(_gibbs, landscapes[0], 0)  # Imports and compilation are no part of any trial's time.
        trials = [
            [_trial(search, landscape, seed + trial) for search in searches.values()]
            for trial, landscape in enumerate(landscapes)
        ]
        for algorithm, (hits, seconds) in zip(searches, np.transpose(trials, (1, 2, 0)), strict=True):
            solved = int(np.isfinite(hits).sum())
            yield [name, algorithm, count, solved, np.median(hits), np.median(seconds).round(2)]

"""Stored runs with made-up trials."""

import csv
import itertools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from maxent_eda.compute.bits import pack
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.store.manifest import Manifest, StoredPoint

NOWHERE = Path("simulated")  # the folder of a run that is never written
AWKWARD_LABELS = ["<b>x</b>", "=1+1", "a_b $5", "_x", "../x", "二阶", r"$\frac$ 50%", 'a,"b"']


def trials_ending_at(best, optimum=np.nan, budget=1000, steps=5, n=10, sign=1, tolerance=1e-12, seed=0):
    """Trials that climb to `best` in `steps` improvements at random times."""
    rng = np.random.default_rng(seed)
    best = np.array(best, float)
    count, steps = len(best), min(steps, budget)
    optimum = np.broadcast_to(np.array(optimum, float), count).copy()
    at = np.sort(rng.integers(0, budget - steps + 1, (count, steps)), axis=1) + np.arange(1, steps + 1)
    at[:, 0] = 1
    shortfall = 0.2 * (np.exp(-4 * at / budget) - np.exp(-4 * at[:, -1:] / budget))
    n = np.broadcast_to(n, count).copy()
    bits = rng.integers(0, 2, (count, n.max()), np.uint8) * (np.arange(n.max()) < n[:, None])
    with np.errstate(invalid="ignore"):
        reached = sign * (optimum - best) <= tolerance
    return Trials(
        trial=np.arange(count),
        best_fitness=best,
        optimum=optimum,
        tolerance=np.full(count, tolerance),
        estimated=np.zeros(count, bool),
        evaluations=np.full(count, budget),
        evaluations_to_optimum=np.where(reached, at[:, -1], 0),
        n=n,
        best_genome=np.ascontiguousarray(pack(bits).T),
        population_mean=rng.random((count, len(checkpoints(budget)))),
        entropy=np.empty((count, 0)),
        attributes=np.empty((count, 0, 0)),
        converged_at=np.zeros(count, np.int64),
        random_mean=best - sign * 0.3 if np.isnan(optimum).any() else optimum - sign * 0.3,
        improvement_count=np.full(count, steps),
        improvement_at=at.ravel(),
        improvement_to=(best[:, None] - sign * shortfall).ravel(),
        learned_length=np.zeros(count, np.int64),
        learned_text=np.zeros(0, np.uint8),
    )


def stopped_at_optimum(trials):
    spent = np.where(trials.evaluations_to_optimum, trials.evaluations_to_optimum, trials.evaluations)
    running = checkpoints(trials.evaluations[0]) <= spent[:, None]
    return replace(
        trials, evaluations=spent, population_mean=np.where(running, trials.population_mean, np.nan)
    )


def point(trials_by_label, **settings):
    defaults = {
        "swept": {},
        "seed": 1,
        "evaluations": 1000,
        "stop_at_optimum": False,
        "problem": {"type": "nk", "n": 10, "k": 2},
        "algorithms": {label: {"type": "ga"} for label in trials_by_label},
        "minimize": False,
        "instances": None,
        "told_blocks": [],
        "file_hashes": {},
    }
    return StoredPoint(**defaults | settings), trials_by_label


@dataclass
class SimulatedRun:
    """What a report uses of a StoredRun."""

    points: list
    folder: Path = NOWHERE
    chunk: int = 7

    @property
    def manifest(self):
        trials = len(next(iter(self.points[0][1].values())))
        return Manifest(name="simulated", trials=trials, points=[settings for settings, _ in self.points])

    def chunks(self, index, label):
        trials = self.points[index][1][label]
        for start in range(0, len(trials), self.chunk):
            yield trials.take(np.arange(start, min(start + self.chunk, len(trials))))


def run_of(finals, optimum=np.nan, folder=NOWHERE, chunk=7, **settings):
    """A run without a sweep, from each algorithm's final fitness values."""
    shape = {"sign": -1 if settings.get("minimize") else 1, "budget": settings.get("evaluations", 1000)}
    trials = {label: trials_ending_at(best, optimum, **shape) for label, best in finals.items()}
    return SimulatedRun([point(trials, **settings)], folder, chunk)


def grid(**values):
    return [dict(zip(values, choice, strict=True)) for choice in itertools.product(*values.values())]


def sweep_of(grid, labels=("ga", "eda"), trials=8, optimum=2.0, folder=NOWHERE):
    """A run with a point for each dict of swept values in `grid`."""
    rng = np.random.default_rng(3)
    points = []
    for index, swept in enumerate(grid):
        budget = swept.get("evaluations", 1000)
        finals = 0.5 + 0.01 * (index % 7) + 0.02 * rng.standard_normal((len(labels), trials))
        by_label = {
            label: trials_ending_at(finals[row] + 0.05 * row, optimum, budget)
            for row, label in enumerate(labels)
        }
        points.append(point(by_label, swept=swept, evaluations=budget))
    return SimulatedRun(points, folder, chunk=1000)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))

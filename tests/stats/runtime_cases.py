"""Simulated running times. `python -m tests.stats.runtime_cases` prints the table in docs/statistics.md."""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.stats.design import Design
from maxent_eda.stats.ranks import midranks, signed_rank_test
from maxent_eda.stats.runtime import Runtimes, ert_ratio, scaling_exponent

SIZES = (16, 32, 64, 128)


class Case(NamedTuple):
    trials: int
    instances: int | None = None
    spread: float = 0  # the deviation of a log-normal time's logarithm; 0 for an exponential time
    hardness: float = 0  # the same for a factor that belongs to the instance
    budget: float = math.inf  # in typical times
    stuck: float = 0  # the share of trials that spend the budget in vain, however large it is

    def times(self, rng, factors):
        """A row for each factor. Rows share their instances' hardness, and half as much is their own."""
        design = Design.of(self.trials, self.instances)
        shape, instance = (len(factors), self.trials), design.instance_of(np.arange(self.trials))
        hardness = rng.normal(size=design.instances) + rng.normal(0, 0.5, (len(factors), design.instances))
        times = rng.lognormal(0, self.spread, shape) if self.spread else rng.exponential(size=shape)
        times *= np.exp(self.hardness * hardness)[:, instance] * np.array(factors)[:, None]
        return design, np.where((times > self.budget) | (rng.random(shape) < self.stuck), np.inf, times)

    def runtimes(self, rng, factors):
        design, times = self.times(rng, factors)
        return [Runtimes.of(design, np.minimum(row, self.budget), np.isfinite(row)) for row in times]


CASES = {
    "30 trials, exponential": Case(30),
    "30 trials, log-normal 0.3": Case(30, spread=0.3),
    "30 trials, log-normal 1": Case(30, spread=1),
    "30 trials, log-normal 1.5": Case(30, spread=1.5),
    "60 trials, half fail": Case(60, budget=0.7),
    "300 trials, 90% fail": Case(300, budget=0.105),
    "34 trials, 12% stuck for 100 typical times": Case(34, budget=100, stuck=0.12),
    "31 trials, 3% stuck for 100 typical times": Case(31, budget=100, stuck=0.03),
    "20 instances × 5, hardness 1": Case(100, 20, hardness=1),
    "20 instances × 5, hardness 1, 20% fail": Case(100, 20, hardness=1, budget=2.3),
    "20 instances × 5, hardness 2, 30% fail": Case(100, 20, spread=0.3, hardness=2, budget=3),
    "20 instances × 10, hardness 0.5, 40% fail": Case(200, 20, hardness=0.5, budget=0.9),
    "3,000 trials, log-normal 1": Case(3000, spread=1),
    "3,000 trials, 99% fail": Case(3000, budget=0.01),
    "10 trials, log-normal 1": Case(10, spread=1),
    "30 trials, 85% fail": Case(30, budget=0.16),
    "10 instances × 10, hardness 1": Case(100, 10, hardness=1),
    "5 instances × 10, hardness 1, 10% fail": Case(50, 5, hardness=1, budget=4),
}


def measure(case, repeats, seed=0):
    """In percent: the coverage of the ERT, of a ratio and of an exponent, and the test's false alarms."""
    rng, factors = np.random.default_rng(seed), [0.25, 0.5, 1, 1.5]
    plenty = case._replace(trials=250 * repeats, instances=None)
    true = [each.mean for each in plenty.runtimes(rng, factors)]
    truths = true[2], true[2] / true[1], np.polyfit(np.log(SIZES), np.log(true), 1)[0]
    outcomes = []
    for _ in range(repeats):
        found = case.runtimes(rng, factors)
        exponent = scaling_exponent(SIZES, found) if all(each.mean < math.inf for each in found) else None
        intervals = found[2].ert, ert_ratio(found[2], found[1]), exponent
        covered = [
            each.low <= truth <= each.high if each else math.nan
            for each, truth in zip(intervals, truths, strict=True)
        ]
        design, times = case.times(rng, [1, 1])
        differences = design.observations(np.subtract(*midranks(np.concatenate(times)).reshape(2, -1)))
        outcomes.append([*covered, signed_rank_test(differences, np.zeros(len(differences))).p_value < 0.05])
    return 100 * np.nanmean(outcomes, axis=0)


if __name__ == "__main__":
    for name, case in CASES.items():
        print("|", name, *(f"| {share:.1f}" for share in measure(case, 4000)), "|", flush=True)

"""Our medians of evaluations to the optimum, beside those from Goldman's data and program."""

from pathlib import Path

import maxent_eda as me
from maxent_eda.publishing import write_csv

FOLDER = Path("results/published")
TRIALS = 100
BUDGET = 10**8


def trap(n, size):
    return {"type": "trap", "n": n, "size": size}


def nk(n):
    return {"type": "nk", "n": n, "k": 5}


# The problem, and the published median of each algorithm. docs/studies.md says how populations were found.
ROWS = [
    (trap(49, 7), {"p3": 15_042, ("ltga", 432): 51_809}),
    (trap(105, 7), {"p3": 45_490, ("ltga", 448): 120_784}),
    ({"type": "hiff", "n": 64}, {"p3": 3_742, ("ltga", 64): 8_354}),
    ({"type": "hiff", "n": 128}, {"p3": 11_698, ("ltga", 76): 25_728}),
    (
        {"type": "ising", "n": 64},
        {"p3": 4_852, ("ltga", 92): 14_234, "lambda-lambda": 18_616, "hill-climber": 276_876},
    ),
    ({"type": "ising", "n": 100}, {"p3": 12_062, ("ltga", 144): 28_003}),
    ({"type": "maxsat", "n": 40}, {"p3": 4_644}),
    ({"type": "maxsat", "n": 60}, {"p3": 22_420}),
    (nk(25), {"p3": 14_560, ("ltga", 800): 29_134, "lambda-lambda": 49_386, "hill-climber": 25_874}),
    (nk(50), {"p3": 132_684, ("ltga", 2048): 284_704}),
    (nk(100), {"p3": 557_704, ("ltga", 3840): 928_535}),
    (trap(100, 5), {"p3": 12_094, ("ltga", 150): 40_503}),
    (trap(50, 5), {("hboa", 2000): 25_085}),
    ({"type": "onemax", "n": 1000}, {"lambda-lambda": 6_651}),
]


def measure(problem, case, published):
    name, population = case if isinstance(case, tuple) else (case, None)
    algorithm = {"type": name} | ({"population": population} if population else {})
    config = {"problem": problem, "algorithms": {"it": algorithm}, "evaluations": BUDGET, "trials": TRIALS}
    found = me.run(config, stop_at_optimum=True, quiet=True).summary
    median = found["median_evaluations_to_optimum"][0]
    rate = found["success_rate"][0]
    label = " ".join(f"{key}={value}" for key, value in problem.items()).removeprefix("type=")
    row = [label, name, population, rate, median, published, round(median / published, 2)]
    print(*row, flush=True)
    return row


def main():
    rows = [measure(problem, *case) for problem, cases in ROWS for case in cases.items()]
    FOLDER.mkdir(parents=True, exist_ok=True)
    header = ["problem", "algorithm", "population", "success_rate"]
    write_csv(FOLDER / "medians.csv", [*header, "median", "published", "ratio"], rows)


if __name__ == "__main__":
    main()

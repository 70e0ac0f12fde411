"""Runs a study whose first algorithm is `gibbs`, and says at which of its points that is behind a rival."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import maxent_eda as me
from maxent_eda.publishing import write_csv

LEVEL = 0.05  # for each rival, uncorrected, so that chance counts against gibbs
SHOWN = ["algorithm", "difference", "p_value", "wins", "losses"]


def lead(rival):
    """Return 1 if the rival is significantly better than gibbs, −1 if significantly worse, and else 0."""
    if rival["p_value"] < LEVEL:
        return 1 if rival["wins"] > rival["losses"] else -1
    return 0


def write_verdicts(comparisons, folder):
    """Write a row for each point, with the rival that did best against gibbs."""
    points = defaultdict(list)
    for row in zip(*comparisons.values(), strict=True):
        rival = dict(zip(comparisons, row, strict=True))
        name = f"F{rival['problem.id']:.0f}" if rival["problem"] == "PBO" else rival["problem"]
        points[name, rival["sweep.evaluations"]].append(rival)
    rows = []
    for point, rivals in points.items():
        best = max(rivals, key=lambda rival: (lead(rival), rival["wins"] - rival["losses"]))
        rows.append([*point, ("ahead", "level", "behind")[1 + lead(best)], *map(best.get, SHOWN)])
    write_csv(folder / "verdicts.csv", ["problem", "evaluations", "gibbs_is", *SHOWN], rows)
    print(dict(Counter(row[2] for row in rows)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="gibbs-budgets")
    config = parser.parse_args().config
    folder = Path("results", Path(config).stem)
    write_verdicts(me.run(config, folder, overwrite=True).comparisons, folder)


if __name__ == "__main__":
    main()

"""Where "order 2 beats the GA" holds, and how they compare when each has its best population."""

from pathlib import Path

import numpy as np

from experiments.tuning import rows_where, run_scan, tune
from maxent_eda.publishing import mean_interval, write_csv

FOLDER = Path("results/sensitivity")
TRIALS = 5000
GAS = ("ga-one-point", "ga-two-point", "ga-uniform")
EDAS = ("order-2-mutation", "order-2-no-mutation")


def claims(keep, population, gaps):
    """Each order-2 EDA against each GA, paired by landscape. A positive lead is the EDA's."""
    for eda in EDAS:
        for ga in GAS:
            lead = mean_interval(gaps[ga] - gaps[eda])
            verdict = "wins" if lead.low > 0 else "loses" if lead.high < 0 else "level"
            yield [keep, population, eda, ga, *(round(value, 6) for value in lead), verdict]


def main():
    scan = run_scan("sensitivity")
    tuned = tune("sensitivity", scan, TRIALS)
    rows = []
    for (keep,), results in tuned.items():
        for population in np.unique(scan.summary["population"]).tolist():
            point = rows_where(scan.trials, population=population, **{"selection.keep": keep})
            labels, gaps = scan.trials["algorithm"][point], scan.trials["gap"][point]
            rows += claims(keep, population, {label: gaps[labels == label] for label in results})
        rows += claims(keep, "best", {label: result.gaps for label, result in results.items()})
    header = ["selection.keep", "population", "eda", "ga", "lead", "ci_low", "ci_high", "verdict"]
    write_csv(FOLDER / "claim.csv", header, rows)


if __name__ == "__main__":
    main()

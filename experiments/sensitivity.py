"""Where "order 2 beats the GA" holds, and how they compare when each has its best population."""

from pathlib import Path

import numpy as np

from experiments.tuning import rows_where, run_scan, tune
from maxent_eda.analysis.csvfile import write_csv
from maxent_eda.analysis.statistics import estimate
from maxent_eda.analysis.style import PAGE_WIDTH, new_figure, save_figure, series_style

FOLDER = Path("results/sensitivity")
TRIALS = 5000
GAS = ("ga-one-point", "ga-two-point", "ga-uniform")
EDAS = ("order-2-mutation", "order-2-no-mutation")


def claims(keep, population, gaps):
    """Each order-2 EDA against each GA, paired by landscape. A positive lead is the EDA's."""
    for eda in EDAS:
        for ga in GAS:
            lead = estimate(gaps[ga] - gaps[eda])
            verdict = "wins" if lead.low > 0 else "loses" if lead.high < 0 else "level"
            yield [keep, population, eda, ga, *(round(value, 6) for value in lead), verdict]


def draw(summary, tuned):
    with new_figure(1, 3, size=(PAGE_WIDTH, 3.5), width_ratios=[1, 1, 0.8]) as (figure, (*scans, best)):
        labels = list(tuned[0.2,])
        for axes, letter, (keep,) in zip(scans, "ab", tuned, strict=True):
            for index, label in enumerate(labels):
                rows = rows_where(summary, algorithm=label, **{"selection.keep": keep})
                axes.plot(
                    summary["population"][rows], summary["gap_mean"][rows], label=label, **series_style(index)
                )
            axes.set(xscale="log", yscale="log", xlabel="Population", title=f"({letter}) Keeping {keep}")
            axes.set_xticks(ticks := [20, 50, 200, 1000], ticks)
            axes.set_yticks(ticks := [0.005, 0.01, 0.02, 0.05, 0.1, 0.2], ticks)
            axes.minorticks_off()
        scans[0].set_ylabel("Mean gap to the optimum (lower is better)")
        for index, label in enumerate(labels):
            result = tuned[0.2,][label]
            style = series_style(index) | {"linestyle": "none"}
            best.errorbar(result.gap.mean, index, xerr=result.gap.high - result.gap.mean, **style)
            best.text(0.0005, index - 0.25, f"{label}, {result.population}", fontsize=7)
        best.set(
            yticks=[], ylim=(len(labels) - 0.5, -0.8), xlim=(0, 0.024), xlabel="Mean gap, fresh landscapes"
        )
        best.set_title("(c) Best population, keeping 0.2")
        figure.legend(*scans[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        save_figure(figure, FOLDER / "tuned", ("png",))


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
    draw(scan.summary, tuned)


if __name__ == "__main__":
    main()

"""Which order escapes a deceptive trap?"""

from pathlib import Path

from experiments.tuning import draw_grid, run_scan, tune
from maxent_eda.publishing import new_figure, save_figure

TRIALS = 200


def main():
    tuned = tune("traps", run_scan("traps"), TRIALS)
    with new_figure(size=(4.8, 3.2)) as (figure, (axes,)):
        draw_grid(axes, {size: results for (size,), results in tuned.items()}, ".2f")
        axes.set(xlabel="Loci in a trap")
        figure.suptitle(f"Mean gap at the best population, over {TRIALS} trials (lowest in bold)")
        save_figure(figure, Path("results/traps/tuned"), ("png",))


if __name__ == "__main__":
    main()

"""Which order does an NK landscape need?"""

from pathlib import Path

from experiments.tuning import draw_grid, run_scan, tune
from maxent_eda.publishing import PAGE_WIDTH, new_figure, save_figure

TRIALS = 400


def main():
    tuned = tune("orders", run_scan("orders"), TRIALS)
    with new_figure(1, 2, size=(PAGE_WIDTH, 3.4), sharey=True) as (figure, panels):
        for axes, shuffled in zip(panels, (False, True), strict=True):
            draw_grid(
                axes, {k: results for (shuffle, k), results in tuned.items() if shuffle == shuffled}, ".4f"
            )
            axes.set(xlabel="k", title="Loci shuffled" if shuffled else "Loci adjacent")
        figure.suptitle(
            f"Mean gap to the optimum at the best population, over {TRIALS} landscapes (lowest in bold)"
        )
        save_figure(figure, Path("results/orders/tuned"), ("png",))


if __name__ == "__main__":
    main()

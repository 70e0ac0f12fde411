"""`Results`, which `run` and `load` return."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_eda.config.reporting import Budget
from maxent_eda.core.errors import InputError
from maxent_eda.report.points import read_points
from maxent_eda.report.study import StudyResults
from maxent_eda.report.tables import IMPROVEMENTS, LAYOUTS, Table, build_table, write_table
from maxent_eda.report.view import Targets, choose_view
from maxent_eda.store.reader import StoredRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEEDS = {
    "evaluations": "a known optimum or a target",
    "aocc": "a known optimum or `report.bounds`. Results of an earlier release must be run again",
}


def _table(name: str) -> "cached_property[Table]":
    return cached_property(lambda results: build_table(LAYOUTS[name], results))


class Results(StudyResults):
    """The tables of a study. You get one from `run` or `load`, and do not make it yourself.

        import maxent_eda as me

        config = {"problem": {"type": "onemax", "n": 20}, "algorithms": ["ga", "hill-climber"]}
        results = me.run(config, trials=5, evaluations=200, workers=1, quiet=True)
        print(results.summary["algorithm"], results.summary["best_mean"])

    The tables are `trials`, `curves`, `summary`, `comparisons`, `runtimes`, `aocc_comparisons`, `tuning`,
    `scaling` and `ranks`. Each maps the columns of the CSV file of that name to NumPy arrays, and
    `pandas.DataFrame` accepts it. An empty cell is NaN, and a table that does not apply has no rows.
    A table is built when it is first used, and needs nothing on disk. Only `improvements`, and `figure`
    for `gibbs`, read the results folder again, if there is one.
    """

    trials = _table("trials")
    curves = _table("curves")
    summary = _table("summary")
    comparisons = _table("comparisons")
    runtimes = _table("runtimes")
    aocc_comparisons = _table("aocc_comparisons")
    tuning = _table("tuning")
    scaling = _table("scaling")
    ranks = _table("ranks")

    @cached_property
    def improvements(self) -> Table:
        """The table of each trial's `best_fitness` at every improvement, and at its last evaluation."""
        return build_table(IMPROVEMENTS, self)

    def figure(self, name: str = "figure") -> "Figure":
        """Draw the figure that a run saves under this name, and return it for you to change and save.

            import maxent_eda as me

            config = {"problem": {"type": "onemax", "n": 20}, "algorithms": ["ga", "ea"], "evaluations": 200}
            figure = me.run(config, trials=5, workers=1, quiet=True).figure("curves")
            figure.axes[0].set_ylabel("Ones")
            figure.savefig("curves.pdf")

        Args:
            name: Such as "figure", "curves", "scaling", "ranks" or "ecdf".

        Returns:
            A new matplotlib `Figure`. Its `savefig` keeps our style, whatever your matplotlib's settings.

        Raises:
            InputError: These results have no such figure.
        """
        from maxent_eda.report.figures.gallery import figure_named  # matplotlib loads slowly.

        return figure_named(self, name)

    def __repr__(self) -> str:
        return f"<Results of {self.name!r}: {', '.join(LAYOUTS)}, improvements>"

    def write_csvs(self, folder: Path) -> None:
        """Write the tables into an existing folder. Of the empty ones, only comparisons.csv is written."""
        for name, layout in LAYOUTS.items():
            write_table(layout, self, folder / f"{name}.csv")


def read_results(
    run: StoredRun,
    metric: str | None = None,
    baseline: str | None = None,
    only: str | Sequence[str] = (),
    budget: Budget | None = None,
    target: Targets | None = None,
) -> Results:
    """Read a run's trials, and return the `Results` that build its tables. Nothing is written.

    The other arguments are the keywords of `load`. A choice that the run cannot supply raises InputError.
    """
    view = choose_view(run.manifest, metric, baseline, only, budget, target)
    results = Results(run.manifest.name, run.manifest.record, view, read_points(run, view))
    if not results.points:
        raise InputError(f"only: no sweep point has {' with '.join(view.only)}")
    has_target = [point.has("evaluations") for point in results.points if point.terms.target is not None]
    if target is not None and has_target and not any(has_target):
        raise InputError(
            "target: no problem here can be judged by it. It needs an objective that is not noisy, and a "
            "percentage also needs a known optimum and mean of random strings, or `report.bounds`."
        )
    # The study's own metric gives way to fitness instead, or a finished run would end without tables.
    if metric is not None and results.metric != view.metric:
        raise InputError(
            f"metric: no problem here can be judged by {view.metric}. "
            f"It needs an objective that is not noisy, and {_NEEDS[view.metric]}."
        )
    return results

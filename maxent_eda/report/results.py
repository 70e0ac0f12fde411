"""`Results`: what `run` returns, and what every output is made from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from maxent_eda.config.study import Metric
from maxent_eda.core.errors import InputError
from maxent_eda.report.across import Ranking, Scaling, fit_scalings, rank
from maxent_eda.report.leading import LeadingColumns
from maxent_eda.report.points import PointResults, read_points
from maxent_eda.report.tables import COLUMN_NAMES, LAYOUTS, Table, build_table, write_table
from maxent_eda.report.view import View
from maxent_eda.store.manifest import Manifest
from maxent_eda.store.reader import StoredRun

_NEEDS = {
    "evaluations": "a known optimum",
    "aocc": "a known optimum or `report.bounds`. Results of an earlier release must be run again",
}


def _table(name: str) -> "cached_property[Table]":
    return cached_property(lambda results: build_table(name, results))


class Results:
    """Each table, such as `summary` or `ranks`, maps the names of its CSV's columns to arrays.

    An empty cell is NaN, and a table that does not apply has no rows. A table is built when first used,
    and needs nothing on disk.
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

    def __init__(self, manifest: Manifest, view: View, points: list[PointResults]) -> None:
        self.name = manifest.name
        self.record = manifest.record
        self.view = view
        self.points = points
        self.leading = LeadingColumns(manifest.points, COLUMN_NAMES)

    @property
    def metric(self) -> Metric:
        """The view's, unless no point can supply it. A point that cannot is judged by fitness."""
        return self.view.metric if any(point.has(self.view.metric) for point in self.points) else "fitness"

    @cached_property
    def ranking(self) -> Ranking | None:
        return rank(self.points)

    @cached_property
    def scalings(self) -> list[Scaling]:
        return fit_scalings(self.points)

    def __repr__(self) -> str:
        return f"<Results of {self.name!r}: {', '.join(LAYOUTS)}>"

    def write_csvs(self, folder: Path) -> None:
        for name in LAYOUTS:
            write_table(name, self, folder)


def read_results(
    run: StoredRun, metric: str | None = None, baseline: str | None = None, only: str | Sequence[str] = ()
) -> Results:
    """The tables of a run, with nothing written or drawn."""
    view = View.of(run.manifest, metric, baseline, only)
    results = Results(run.manifest, view, read_points(run, view))
    if not results.points:
        raise InputError(f"only: no sweep point has {' with '.join(view.only)}")
    # The study's own metric gives way to fitness instead, or a finished run would end without tables.
    if metric is not None and results.metric != view.metric:
        raise InputError(
            f"metric: no problem here can be judged by {view.metric}. "
            f"It needs an objective that is not noisy, and {_NEEDS[view.metric]}."
        )
    return results

"""`Results`: what `run` returns, and what every output is made from."""

from functools import cached_property
from pathlib import Path

from maxent_eda.report.points import PointResults, read_points
from maxent_eda.report.tables import LAYOUTS, Table, build_table, write_table
from maxent_eda.store.reader import StoredRun


class Results:
    """`trials`, `curves`, `summary` and `comparisons`: each maps the names of a CSV's columns to arrays.

    An empty cell is NaN. A table is built when first used, and needs nothing on disk.
    """

    def __init__(self, name: str, points: list[PointResults]) -> None:
        self.name = name
        self.points = points

    def __repr__(self) -> str:
        return f"<Results of {self.name!r}: {', '.join(LAYOUTS)}>"

    @cached_property
    def trials(self) -> Table:
        return build_table("trials", self.points)

    @cached_property
    def curves(self) -> Table:
        return build_table("curves", self.points)

    @cached_property
    def summary(self) -> Table:
        return build_table("summary", self.points)

    @cached_property
    def comparisons(self) -> Table:
        return build_table("comparisons", self.points)

    def write_csvs(self, folder: Path) -> None:
        for name in LAYOUTS:
            write_table(name, self.points, folder)


def read_results(run: StoredRun) -> Results:
    """The tables of a run, with nothing written or drawn."""
    return Results(run.manifest.name, read_points(run))

"""interactions.csv, which lists what `gibbs` learned in a run."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from maxent_eda.models.learned import Learned
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults
from maxent_eda.report.tables import INTERACTION_COLUMNS, Rows, TableLayout, write_table


def write_interactions(results: StudyResults, folder: Path) -> None:
    """Write every trial's model into the folder's interactions.csv, unless no trial has one."""
    write_table(TableLayout(INTERACTION_COLUMNS, _interaction_rows), results, folder / "interactions.csv")


def models(results: StudyResults) -> Iterator[tuple[PointResults, str, int, Learned]]:
    """Yield the point, the algorithm's label, the trial's number and the model of each trial that has one."""
    for point in results.points:
        labels = [label for label in point.by_label if point.settings.algorithms[label]["type"] == "gibbs"]
        for label in labels:
            for chunk in point.chunks(label):
                for row in np.flatnonzero(chunk.learned_length).tolist():
                    yield point, label, int(chunk.trial[row]), Learned.from_json(chunk.learned(row))


def _interaction_rows(results: StudyResults) -> Rows:
    """Yield (point, columns) for each trial's learned model, with its rows of interactions.csv.

    A column is an array, or one value for all those rows. A row gives the strength of a pair of loci. One
    that names a locus twice gives that locus's own effect.
    """
    for point, label, trial, learned in models(results):
        alone = [(locus, locus, effect) for locus, effect in enumerate(learned.effects)]
        columns = map(np.array, zip(*sorted(alone + learned.interactions), strict=True))
        unit = "transformed" if learned.transformed else "fitness"
        yield point, (label, trial, *columns, unit, learned.unseen_r2)

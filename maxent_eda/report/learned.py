"""interactions.csv and learned.png: what `gibbs` learned in a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.models.learned import Learned
from maxent_eda.report.csvfile import write_csv
from maxent_eda.report.figures.learned import draw_learned
from maxent_eda.report.labels import is_number, swept_text, value_text
from maxent_eda.store.reader import StoredRun


def write_learned(run: StoredRun) -> list[Path]:
    """Write interactions.csv for all trials that have a model, and learned.png for the first of them."""
    first = next(_models(run), None)
    if first is None:
        return []
    swept, label, trial, learned = first
    columns = ["trial", "locus_a", "locus_b", "strength", "unit", "unseen_r2"]
    keys = [f"sweep.{key}" if key in (*columns, "algorithm", "evaluations") else key for key in swept]
    table = run.folder / "interactions.csv"
    write_csv(table, [*keys, "algorithm", *columns], _rows(run))
    title = ", ".join(filter(None, [label, swept_text(swept), f"trial {trial}"]))
    return [table, draw_learned(learned, run.folder / "learned", title)]


def _models(run: StoredRun) -> Iterator[tuple[dict[str, Any], str, int, Learned]]:
    for index, point in enumerate(run.manifest.points):
        for label in (label for label, settings in point.algorithms.items() if settings["type"] == "gibbs"):
            for chunk in run.chunks(index, label):
                for row in np.flatnonzero(chunk.learned_length).tolist():
                    yield point.swept, label, int(chunk.trial[row]), Learned.from_json(chunk.learned(row))


def _rows(run: StoredRun) -> Iterator[list[Any]]:
    """A locus paired with itself stands for its effect alone."""
    for swept, label, trial, learned in _models(run):
        values = [value if is_number(value) else value_text(value) for value in swept.values()]
        alone = [(locus, locus, effect) for locus, effect in enumerate(learned.effects)]
        unit = "transformed" if learned.transformed else "fitness"
        for pair in sorted(alone + learned.interactions):
            yield [*values, label, trial, *pair, unit, learned.unseen_r2]

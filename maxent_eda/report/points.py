"""Reading a stored run into the results of each sweep point."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from maxent_eda.core.errors import notices
from maxent_eda.report.algorithm import Outcome, read_outcome
from maxent_eda.report.comparison import Comparison, compare_all
from maxent_eda.stats.design import Design
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.reader import StoredRun


@dataclass
class PointResults:
    settings: StoredPoint
    design: Design
    outcomes: list[Outcome]  # the baseline first
    optimum_was_beaten: bool = False

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare_all(self.outcomes)

    @property
    def name(self) -> str:
        return swept_text(self.settings.swept)

    @property
    def knows_optima(self) -> bool:
        return all(outcome.knows_optima for outcome in self.outcomes)

    @property
    def is_estimated(self) -> bool:
        return any(outcome.is_estimated for outcome in self.outcomes)

    @property
    def mean_optimum(self) -> float:
        return self.design.mean_interval(self.outcomes[0].optimum).mean


def value_text(value: Any) -> str:
    """A swept value as it could be typed in a config: text is quoted only if it would pass for JSON."""
    if isinstance(value, str):
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value, ensure_ascii=False)


def value_label(value: Any) -> str:
    """The same for a reader: settings are shortened to `truncation(keep=0.2)`."""
    if not (isinstance(value, dict) and isinstance(value.get("type"), str)):
        return value_text(value)
    settings = {key: item for key, item in value.items() if key != "type"}
    return f"{value['type']}({swept_text(settings)})" if settings else str(value["type"])


def swept_text(swept: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value_label(value)}" for key, value in swept.items())


def is_problem_key(key: str) -> bool:
    return key.partition(".")[0].lower() == "problem"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def read_points(run: StoredRun) -> list[PointResults]:
    points, by_problem = [], defaultdict(list)
    for index, settings in enumerate(run.manifest.points):
        design = Design.of(run.manifest.trials, settings.instances)
        outcomes = [
            read_outcome(label, settings, design, run.chunks(index, label)) for label in settings.algorithms
        ]
        points.append(PointResults(settings, design, outcomes))
        by_problem[json.dumps(settings.problem, sort_keys=True)].append(points[-1])
    for same_problem in by_problem.values():
        _withdraw_beaten_optima(same_problem)
    return points


def _withdraw_beaten_optima(points: list[PointResults]) -> None:
    """An optimum that any trial beat is wrong for every algorithm and sweep point that met that instance."""
    outcomes = [outcome for point in points for outcome in point.outcomes if not outcome.is_estimated]
    beaten = np.zeros(points[0].design.trials, bool)
    for outcome in outcomes:
        beaten |= outcome.gaps < 0
    if not beaten.any():
        return
    witness = next(outcome for outcome in outcomes if (outcome.gaps < 0).any())
    trial = int(np.argmax(witness.gaps < 0))
    notices.warning(
        "The declared optimum %r is wrong: %s reached %r in trial %d. "
        "The optimum, gaps and success rates that derive from it are left empty.",
        float(witness.optimum[trial]),
        witness.label,
        float(witness.best_fitness[trial]),
        trial,
    )
    # Where each trial has its own instance, one number was declared for them all.
    has_one_declaration = points[0].settings.instances is None
    instance = points[0].design.instance_of(np.arange(len(beaten)))
    declaration = witness.optimum if has_one_declaration else instance
    affected = np.isin(declaration, declaration[beaten])
    for point in points:
        point.outcomes = [outcome.without_optimum(affected) for outcome in point.outcomes]
        point.optimum_was_beaten = True

"""These classes hold a config after validation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.reporting import Metric as Metric
from maxent_eda.config.reporting import ReportSettings
from maxent_eda.problems.base import Problem, ProblemSettings

Record = str  # "entropy", or the name of an attribute of a user's class
ALL_PAIRS = "all"  # as a baseline


def attribute_names(record: Iterable[Record]) -> tuple[str, ...]:
    """Return the names in a study's `record` that are attributes of a user's class."""
    return tuple(name for name in record if name != "entropy")


@dataclass(frozen=True)
class Configuration:
    """A configuration is one combination of an algorithm's tuned values."""

    values: dict[str, Any]  # plain data, by dotted key within the algorithm
    settings: AlgorithmSettings


@dataclass(frozen=True)
class Grid:
    """A grid is what an algorithm's `tune` asks to try."""

    configurations: tuple[Configuration, ...]
    # "population", or "options.NAME" of a class, if bisection is to find that. No `values` have it yet.
    bisected: str = ""

    @property
    def bisects(self) -> bool:
        return bool(self.bisected)

    def with_population(self, settings: AlgorithmSettings, size: int) -> AlgorithmSettings:
        """Return a copy of the settings in which the bisected key has the value `size`."""
        key, _, option = self.bisected.partition(".")
        return settings.model_copy(update={key: getattr(settings, key) | {option: size} if option else size})

    def most_tried(self, evaluations: int) -> int:
        """Return the most configurations that tuning can try, if a trial's budget is `evaluations`."""
        # Bisection doubles from 4 within the budget, and four halvings then leave a gap under 10%.
        populations = max((evaluations // 4).bit_length(), 1) + 4 if self.bisects else 1
        return len(self.configurations) * populations


@dataclass(frozen=True)
class Point:
    """A point is one problem with one combination of swept values."""

    # By key as written, in the config's order. With `problems` the first key is "problem", and has the label.
    # A point lacks the keys that only other problems sweep.
    swept: dict[str, Any]
    seed: int
    evaluations: int
    stop_at_optimum: bool
    problem_settings: ProblemSettings
    problem: Problem
    algorithms: dict[str, AlgorithmSettings]  # by label; the shared keys are filled in
    grids: dict[str, Grid] = field(default_factory=dict)  # by label; `algorithms` has the first of each
    bounds: tuple[float, float] | None = None  # the lower and the higher, for the AOCC
    expressions: tuple[tuple[str, str], ...] = ()  # the key and the text of each setting that depends on n


@dataclass(frozen=True)
class Study:
    name: str
    trials: int
    points: tuple[Point, ...]
    document: dict[str, Any]  # the resolved config as plain data, its paths absolute
    metric: Metric = "fitness"  # what tuning judges by: the report's, with the default filled in
    report: ReportSettings = field(default_factory=ReportSettings)
    record: tuple[Record, ...] = ()
    tuning_trials: int = 30

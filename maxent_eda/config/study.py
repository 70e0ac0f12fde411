"""A config after validation."""

from dataclasses import dataclass
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.problems.base import Problem, ProblemSettings


@dataclass(frozen=True)
class Point:
    """One combination of swept values. A config without a sweep has one point."""

    swept: dict[str, Any]  # by key as written, in the config's order
    seed: int
    evaluations: int
    stop_at_optimum: bool
    problem_settings: ProblemSettings
    problem: Problem
    algorithms: dict[str, AlgorithmSettings]  # by label; the shared keys are filled in


@dataclass(frozen=True)
class Study:
    name: str
    trials: int
    points: tuple[Point, ...]
    document: dict[str, Any]  # the resolved config as plain data, its paths absolute

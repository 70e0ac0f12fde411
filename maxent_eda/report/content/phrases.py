"""What sentences and tables call metrics, points and algorithms, and how they list things."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from maxent_eda.config.study import Metric
from maxent_eda.report.display import count_text, rounding_for
from maxent_eda.report.labels import marked, point_text, problem_names, swept_labels, told_apart
from maxent_eda.report.points import PointResults

MEASURES: dict[Metric, str] = {
    "fitness": "final fitness",
    "evaluations": "evaluations to the optimum",
    "aocc": "AOCC",
}
SCORES: dict[Metric, str] = {"fitness": "mean best fitness", "evaluations": "ERT", "aocc": "mean AOCC"}
MAX_CASES = 5
_MAX_NAMED_ALGORITHMS = 20
_IDENTIFYING_KEYS = ("type", "id", "path", "function")  # Other keys make a size or setting of one problem.


class Case(NamedTuple):
    """Where a note applies."""

    point: PointResults
    label: str
    detail: str = ""


class Names:
    """Made from all of a report's points, so that any part of it uses the same names."""

    def __init__(self, points: Sequence[PointResults]) -> None:
        settings = [point.settings for point in points]
        labels = swept_labels(settings)
        self._swept = dict(zip((point.index for point in points), labels, strict=True))
        self._problems = dict(zip(self._swept, problem_names(settings), strict=True))
        self._points = dict(zip(self._swept, told_apart(map(point_text, labels)), strict=True))
        keys = dict.fromkeys(
            (label, label in point.settings.told_blocks) for point in points for label in point.by_label
        )
        self._algorithms = dict(zip(keys, told_apart(marked(*key) for key in keys), strict=True))
        self.keys = list(dict.fromkeys(key for swept in labels for key in swept))
        self.problem_count = len(set(map(_problem, points)))
        self.unit = "problem" if self.problem_count == len(points) else "sweep point"

    def swept(self, point: PointResults) -> dict[str, str]:
        return self._swept[point.index]

    def cells(self, point: PointResults) -> list[str]:
        """One for each of `keys`."""
        return [self.swept(point).get(key, "") for key in self.keys]

    def point(self, point: PointResults) -> str:
        return self._points[point.index]

    def problem(self, point: PointResults) -> str:
        """Whatever its size."""
        return self._problems[point.index]

    def places(self, where: Sequence[PointResults]) -> str:
        """Whole problems by name, or else a few points by name, or else how many points."""
        problems = dict.fromkeys(map(self.problem, where))
        is_whole = sum(name in problems for name in self._problems.values()) == len(where)
        places = list(problems if is_whole else map(self.point, where))
        if len(places) <= MAX_CASES:
            return "; ".join(places)
        return f"{len(where):,} of {len(self._points):,} {self.unit}s"

    def algorithm(self, point: PointResults, label: str) -> str:
        return self._algorithms[label, label in point.settings.told_blocks]

    def cases(self, cases: Sequence[Case], among: Sequence[PointResults]) -> str:
        """Each of a few cases. Of many, how often each algorithm is one."""
        if len(among) > 1 and len(cases) > MAX_CASES:
            counts = Counter(case.label for case in cases).most_common()
            texts = [f"{label} at {counted(count, self.unit)}" for label, count in counts]
        else:
            texts = [
                label + (f" at {self.point(point)}" if len(among) > 1 else "") + (detail and f" ({detail})")
                for point, label, detail in cases
            ]
        return some(texts, _MAX_NAMED_ALGORITHMS)


def problem_identity(point: PointResults) -> str:
    """Return a text that all sizes and settings of one problem share, whatever their labels."""
    return json.dumps(list(map(point.settings.problem.get, _IDENTIFYING_KEYS)))


def _problem(point: PointResults) -> tuple[str, str]:
    label = point.settings.swept.get("problem")
    return label if isinstance(label, str) else "", problem_identity(point)


def score_rounding(point: PointResults, metric: Metric) -> Callable[[float], str]:
    if metric == "evaluations":
        return count_text
    return rounding_for([algorithm.score(metric) for algorithm in point.algorithms])


def is_unsolved(point: PointResults) -> bool:
    """It is judged by evaluations, and no trial gives any."""
    return point.metric == "evaluations" and not any(algorithm.successes for algorithm in point.algorithms)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """`a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def some(cases: Sequence[str], most: int = MAX_CASES) -> str:
    """The first few, and how many more. Semicolons part them, since a point's name has commas."""
    if len(cases) <= most:
        return "; ".join(cases)
    return f"{'; '.join(cases[:most])}; and {len(cases) - most:,} more"

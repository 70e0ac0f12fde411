"""The results of all algorithms at each sweep point, read from a stored run."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from maxent_eda.config.study import ALL_PAIRS, Metric
from maxent_eda.core.errors import notices
from maxent_eda.engine.trials import Trials
from maxent_eda.report.algorithm import AlgorithmResults, read_algorithm
from maxent_eda.report.comparison import Comparison, Pair, compare_all
from maxent_eda.report.labels import PointNames, name_points, problem_label
from maxent_eda.report.view import View, shown_labels
from maxent_eda.stats.design import Design
from maxent_eda.store.manifest import StoredPoint, StoredTuning
from maxent_eda.store.reader import StoredRun

_KEYS_THAT_KEEP_THE_OPTIMUM = ("shuffle", "flip", "noise")


@dataclass(eq=False)
class PointResults:
    """The results of all algorithms at one sweep point. A run without a sweep has one point."""

    settings: StoredPoint
    names: PointNames
    design: Design
    algorithms: list[AlgorithmResults]  # those that are shown, in the config's order
    view: View
    chunks: Callable[[str], Iterable[Trials]]  # Given an algorithm's label, it reads the trials again.
    optimum_was_beaten: bool = False
    _compared: dict[Metric, list[Comparison]] = field(default_factory=dict, init=False)

    @property
    def by_label(self) -> dict[str, AlgorithmResults]:
        return {algorithm.label: algorithm for algorithm in self.algorithms}

    def has(self, metric: Metric) -> bool:
        """Return whether every algorithm can be judged by the metric."""
        return all(algorithm.has(metric) for algorithm in self.algorithms)

    @property
    def metric(self) -> Metric:
        """The view's metric, or fitness if this point cannot supply that."""
        return self.view.metric if self.has(self.view.metric) else "fitness"

    @property
    def is_unsolved(self) -> bool:
        """Whether the point is judged by evaluations to the optimum, but no trial reached it."""
        return self.metric == "evaluations" and not any(algorithm.successes for algorithm in self.algorithms)

    @property
    def verdict_metric(self) -> Metric:
        """The point's metric, or fitness if there are no running times to judge by."""
        return "fitness" if self.is_unsolved else self.metric

    @property
    def compares_all_pairs(self) -> bool:
        return self.view.baseline == ALL_PAIRS

    @property
    def baseline(self) -> AlgorithmResults:
        """The algorithm that the view names as the baseline, or else the first."""
        return next(
            (each for each in self.algorithms if each.label == self.view.baseline), self.algorithms[0]
        )

    @property
    def pairs(self) -> list[Pair]:
        """Each algorithm with its baseline. Among all pairs, the earlier of two is the baseline."""
        if self.compares_all_pairs:
            return [(later, earlier) for earlier, later in combinations(self.algorithms, 2)]
        return [(algorithm, self.baseline) for algorithm in self.algorithms if algorithm is not self.baseline]

    def compared_by(self, metric: Metric) -> list[Comparison]:
        """Return the comparison of each pair in this metric, or none if the point cannot supply it."""
        if metric not in self._compared:
            self._compared[metric] = compare_all(self.pairs, metric) if self.has(metric) else []
        return self._compared[metric]

    @property
    def comparisons(self) -> list[Comparison]:
        return self.compared_by(self.metric)

    @property
    def tunings(self) -> dict[str, StoredTuning]:
        """The tuning of each algorithm that is shown and was tuned, by label."""
        return {
            label: self.settings.tuning[label] for label in self.by_label if label in self.settings.tuning
        }

    @property
    def knows_optima(self) -> bool:
        return all(algorithm.knows_optima for algorithm in self.algorithms)

    @property
    def is_estimated(self) -> bool:
        return any(algorithm.is_estimated for algorithm in self.algorithms)

    def hold_trials(self) -> None:
        """Let `chunks` read from memory from now on, so that the folder can be deleted."""
        held = {label: list(map(_without_curves, self.chunks(label))) for label in self.by_label}
        self.chunks = held.__getitem__


def _without_curves(trials: Trials) -> Trials:
    """Return the trials without their populations' curves, which are large, and already averaged."""
    nothing = np.empty((len(trials), 0))
    return replace(trials, population_mean=nothing, entropy=nothing)


def algorithm_names(points: Sequence[PointResults]) -> dict[str, str]:
    """Return the name to show for each algorithm at any of the points, by label.

    The name is the label, with "(told the blocks)" if any point gave it the problem's structure.
    """
    names: dict[str, str] = {}
    for point in points:
        for label in point.by_label:
            if label not in names or label in point.settings.told_blocks:
                names[label] = point.names.algorithms[label]
    return names


def read_points(run: StoredRun, view: View) -> list[PointResults]:
    """Read the run's trials, and return the points that the view shows, each with the algorithms it shows.

    A declared optimum that any trial beat, shown or not, becomes unknown, with a warning.
    """
    points = []
    by_problem = defaultdict(list)
    all_names = name_points(run.manifest.points)
    for index, settings in enumerate(run.manifest.points):
        design = Design.of(run.manifest.trials, settings.instances)
        chunks = partial(run.chunks, index)
        algorithms = [read_algorithm(label, settings, design, chunks(label)) for label in settings.algorithms]
        points.append(PointResults(settings, all_names[index], design, algorithms, view, chunks))
        plain = {
            key: item for key, item in settings.problem.items() if key not in _KEYS_THAT_KEEP_THE_OPTIMUM
        }
        by_problem[json.dumps(plain, sort_keys=True)].append(points[-1])
    for same_problem in by_problem.values():
        _withdraw_beaten_optima(same_problem)
    # The view applies only now, since a trial that is not shown may be the one that proves an optimum wrong.
    shown_algorithms, shown_problems = shown_labels(view, run.manifest)
    for point in points:
        point.algorithms = [each for each in point.algorithms if each.label in shown_algorithms]
    return [point for point in points if point.algorithms and problem_label(point.settings) in shown_problems]


def _withdraw_beaten_optima(points: list[PointResults]) -> None:
    """Make unknown each declared optimum that some trial beat, with a warning.

    The points share one problem. They are changed in place, for every algorithm that met that optimum. A
    final fitness that is only an estimate beats no optimum.
    """
    algorithms = [each for point in points for each in point.algorithms]
    beaters = [each for each in algorithms if not each.is_estimated and (each.gaps() < 0).any()]
    if not beaters:
        return
    example = beaters[0]
    trial = int(np.argmax(example.gaps() < 0))
    notices.warning(
        "The declared optimum %r is wrong: %s reached %r in trial %d. "
        "The optimum, gaps and success rates that derive from it are left empty.%s",
        float(example.optimum[trial]),
        example.label,
        float(example.best_fitness[trial]),
        trial,
        " Trials stopped on reaching it, so their fitness is too poor: correct it, and run them again."
        if any(point.settings.stop_at_optimum for point in points)
        else "",
    )
    is_beaten = np.any([each.gaps() < 0 for each in beaters], axis=0)
    # An optimum is declared for each instance file, or else once for all trials.
    instances = example.design.instance_of(np.arange(len(is_beaten)))
    declarations = example.optimum if points[0].settings.instances is None else instances
    is_affected = np.isin(declarations, declarations[is_beaten])
    for point in points:
        point.algorithms = [each.without_optimum(is_affected, point.settings) for each in point.algorithms]
        point.optimum_was_beaten = True

"""What a report is asked to show: by which metric, baseline, budget and target, and of which points."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast, get_args

from maxent_eda.compute.parameters import is_number
from maxent_eda.config.reporting import Budget, Metric, Style, Target, read_budget, read_target
from maxent_eda.config.spelling import TRUTH_VALUES, match, suggestion, to_float
from maxent_eda.config.study import ALL_PAIRS
from maxent_eda.core.errors import InputError
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER
from maxent_eda.report.labels import PointNames, name_points, problem_label, value_text
from maxent_eda.store.manifest import Manifest, StoredPoint

Targets = Target | Mapping[str, Target]  # one for all problems, or one for each of some labels
T = TypeVar("T")


@dataclass(frozen=True)
class View:
    metric: Metric
    baseline: str | None  # a label, ALL_PAIRS, or None for the first algorithm that is shown
    only: tuple[str, ...]  # as the user asked: labels, and swept values such as "problem.n=100"
    budget: Budget | None
    target: Targets | None
    algorithms: frozenset[str]  # the labels of those that are shown
    points: frozenset[int]  # the positions in the manifest of those that are shown
    width: float  # of the figures, in inches
    styles: dict[str, Style]  # of every algorithm of the study, shown or not, in the config's order

    def target_at(self, point: StoredPoint) -> Target | None:
        return self.target.get(problem_label(point)) if isinstance(self.target, Mapping) else self.target

    @property
    def goal(self) -> str:
        """The word for what a trial must reach to count as solved."""
        return "optimum" if self.target is None else "target"


def choose_view(
    manifest: Manifest,
    metric: str | None,
    baseline: str | None,
    only: str | Sequence[str],
    budget: Budget | None,
    target: Targets | None,
) -> View:
    """Return the user's checked choice of what a report shows, for the study that `manifest` describes.

    The other arguments are the keywords of `load`, and None takes the study's own. A baseline that is given
    is always shown. An unknown name or a malformed value raises InputError.
    """
    algorithms = list(dict.fromkeys(label for point in manifest.points for label in point.algorithms))
    problems = list(dict.fromkeys(map(problem_label, manifest.points)))
    asked = [only] if isinstance(only, str) else list(map(str, only))
    swept = [word for word in asked if "=" in word and not match(word, algorithms + problems)]
    labels = [
        _known("only", word, dict.fromkeys(algorithms + problems)) for word in asked if word not in swept
    ]
    if baseline is not None:
        baseline = _known("baseline", baseline, [*algorithms, ALL_PAIRS])
        if baseline in algorithms and any(label in algorithms for label in labels):
            labels.append(baseline)
    shown_problems = set(problems).intersection(labels) or set(problems)
    points = [
        index
        for index in _points_with(swept, manifest.points)
        if problem_label(manifest.points[index]) in shown_problems
    ]
    chosen_target = manifest.target if target is None else _read_targets(target, problems)
    if metric is None and target is not None and chosen_target is not None:
        metric = "evaluations"
    if metric is None:
        always_stops = all(point.stop_at_optimum for point in manifest.points)
        metric = manifest.metric or ("evaluations" if always_stops else "fitness")
    return View(
        metric=cast(Metric, _known("metric", metric, get_args(Metric))),
        baseline=baseline or manifest.baseline,
        only=tuple(dict.fromkeys(labels + swept)),
        budget=manifest.budget if budget is None else _read("budget", budget, read_budget),
        target=chosen_target,
        algorithms=frozenset(algorithms).intersection(labels) or frozenset(algorithms),
        points=frozenset(points),
        width=manifest.width,
        styles={label: Style.model_construct(None, **manifest.styles.get(label, {})) for label in algorithms},
    )


def _read(option: str, value: object, read: Callable[[object], T]) -> T | None:
    """Return `read(value)`, or None for the word "none". An InputError gets the option's name in front."""
    try:
        return None if str(value).lower() == "none" else read(value)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def _read_targets(target: Targets, problems: Collection[str]) -> Targets | None:
    """Return the checked target, or the checked targets by the labels of their problems."""
    if not isinstance(target, Mapping):
        return _read("target", target, read_target)
    targets = {
        _known("target", label, problems): _read("target", each, read_target)
        for label, each in target.items()
    }
    return {label: each for label, each in targets.items() if each is not None} or None


def _points_with(choices: Sequence[str], points: Sequence[StoredPoint]) -> set[int]:
    """Return the positions of the points that have these swept values, each written as in "problem.n=100".

    A point needs one of the values of each key that is named. The "problem." may be left out.
    """
    all_names = name_points(points) if choices else []
    by_key: dict[str, set[int]] = defaultdict(set)
    for choice in choices:
        word, _, text = (part.strip() for part in choice.partition("="))
        keys = all_names[0].csv_cells
        key = match(word, keys) or match(f"problem.{word}", keys)
        if key is None:
            fix = suggestion(word, keys) if keys else "this study sweeps nothing"
            raise InputError(f"only: {word!r} is not a swept key; {fix}")
        found = {index for index, names in enumerate(all_names) if _has_value(names, key, text)}
        if not found:
            values = dict.fromkeys(names.swept[key] for names in all_names if key in names.swept)
            raise InputError(f"only: {key} is never {text!r}; choose from {', '.join(values)}")
        by_key[key] |= found
    return set(range(len(points))).intersection(*by_key.values())


def _has_value(names: PointNames, key: str, text: str) -> bool:
    """Return whether the text spells the point's value of the key, as a CSV file or the report shows it."""
    cell = names.csv_cells[key]
    if isinstance(cell, bool):
        return TRUTH_VALUES.get(text.lower()) == cell
    number = to_float(text, allow_infinite=True)
    if is_number(cell):
        return str(cell) == text or (abs(cell) < LARGEST_EXACT_INTEGER and cell == number)
    return bool(text) and text in (cell, value_text(cell), names.swept.get(key))


def _known(option: str, word: str, names: Collection[str]) -> str:
    """Return the name that the word spells, or raise an InputError about this option."""
    if (name := match(str(word), names)) is None:
        raise InputError(f"{option}: there is no {word!r}; {suggestion(str(word), names)}")
    return name

"""What a report is asked to show: by which metric, against which baseline, and of which labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import cast, get_args

from maxent_eda.config.spelling import match, suggestion
from maxent_eda.config.study import ALL_PAIRS, Metric
from maxent_eda.core.errors import InputError
from maxent_eda.report.labels import problem_label
from maxent_eda.store.manifest import Manifest


@dataclass(frozen=True)
class View:
    metric: Metric
    baseline: str | None  # a label, ALL_PAIRS, or None for the first algorithm that is shown
    only: tuple[str, ...]  # labels of algorithms and problems; with none of a kind, all of those are shown


def choose_view(
    manifest: Manifest, metric: str | None, baseline: str | None, only: str | Sequence[str]
) -> View:
    """Return the user's checked choice of what a report shows, for the study that `manifest` describes.

    `metric` is "fitness", "evaluations" or "aocc", and `baseline` is an algorithm's label or ALL_PAIRS. None
    takes the study's own. `only` has the labels of the algorithms or problems to show, or is empty for all. A
    baseline that is given is always shown. An unknown name raises InputError.
    """
    algorithms, problems = _all_labels(manifest)
    asked = [only] if isinstance(only, str) else only
    labels = [_known("only", label, dict.fromkeys(algorithms + problems)) for label in asked]
    if baseline is not None:
        baseline = _known("baseline", baseline, [*algorithms, ALL_PAIRS])
        if baseline in algorithms and any(label in algorithms for label in labels):
            labels.append(baseline)
    if metric is None:
        always_stops = all(point.stop_at_optimum for point in manifest.points)
        metric = manifest.metric or ("evaluations" if always_stops else "fitness")
    return View(
        metric=cast(Metric, _known("metric", metric, get_args(Metric))),
        baseline=baseline or manifest.baseline,
        only=tuple(dict.fromkeys(labels)),
    )


def shown_labels(view: View, manifest: Manifest) -> list[set[str]]:
    """Return the labels of the algorithms that the view shows, and then those of the problems."""
    return [set(labels).intersection(view.only) or set(labels) for labels in _all_labels(manifest)]


def _all_labels(manifest: Manifest) -> tuple[list[str], list[str]]:
    """Return the labels of the study's algorithms and those of its problems, in the config's order."""
    algorithms = dict.fromkeys(label for point in manifest.points for label in point.algorithms)
    return list(algorithms), list(dict.fromkeys(map(problem_label, manifest.points)))


def _known(option: str, word: str, names: Collection[str]) -> str:
    """Return the name that the word spells, or raise an InputError about this option."""
    if (name := match(str(word), names)) is None:
        raise InputError(f"{option}: there is no {word!r}; {suggestion(str(word), names)}")
    return name

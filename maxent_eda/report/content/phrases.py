"""Pieces of sentences: counts, lists, and the places where a note applies."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from maxent_eda.config.reporting import Target
from maxent_eda.config.study import Metric
from maxent_eda.core.wording import counted, first_few
from maxent_eda.report.display import count_text, rounding_for
from maxent_eda.report.labels import problem_label
from maxent_eda.report.points import PointResults

_MAX_CASES = 5
_MAX_NAMED_ALGORITHMS = 20
_IDENTIFYING_KEYS = ("type", "id", "path", "function")  # Other keys make a size or setting of one problem.


class Case(NamedTuple):
    """An algorithm at a point, to which a note applies."""

    point: PointResults
    label: str
    detail: str = ""


def case_notes(cases_by_note: dict[str, list[Case]], points: Sequence[PointResults]) -> list[str]:
    """Return each note that has cases, with a list of them in place of its `{}`.

    `points` are all those that the notes are about.
    """
    return [note.format(_cases_text(cases, points)) for note, cases in cases_by_note.items() if cases]


def _cases_text(cases: Sequence[Case], points: Sequence[PointResults]) -> str:
    """Return a phrase that lists the cases, each an algorithm at a point, as in `ga at trap (3 of 50)`.

    `points` are all those of the report, and a lone point is not named. With several points and more than
    _MAX_CASES cases, it only counts them by algorithm, as in `ga at 7 problems`.
    """
    if len(points) > 1 and len(cases) > _MAX_CASES:
        noun = point_noun(points)
        counts = Counter(case.label for case in cases).most_common()
        return first_few(
            [f"{label} at {counted(count, noun)}" for label, count in counts], _MAX_NAMED_ALGORITHMS
        )
    texts = []
    for point, label, detail in cases:
        text = f"{label} at {point.names.point}" if len(points) > 1 else label
        texts.append(f"{text} ({detail})" if detail else text)
    return first_few(texts, _MAX_NAMED_ALGORITHMS)


def places_text(where: Sequence[PointResults], points: Sequence[PointResults]) -> str:
    """Return a remark such as ` (At trap; nk.)` that names the points `where`, a subset of `points`.

    It names problems instead if `where` has all of their points. Beyond _MAX_CASES names it only counts the
    points. It is "" if `where` has all the points.
    """
    if len(where) == len(points):
        return ""
    problems = dict.fromkeys(point.names.problem for point in where)
    has_whole_problems = len([point for point in points if point.names.problem in problems]) == len(where)
    places = list(problems) if has_whole_problems else [point.names.point for point in where]
    if len(places) <= _MAX_CASES:
        return f" (At {'; '.join(places)}.)"
    return f" (At {len(where):,} of {len(points):,} {point_noun(points)}s.)"


def omission(shown: int, total: int, noun: str, file: str) -> list[str]:
    """Return the sentence that a table shows only the first of its things, or none if it shows all."""
    return [f"These are the first {shown:,} of {total:,} {noun}s; {file} has all."] if shown < total else []


def terms_text(points: Sequence[PointResults]) -> str:
    """Return the view's budget and target, as in `budget: 1,000 evaluations; target: 95%`, or else ""."""
    budget = points[0].view.budget
    parts = []
    if budget is not None:
        parts.append(f"budget: {count_text(budget) if isinstance(budget, int) else budget} evaluations")
    if points[0].view.target is not None:
        targets = {problem_label(point.settings): _target_text(point.terms.target) for point in points}
        if len(set(targets.values())) == 1:
            parts.append(f"target: {next(iter(targets.values()))}")
        else:
            parts.append("target: " + ", ".join(f"{text} for {label}" for label, text in targets.items()))
    return "; ".join(parts)


def _target_text(target: Target | None) -> str:
    if target is None:
        return "the optimum"
    return target if isinstance(target, str) else f"fitness {repr(target).removesuffix('.0')}"


def terms_sentences(points: Sequence[PointResults]) -> list[str]:
    """Return the sentences that give the view's budget and target, if it has either, and say what they do."""
    text = terms_text(points)
    if not text:
        return []
    sentences = [f"{text[0].upper()}{text[1:]}."]
    if any(point.terms.is_cut for point in points):
        sentences.append("The trials are judged as they stood at that budget.")
    if any(point.terms.target is not None for point in points):
        sentences.append("A trial is solved once it reaches the target.")
    if any(isinstance(point.terms.target, str) for point in points):
        given = {point.settings.bounds is not None for point in points}
        ends = ["from the mean of random strings to the optimum"] if False in given else []
        ends += ["between the bounds that the config gives"] if True in given else []
        sentences.append(f"A percentage is of the way {', or '.join(ends)}.")
    return sentences


def problem_family(point: PointResults) -> str:
    """Return a text that all sizes and settings of one problem share, whatever their labels."""
    return json.dumps(list(map(point.settings.problem.get, _IDENTIFYING_KEYS)))


def problem_count(points: Sequence[PointResults]) -> int:
    """Return the number of problems, where two with different labels count as two."""
    return len({(problem_label(point.settings), problem_family(point)) for point in points})


def point_noun(points: Sequence[PointResults]) -> str:
    """Return what to call a point: `problem` if each has its own, and else `sweep point`."""
    return "problem" if problem_count(points) == len(points) else "sweep point"


def score_rounding(point: PointResults, metric: Metric) -> Callable[[float], str]:
    """Return a function that writes values of the metric with the digits that this point's scores need."""
    if metric == "evaluations":
        return count_text
    return rounding_for([algorithm.score(metric) for algorithm in point.algorithms])

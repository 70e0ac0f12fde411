"""This module checks that a config's settings fit together, and reads the files that they name."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.axes import Axis, DraftPoint
from maxent_eda.config.build import build, build_typed, check_keys
from maxent_eda.config.draft import Draft
from maxent_eda.config.limits import FIRST_TUNING_TRIAL, MAX_TRIAL_BYTES, TUNING_SEED_OFFSET
from maxent_eda.config.mistakes import Key
from maxent_eda.config.schema import (
    PROBLEM_EXTRAS,
    SECTIONS,
    SHARED_KEYS,
    ReportSettings,
    RunSettings,
    TopLevelSettings,
    keys_of,
)
from maxent_eda.config.spelling import fold, suggestion
from maxent_eda.config.study import ALL_PAIRS, Point
from maxent_eda.config.syntax import Text
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Kind, Mistake
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.registry import PROBLEMS

_EXAMPLES = {
    "problem": "{type: nk, n: 64, k: 3}",
    "problems": "nk: {type: nk, n: 64, k: 3}",
    "algorithms": "ga: {type: ga}",
    "tuning": "{trials: 30}",
    "report": "{metric: evaluations}",
}


def check_problems(draft: Draft) -> None:
    """Record the mistakes in the layout of `problems`. If its labels were left out, raise InputError."""
    if draft.get("problems") is None:
        return
    if draft.get("problem") is not None:
        fix = "move it there, or remove one (as --set problems= does)"
        draft.refuse(("problem",), f"cannot stand beside 'problems'; {fix}")
    if isinstance(draft.get("problems", "type"), Text):
        cause = f"needs a label for each problem, as in '{_EXAMPLES['problems']}'; for one, write 'problem'"
        raise draft.mistakes.fatal(draft.origin_of(("problems",)), ("problems",), cause)
    _check_labels(draft, "problems")


def top_level_settings(draft: Draft) -> RunSettings:
    """Return the top-level settings of one point's draft, and record the mistakes in its top-level keys."""
    check_keys(draft, (), [*keys_of(TopLevelSettings), *SECTIONS], {**PROBLEMS, **ALGORITHMS})
    if draft.has("algorithms"):
        _check_labels(draft, "algorithms")
    else:
        draft.refuse(("algorithms",), "is missing; add for example 'algorithms: {ga: {type: ga}}'")
    return build(draft, (), TopLevelSettings) or TopLevelSettings()


def section_settings(draft: Draft, name: str, kind: type[Kind]) -> Kind:
    """Return the top-level section `name` as settings of class `kind`, with defaults for any mistakes."""
    if not isinstance(draft.get(name), dict | None):
        draft.refuse((name,), f"must be a mapping such as {_EXAMPLES[name]}")
    check_keys(draft, (name,), keys_of(kind), {})
    return build(draft, (name,), kind) or kind()


def report_settings(draft: Draft, algorithms: Collection[str]) -> ReportSettings:
    """Return the section `report`, and record any label in it that is not in `problems` or `algorithms`."""
    problems = draft.mapping("problems")
    if not problems and isinstance(draft.get("report", "bounds"), dict):
        draft.refuse(("report", "bounds"), "takes labels only with 'problems'; write it as in [0, 100]")
        draft = draft.with_value(("report", "bounds"), None, draft.origin)
    for label in draft.mapping("report", "bounds"):
        if label not in problems:
            cause = f"there is no problem labelled {label!r}; {suggestion(label, problems)}"
            draft.refuse(("report", "bounds", label), cause)
    report = section_settings(draft, "report", ReportSettings)
    if report.baseline is None or (report.baseline in algorithms and report.baseline != ALL_PAIRS):
        return report
    if fold(report.baseline) != ALL_PAIRS:
        fix = suggestion(report.baseline, [*algorithms, ALL_PAIRS])
        draft.refuse(("report", "baseline"), f"there is no algorithm labelled {report.baseline!r}; {fix}")
    elif ALL_PAIRS in algorithms:
        cause = "may mean all pairs or the algorithm 'all'; give that another label"
        draft.refuse(("report", "baseline"), cause)
    return report.model_copy(update={"baseline": ALL_PAIRS})


def check_shared_keys(draft: Draft, swept: list[Axis], points: list[tuple[DraftPoint, Point]]) -> None:
    """Record a mistake for each axis of `swept` that varies one of the SHARED_KEYS in vain.

    Those are the top-level keys that `ga` and `maxent` inherit. It is in vain if no algorithm inherits the
    key, or if one that has such a setting keeps its own default. An override of such a key gets only a
    notice. `points` has each point before and after validation.
    """
    used = {name for source, _ in points for names in source.inherited.values() for name in names}
    for name in SHARED_KEYS:
        passed_by = {
            label: f"algorithms.{label}.{name}"
            for _, point in points
            for label, settings in point.algorithms.items()
            if name in keys_of(type(settings)) and name not in settings.model_fields_set
        }
        if passed_by:
            fix = f"Set or sweep {', '.join(passed_by.values())}"
            cause = f"does not reach {', '.join(passed_by)}: only ga and maxent inherit it. {fix}"
        elif name not in used:
            cause = f"affects nothing: every algorithm sets its own {name} or has none"
        else:
            continue
        for axis in swept:
            if axis.key[0] == name:
                axis.refuse(draft, cause)
        if any(override.key[0] == name for override in draft.overrides):
            draft.mistakes.notices[f"The override of {name} {cause}."] = None


@dataclass
class Validator:
    """A validator reads each file, and checks each algorithm on each problem, once for a whole study."""

    tuning_trials: int
    _prepared: dict[str, Any] = field(default_factory=dict)
    _misfits: dict[object, list[Mistake]] = field(default_factory=dict)

    def problem(self, draft: Draft, key: Key) -> tuple[ProblemSettings | None, Problem | None]:
        """Return the problem's settings at `key`, and the problem that they make.

        Mistakes are recorded in the draft. The problem, or both results, are then None if they cannot be
        made.
        """
        if not draft.has(*key):
            draft.refuse(key, f"is missing; add for example 'problem: {_EXAMPLES['problem']}'")
            return None, None
        settings = build_typed(draft, key, PROBLEMS, PROBLEM_EXTRAS if key[0] == "problems" else ())
        problem = self._prepare(draft, key, settings) if settings else None
        if problem and (cause := lack_of_memory(problem)):
            draft.refuse(key, cause)
            return settings, None
        return settings, problem

    def algorithm(
        self, point: DraftPoint, label: str, draft: Draft, run: RunSettings, problem: Problem | None
    ) -> AlgorithmSettings | None:
        """Return the settings of the algorithm `label`, or None, and record where they misfit the problem.

        `draft` is the point's, with one choice of tuned values. `run` has the point's top-level settings.
        """
        key = ("algorithms", label)
        inherited = {name: getattr(run, name) for name in point.inherited.get(label, ())}
        settings = build_typed(draft, key, ALGORITHMS, ("tune",), **inherited)
        if settings and self._prepare(draft, key, settings) and problem:
            where = "" if point.problem is None else f" (on the problem {point.problem!r})"
            for name, cause in self._check(settings, problem, run, is_tuned=bool(point.tuned[label])):
                own_key = (*key, name) if name else key
                draft.refuse((name,) if name in inherited else own_key, cause + where)
        return settings

    def _prepare(self, draft: Draft, key: Key, settings: ProblemSettings | AlgorithmSettings) -> Any:
        """Return `settings.prepare()`, computed once. If it fails, record that at `key` and return None."""
        identity = repr(vars(settings))  # This is several times quicker than pydantic's repr.
        if identity not in self._prepared:
            try:
                self._prepared[identity] = settings.prepare()
            except InputError as error:
                self._prepared[identity] = None
                paths = [name for name, allowed in keys_of(type(settings)).items() if allowed.path]
                draft.refuse((*key, *paths[:1]), str(error))
        return self._prepared[identity]

    def _check(
        self, settings: AlgorithmSettings, problem: Problem, run: RunSettings, is_tuned: bool
    ) -> list[Mistake]:
        """Return the reasons why an algorithm cannot run on a problem, each as (key, cause).

        If it is told blocks that vary by instance, those of the run's trials are checked too, and with
        `is_tuned` those of the tuning trials.
        """
        identity = (repr(vars(settings)), id(problem))
        if identity not in self._misfits:
            self._misfits[identity] = list(misfits(settings, problem))
        found = self._misfits[identity]
        if found or not (settings.is_told_blocks and problem.scopes_vary):
            return found
        tuning = range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + (self.tuning_trials if is_tuned else 0))
        found = self._check_blocks(settings, problem, run.seed, range(run.trials))
        return found or self._check_blocks(settings, problem, run.seed + TUNING_SEED_OFFSET, tuning)

    def _check_blocks(
        self, settings: AlgorithmSettings, problem: Problem, seed: int, trials: range
    ) -> list[Mistake]:
        """Return, each as (key, cause), why an algorithm cannot model the blocks that these trials meet."""
        # The size of a model of the blocks does not depend on the algorithm's other settings.
        identity = (settings.type, id(problem), seed, trials)
        if identity not in self._misfits:
            self._misfits[identity] = list(
                settings.block_mistakes(problem, seed, trials[: problem.instances])
            )
        return self._misfits[identity]


def misfits(settings: AlgorithmSettings, problem: Problem) -> Iterator[Mistake]:
    """Yield (key, cause) for each reason why an algorithm cannot run on a problem.

    The key is empty where no single one is at fault.
    """
    try:
        if cause := lack_of_memory(problem, settings):  # The other checks can be slow at such sizes.
            yield "", cause
        else:
            yield from settings.misfits(problem)
    except InputError as error:
        yield "", str(error)


def lack_of_memory(problem: Problem, settings: AlgorithmSettings | None = None) -> str:
    """Return a message if one trial would need more than MAX_TRIAL_BYTES of memory, and else "".

    The problem's memory counts, and that of the algorithm with these `settings` if they are given.
    """
    needed = problem.trial_bytes + (settings.trial_bytes(problem.space()) if settings else 0)
    if needed <= MAX_TRIAL_BYTES:
        return ""
    size = f"{needed / 2**30:,.1f}" if needed < 2**60 else "over a billion"
    fix = "lower n, or any population or order" if settings else "use a smaller one"
    return f"one trial needs {size} GiB of memory, past the limit of {MAX_TRIAL_BYTES // 2**30} GiB; {fix}"


def _check_labels(draft: Draft, section: str) -> None:
    """Record a mistake if `algorithms` or `problems` has no entries, or an empty label."""
    if not draft.mapping(section):
        draft.refuse((section,), f"needs lines of 'label: settings', as in '{_EXAMPLES[section]}'")
    for label in draft.mapping(section):
        if not label.strip():
            draft.refuse((section, label), "a label cannot be empty")

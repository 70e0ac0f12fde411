"""This module checks that a config's settings fit together, and reads the files that they name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.axes import Axis, DraftPoint
from maxent_eda.config.build import build, build_typed, check_keys
from maxent_eda.config.counts import count_mistakes, with_counts
from maxent_eda.config.draft import Draft
from maxent_eda.config.limits import FIRST_TUNING_TRIAL, MAX_TRIAL_BYTES, TUNING_SEED_OFFSET
from maxent_eda.config.mistakes import Key, unknown_word
from maxent_eda.config.schema import (
    PROBLEM_EXTRAS,
    SECTIONS,
    SHARED_KEYS,
    RunSettings,
    TopLevelSettings,
    keys_of,
)
from maxent_eda.config.study import Point, attribute_names
from maxent_eda.config.syntax import Text
from maxent_eda.config.writer import plain_data
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Kind, Mistake
from maxent_eda.core.values import is_code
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
    """Record a mistake if the section `problems` is empty, has an empty label, or stands beside `problem`.

    Raise InputError if it holds one problem's settings without a label. Do nothing if there is no such
    section.
    """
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
    """Return the top-level settings of one point's draft, and record the mistakes in its top-level keys.

    Defaults stand in for bad values. The result also has `population`, `selection` and `mutation`.
    """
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


def check_record(draft: Draft, record: Iterable[str], points: list[Point]) -> None:
    """Record a mistake if `record` names an attribute, and the valid `points` have no class of the user's."""
    types = {settings.type for point in points for settings in point.algorithms.values()}
    for name in attribute_names(record) if types and "python" not in types else ():
        cause = f"{unknown_word(name, ['entropy'])} (any other name needs a class of yours)"
        draft.refuse(("record",), cause)


def check_shared_keys(draft: Draft, swept: list[Axis], points: list[tuple[DraftPoint, Point]]) -> None:
    """Record a mistake if the top-level `population`, `selection` or `mutation` is swept in vain.

    It is in vain if no `ga` or `maxent` inherits the key, or if another algorithm has such a setting and
    keeps its own default. An override that is in vain gets only a notice. `swept` has the axes of the
    top-level sweep, and `points` has each point before and after validation.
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

        `key` is ("problem",) or ("problems", label). Mistakes are recorded in the draft. The problem is None
        if it cannot be made or needs too much memory, and both are None if the settings are unusable.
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
        """Return the settings of the algorithm `label` at a point, or None if they are unusable.

        `draft` is the point's, with one choice of tuned values, and `run` has the point's top-level settings.
        Mistakes are recorded in the draft. They include any reason why the algorithm cannot run on `problem`,
        unless that is None; the settings are then still returned.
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
        """Return `settings.prepare()`, which reads any files that they name. Equal settings share a result.

        If it raises InputError, return None. The first time, record the error in the draft under `key`, where
        the settings lie.
        """
        identity = repr(vars(settings))  # This is several times quicker than pydantic's repr.
        if identity not in self._prepared:
            try:
                self._prepared[identity] = settings.prepare()
            except InputError as error:
                self._prepared[identity] = None
                paths = [name for name, allowed in keys_of(type(settings)).items() if allowed.path]
                values = plain_data(settings)
                named = [name for name in paths if is_code(values[name]) and _is_about(error, values[name])]
                draft.refuse((*key, *(named + paths)[:1]), str(error))
        return self._prepared[identity]

    def _check(
        self, settings: AlgorithmSettings, problem: Problem, run: RunSettings, is_tuned: bool
    ) -> list[Mistake]:
        """Return the reasons why an algorithm cannot run on a problem, each as (setting's name, message).

        If there are none, and the algorithm is given the problem's blocks of loci, which vary by instance,
        check the blocks of each trial too. `run` gives the seed and the number of trials, and `is_tuned` adds
        the tuning trials.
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
        """Return why an algorithm cannot model the problem's blocks of loci, as (setting's name, message).

        The instances checked are those that the trials with the numbers `trials` meet under the study's
        `seed`. The list is empty if all is well, and is cached by the algorithm's type.
        """
        # The size of a model of the blocks does not depend on the algorithm's other settings.
        identity = (settings.type, id(problem), seed, trials)
        if identity not in self._misfits:
            self._misfits[identity] = list(
                settings.block_mistakes(problem, seed, trials[: problem.instances])
            )
        return self._misfits[identity]


def misfits(settings: AlgorithmSettings, problem: Problem) -> Iterator[Mistake]:
    """Yield (setting's name, message) for each reason why an algorithm cannot run on a problem.

    The name is "" where no single setting is at fault. Lack of memory, if found, is the only reason given.
    """
    if wrong_counts := list(count_mistakes(settings, problem.lengths)):
        yield from wrong_counts
        return
    settings = with_counts(settings, problem.lengths[0])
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


def _is_about(error: InputError, reference: str) -> bool:
    """Return whether the error names the file or module of this "file.py:name"."""
    return reference.rpartition(":")[0] in str(error)


def _check_labels(draft: Draft, section: str) -> None:
    """Record a mistake if `section`, which is "algorithms" or "problems", is empty or has an empty label."""
    if not draft.mapping(section):
        draft.refuse((section,), f"needs lines of 'label: settings', as in '{_EXAMPLES[section]}'")
    for label in draft.mapping(section):
        if not label.strip():
            draft.refuse((section, label), "a label cannot be empty")

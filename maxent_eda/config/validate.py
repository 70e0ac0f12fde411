"""Step 3: one point's plain data to settings, with the files that they name read and checked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.limits import FIRST_TUNING_TRIAL, MAX_TRIAL_BYTES, TUNING_SEED_OFFSET
from maxent_eda.config.messages import explain
from maxent_eda.config.mistakes import Address, Key
from maxent_eda.config.schema import SHARED_KEYS, RunSettings, TopLevelSettings, keys_of
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Kind, Mistake
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.registry import PROBLEMS

Refuse = Callable[[Address, str], None]  # records what is wrong with the value at an address
Written = tuple[str, dict[str, Any], Refuse]  # an algorithm's label, and the keys of one configuration


@dataclass(frozen=True)
class ValidConfig:
    """A config without a sweep."""

    top_level: RunSettings
    problem_settings: ProblemSettings
    problem: Problem
    algorithms: dict[str, list[AlgorithmSettings]]  # by label, each configuration; one unless it is tuned
    inherited: dict[str, list[str]]  # by label, the keys that come from the top level
    ignored: dict[str, list[str]]  # by label, the top-level keys for which it takes a default of its own


def build(kind: type[Kind], data: dict[str, Any], key: Key, refuse: Refuse) -> Kind | None:
    """The settings, if need be with defaults for bad values, so that further mistakes can be found."""
    try:
        return kind.model_validate(data, strict=True)
    except ValidationError as error:
        for address, cause in explain(error, data, key):
            refuse(address, cause)
        bad = {name for detail in error.errors() for name in detail["loc"][:1]}
    rest = {name: value for name, value in data.items() if name not in bad}
    return build(kind, rest, key, lambda *_: None) if len(rest) < len(data) else None


class Validator:
    """Reads each file, and checks each algorithm on each problem, once for all the points of a sweep."""

    def __init__(self, tuning_trials: dict[str, int]) -> None:
        self.tuning_trials = tuning_trials  # by the label of each tuned algorithm
        self.prepared: dict[str, Any] = {}
        self.misfits: dict[tuple[str, int], list[Mistake]] = {}
        self.trial_mistakes: dict[tuple[str, int, int, range], list[Mistake]] = {}

    def config(
        self, data: dict[str, Any], configurations: Iterable[Written], refuse: Refuse, label: str | None
    ) -> ValidConfig | None:
        """The result is usable only if nothing was refused. `label` is the problem's, if it has one."""
        top_data = {name: data[name] for name in keys_of(TopLevelSettings) if name in data}
        top_level = build(TopLevelSettings, top_data, (), refuse) or TopLevelSettings()
        problem_settings, problem = self.problem(data["problem"], refuse)
        algorithms: dict[str, list[AlgorithmSettings]] = {}
        inherited: dict[str, list[str]] = {}
        ignored: dict[str, list[str]] = {}
        where = "" if label is None else f" (on the problem {label!r})"
        for algorithm, own, refuse_own in configurations:
            if not own:
                continue
            kind, key = ALGORITHMS[own["type"]], ("algorithms", algorithm)
            unset = [name for name in SHARED_KEYS if name in keys_of(kind) and name not in own]
            inherits = issubclass(kind, GenerationalSettings)
            inherited[algorithm] = unset if inherits else []
            ignored[algorithm] = [] if inherits else unset
            shared = {name: getattr(top_level, name) for name in inherited[algorithm]}
            if settings := build(kind, shared | own, key, refuse_own):
                algorithms.setdefault(algorithm, []).append(settings)
                if self.prepare(settings, key, refuse_own) and problem:
                    found = self.check(settings, problem)
                    for name, cause in found or self.check_trials(settings, problem, top_level, algorithm):
                        own_key = (*key, name) if name else key
                        refuse_own((name,) if name in shared else own_key, cause + where)
        if not problem_settings or not problem:
            return None
        return ValidConfig(top_level, problem_settings, problem, algorithms, inherited, ignored)

    def problem(self, data: dict[str, Any], refuse: Refuse) -> tuple[ProblemSettings | None, Problem | None]:
        settings = build(PROBLEMS[data["type"]], data, ("problem",), refuse) if data else None
        problem = self.prepare(settings, ("problem",), refuse) if settings else None
        if problem and (cause := lack_of_memory(problem)):
            refuse(("problem",), cause)
            return settings, None
        return settings, problem

    def prepare(self, settings: ProblemSettings | AlgorithmSettings, key: Key, refuse: Refuse) -> Any:
        identity = repr(settings)
        if identity not in self.prepared:
            try:
                self.prepared[identity] = settings.prepare()
            except InputError as error:
                self.prepared[identity] = None
                paths = [name for name, allowed in keys_of(type(settings)).items() if allowed.path]
                refuse((*key, *paths[:1]), str(error))
        return self.prepared[identity]

    def check(self, settings: AlgorithmSettings, problem: Problem) -> list[Mistake]:
        identity = (repr(settings), id(problem))
        if identity not in self.misfits:
            self.misfits[identity] = list(misfits(settings, problem))
        return self.misfits[identity]

    def check_trials(
        self, settings: AlgorithmSettings, problem: Problem, run: RunSettings, label: str
    ) -> list[Mistake]:
        if not (settings.is_told_blocks and problem.scopes_vary):
            return []
        tuning = range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + self.tuning_trials.get(label, 0))
        for seed, trials in (run.seed, range(run.trials)), (run.seed + TUNING_SEED_OFFSET, tuning):
            # The size of a model of the blocks owes nothing to the algorithm's other settings.
            identity = (settings.type, id(problem), seed, trials)
            if identity not in self.trial_mistakes:
                self.trial_mistakes[identity] = list(
                    settings.block_mistakes(problem, seed, trials[: problem.instances])
                )
            if self.trial_mistakes[identity]:
                break
        return self.trial_mistakes[identity]


def misfits(settings: AlgorithmSettings, problem: Problem) -> Iterator[Mistake]:
    """The key is empty where no single one is at fault."""
    try:
        if cause := lack_of_memory(problem, settings):  # the other checks can be slow at such sizes
            yield "", cause
        else:
            yield from settings.misfits(problem)
    except InputError as error:
        yield "", str(error)


def lack_of_memory(problem: Problem, settings: AlgorithmSettings | None = None) -> str:
    """Why one trial is too large; empty if it fits."""
    needed = problem.trial_bytes + (settings.trial_bytes(problem.space()) if settings else 0)
    if needed <= MAX_TRIAL_BYTES:
        return ""
    size = f"{needed / 2**30:,.1f}" if needed < 2**60 else "over a billion"
    fix = "lower n, or any population or order" if settings else "use a smaller one"
    return f"one trial needs {size} GiB of memory, past the limit of {MAX_TRIAL_BYTES // 2**30} GiB; {fix}"

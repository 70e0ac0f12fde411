"""Reads and checks one point of a study: a config whose sweep has been applied."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.algorithms.registry import ALGORITHMS
from maxent_eda.config.keys import algorithms_section
from maxent_eda.config.limits import MAX_EVALUATIONS, MAX_NAME_BYTES, MAX_TRIAL_BYTES, MAX_TRIALS
from maxent_eda.config.mistakes import Mistakes
from maxent_eda.config.scalars import BadValue, to_text
from maxent_eda.config.schema import BAD, Given, Reader, fields_of
from maxent_eda.config.spelling import match
from maxent_eda.config.tree import Entry, Section
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import HoldsPath, Mistake, Settings
from maxent_eda.problems.base import Problem
from maxent_eda.problems.registry import PROBLEMS

SHARED_KEYS = ("population", "selection", "mutation")


class _RunKeys(Settings):
    name: str = "study"
    seed: Annotated[int, Field(ge=0)] = 1
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 100
    evaluations: Annotated[int, Field(ge=1, le=MAX_EVALUATIONS)] = 5000
    stop_at_optimum: bool = False


_FIELDS = fields_of(_RunKeys) | {name: fields_of(GenerationalSettings)[name] for name in SHARED_KEYS}
_KEYS = (*_FIELDS, "problem", "algorithms", "sweep")


@dataclass(frozen=True)
class Reading:
    """Usable only if no mistake was recorded."""

    top: dict[str, Given]
    problem_settings: Any
    problem: Any
    algorithms: dict[str, Given]

    def own_keys(self, label: str) -> set[str]:
        """The shared keys that an algorithm sets for itself."""
        parts = self.algorithms[label].parts
        return {name for name in SHARED_KEYS if name in parts and parts[name] is not self.top[name]}

    def uses_shared(self, name: str) -> bool:
        return any(given.parts.get(name) is self.top[name] for given in self.algorithms.values())


class PointReader(Reader):
    def __init__(self, mistakes: Mistakes) -> None:
        super().__init__(mistakes)
        self._misfits: dict[tuple[str, int], list[Mistake]] = {}
        self._prepared: dict[str, Any] = {}

    def point(self, root: Section) -> Reading:
        entries = self.named(root, _KEYS, (), {**PROBLEMS, **ALGORITHMS})
        top = {
            name: self.field(info, entries[name], (name,))
            if name in entries
            else Given(info.get_default(call_default_factory=True), root.origin, (name,))
            for name, info in _FIELDS.items()
        }
        self.check_name(top["name"])
        for name, example in (("problem", "{type: nk, n: 64, k: 3}"), ("algorithms", "{ga: {type: ga}}")):
            if name not in entries:
                self.refuse(root.origin, (name,), f"is missing; add for example '{name}: {example}'")
        settings = problem = BAD
        if "problem" in entries:
            given = self.typed(entries["problem"].value, PROBLEMS, ("problem",))
            settings, problem = given.value, self.prepared(given)
            if problem is not BAD and problem.trial_bytes > MAX_TRIAL_BYTES:
                problem = self.refuse(
                    given.origin, given.key, _too_large(problem.trial_bytes, "use a smaller one")
                )
        shared = {name: top[name] for name in SHARED_KEYS}
        algorithms = self.algorithms(entries["algorithms"], shared) if "algorithms" in entries else {}
        for algorithm in algorithms.values():
            if self.prepared(algorithm) is not BAD and problem is not BAD:
                self.check_on_problem(algorithm, problem)
        return Reading(top, settings, problem, algorithms)

    def check_name(self, given: Given) -> None:
        name = given.value
        if name is BAD:
            return
        if "/" in name or "\\" in name or not name.strip(". ") or any(letter < " " for letter in name):
            cause = f"{name!r} must be the name of one folder, without slashes; choose another place with -o"
            self.refuse(given.origin, given.key, cause)
        elif len(name.encode()) > MAX_NAME_BYTES:
            self.refuse(given.origin, given.key, f"is longer than the limit of {MAX_NAME_BYTES} bytes")

    def algorithms(self, entry: Entry, shared: Mapping[str, Given]) -> dict[str, Given]:
        section = algorithms_section(entry.value)
        if section is None or not section.entries:
            self.refuse(
                entry.origin, ("algorithms",), "needs lines of 'label: settings', as in 'ga: {type: ga}'"
            )
            return {}
        found = {}
        for item in section.entries:
            key = ("algorithms", item.name)
            try:
                if not to_text(item.name).strip():
                    raise BadValue("a label cannot be empty")
            except BadValue as error:
                self.refuse(item.origin, key, str(error))
            found[item.name] = self.typed(item.value, ALGORITHMS, key, shared, match(item.name, ALGORITHMS))
        return found

    def prepared(self, given: Given) -> Any:
        """What `prepare` gives, with files read once however many points use them."""
        if given.value is BAD:
            return BAD
        identity = repr(given.value)
        if identity not in self._prepared:
            try:
                self._prepared[identity] = given.value.prepare()
            except InputError as error:
                self._prepared[identity] = BAD
                given.blame(_path_key(given.value), str(error), self.mistakes)
        return self._prepared[identity]

    def check_on_problem(self, algorithm: Given, problem: Problem) -> None:
        identity = (repr(algorithm.value), id(problem))
        if identity not in self._misfits:
            self._misfits[identity] = list(_misfits(algorithm.value, problem))
        for name, cause in self._misfits[identity]:
            algorithm.blame(name, cause, self.mistakes)


def _misfits(settings: AlgorithmSettings, problem: Problem) -> Iterator[Mistake]:
    try:
        needed = problem.trial_bytes + settings.trial_bytes(max(problem.lengths))
        if needed > MAX_TRIAL_BYTES:  # the other checks can be slow at such sizes
            yield "", _too_large(needed, "lower n, the population or the order")
        else:
            yield from settings.mistakes(problem)
    except InputError as error:
        yield "", str(error)


def _path_key(settings: Settings) -> str:
    fields = fields_of(type(settings)).items()
    return next((name for name, info in fields if any(isinstance(m, HoldsPath) for m in info.metadata)), "")


def _too_large(needed: int, fix: str) -> str:
    size = f"{needed / 2**30:,.1f}" if needed < 2**60 else "over a billion"
    return f"one trial needs {size} GiB of memory, past the limit of {MAX_TRIAL_BYTES // 2**30} GiB; {fix}"

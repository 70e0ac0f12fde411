"""A user's own algorithm."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from maxent_eda.algorithms.base import AlgorithmSettings, Prepared
from maxent_eda.algorithms.single import SingleTrial
from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.genome_text import for_user, from_user
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.settings import CodeReference, PathPattern
from maxent_eda.engine.search import Search, Start
from maxent_eda.usercode.loading import UserCode, describe, parameters


class PythonAlgorithmSettings(AlgorithmSettings):
    type: Literal["python"] = "python"
    class_: CodeReference = Field(alias="class")
    options: dict[str, JsonValue] = Field(default_factory=dict)
    depends: tuple[PathPattern, ...] = ()

    is_binary: ClassVar[bool] = False
    runs_python: ClassVar[bool] = True
    libraries: ClassVar[tuple[str, ...]] = ("numpy",)

    def start(self, start: Start) -> Search:
        return self.prepare().starter(start)

    def prepare(self) -> Prepared:
        code = UserCode.read(self.class_)
        return Prepared(partial(_start, code, self.options), code.hashes(self.depends), code)


def _start(code: UserCode, options: dict[str, Any], start: Start) -> Search:
    return SingleTrial(_Guarded(code, options, start), start.space)


class _Guarded:
    """Turns whatever goes wrong in the user's class into a message that names the trial."""

    def __init__(self, code: UserCode, options: dict[str, Any], start: Start) -> None:
        (trial,) = start.trials
        self.space, self.name = start.space, f"trial {trial}: {code.name}"
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        build = code.load()
        offered = {"alphabet": self.space.alphabet, "ones": self.space.ones}
        extras = {name: offered[name] for name in parameters(build) if name in offered}
        if "alphabet" not in extras and (self.space.letters or not self.space.is_binary):
            raise InputError(f"{code.name} is for binary strings, since it has no parameter `alphabet`")
        # Each trial gets its own options, or one that changed them would affect the next.
        self.algorithm = self._attempt("", lambda: build(start.n, rng, **extras | copy.deepcopy(options)))

    def ask(self) -> Array:
        asked = self._attempt(".ask", lambda: self.algorithm.ask())
        try:
            return from_user(asked, self.space)
        except InputError as error:
            raise RunError(f"{self.name}.ask(): {error}") from None

    def tell(self, genomes: Array, fitness: Floats) -> None:
        self._attempt(".tell", lambda: self.algorithm.tell(for_user(genomes, self.space), fitness))

    def _attempt(self, method: str, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise RunError(f"{self.name}{method}() raised {describe(error)}") from error

"""A user's own algorithm."""

import copy
import reprlib
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from maxent_eda.algorithms.base import AlgorithmSettings, Prepared
from maxent_eda.algorithms.single import SingleTrial
from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.bits import as_genomes
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import RunError
from maxent_eda.core.settings import CodeReference, PathPattern
from maxent_eda.core.usercode import UserCode, describe
from maxent_eda.engine.search import Search, Start


class PythonAlgorithmSettings(AlgorithmSettings):
    type: Literal["python"] = "python"
    class_: CodeReference = Field(alias="class")
    options: dict[str, JsonValue] = Field(default_factory=dict)
    depends: tuple[PathPattern, ...] = ()

    runs_python: ClassVar[bool] = True
    libraries: ClassVar[tuple[str, ...]] = ("numpy",)

    def start(self, start: Start) -> Search:
        return self.prepare().starter(start)

    def prepare(self) -> Prepared:
        code = UserCode.read(self.class_)
        return Prepared(partial(_start, code, self.options), code.hashes(self.depends), code)


def _start(code: UserCode, options: dict[str, Any], start: Start) -> Search:
    return SingleTrial(_Guarded(code, options, start), start.n)


class _Guarded:
    """Turns whatever goes wrong in the user's class into a message that names the trial."""

    def __init__(self, code: UserCode, options: dict[str, Any], start: Start) -> None:
        (trial,) = start.trials
        self.n, self.name = start.n, f"trial {trial}: {code.name}"
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        build = code.load()
        # Each trial gets its own options, or one that changed them would affect the next.
        self.algorithm = self._attempt("", lambda: build(start.n, rng, **copy.deepcopy(options)))

    def ask(self) -> Array:
        asked = self._attempt(".ask", lambda: self.algorithm.ask())
        genomes = as_genomes(asked, self.n)
        if genomes is None:
            raise RunError(
                f"{self.name}.ask() must return 0/1 values of shape (rows, {self.n}), with at least one row, "
                f"but returned {reprlib.repr(asked)}"
            )
        return genomes

    def tell(self, genomes: Array, fitness: Floats) -> None:
        self._attempt(".tell", lambda: self.algorithm.tell(genomes, fitness))

    def _attempt(self, method: str, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise RunError(f"{self.name}{method}() raised {describe(error)}") from error

"""A user's own algorithm is a class with `ask` and `tell`, which sees one trial and plain arrays."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, JsonValue

from maxent_eda.algorithms.base import AlgorithmSettings, Prepared
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.blas import one_blas_thread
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
        return Prepared(partial(UserSearch, code, self.options), code.hashes(self.depends), code)


class UserSearch(Search):
    """Run the user's class for one trial, and turn its errors into messages that name the trial."""

    def __init__(self, code: UserCode, options: dict[str, Any], start: Start) -> None:
        (trial,) = start.trials
        self.space = replace(start.space, parameters=())  # The class gets the letters of named parameters.
        self.name = f"trial {trial}: {code.name}"
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        build = code.load()
        offered = {"alphabet": self.space.alphabet, "ones": self.space.ones}
        extras = {name: offered[name] for name in parameters(build) if name in offered}
        if "alphabet" not in extras and (self.space.letters or not self.space.is_binary):
            raise InputError(f"{code.name} is for binary strings, since it has no parameter `alphabet`")
        # Each trial gets its own options, or one that changed them would affect the next.
        self.algorithm = self._attempt("", lambda: build(start.n, rng, **extras | copy.deepcopy(options)))

    @one_blas_thread
    def ask(self) -> Words:
        """Return the strings that the user's `ask` gives, checked and packed as (1, words, individuals).

        It raises RunError if the user's code fails, or gives a wrong shape or letter.
        """
        asked = self._attempt(".ask", lambda: self.algorithm.ask())
        try:
            return self.space.pack(from_user(asked, self.space)[np.newaxis])
        except InputError as error:
            raise RunError(f"{self.name}.ask(): {error}") from None

    @one_blas_thread
    def tell(self, genomes: Words, fitness: Floats) -> None:
        strings = for_user(self.space.unpack(genomes[0]), self.space)
        self._attempt(".tell", lambda: self.algorithm.tell(strings, fitness[0].copy()))

    def _attempt(self, method: str, call: Callable[[], Any]) -> Any:
        """Return `call()`. If it fails, raise a RunError that names the trial, the class and `method`."""
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise RunError(f"{self.name}{method}() raised {describe(error)}") from error

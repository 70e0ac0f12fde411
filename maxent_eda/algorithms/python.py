"""A user's own algorithm is a class with `ask` and `tell`, which sees one trial and plain arrays."""

import copy
import math
import reprlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, JsonValue

from maxent_eda.algorithms.base import AlgorithmSettings, Prepared
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.genome_text import for_user, from_user
from maxent_eda.compute.kernel import bound
from maxent_eda.compute.packing import pack_checked, unpack_into
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.compute.tape import Do
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.settings import CodeReference, PathPattern
from maxent_eda.engine.search import LeaveTape, Search, Start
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
        starter = partial(UserSearch, code, self.options)
        return Prepared(starter, code.hashes(self.depends), {"algorithm": code})


def offered_keywords(code: UserCode, start: Start) -> dict[str, Any]:
    """Return those of `alphabet`, `ones`, `trial` and `evaluations` that the user's class has parameters for.

    Raise InputError if the strings are not of bits, and it has no `alphabet`.
    """
    space = start.space
    trial = int(start.trials[0])
    offered = {
        "alphabet": space.alphabet,
        "ones": space.ones,
        "trial": trial,
        "evaluations": start.evaluations,
    }
    keywords = {name: offered[name] for name in parameters(code.load()) if name in offered}
    if "alphabet" not in keywords and (space.letters or not space.is_binary):
        raise InputError(f"{code.name} is for binary strings, since it has no parameter `alphabet`")
    return keywords


class UserSearch(Search):
    """Run the user's class for one trial, and turn its errors into messages that name the trial."""

    uses_blas = True

    def __init__(self, code: UserCode, options: dict[str, Any], start: Start) -> None:
        (trial,) = start.trials
        self.space = replace(start.space, parameters=())  # The class gets the letters of named parameters.
        self.name = f"trial {trial}: {code.name}"
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        build = code.load()
        # Each trial gets its own options, or one that changed them would affect the next.
        keywords = offered_keywords(code, start) | copy.deepcopy(options)
        self.algorithm = self._attempt("()", lambda: build(start.n, rng, **keywords))

    @one_blas_thread
    def ask(self) -> Words:
        return self._packed(self._attempt(".ask()", lambda: self.algorithm.ask()))

    @one_blas_thread
    def tell(self, genomes: Words, fitness: Floats) -> None:
        strings = for_user(self.space.unpack(genomes[0]), self.space)
        self._attempt(".tell()", lambda: self.algorithm.tell(strings, fitness[0].copy()))

    def advance_by(self, genomes: Words, fitness: Floats, do: Do) -> bool:
        """Hand `do` one call that tells the class its values, and asks it for the next `genomes`.

        It does what `tell` and `ask` do, in arrays that are made once, since a class may ask for one string
        at a time. It returns False if the strings are text.
        """
        space = self.space
        if space.letters:
            return False
        algorithm = self.algorithm
        letters = space.unpack(genomes[0]).astype(np.int64)
        shape = letters.shape
        values = fitness[0]
        pack = bound(pack_checked, letters, space.sizes, space.width, genomes)
        unpack = bound(unpack_into, genomes[0].T, space.width, letters)
        modules = len(sys.modules)
        may_be_repaired = space.is_limited

        def tell_and_ask() -> None:
            method = ".tell()"
            if may_be_repaired:
                unpack()
            try:
                algorithm.tell(letters.copy(), values.copy())
                method = ".ask()"
                asked = algorithm.ask()
            except (Exception, SystemExit) as error:
                raise self._failure(method, error) from error
            if len(sys.modules) != modules:  # An import may bring a BLAS whose threads are not yet limited.
                raise LeaveTape(self._packed(asked))
            if type(asked) is np.ndarray and asked.shape == shape and asked.dtype.kind in "biu":
                letters[...] = asked
                if pack():
                    return
            packed = self._packed(asked)
            if packed.shape != genomes.shape:
                raise LeaveTape(packed)
            genomes[...] = packed
            unpack()

        do(tell_and_ask)
        return True

    def attributes(self, names: Sequence[str]) -> list[float]:
        """Return the numbers that the class has under these names now, or NaN where it has none or None."""
        numbers = []
        for name in names:
            value = self._attempt(f".{name}", partial(getattr, self.algorithm, name, None))
            if isinstance(value, np.ndarray | np.generic) and value.size == 1:
                value = value.item()
            if not isinstance(value, Real | None):
                raise RunError(f"{self.name}.{name} must be a number for `record`, not {reprlib.repr(value)}")
            numbers.append(math.nan if value is None else self._attempt(f".{name}", partial(float, value)))
        return numbers

    def _packed(self, asked: Any) -> Words:
        """Return the asked strings as (1, words, individuals). A wrong shape or letter is a RunError."""
        try:
            return self.space.pack(from_user(asked, self.space)[np.newaxis])
        except InputError as error:
            raise RunError(f"{self.name}.ask(): {error}") from None

    def _attempt(self, member: str, call: Callable[[], Any]) -> Any:
        """Return `call()`. If it fails, raise a RunError that names the trial, the class and its `member`."""
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise self._failure(member, error) from error

    def _failure(self, member: str, error: BaseException) -> RunError:
        return RunError(f"{self.name}{member} raised {describe(error)}")

"""These are the settings of a `python` problem, which is a user's own objective."""

from typing import Annotated, ClassVar, Literal

from pydantic import AllowInfNan, Field, JsonValue

from maxent_eda.core.alphabet import Alphabet, Ones, space_mistake
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import CodeReference, Loci, PathPattern
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.usercode.loading import UserCode


class PythonProblemSettings(ProblemSettings):
    type: Literal["python"] = "python"
    function: CodeReference
    n: Loci
    alphabet: Alphabet = 2
    ones: Ones | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    vectorized: bool = False
    direction: Literal["maximize", "minimize"] = "maximize"
    optimum: Annotated[float, AllowInfNan(True)] | None = None
    scale: float | None = Field(None, gt=0)
    noisy: bool | Literal["auto"] = "auto"
    depends: tuple[PathPattern, ...] = ()

    libraries: ClassVar[tuple[str, ...]] = ("numpy",)

    def prepare(self) -> Problem:
        """Return the problem for the user's objective, whose code is read and hashed but not yet imported.

        It raises InputError if `n`, `alphabet` and `ones` conflict, or if the code cannot be read.
        """
        if mistake := space_mistake(self.n, self.alphabet, self.ones):
            raise InputError("`{}` {}".format(*mistake))
        code = UserCode.read(self.function)
        return ObjectiveProblem(
            load=code.load,
            lengths=(self.n,),
            alphabet=self.alphabet,
            ones=self.ones,
            options=self.options,
            vectorized=self.vectorized,
            minimize=self.direction == "minimize",
            optimum=self.optimum,
            scale=self.scale,
            noisy=None if self.noisy == "auto" else self.noisy,
            code=code,
            file_hashes=code.hashes(self.depends),
        )

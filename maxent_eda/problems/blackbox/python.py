"""These are the settings of a `python` problem, which is a user's own objective."""

from typing import Annotated, ClassVar, Literal

from pydantic import AllowInfNan, Field, JsonValue

from maxent_eda.compute.parameters import alphabet_of, parameters_of
from maxent_eda.core.alphabet import Alphabet, Ones, space_mistake
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import CodeReference, Loci, Mistake, PathPattern
from maxent_eda.core.values import Code
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.usercode.loading import UserCode


class PythonProblemSettings(ProblemSettings):
    type: Literal["python"] = "python"
    function: CodeReference
    n: Loci | None = None
    alphabet: Alphabet = 2
    ones: Ones | None = None
    space: dict[str, JsonValue] | None = None
    feasible: CodeReference | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    vectorized: bool = False
    direction: Literal["maximize", "minimize"] = "maximize"
    optimum: Annotated[float, AllowInfNan(True)] | Code | None = None
    scale: float | None = Field(None, gt=0)
    noisy: bool | Literal["auto"] = "auto"
    depends: tuple[PathPattern, ...] = ()

    libraries: ClassVar[tuple[str, ...]] = ("numpy",)

    def mistake(self) -> Mistake | None:
        if self.space is None:
            return None if self.n else ("n", "needs `n`, the number of loci, or else a `space`")
        for key, is_given in (("n", self.n), ("alphabet", self.alphabet != 2), ("ones", self.ones)):
            if is_given:
                return key, "cannot stand beside `space`, which replaces `n`, `alphabet` and `ones`"
        try:
            parameters_of(self.space)
        except InputError as error:
            return "space", str(error)
        return None

    def prepare(self) -> Problem:
        """Return the problem for the user's objective, whose code is read and hashed but not yet imported.

        It raises InputError if `n`, `alphabet` and `ones` conflict, or if the code cannot be read.
        """
        parameters = () if self.space is None else parameters_of(self.space)
        n = self.n or len(parameters)
        alphabet = alphabet_of(parameters) or self.alphabet
        if mistake := space_mistake(n, alphabet, self.ones):
            raise InputError("`{}` {}".format(*mistake))
        code = UserCode.read(self.function)
        hashes = code.hashes(self.depends)
        codes = {"problem": code}
        for key, reference in (("feasible", self.feasible), ("optimum", self.optimum)):
            if isinstance(reference, str):
                codes[key] = UserCode.read(reference)
                hashes |= {f"{name} (of {key})": digest for name, digest in codes[key].hashes(()).items()}
        return ObjectiveProblem(
            load=code.load,
            lengths=(n,),
            alphabet=alphabet,
            parameters=parameters,
            load_feasible=codes["feasible"].load if self.feasible else None,
            codes=codes,
            ones=self.ones,
            options=self.options,
            vectorized=self.vectorized,
            minimize=self.direction == "minimize",
            optimum=None if isinstance(self.optimum, str) else self.optimum,
            scale=self.scale,
            noisy=None if self.noisy == "auto" else self.noisy,
            code=code,
            file_hashes=hashes,
        )

"""A user's own objective."""

from typing import ClassVar, Literal

from pydantic import Field

from maxent_eda.core.settings import CodeReference, Loci, PathPattern
from maxent_eda.core.usercode import UserCode
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.objective import ObjectiveProblem


class PythonProblemSettings(ProblemSettings):
    type: Literal["python"] = "python"
    function: CodeReference
    n: Loci
    vectorized: bool = False
    direction: Literal["maximize", "minimize"] = "maximize"
    optimum: float | None = Field(None, allow_inf_nan=True)
    scale: float | None = Field(None, gt=0)
    noisy: bool | Literal["auto"] = "auto"
    depends: tuple[PathPattern, ...] = ()

    libraries: ClassVar[tuple[str, ...]] = ("numpy",)

    def prepare(self) -> Problem:
        code = UserCode.read(self.function)
        return ObjectiveProblem(
            load=code.load,
            lengths=(self.n,),
            vectorized=self.vectorized,
            minimize=self.direction == "minimize",
            optimum=self.optimum,
            scale=self.scale,
            noisy=None if self.noisy == "auto" else self.noisy,
            code=code,
            file_hashes=code.hashes(self.depends),
        )

"""The pseudo-Boolean functions of IOHprofiler, from the `ioh` package."""

from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field

from maxent_eda.core.arrays import Array
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Loci
from maxent_eda.problems.base import Problem, ProblemSettings
from maxent_eda.problems.objective import Function, ObjectiveProblem


class IOHSettings(ProblemSettings):
    type: Literal["ioh"] = "ioh"
    id: int = Field(ge=1, le=25)
    n: Loci
    instance: int = Field(1, ge=1, lt=2**31)

    depends_on: ClassVar[tuple[str, ...]] = ("ioh",)

    def prepare(self) -> Problem:
        optimum = _ioh_problem(self).optimum.y
        return ObjectiveProblem(
            load=partial(_load, self), lengths=(self.n,), vectorized=True, optimum=optimum
        )


def _ioh_problem(settings: IOHSettings) -> Any:
    try:
        import ioh
    except ImportError:
        raise InputError("this problem needs the ioh package: pip install ioh") from None
    try:
        return ioh.get_problem(settings.id, settings.instance, settings.n, ioh.ProblemClass.PBO)
    except ValueError as error:
        raise InputError(f"ioh refuses function {settings.id} with n={settings.n}: {error}") from None


def _load(settings: IOHSettings) -> Function:
    problem = _ioh_problem(settings)

    def objective(rows: Array) -> Any:
        return problem(rows.tolist())

    return objective

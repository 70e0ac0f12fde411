"""An `ioh` problem is one of IOHprofiler's pseudo-Boolean functions."""

from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from maxent_eda.compute.arrays import Ints
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Loci
from maxent_eda.problems.base import Problem
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.blackbox.pbo_optima import LABS, optimal_string
from maxent_eda.problems.common_settings import BuiltInSettings
from maxent_eda.problems.evaluation.sampled_mean import sampled_mean


class IOHSettings(BuiltInSettings):
    type: Literal["ioh"] = "ioh"
    id: int = Field(ge=1, le=25)
    n: Loci
    instance: int = Field(1, ge=1, lt=2**31)

    libraries: ClassVar[tuple[str, ...]] = ("ioh",)

    def space(self) -> Space:
        return Space(self.n, ones=self.ones)

    def build(self) -> Problem:
        """Return the problem that calls ioh's function, with its optimum and the mean of random strings."""
        function = ioh_problem(self)
        return ObjectiveProblem(
            name=f"F{self.id} {function.meta_data.name}",
            load=partial(ioh_problem, self),
            lengths=(self.n,),
            ones=self.ones,
            vectorized=True,
            takes_one_string=True,
            optimum=_optimum(self, function),
            random_mean=sampled_mean(self.space(), function),
        )


def ioh_problem(settings: IOHSettings) -> Any:
    """Return a new callable for the pseudo-Boolean function of `ioh` with the settings' id, instance and n.

    It raises InputError if the package is not installed, or if the function cannot have that n.
    """
    try:
        import ioh
    except ImportError:
        raise InputError("this problem needs the ioh package: pip install ioh") from None
    if settings.id == LABS and settings.n == 1:
        raise InputError(f"ioh's function {LABS} divides by zero at n=1; it needs n of at least 2")
    try:
        return ioh.get_problem(settings.id, settings.instance, settings.n, ioh.ProblemClass.PBO)
    except ValueError as error:
        raise InputError(f"ioh refuses function {settings.id} with n={settings.n}: {error}") from None


def _optimum(settings: IOHSettings, function: Any) -> float | None:
    """Return the value of ioh's `function` at a known optimal string, which it calls the function on.

    `function` is what `ioh_problem(settings)` returns. The result is None if no such string is known, or if
    that string is outside the limit `ones`. The optima that ioh declares are not used, since they are wrong
    for functions 22 to 24.
    """
    plain = optimal_string(settings.id, settings.n)
    string = None if plain is None else _for_instance(plain, settings)
    if string is None or not settings.space().allows(string):
        return None
    return float(function(string.tolist()))


def _for_instance(string: Ints, settings: IOHSettings) -> Ints | None:
    """Return the n bits that ioh's instance `settings.instance` turns into the n bits `string`.

    An instance flips or moves loci before it applies the plain function, so this maps an optimum of the plain
    function to one of the instance. It returns None if the instance turns out to do more than that.
    """
    onemax = ioh_problem(settings.model_copy(update={"id": 1}))  # the cheapest; all transform alike

    def transformed(probe: Ints) -> Ints:
        onemax(probe.tolist())
        return np.array(onemax.state.current_internal.x, np.int64)

    loci = np.arange(settings.n)
    flips = transformed(np.zeros_like(loci))
    sources = np.zeros_like(loci)
    for bit in range(settings.n.bit_length()):  # each probe shows one bit of where every locus came from
        sources |= (transformed(loci >> bit & 1) ^ flips) << bit
    original = np.zeros_like(string)
    original[sources] = string ^ flips
    return original if np.array_equal(transformed(original), string) else None

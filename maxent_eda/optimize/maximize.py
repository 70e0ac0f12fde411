"""Optimising one function in one call."""

import inspect
from collections.abc import Callable
from typing import ParamSpec

from maxent_eda.optimize.best import Best
from maxent_eda.optimize.job import optimized
from maxent_eda.optimize.request import Request
from maxent_eda.usercode.loading import taking_objects

Arguments = ParamSpec("Arguments")


def _entry(request: Callable[Arguments, Request], name: str, doc: str) -> Callable[Arguments, Best]:
    """A function with the signature of `Request`."""
    signature = inspect.signature(request).replace(return_annotation=Best)

    @taking_objects()
    def optimize(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Best:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        return optimized(request(*arguments, **keywords), minimize=name == "minimize")

    optimize.__name__ = optimize.__qualname__ = name
    optimize.__doc__, optimize.__dict__["__signature__"] = inspect.cleandoc(doc), signature
    return optimize


maximize = _entry(
    Request,
    "maximize",
    """The best string of n letters found for `f`.

        best = maximize(lambda x: x[:10].sum() - x[10:].sum(), n=20, evaluations=500)

    `f` takes an array of 0s and 1s, or of other integers, or a `str`, as `alphabet` says; with `vectorized`,
    many of them. The search spends `evaluations`, unless it reaches a given `optimum`, has seen every string,
    or is stopped by `timeout` or `callback`. If `f` is noisy, `best.fitness` is an unbiased estimate.
    Whatever is raised, Ctrl-C too, carries the result so far as `.best`. With a `log`, the same call goes on
    from where it was interrupted.
    """,
)
minimize = _entry(
    Request, "minimize", "As `maximize`, for the lowest value. It visits the same strings as maximising -f."
)

"""A user's function may give the optimum of each instance of their objective."""

import copy
import math
import reprlib
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from maxent_eda.core.errors import RunError
from maxent_eda.usercode.loading import UserCode, describe, signature_of


def users_optimum(code: UserCode, n: int, trial: int, options: Mapping[str, Any]) -> float | None:
    """Call the function with whichever of `n`, `trial` and the `options` it names, and return its number.

    None means that this optimum is unknown. A failure, or any other result, raises RunError.
    """
    function = code.load()
    keywords = optimum_keywords(function, n, trial, options)
    name = f"trial {trial}: the optimum {code.name}"
    try:
        value = function(**copy.deepcopy(keywords))
    except (Exception, SystemExit) as error:
        raise RunError(f"{name} raised {describe(error)}") from error
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if value is None:
        return None
    if not isinstance(value, Real) or math.isnan(value):
        raise RunError(f"{name} must return a number, or None if it is unknown, not {reprlib.repr(value)}")
    return float(value)


def optimum_keywords(
    function: Callable[..., Any], n: int, trial: int, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Return those of `n`, `trial` and the `options` that the function has a parameter for, by name."""
    signature = signature_of(function)
    offered = {"n": n, "trial": trial, **options}
    return {name: offered[name] for name in offered if signature and name in signature.parameters}

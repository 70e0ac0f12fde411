"""Keep linear algebra on one thread, since BLAS rounds differently with the number of threads."""

import sys
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def one_blas_thread(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a function so that BLAS uses one thread during each call, and as many as before after it."""

    @wraps(function)
    def limited(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with _loaded_libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
            return function(*arguments, **options)

    return limited


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> Any:
    """Find the loaded libraries. That takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()

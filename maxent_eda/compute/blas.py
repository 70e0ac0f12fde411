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
        # The controller's own `limit` costs several times as much, and this may run for every evaluation.
        changed = []
        try:
            for library in _loaded_libraries(len(sys.modules)):
                threads = library.get_num_threads()
                if threads not in (1, None):
                    changed.append((library, threads))
                    library.set_num_threads(1)
            return function(*arguments, **options)
        finally:
            for library, threads in changed:
                library.set_num_threads(threads)

    return limited


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> Any:
    """Find the loaded BLAS libraries. That takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController().select(user_api="blas").lib_controllers

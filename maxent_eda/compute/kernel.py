"""These decorators compile kernels. They register no hook with numba, since users compile with it too."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba._dispatcher import compute_fingerprint
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from maxent_eda.compute.kernel_cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Without numba's runtime a kernel cannot allocate, and pays nothing to count references to its arrays.
_OPTIONS = {"nopython": True, "_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_entry_points: dict[tuple[Any, bytes], Callable[..., Any]] = {}


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """It compiles even under NUMBA_DISABLE_JIT, since our kernels cannot run as Python."""

    def compile(self, signature: Any) -> Any:
        """Compile for these argument types as numba does, even if the user has set NUMBA_DISABLE_JIT."""
        with global_compiler_lock:
            was_disabled = numba.config.DISABLE_JIT
            numba.config.DISABLE_JIT = False  # The library functions that a kernel calls must compile too.
            try:
                return super().compile(signature)
            finally:
                numba.config.DISABLE_JIT = was_disabled


def kernel(function: Function) -> Function:
    """Make a function a kernel: it compiles on its first call, is cached on disk, and releases the GIL."""
    compiled = _Dispatcher(function, targetoptions=_OPTIONS)
    attach_cache(compiled, function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a part of a kernel. It compiles faster than a kernel, but Python must not call it."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Dispatcher(function, targetoptions=options))


def bound(compiled: Callable[..., Result], *arguments: Any) -> partial[Result]:
    """Return the kernel with these arguments bound. Its calls skip the slow check of their types."""
    key = compiled, compute_fingerprint(arguments)  # as numba itself tells types apart
    if key not in _entry_points:
        _entry_points[key] = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
    return partial(_entry_points[key], *arguments)

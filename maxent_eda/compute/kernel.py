"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.core.event

from maxent_eda.compute.kernel_cache import attach_cache
from maxent_eda.core.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, and pays nothing to count references to its arrays.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    attach_cache(compiled, function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A part of a kernel. It compiles faster than a kernel, but Python must not call it."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry_point(compiled: Function, *arguments: Any) -> Function:
    """The kernel's code for arguments of exactly these types. It skips their check, which is slow."""
    return cast(Function, cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))


class _CompilationNotice(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__module__.startswith("maxent_eda."):
            self.announced = True
            notices.info("Compiling the kernels that this run needs. Later runs reuse them.")

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _CompilationNotice())

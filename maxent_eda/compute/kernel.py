"""The decorators that compile kernels."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numba.core.event
from numba._dispatcher import compute_fingerprint

from maxent_eda.compute.kernel_cache import attach_cache
from maxent_eda.core.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Without numba's runtime a kernel cannot allocate, and pays nothing to count references to its arrays.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_entry_points: dict[tuple[Any, bytes], Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    attach_cache(compiled, function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A part of a kernel. It compiles faster than a kernel, but Python must not call it."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def bound(compiled: Callable[..., Result], *arguments: Any) -> partial[Result]:
    """The kernel with these arguments, for many calls. Those skip the check of their types, which is slow."""
    key = compiled, compute_fingerprint(arguments)  # as numba itself tells types apart
    if key not in _entry_points:
        _entry_points[key] = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
    return partial(_entry_points[key], *arguments)


class _CompilationNotice(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__module__.startswith("maxent_eda."):
            self.announced = True
            notices.info("Compiling the kernels that this run needs. Later runs reuse them.")

    def on_end(self, event: Any) -> None:
        pass


class _CollectorPause(numba.core.event.Listener):  # type: ignore[misc]
    """Looking for garbage among the compiler's objects would add a twelfth to its time."""

    def __init__(self) -> None:
        self.was_enabled: list[bool] = []  # Compilations nest, and one thread compiles at a time.

    def on_start(self, event: Any) -> None:
        self.was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, event: Any) -> None:
        if self.was_enabled and self.was_enabled.pop():
            gc.enable()


numba.core.event.register("numba:compile", _CompilationNotice())
numba.core.event.register("numba:compile", _CollectorPause())

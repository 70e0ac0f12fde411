"""The decorators that compile kernels, and the disk cache that spares later starts from it."""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numba.core.event
import platformdirs

from maxent_eda.core.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (maxent_eda[\w.]*) import", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_changing_cache_folder = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with _changing_cache_folder:
        users_choice = numba.config.CACHE_DIR
        root = Path(users_choice or platformdirs.user_cache_dir("maxent-eda"))
        numba.config.CACHE_DIR = os.fspath(root / cache_key(function.__module__))
        try:
            compiled.enable_caching()
        except RuntimeError:
            pass  # Nowhere is writable, so every start compiles.
        finally:
            numba.config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A part of a kernel. It compiles faster than a kernel, but Python must not call it."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


@cache
def cache_key(module: str) -> str:
    """A hash of the CPU, the module and all of ours that it imports.

    numba watches only a kernel's own file, and would keep running the old code of an edited callee.
    The CPU is included so that unlike nodes that share a home folder never write one index file.
    """
    modules, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in modules:
            modules.add(name)
            pending += [found.decode() for found in _IMPORT.findall(_source(name))]
    digest = hashlib.sha256(llvmlite.binding.get_host_cpu_name().encode())
    for name in sorted(modules):
        digest.update(_source(name))
    return digest.hexdigest()[:16]


@cache
def _source(module: str) -> bytes:
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_bytes() if path.exists() else b""


class _CompilationNotice(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__module__.startswith("maxent_eda."):
            self.announced = True
            notices.info("Compiling the kernels that this run needs. Later runs reuse them.")

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _CompilationNotice())

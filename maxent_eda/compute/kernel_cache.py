"""Kernels' machine code on disk. A file that is missing, damaged or unwritable costs only a compilation.

numba's own cache runs damaged code, fails on a full disk, lets two processes give one file to two signatures,
and moves to a folder where stale code survives when its own is read-only. It has no public way to change
that, so this class takes its place.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from maxent_eda.core.errors import notices
from maxent_eda.core.files import replacing

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (maxent_eda[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TOOLCHAIN = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    # Without its source, or with variables from an enclosing function, nothing tells when it is stale.
    if _source(function.__module__) and not function.__closure__:
        dispatcher._cache = _KernelCache(function)


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """One file per signature and CPU: a checksum, then a pickle."""

    told_of_failure = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self.root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("maxent-eda"))
        self.folder = self.root / cache_key(function.__module__)
        self.name = f"{function.__name__}-{function.__code__.co_firstlineno}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Stored code needs no more; numba's `refresh` would take half a second.
        path = self._path(signature, context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, pickled):
            return None
        stored_signature, parts = pickle.loads(pickled)
        # Two types can print alike, and so share a file name.
        return compiler.CompileResult._rebuild(context, *parts) if stored_signature == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return  # The code holds addresses in this process.
        path = self._path(signature, compiled.codegen)
        pickled = serialize.dumps((signature, compiled._reduce()))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as partial:
                partial.write_bytes(_checksum(path, pickled) + pickled)
        except FileNotFoundError:
            pass  # Another process stored this kernel at the same moment, or the cache was just deleted.
        except OSError as error:
            if not _KernelCache.told_of_failure:
                _KernelCache.told_of_failure = True
                notices.warning(
                    "Cannot store kernels in %s (%s), so the next run will compile them again. "
                    "NUMBA_CACHE_DIR chooses another folder.",
                    self.root,
                    error.strerror,
                )

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = repr((str(signature), codegen.magic_tuple(), _TOOLCHAIN))
        return self.folder / f"{self.name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.kernel"


def _checksum(path: Path, pickled: bytes) -> bytes:
    """It covers the name too, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + pickled).digest()


@cache
def cache_key(module: str) -> str:
    """A hash of the module and all of ours that it imports, since a kernel holds the code of its callees."""
    modules, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in modules:
            modules.add(name)
            pending += _imports(name)
    digest = hashlib.sha256(module.encode())
    for name in sorted(modules):
        digest.update(_source(name))
    return digest.hexdigest()[:16]


@cache
def _imports(module: str) -> list[str]:
    found = []
    for origin, names in _IMPORT.findall(_source(module).decode()):
        found.append(origin)
        if _ROOT.joinpath(*origin.split(".")).is_dir():  # Names from a package may be its modules.
            found += [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return found


@cache
def _source(module: str) -> bytes:
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_bytes() if path.exists() else b""

"""Kernels' machine code is kept on disk. A missing, damaged or unwritable file costs only a compilation.

numba's own cache runs damaged code, fails on a full disk, lets two processes give one file to two signatures,
and moves to a folder where stale code survives when its own is read-only. It has no public way to change
that, so this class takes its place.
"""

import hashlib
import logging
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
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
# The entries of `numba.config` that change the machine code, besides those that choose the CPU.
_CODE_SETTINGS = re.compile(
    "BOUNDSCHECK|FULL_TRACEBACKS|OPT|.*_VECTORIZE|USING_SVML|LLVM_REFPRUNE_.*"
    "|DEBUGINFO_DEFAULT|EXTEND_VARIABLE_LIFETIMES|DEBUG_JIT|DEBUG_NRT|ENABLE_PROFILING"
)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Make the numba dispatcher of `function` keep its machine code on disk, if that is safe."""
    # Without its source, or with variables from an enclosing function, nothing tells when it is stale.
    if _source(function.__module__) and not function.__closure__:
        dispatcher._cache = _KernelCache(function)


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """It keeps a file for each signature, CPU and settings of numba, with a checksum and then a pickle."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("maxent-eda"))
        self.folder = self.root / cache_key(function.__module__)
        self.name = f"{function.__name__}-{function.__code__.co_firstlineno}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the stored compilation for this numba signature, or None if it is missing or damaged.

        `context` is numba's target context, into which the code is loaded. The first miss in a process logs
        that kernels are being compiled.
        """
        rtsys.initialize(context)  # Stored code needs no more; numba's `refresh` would take half a second.
        path = self._path(signature, context.codegen())
        with suppress(OSError):
            content = path.read_bytes()
            pickled = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(path, pickled):
                stored_signature, parts = pickle.loads(pickled)
                if stored_signature == signature:  # Two types can print alike, and so share a file name.
                    return compiler.CompileResult._rebuild(context, *parts)
        _say_once(logging.INFO, "Compiling the kernels that this run needs. Later runs reuse them.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write `compiled`, numba's compile result for this signature, to disk.

        Code that holds addresses in this process is not written. A failure to write gives at most a warning.
        """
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
            _say_once(
                logging.WARNING,
                f"Cannot store kernels in {self.root} ({error.strerror}), so the next run will compile them "
                "again. NUMBA_CACHE_DIR chooses another folder.",
            )

    def _path(self, signature: Any, codegen: Any) -> Path:
        settings = sorted(item for item in vars(numba.config).items() if _CODE_SETTINGS.fullmatch(item[0]))
        variant = repr((str(signature), codegen.magic_tuple(), _TOOLCHAIN, settings))
        return self.folder / f"{self.name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.kernel"


@cache
def _say_once(level: int, message: str) -> None:
    notices.log(level, message)


def _checksum(path: Path, pickled: bytes) -> bytes:
    """Return a hash of the content and the file's name, so that no kernel's file passes for another's."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + pickled).digest()


@cache
def cache_key(module: str) -> str:
    """Return a hash of the source of the named module and of all our modules that it imports, at any depth.

    The imports count because a kernel holds the machine code of its callees.
    """
    modules: set[str] = set()
    new = {module}
    while new:
        modules |= new
        new = {imported for name in new for imported in _imports(name)} - modules
    sources = b"".join(map(_source, sorted(modules)))
    return hashlib.sha256(module.encode() + sources).hexdigest()[:16]


@cache
def _imports(module: str) -> list[str]:
    """Return the dotted names that the named module imports from maxent_eda. Some may not be modules."""
    found = []
    for origin, names in _IMPORT.findall(_source(module).decode()):
        found.append(origin)
        if _ROOT.joinpath(*origin.split(".")).is_dir():  # Names from a package may be its modules.
            found += [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return found


@cache
def _source(module: str) -> bytes:
    """Return the source of one of our modules, or nothing if there is no such file."""
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_bytes() if path.exists() else b""

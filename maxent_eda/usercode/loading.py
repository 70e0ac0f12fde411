"""A user's function or class, named as `file.py:name` or `module:name`, or given as an object."""

import concurrent.futures
import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import pickle
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.files import matching_files
from maxent_eda.usercode.fingerprint import Fingerprint, name_of
from maxent_eda.usercode.inputs import Inputs, digests_now, file_digest, watcher
from maxent_eda.usercode.pickling import pickle_by_value

# Folders of code that only passes an error on, and so is never named as its place.
_PASSING_ON = (str(Path(__file__).parent), str(Path(concurrent.futures.__file__).parent))
_GIVEN = "object-"  # begins the location of code that was given as an object
_given: ContextVar[dict[str, "GivenCode"] | None] = ContextVar("given", default=None)


@dataclass(frozen=True)
class UserCode:
    """It carries the source, so a worker runs the very code that was hashed, and needs no shared disk."""

    location: str
    name: str
    source: bytes
    written_in: tuple[str, ...] = ()  # for code that has no file of its own

    @classmethod
    def read(cls, reference: str) -> "UserCode":
        """Find the code without running any of it."""
        location, _, name = reference.rpartition(":")
        if location.startswith(_GIVEN):
            if reference not in (given := _given.get() or {}):
                raise InputError(
                    f"{name} was given to `run` as an object; give it again, or write file.py:name"
                )
            return given[reference]
        return cls(location, name, _source(location))

    @property
    def path(self) -> Path:
        """On this machine. A module that is built into Python has none."""
        return Path(
            self.location if _is_file(self.location) else _module_file(self.location) or ""
        ).absolute()

    def hashes(self, depends: Iterable[str]) -> dict[str, str]:
        """SHA-256 by file name, of the code and of the files that these patterns match."""
        hashes = {Path(self.location).name: hashlib.sha256(self.source).hexdigest()}
        for path in (path for pattern in depends for path in matching_files(pattern)):
            if (digest := file_digest(path)) is None:
                raise InputError(f"cannot read {path}")
            hashes[Path(os.path.relpath(path, self.path.parent)).as_posix()] = digest
        return hashes

    def digests_now(self, inputs: Iterable[str]) -> dict[str, str | None]:
        return digests_now(self.path, inputs)

    def load(self) -> Any:
        is_file = _is_file(self.location)
        if not is_file and _source(self.location) != self.source:
            raise RunError(f"the module {self.location} is not the one that the run started with")
        try:
            module = (
                imports.file(self.location, self.source)
                if is_file
                else importlib.import_module(self.location)
            )
        except (Exception, SystemExit) as error:
            raise InputError(f"importing {self.location} failed with {describe(error)}") from error
        try:
            found = reduce(getattr, self.name.split("."), module)
        except AttributeError:
            raise InputError(f"{self.location} defines no {self.name}") from None
        if not callable(found):
            raise InputError(f"{self.name} in {self.location} is not a function or a class")
        return found


@dataclass(frozen=True, kw_only=True)
class GivenCode(UserCode):
    """A function or class that was given as an object. Its `source` has only its fingerprint and imports."""

    folder: Path
    pickled: bytes = field(repr=False, compare=False)

    @property
    def path(self) -> Path:
        return self.folder / f"{self.location}.py"

    def load(self) -> Any:
        return imports.copy_of(self)


@contextmanager
def taking_objects() -> Iterator[None]:
    """Within this, `reference_to` works, and so do the references that it gives."""
    token = _given.set({})
    try:
        yield
    finally:
        _given.reset(token)


def reference_to(code: Any) -> str:
    """What stands for an object in settings. It changes with the code, and with the data that it holds."""
    given, found = _given.get(), Fingerprint(code)
    if given is None:
        raise InputError("name code as 'file.py:name' or 'module:name'")
    location, name = _GIVEN + found.digest()[:16], re.sub(r"\W", "", name_of(code))
    source = "\n".join([f"# {found.digest()}", *(f"import {module}" for module in sorted(found.imports))])
    pickled = pickle_by_value(code, found.modules, "Write it in a file, and name it as 'file.py:name'")
    given[f"{location}:{name}"] = GivenCode(
        location, name, source.encode(), tuple(sorted(found.files)), folder=Path.cwd(), pickled=pickled
    )
    return f"{location}:{name}"


def describe(error: BaseException) -> str:
    """An exception of a user's code in one line, with the place that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    frames[:] = [frame for frame in frames if not frame.filename.startswith(_PASSING_ON)]
    return f"{text} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else text


def parameters(function: Callable[..., Any]) -> list[str]:
    """The names of those after the first, which is the genome or `n`."""
    try:
        return list(inspect.signature(function).parameters)[1:]
    except (TypeError, ValueError):  # Compiled callables have no signature.
        return []


def _is_file(location: str) -> bool:
    return location.lower().endswith(".py")


def _source(location: str) -> bytes:
    path = location if _is_file(location) else _module_file(location)
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _module_file(module: str) -> str | None:
    # The `maxent-eda` script, unlike `python -m`, does not look in the working folder by itself.
    if "" not in sys.path:
        sys.path.append("")
    package, *parts = module.split(".")
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        spec = None
    for part in parts:  # find_spec on a dotted name would import the packages above it.
        folders = spec.submodule_search_locations if spec else None
        spec = importlib.machinery.PathFinder.find_spec(part, list(folders)) if folders else None
    if spec is None:
        raise InputError(f"there is no module {module} to import; for a file, write file.py:name")
    return spec.origin if spec.has_location else None


class _Imports:
    """Users' code that is loaded in this process. A notebook or a Dask worker outlives many runs."""

    def __init__(self) -> None:
        # A Dask worker may have many threads, and Python code is never called from two at once.
        self.lock = threading.RLock()
        self._run = ""
        self._files: dict[tuple[str, bytes], ModuleType] = {}
        self._copies: dict[GivenCode, Any] = {}
        self._folder: Path | None = None
        self._present_before: set[str] = set()

    def begin_run(self, run: str) -> None:
        """Each run imports files afresh, with the modules beside them and whatever data they read."""
        if run != self._run:
            self._run = run
            self._files.clear()
            self._copies.clear()
            self._enter(None)
            watcher.begin_run()

    @contextmanager
    def running(self, run: str, codes: dict[str, UserCode]) -> Iterator[dict[str, Inputs]]:
        """Users' code is called inside this. At its end, what it yields holds each code's inputs."""
        inputs: dict[str, Inputs] = {}
        with self.lock:
            self.begin_run(run)
            for code in codes.values():
                watcher.unload_if_edited(code.path, code.source)
            try:
                with watcher.watching({code.path: code.written_in for code in codes.values()}):
                    yield inputs
            finally:
                inputs |= {role: watcher.inputs_of(code.path, code.source) for role, code in codes.items()}

    def file(self, location: str, source: bytes) -> ModuleType:
        self._enter(Path(location).parent)
        if (location, source) not in self._files:
            module = ModuleType(f"maxent_eda_user_{hashlib.sha256(source).hexdigest()[:16]}")
            module.__file__ = location
            sys.modules[module.__name__] = module  # Dataclasses and pickle look a class's module up by name.
            exec(compile(source, location, "exec", dont_inherit=True), module.__dict__)
            self._files[location, source] = module
        return self._files[location, source]

    def copy_of(self, code: GivenCode) -> Any:
        if code not in self._copies:
            self._copies[code] = pickle.loads(code.pickled)
        return self._copies[code]

    def _enter(self, folder: Path | None) -> None:
        """Make `import helper` find the helper in this folder, and not one from the last."""
        if folder == self._folder:
            return
        if self._folder:
            new = sys.modules.keys() - self._present_before
            beside = {name for name in new if _is_in(self._folder, name, sys.modules[name])}
            for name in new:
                if name.partition(".")[0] in beside:
                    del sys.modules[name]
        self._folder, self._present_before = folder, set(sys.modules)
        if folder:
            sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
            importlib.invalidate_caches()


def _is_in(folder: Path, name: str, module: ModuleType) -> bool:
    return getattr(module, "__file__", None) in (
        str(folder / f"{name}.py"),
        str(folder / name / "__init__.py"),
    )


imports = _Imports()

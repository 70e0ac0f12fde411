"""A user's function or class, named as `file.py:name` or `module:name`."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
import traceback
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from maxent_eda.core.errors import InputError, RunError


@dataclass(frozen=True)
class UserCode:
    """It carries the source, so a worker runs the very code that was hashed, and needs no shared disk."""

    location: str
    name: str
    source: bytes

    @classmethod
    def read(cls, reference: str) -> Self:
        """Find the code without running any of it."""
        location, _, name = reference.rpartition(":")
        return cls(location, name, _source(location))

    @property
    def hashes(self) -> dict[str, str]:
        return {Path(self.location).name: hashlib.sha256(self.source).hexdigest()}

    def load(self) -> Any:
        module = _import(self.location, self.source)
        try:
            found = reduce(getattr, self.name.split("."), module)
        except AttributeError:
            raise InputError(f"{self.location} defines no {self.name}") from None
        if not callable(found):
            raise InputError(f"{self.name} in {self.location} is not a function or a class")
        return found


def describe(error: BaseException) -> str:
    """An exception of a user's code in one line, with the place that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    return f"{text} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else text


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


@cache
def _import(location: str, source: bytes) -> ModuleType:
    if not _is_file(location) and _source(location) != source:
        raise RunError(f"a worker's module {location} is not the one that the run started with")
    try:
        if not _is_file(location):
            return importlib.import_module(location)
        module = ModuleType(f"maxent_eda_user_{hashlib.sha256(source).hexdigest()[:16]}")
        module.__file__ = location
        sys.modules[module.__name__] = module  # Dataclasses and pickle look a class's module up by name.
        sys.path.insert(0, str(Path(location).parent))
        exec(compile(source, location, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {location} failed with {describe(error)}") from error
    return module

"""Loads a user's function or class, named as `file.py:name` or `module:name`, or given as an object."""

import concurrent.futures
import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.files import matching_files, path_from
from maxent_eda.core.wording import error_text
from maxent_eda.usercode.fingerprint import Fingerprint, name_of
from maxent_eda.usercode.imports import imports
from maxent_eda.usercode.inputs import digests_now, file_digest
from maxent_eda.usercode.pickling import pickle_by_value

# The code in these folders only passes an error on, so it is never named as the error's place.
_PASSING_ON = (str(Path(__file__).parent), str(Path(concurrent.futures.__file__).parent))
_GIVEN = "object-"  # This begins the location of code that was given as an object
_given: ContextVar[dict[str, "GivenCode"] | None] = ContextVar("given", default=None)


@dataclass(frozen=True)
class UserCode:
    """It carries the source, so a worker runs the very code that was hashed, and needs no shared disk."""

    location: str  # the path of a .py file, or the name of a module
    name: str
    source: bytes
    written_in: tuple[str, ...] = ()  # the files or notebook cells of code that was given as an object

    @classmethod
    def read(cls, reference: str) -> "UserCode":
        """Return the code that "file.py:name", "module:name" or a result of `reference_to` names.

        None of it is run. If it cannot be found, raise an `InputError`.
        """
        location, _, name = reference.rpartition(":")
        if not location.startswith(_GIVEN):
            return cls(location, name, _source(location))
        given = _given.get() or {}
        if reference not in given:
            raise InputError(f"{name} was given to `run` as an object; give it again, or write file.py:name")
        return given[reference]

    @property
    def path(self) -> Path:
        """Return its file's absolute path on this machine, or the working folder for a built-in module."""
        return Path(_file_at(self.location)).absolute()

    def hashes(self, depends: Iterable[str]) -> dict[str, str]:
        """Return the SHA-256 of the code's source, and of each file that the globs in `depends` match.

        The source's key is its file's or module's name, and the other keys are paths from the code's folder.
        Raise an `InputError` if a glob matches no file, or a file cannot be read.
        """
        hashes = {Path(self.location).name: hashlib.sha256(self.source).hexdigest()}
        for path in (path for pattern in depends for path in matching_files(pattern)):
            digest = file_digest(path)
            if digest is None:
                raise InputError(f"cannot read {path}")
            hashes[path_from(self.path.parent, path)] = digest
        return hashes

    def digests_now(self, inputs: list[str]) -> dict[str, str | None]:
        """Return the present digest of each named input of this code, or None if it is missing."""
        return digests_now(self.path, inputs) if inputs else {}

    def load(self) -> Any:
        """Import the code and return the function or class. Raise an `InputError` if that fails.

        A file runs from the stored `source`. A module must still have that source, or it is a `RunError`.
        """
        is_file = _is_file(self.location)
        if not is_file and _source(self.location) != self.source:
            raise RunError(f"the module {self.location} is not the one that the run started with")
        try:
            module = (
                imports.module(self.location, self.source)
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
        return imports.unpickled(self.location, self.pickled)


@contextmanager
def taking_objects() -> Iterator[None]:
    """Within a `with` block, let settings hold a function or class itself, in place of "file.py:name".

    `reference_to` keeps a copy of each for the length of the block, and `UserCode.read` finds it again.
    """
    token = _given.set({})
    try:
        yield
    finally:
        _given.reset(token)


def reference_to(code: Any) -> str:
    """Keep a copy of a function or class, and return the "location:name" that stands for it in settings.

    The text changes with the code and with the data that it holds. Outside `taking_objects`, or for code
    that cannot be pickled, raise an `InputError`.
    """
    given = _given.get()
    if given is None:
        raise InputError("name code as 'file.py:name' or 'module:name'")
    found = Fingerprint(code)
    location = _GIVEN + found.digest()[:16]
    name = re.sub(r"\W", "", name_of(code))
    source = "\n".join([f"# {found.digest()}", *found.import_lines()])
    pickled = pickle_by_value(code, found.modules, "Write it in a file, and name it as 'file.py:name'")
    given[f"{location}:{name}"] = GivenCode(
        location, name, source.encode(), tuple(sorted(set(found.files))), folder=Path.cwd(), pickled=pickled
    )
    return f"{location}:{name}"


def describe(error: BaseException) -> str:
    """Return an exception of a user's code as "Type: message (file, line N)", or without an unknown place."""
    text = error_text(error)
    below_caller = traceback.extract_tb(error.__traceback__)[1:]
    frames = [frame for frame in below_caller if not frame.filename.startswith(_PASSING_ON)]
    return f"{text} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else text


def parameters(function: Callable[..., Any]) -> list[str]:
    """Return the names of the function's parameters after the first, or [] if it has no signature."""
    signature = signature_of(function)
    return list(signature.parameters)[1:] if signature else []


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # Compiled callables have no signature.
        return None


def _is_file(location: str) -> bool:
    return location.lower().endswith(".py")


def _source(location: str) -> bytes:
    """Return the content of the file at `location`, which is a .py file's path or a module's dotted name.

    A built-in module gives b"". Raise an `InputError` if the file cannot be found or read.
    """
    path = _file_at(location)
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _file_at(location: str) -> str:
    """Return the path of a .py file as it is, or find that of a named module without importing anything.

    A built-in module gives "", and one that does not exist raises an `InputError`.
    """
    if _is_file(location):
        return location
    # The `maxent-eda` script, unlike `python -m`, does not look in the working folder by itself.
    if "" not in sys.path:
        sys.path.append("")
    package, *parts = location.split(".")
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        spec = None
    for part in parts:  # find_spec on a dotted name would import the packages above it.
        folders = spec.submodule_search_locations if spec else None
        spec = importlib.machinery.PathFinder.find_spec(part, list(folders)) if folders else None
    if spec is None:
        raise InputError(f"there is no module {location} to import; for a file, write file.py:name")
    return spec.origin if spec.has_location and spec.origin else ""

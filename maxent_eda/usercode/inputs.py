"""Finds the inputs of a user's code: the local modules that it imports, and the files that it reads.

An audit hook credits each file that Python opens to the nearest local file on the call stack. A module that
is already loaded is not opened again, so import statements are followed too. If it was loaded before we
watched, what it read is unknown, so any file that its source names counts.

An input is named `cwd:path` if it was opened relative to the working folder, and otherwise by its path from
the code's own folder. So a study can move, and a copy of it is judged by the files beside the copy.
"""

# ruff: noqa: PTH100, PTH109, PTH113, PTH117, PTH118, PTH119, PTH120, PTH207 (the hook runs at every open, and strings are cheaper)

import ast
import glob
import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from maxent_eda.core.files import Stamp, file_stamp
from maxent_eda.usercode.sources import imported_modules, is_older_than_its_source, named_files

_FROM_WORKING_FOLDER = "cwd:"
_LISTING = " (the names that match)"  # ends an input that is a glob, and not a file
_EVENTS = frozenset(
    ["open", "os.rename", "os.listdir", "glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"]
)
_OURS = str(Path(__file__).parents[1]) + os.sep
_NOT_LOCAL = (
    _OURS,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *(folder + os.sep for folder in (*site.getsitepackages(), site.getusersitepackages())),
    *("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/"),
    "<",  # frozen modules
)


@dataclass
class Inputs:
    digests: dict[str, str] = field(default_factory=dict)  # SHA-256 by name, as first read
    changed: set[str] = field(default_factory=set)  # read after a change during this run
    written: set[str] = field(default_factory=set)  # by the code itself, so they are no inputs


@dataclass
class _File:
    stamp: Stamp
    digest: str | None  # None if it was made during this run
    name: str | None = None  # where it is not named from the code's folder
    changed: bool = False


def digests_now(code: Path, names: Iterable[str]) -> dict[str, str | None]:
    """What these inputs of the code at this path hold now. A missing one gives None."""
    return {
        name: file_digest(Path(path) if path != name else code.parent / name)
        for name in names
        for path in [name.removeprefix(_FROM_WORKING_FOLDER)]
    }


def file_digest(path: Path) -> str | None:
    if path.name.endswith(_LISTING):
        matches = glob.glob(str(path).removesuffix(_LISTING), recursive=True)
        names = sorted(os.path.basename(match) for match in matches if os.path.isfile(match))
        return hashlib.sha256(repr(names).encode()).hexdigest()
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class _Watcher:
    def __init__(self) -> None:
        self._is_hooked = False
        self._watched: set[str] = set()  # the files of the codes that are running
        self._written_in: dict[str, set[str]] = {}
        self._started, self._working_folder = 0, ""
        self._files: dict[str, _File] = {}
        self._opened_by: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        self._imported_by: dict[str, set[str]] = {}  # the names of modules
        self._reached_from: dict[str, set[str]] = {}  # all the files of each code

    def begin_run(self) -> None:
        """Unload the modules of any code whose files have changed. A notebook outlives many runs."""
        self._started, self._working_folder = time.time_ns(), os.getcwd()
        changed = {path for path, file in self._files.items() if file.changed or _stamp(path) != file.stamp}
        stale = {code: paths for code, paths in self._reached_from.items() if paths & changed}
        self._unload(changed.union(*stale.values()))
        self._written.clear()

    def unload_if_edited(self, code: Path, source: bytes) -> None:
        """The user's script may have imported a module, and then edited it."""
        if str(code) not in self._reached_from:
            reached = self._reach(str(code), source, are_unwatched=True)
            modules = [module for module in list(sys.modules.values()) if _source_of(module) in reached]
            if any(map(is_older_than_its_source, modules)):
                self._unload(reached)
            self._imported_by.pop(str(code), None)  # Its package is known only once it is loaded.

    def _unload(self, paths: set[str]) -> None:
        for name, module in list(sys.modules.items()) if paths else []:
            if name != "__main__" and _source_of(module) in paths:
                del sys.modules[name]
        for known in (self._files, self._opened_by, self._imported_by, self._reached_from):
            for path in paths:
                known.pop(path, None)

    @contextmanager
    def watching(self, codes: Mapping[Path, Iterable[str]]) -> Iterator[None]:
        """Code without a file of its own comes with the files, or notebook cells, that it was written in."""
        self._written_in = {str(code): set(map(os.path.abspath, files)) for code, files in codes.items()}
        self._watched, wrote_none = set(map(str, codes)).union(*codes.values()), sys.dont_write_bytecode
        if self._watched and not self._is_hooked:
            sys.addaudithook(self._hear)
            self._is_hooked = True
        # Cached bytecode passes for its source if an edit keeps the size and the second.
        sys.dont_write_bytecode = wrote_none or bool(self._watched)
        try:
            yield
        finally:
            self._watched, sys.dont_write_bytecode = set(), wrote_none

    def inputs_of(self, code: Path, source: bytes) -> Inputs:
        """As far as this process has seen. The code's own file is not among them."""
        own, inputs = str(code), Inputs()
        self._note(own)
        reached = self._reached_from[own] = self._reach(own, source)
        for path in sorted(reached - {own}):
            file = self._files[path]
            is_spelt_out = (
                os.fsencode(os.path.dirname(path)) in source
            )  # It then does not move with the code.
            name = file.name or (
                path if is_spelt_out else Path(os.path.relpath(path, code.parent)).as_posix()
            )
            # A listing that changes during a run is of the code's own output.
            if path in self._written or (file.changed and path.endswith(_LISTING)):
                inputs.written.add(name)
            elif file.digest:
                inputs.digests[name] = file.digest
            if file.changed:
                inputs.changed.add(name)
        self._forget_temporary_files()
        return inputs

    def _reach(self, own: str, source: bytes, are_unwatched: bool = False) -> set[str]:
        reached, pending = {own}, [own]
        for file in self._written_in.get(own, ()):
            self._opened_by[own] |= self._opened_by[file]
        while pending:
            path = pending.pop()
            if path.endswith(".py") and path not in self._imported_by:
                with suppress(OSError, SyntaxError, ValueError, ImportError):
                    tree = ast.parse(source if path == own else Path(path).read_bytes())
                    module = next(
                        (each for each in list(sys.modules.values()) if _source_of(each) == path), None
                    )
                    self._imported_by[path] = imported_modules(tree, getattr(module, "__package__", None))
                    if module and are_unwatched:
                        self._opened_by[path] |= set(
                            filter(is_local, named_files(tree, os.path.dirname(path)))
                        )
            modules = [_source_of(sys.modules.get(name)) for name in self._imported_by.get(path, ())]
            for found in {*filter(is_local, modules), *self._opened_by.get(path, ())} - reached:
                if found not in self._files:
                    self._note(found)
                reached.add(found)
                pending.append(found)
        return reached

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not self._watched:
            return
        with suppress(OSError, TypeError, ValueError):  # The call that follows will say what is wrong.
            frame = sys._getframe(1)
            if event == "os.listdir" and frame.f_code.co_filename.startswith("<"):
                return  # An import is looking for its module.
            given, is_write = _access(event, arguments)
            path = os.path.abspath(given)
            if not is_local(path) or "__pycache__" in path or not (reader := self._caller(frame)):
                return
            if is_write:
                self._written.add(path)
            elif path.endswith(_LISTING) or os.path.isfile(path):
                self._opened_by[reader].add(path)
                self._note(path)
                if not os.path.isabs(given) and os.getcwd() == self._working_folder:
                    self._files[path].name = _FROM_WORKING_FOLDER + given

    def _caller(self, frame: FrameType | None) -> str | None:
        """The nearest file on the stack that is the user's. None if the call is ours."""
        while frame and not (file := frame.f_code.co_filename).startswith(_OURS):
            if is_local(file) or file in self._watched:
                return os.path.abspath(file)
            frame = frame.f_back
        return None

    def _note(self, path: str) -> None:
        stamp = _stamp(path)
        if file := self._files.get(path):
            file.changed |= stamp != file.stamp
        elif stamp and self._started < stamp[0] <= time.time_ns() and not path.endswith(".py"):
            self._files[path] = _File(stamp, None, changed=True)
        else:
            self._files[path] = _File(stamp, file_digest(Path(path)))

    def _forget_temporary_files(self) -> None:
        made = {path for path, file in self._files.items() if not file.digest} | self._written
        gone = {path for path in made if not _stamp(path)}
        for paths in (self._written, *self._opened_by.values()):
            paths -= gone
        for path in gone:
            self._files.pop(path, None)


def _stamp(path: str) -> Stamp:
    if path.endswith(_LISTING):
        return 0, 0, hash(file_digest(Path(path)))
    return file_stamp(path)


def is_local(path: str) -> bool:
    return bool(path) and not path.startswith(_NOT_LOCAL)


def _source_of(module: object) -> str:
    path = getattr(module, "__dict__", {}).get("__file__")
    return os.path.abspath(path) if isinstance(path, str) else ""


def _access(event: str, arguments: tuple[Any, ...]) -> tuple[str, bool]:
    """The file or listing that an audit event is about, and whether it is written."""
    if event == "os.rename":
        return os.fsdecode(arguments[1]), True
    given = os.fsdecode("." if arguments[0] is None else arguments[0])
    if event == "open":
        is_write = bool(arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        return importlib.util.source_from_cache(given) if given.endswith(".pyc") else given, is_write
    if event != "glob.glob":
        pattern = "*" if event == "os.listdir" else "**/" * event.endswith("rglob") + str(arguments[1])
        given = os.path.join(glob.escape(given), pattern)
    return given + _LISTING, False


watcher = _Watcher()

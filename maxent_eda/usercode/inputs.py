"""Finds the inputs of a user's code: the local modules that it imports, and what it reads and lists.

An audit hook credits each file that Python opens, and each folder that it lists, to the nearest local file on
the call stack. A module that is already loaded is not opened again, so import statements are followed too. If
it was loaded before we watched, what it read is unknown, so any file that its source names counts.

An input is named `cwd:path` if it was opened relative to the working folder, and otherwise by its path from
the code's own folder. So a study can move, and a copy of it is judged by the files beside the copy.
"""

# ruff: noqa: PTH100, PTH109, PTH110, PTH113, PTH117, PTH120 (the hook runs at every open, and strings are cheaper)

import ast
import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from maxent_eda.core.files import Stamp, file_stamp
from maxent_eda.usercode.listings import (
    LISTING_EVENTS,
    is_listing,
    is_output,
    listing_digest,
    listing_name,
    listing_stamp,
    lists_for_itself,
)
from maxent_eda.usercode.sources import imported_modules, is_older_than_its_source, named_files

_FROM_WORKING_FOLDER = "cwd:"
_MOST_NAMES_SHOWN = 8
_UNSEEN = {  # by audit event, where data may come from without Python opening a file
    "subprocess.Popen": "a subprocess",
    "os.system": "a subprocess",
    "os.posix_spawn": "a subprocess",
    "os.fork": "a subprocess",
    "sqlite3.connect": "a database",
    "socket.connect": "a network connection",
}
_EVENTS = frozenset(["open", "os.rename", "os.mkdir", *LISTING_EVENTS, *_UNSEEN])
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
    """What one code has read."""

    digests: dict[str, str] = field(default_factory=dict)  # SHA-256 by name, as first read
    changed: set[str] = field(default_factory=set)  # read after a change during this run
    written: set[str] = field(default_factory=set)  # by the code itself, so they are no inputs
    unseen: set[str] = field(default_factory=set)  # what else it used, such as "a subprocess"
    draws: bool = False  # It was seen to draw from a random generator that it keeps, or a global one.

    def add(self, read: "Inputs", digests_now: Callable[[list[str]], Mapping[str, str | None]]) -> list[str]:
        """Take in what some calls have read. Return the inputs in which they may have met other content."""
        self.written |= read.written
        self.unseen |= read.unseen
        self.draws |= read.draws
        both = read.digests | self.digests
        self.digests = {name: digest for name, digest in both.items() if name not in self.written}
        touched = list(read.changed & self.digests.keys())
        now = digests_now(touched) if touched else {}
        return sorted({*changed_names(self.digests, read.digests), *changed_names(self.digests, now)})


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


def changed_names(recorded: Mapping[str, str | None], now: Mapping[str, str | None]) -> list[str]:
    """Return the names that both have, with different digests."""
    return [name for name, digest in now.items() if recorded.get(name, digest) != digest]


def in_words(names: Iterable[str]) -> str:
    """Return the first few of these names of inputs, for a message."""
    plain = list(dict.fromkeys(name.removeprefix(_FROM_WORKING_FOLDER) for name in names))
    rest = len(plain) - _MOST_NAMES_SHOWN
    return ", ".join(plain[:_MOST_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


def file_digest(path: Path) -> str | None:
    if is_listing(path.name):
        return listing_digest(str(path))
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class Watcher:
    """Notes what users' code reads. If only one code is watched, `sole_code` is its path."""

    def __init__(self, sole_code: str = "", started: int = 0) -> None:
        if sole_code:
            _listeners()  # before several threads can ask for it at once
        self.news = 0  # grows whenever `inputs_of` may have more to tell
        self._sole_code = sole_code
        self._lock = threading.RLock()  # Calls may be under way in other threads.
        self._watched: set[str] = set()  # the files of the codes that are running
        self._written_in: dict[str, set[str]] = {}
        self._started = started  # in nanoseconds. Later files were made during the run.
        self._working_folder = os.getcwd() if sole_code else ""
        self._files: dict[str, _File] = {}
        self._opened_by: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        self._written_folders: set[str] = set()
        self._unseen: set[str] = set()
        self._imported_by: dict[str, set[str]] = {}  # the names of modules
        self._reached_from: dict[str, set[str]] = {}  # all the files of each code

    def begin_run(self) -> None:
        """Unload the modules of any code whose files have changed. A notebook outlives many runs."""
        self._started, self._working_folder = time.time_ns(), os.getcwd()
        changed = {path for path, file in self._files.items() if file.changed or _stamp(path) != file.stamp}
        stale = {code: paths for code, paths in self._reached_from.items() if paths & changed}
        self._unload(changed.union(*stale.values()))
        for of_last_run in (self._written, self._written_folders, self._unseen):
            of_last_run.clear()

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
        if self._watched:
            _listeners().append(self)
        # Cached bytecode passes for its source if an edit keeps the size and the second.
        sys.dont_write_bytecode = wrote_none or bool(self._watched)
        try:
            yield
        finally:
            if self._watched:
                _listeners().remove(self)
            self._watched, sys.dont_write_bytecode = set(), wrote_none

    def call(self, function: Callable[..., Any], argument: Any, keywords: Mapping[str, Any]) -> Any:
        """Make one call of the sole code, and listen meanwhile."""
        listeners = _listeners()
        listeners.append(self)
        try:
            return function(argument, **keywords)
        finally:
            listeners.remove(self)

    def inputs_of(self, code: Path, source: bytes) -> Inputs:
        """Return the code's inputs, as far as this process has seen. Its own file is not among them."""
        with self._lock:
            return self._inputs_of(code, source)

    def _inputs_of(self, code: Path, source: bytes) -> Inputs:
        own = str(code)
        inputs = Inputs(unseen=set(self._unseen))
        reached = self._reached_from[own] = self._reach(own, source)
        self._note(own)
        for path in sorted(reached - {own}):
            file = self._files[path]
            is_spelt_out = (
                os.fsencode(os.path.dirname(path)) in source
            )  # It then does not move with the code.
            name = file.name or (
                path if is_spelt_out else Path(os.path.relpath(path, code.parent)).as_posix()
            )
            if path in self._written or (file.changed and self._may_list_own_output(path)):
                inputs.written.add(name)
            elif file.digest:
                inputs.digests[name] = file.digest
            if file.changed:
                inputs.changed.add(name)
        self._forget_temporary_files()
        return inputs

    def _may_list_own_output(self, path: str) -> bool:
        if not is_listing(path):
            return False
        folder = os.path.dirname(path).partition("*")[0].rstrip(os.sep)
        return bool(self._unseen) or any(each.startswith(folder) for each in self._written_folders)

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
                    if module and are_unwatched and path != self._sole_code:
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

    def note_earlier_imports(self, code: Path, source: bytes) -> None:
        """Count as read the files that are named in the sources of the modules that the code has imported."""
        self._reach(str(code), source, are_unwatched=True)

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        """Note an audit event, if the user's code has caused it."""
        if event in _UNSEEN:
            if _UNSEEN[event] not in self._unseen and self._caller(frame, event):
                self._unseen.add(_UNSEEN[event])
                self.news += 1
            return
        given, is_write = _access(event, arguments)
        path = os.path.abspath(given)
        if not is_local(path) or "__pycache__" in path or not (reader := self._caller(frame, event)):
            return
        folder = os.path.dirname(path)
        with self._lock:
            if is_write:
                # A folder that was there before `mkdir` may hold inputs.
                if path not in self._written and not (event == "os.mkdir" and os.path.exists(path)):
                    self._written.add(path)
                    self._written_folders.add(folder)
                    if path in self._files:
                        self.news += 1
            elif os.path.isfile(path) or (
                is_listing(path) and folder not in self._written and not is_output(folder)
            ):
                self._opened_by[reader].add(path)
                self._note(path)
                if not os.path.isabs(given) and os.getcwd() == self._working_folder:
                    self._files[path].name = _FROM_WORKING_FOLDER + given

    def _caller(self, frame: FrameType | None, event: str) -> str:
        """Return the user's file that gets the credit, or "" if the event is ours or the import system's."""
        while frame and frame.f_code is not Watcher.call.__code__:
            file = frame.f_code.co_filename
            if is_local(file) or file in self._watched:
                return self._sole_code or os.path.abspath(file)
            if file.startswith(_OURS) or (event != "open" and lists_for_itself(frame, event)):
                return ""
            frame = frame.f_back
        return self._sole_code

    def _note(self, path: str) -> None:
        stamp = _stamp(path)
        file = self._files.get(path)
        if file and (file.changed or stamp == file.stamp):
            return
        if file and is_listing(path) and listing_digest(path) == file.digest:
            file.stamp = stamp
            return
        if file:
            file.changed = True
        elif stamp and self._started < stamp[0] <= time.time_ns() and not path.endswith(".py"):
            self._files[path] = _File(stamp, None, changed=True)
        else:
            self._files[path] = _File(stamp, file_digest(Path(path)))
        if self._files[path].digest:
            self.news += 1

    def _forget_temporary_files(self) -> None:
        made = {path for path, file in self._files.items() if not file.digest} | self._written
        gone = {path for path in made if not _stamp(path)}
        for paths in (self._written, *self._opened_by.values()):
            paths -= gone
        for path in gone:
            self._files.pop(path, None)


def _stamp(path: str) -> Stamp:
    return listing_stamp(path) if is_listing(path) else file_stamp(path)


def is_local(path: str) -> bool:
    return bool(path) and not path.startswith(_NOT_LOCAL)


def _source_of(module: object) -> str:
    path = getattr(module, "__dict__", {}).get("__file__")
    return os.path.abspath(path) if isinstance(path, str) else ""


def _access(event: str, arguments: tuple[Any, ...]) -> tuple[str, bool]:
    """Return the file or listing that an audit event is about, and whether it is written."""
    if event in LISTING_EVENTS:
        return listing_name(event, arguments), False
    given = os.fsdecode(arguments[1 if event == "os.rename" else 0])
    is_write = event != "open" or bool(arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
    return importlib.util.source_from_cache(given) if given.endswith(".pyc") else given, is_write


@cache
def _listeners() -> list[Watcher]:
    """Return the list of watchers that get audit events. The first call installs the hook, which stays."""
    listeners: list[Watcher] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and listeners:
            for listener in set(listeners):
                with suppress(OSError, TypeError, ValueError):  # The call that follows says what is wrong.
                    listener.hear(event, arguments, sys._getframe(1))

    sys.addaudithook(hook)
    return listeners


watcher = Watcher()  # of studies

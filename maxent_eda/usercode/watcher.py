"""Finds the inputs of a user's code by watching it run.

An audit hook credits each file that Python opens, and each folder that it lists, to the nearest local file on
the call stack. A module that is already loaded is not opened again, so import statements are followed too. If
it was loaded before we watched, what it read is unknown, so any file that its source names counts.
A file that the code fails to open, or whose existence its source tests, is recorded by a probe.
"""

# ruff: noqa: PTH100, PTH109, PTH110, PTH113, PTH117, PTH120 (the hook runs at every open, and strings are cheaper)

import ast
import importlib.util
import os
import re
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from maxent_eda.core.files import Stamp, path_from
from maxent_eda.usercode.inputs import FROM_WORKING_FOLDER, OUR_FOLDER, Inputs, file_digest, is_local
from maxent_eda.usercode.listings import (
    LISTING_EVENTS,
    PROBE,
    is_listing,
    is_output,
    listing_name,
    lists_for_itself,
    stamp_of,
)
from maxent_eda.usercode.sources import file_of, imported_modules, modules_from, named_files, tested_paths

_UNSEEN = {  # by audit event, where data may come from without Python opening a file
    "subprocess.Popen": "a subprocess",
    "os.system": "a subprocess",
    "os.posix_spawn": "a subprocess",
    "os.fork": "a subprocess",
    "sqlite3.connect": "a database",
    "socket.connect": "a network connection",
}
_EVENTS = frozenset(["open", "os.rename", "os.mkdir", *LISTING_EVENTS, *_UNSEEN])
_HIDDEN = re.compile(r"(^|[/\\])\.\w")  # Libraries look for their settings and caches under such names.


@dataclass
class _File:
    """A file or listing, as it was first read."""

    stamp: Stamp
    digest: str | None  # None if it was made during this run
    name: str | None = None  # its name as an input, if that is not its path from the code's folder
    changed: bool = False


class Watcher:
    """Notes what users' code reads, while it is among the `listeners`. All its paths are absolute."""

    def __init__(self, sole_code: str = "", started: int = 0) -> None:
        """Make a watcher. If `sole_code` is the path of a file, that file gets the credit for every read.

        Files that change after `started`, a `time.time_ns()`, count as made during the run.
        """
        if sole_code:
            listeners()  # This installs the hook before several threads can ask for it at once.
        self.news = 0  # It grows whenever `inputs_of` may have more to tell.
        self._sole_code = sole_code
        self._started = started
        self._working_folder = os.getcwd() if sole_code else ""
        self._lock = threading.RLock()  # Calls may be under way in other threads.
        self._watched: set[str] = set()  # files, or notebook cells, that count as local wherever they are
        self._files: dict[str, _File] = {}
        self._opened_by: dict[str, set[str]] = defaultdict(set)  # the paths that each source file has read
        self._imported_by: dict[str, set[str]] = {}  # the names of the modules that each source file imports
        self._written: set[str] = set()
        self._written_folders: set[str] = set()
        self._unseen: set[str] = set()

    def call(self, function: Callable[..., Any], argument: Any, keywords: Mapping[str, Any]) -> Any:
        """Return `function(argument, **keywords)`, and note what it reads meanwhile."""
        listening = listeners()
        listening.append(self)
        try:
            return function(argument, **keywords)
        finally:
            listening.remove(self)

    def inputs_of(self, code: Path, source: bytes) -> Inputs:
        """Return the digests of the local modules, files and folder listings that a code was seen to use.

        `code` is the absolute path of its file, which is left out of the result, and `source` is that file's
        content. Files that the code wrote are named in the result's `written`, and get no digest.
        """
        with self._lock:
            inputs = Inputs(unseen=set(self._unseen))
            for path in sorted(self.reach(code, source) - {str(code)}):
                if path.endswith(PROBE):
                    self._note(path)
                file = self._files[path]
                name = file.name or _name_from(code, source, path)
                if path.removesuffix(PROBE) in self._written or (
                    file.changed and self._may_list_own_output(path)
                ):
                    inputs.written.add(name)
                elif file.digest:
                    inputs.digests[name] = file.digest
                if file.changed:
                    inputs.changed.add(name)
            self._note(str(code))
            self._forget_temporary_files()
            return inputs

    def reach(self, code: Path, source: bytes, were_unwatched: bool = False) -> set[str]:
        """Return the code's own path, and that of each local module, file and listing that it uses.

        `source` is the content of the file `code`. A listing is a glob pattern for a folder that it lists.
        This follows imports through loaded modules, and notes the digest of each new path. `were_unwatched`
        says that those were loaded before the watching began, so files that their sources name count as read.
        """
        reached = {str(code)}
        pending = [str(code)]
        while pending:
            path = pending.pop()
            if path.endswith(".py") and path not in self._imported_by:
                with suppress(OSError, SyntaxError, ValueError, ImportError):
                    tree = ast.parse(source if path == str(code) else Path(path).read_bytes())
                    module = next(iter(modules_from({path}).values()), None)
                    self._imported_by[path] = imported_modules(tree, getattr(module, "__package__", None))
                    self._add_probes(path, tested_paths(tree, os.path.dirname(path)))
                    if module and were_unwatched and path != self._sole_code:
                        named = named_files(tree, os.path.dirname(path))
                        self._opened_by[path].update(filter(is_local, named))
            imported = [file_of(sys.modules.get(name)) for name in self._imported_by.get(path, ())]
            for found in {*filter(is_local, imported), *self._opened_by.get(path, ())} - reached:
                # A probe waits for `inputs_of`, since the code may be about to make the file.
                if found not in self._files and not found.endswith(PROBE):
                    self._note(found)
                reached.add(found)
                pending.append(found)
        return reached

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        """Note the read, listing, write or outside call in an audit event, if the user's code has caused it.

        `event` and `arguments` are as an audit hook gets them, and `frame` is the one that raised the event.
        """
        if event in _UNSEEN:
            if _UNSEEN[event] not in self._unseen and self._caller(frame, event):
                self._unseen.add(_UNSEEN[event])
                self.news += 1
            return
        given, is_write = _access(event, arguments)
        path = os.path.abspath(given)
        fails = event == "open" and not is_write and is_local(path) and not os.path.exists(path)
        cause = "failed open" if fails else event
        reader = self._caller(frame, cause) if is_local(path) and "__pycache__" not in path else ""
        if not reader or (fails and _is_librarys_own(path, frame, reader)):
            return
        folder = os.path.dirname(path)
        with self._lock:
            if is_write:
                # A folder that was there before `mkdir` may hold inputs.
                if path not in self._written and not (event == "os.mkdir" and os.path.exists(path)):
                    self._written.add(path)
                    self._written_folders.add(folder)
                    if path in self._files or path + PROBE in self._files:
                        self.news += 1
            elif (
                fails
                or os.path.isfile(path)
                or (is_listing(path) and folder not in self._written and not is_output(folder))
            ):
                ending = PROBE if fails else ""
                self._opened_by[reader].add(path + ending)
                self._note(path + ending)
                if not os.path.isabs(given) and os.getcwd() == self._working_folder:
                    self._files[path + ending].name = FROM_WORKING_FOLDER + given + ending

    def _add_probes(self, reader: str, paths: set[str]) -> None:
        """Note that the source file `reader` tests whether these paths exist."""
        self._opened_by[reader].update(path + PROBE for path in paths if is_local(path))

    def _caller(self, frame: FrameType | None, event: str) -> str:
        """Return the user's source file that caused an audit event, searching the stack up from `frame`.

        `event` is the event's name, or "failed open". Return "" if this package caused it, or a library's
        listing or search for its own purposes. A watcher with a `sole_code` returns that path for any other
        event. One without returns "" if no file of the user's is on the stack.
        """
        while frame and frame.f_code is not Watcher.call.__code__:
            file = frame.f_code.co_filename
            if is_local(file) or file in self._watched:
                return self._sole_code or os.path.abspath(file)
            if file.startswith(OUR_FOLDER) or (event != "open" and lists_for_itself(frame, event)):
                return ""
            frame = frame.f_back
        return self._sole_code

    def _note(self, path: str) -> None:
        """Record the digest of a file or listing when it is first read, and later mark it if it has changed.

        A data file that was made during the run gets no digest, and counts as changed.
        """
        stamp = stamp_of(path)
        file = self._files.get(path)
        if file and (file.changed or stamp == file.stamp):
            return
        if file and is_listing(path) and file_digest(Path(path)) == file.digest:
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

    def _may_list_own_output(self, path: str) -> bool:
        """Return whether this is a listing of a folder that the code, or a program it ran, may write to."""
        folder = os.path.dirname(path).partition("*")[0].rstrip(os.sep)
        is_written = any(each.startswith(folder) for each in self._written_folders)
        return is_listing(path) and (is_written or bool(self._unseen))

    def _forget_temporary_files(self) -> None:
        """Drop all record of files that were made during the run and are gone, to bound the memory."""
        made = {path for path, file in self._files.items() if not file.digest} | self._written
        gone = {path + ending for path in made if not stamp_of(path) for ending in ("", PROBE)}
        for paths in (self._written, *self._opened_by.values()):
            paths -= gone
        for path in gone:
            self._files.pop(path, None)


def _is_librarys_own(path: str, frame: FrameType, reader: str) -> bool:
    """Return whether a library's frame seeks a hidden file, as in ~/.config. `reader` is the user's file."""
    is_hidden = _HIDDEN.search(path_from(os.path.dirname(reader), path))
    return bool(is_hidden) and not is_local(frame.f_code.co_filename)


def _name_from(code: Path, source: bytes, path: str) -> str:
    """Return the path from the code's folder, or the absolute one if the source spells its folder out."""
    is_spelt_out = os.fsencode(os.path.dirname(path)) in source  # It then does not move with the code.
    return path if is_spelt_out else path_from(code.parent, path)


def _access(event: str, arguments: tuple[Any, ...]) -> tuple[str, bool]:
    """Return the path that an audit event is about, as the caller gave it, and whether it is written.

    `event` is "open", "os.rename", "os.mkdir" or one of LISTING_EVENTS, with `arguments` as an audit hook
    gets them. Listing a folder gives its `listing_name`. Cached bytecode stands for its source, and a
    renaming for a write to the new name.
    """
    if event in LISTING_EVENTS:
        return listing_name(event, arguments), False
    given = os.fsdecode(arguments[1 if event == "os.rename" else 0])
    is_write = event != "open" or bool(arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
    return importlib.util.source_from_cache(given) if given.endswith(".pyc") else given, is_write


@cache
def listeners() -> list[Watcher]:
    """Return the one list of watchers that get audit events. The first call installs the hook."""
    listening: list[Watcher] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and listening:
            for watcher in set(listening):
                with suppress(OSError, TypeError, ValueError):  # The call that follows says what is wrong.
                    watcher.hear(event, arguments, sys._getframe(1))

    sys.addaudithook(hook)
    return listening

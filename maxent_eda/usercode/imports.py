"""Imports the code of a study afresh for each run, since a notebook or a Dask worker outlives many runs."""

import ast
import hashlib
import importlib
import linecache
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from maxent_eda.usercode.inputs import Inputs
from maxent_eda.usercode.listings import stamp_of
from maxent_eda.usercode.sources import is_older_than_its_source, modules_from, tested_paths
from maxent_eda.usercode.watcher import Watcher, listeners

if TYPE_CHECKING:
    from maxent_eda.usercode.loading import UserCode


class Imports(Watcher):
    """The users' code that studies have loaded in this process, and what it has read."""

    def __init__(self) -> None:
        """Start with no run, and nothing loaded."""
        super().__init__()
        self._turn = threading.RLock()  # A Dask worker may have many threads, and they take turns.
        self._run = ""
        self._modules: dict[tuple[str, bytes], ModuleType] = {}  # by path and source
        self._copies: dict[str, Any] = {}  # code that was given as an object, by its location
        self._reached_from: dict[str, set[str]] = {}  # all the paths that each code uses
        self._folder: Path | None = None  # the one that is first on `sys.path`
        self._present_before: set[str] = set()  # the modules that were loaded before it was put there

    def begin_run(self, run: str) -> None:
        """Prepare to import users' code afresh for the run of this name. Do nothing if it is the current run.

        The last run's code and the modules in its folder are unloaded. So is every other local module that a
        code uses, if any of that code's files has changed.
        """
        if run == self._run:
            return
        self._run = run
        self._started = time.time_ns()
        self._working_folder = str(Path.cwd())
        for of_last_run in (self._modules, self._copies, self._written, self._written_folders, self._unseen):
            of_last_run.clear()
        self._enter(None)
        changed = {path for path, file in self._files.items() if file.changed or stamp_of(path) != file.stamp}
        self._unload(changed.union(*(paths for paths in self._reached_from.values() if paths & changed)))

    @contextmanager
    def running(self, run: str, codes: Mapping[str, "UserCode"]) -> Iterator[dict[str, Inputs]]:
        """Within a `with` block of the named run, record what the user's `codes` import, read and list.

        `run` is a unique name, and a new one first unloads the last run's code. `codes` is by role, such as
        "problem". The block gets an empty dict, which has each code's `Inputs` by role once the block ends.
        Only one thread at a time can be in such a block.
        """
        inputs: dict[str, Inputs] = {}
        with self._turn:
            self.begin_run(run)
            for code in codes.values():
                self._meet(code)
            self._watched = {file for code in codes.values() for file in (str(code.path), *code.written_in)}
            try:
                with self._listening() if codes else nullcontext():
                    yield inputs
            finally:
                for role, code in codes.items():
                    # Code that was given as an object reads from the files, or cells, that it was written in.
                    for file in code.written_in:
                        self._opened_by[str(code.path)] |= self._opened_by[os.path.abspath(file)]  # noqa: PTH100
                    self._reached_from[str(code.path)] = self.reach(code.path, code.source)
                    inputs[role] = self.inputs_of(code.path, code.source)

    def module(self, location: str, source: bytes) -> ModuleType:
        """Return the module of the .py file at `location`, made by executing `source` once in each run.

        The file's folder goes first on `sys.path`, so that it can import the modules beside it.
        """
        self._enter(Path(location).parent)
        if (location, source) not in self._modules:
            module = ModuleType(f"maxent_eda_user_{hashlib.sha256(source).hexdigest()[:16]}")
            module.__file__ = location
            sys.modules[module.__name__] = module  # Dataclasses and pickle look a class's module up by name.
            exec(compile(source, location, "exec", dont_inherit=True), module.__dict__)
            self._modules[location, source] = module
        return self._modules[location, source]

    def unpickled(self, location: str, pickled: bytes) -> Any:
        """Return this run's one copy of the pickled code that `location` identifies."""
        if location not in self._copies:
            self._copies[location] = pickle.loads(pickled)
        return self._copies[location]

    @contextmanager
    def _listening(self) -> Iterator[None]:
        """Within a `with` block, receive audit events, and keep Python from writing cached bytecode."""
        # Cached bytecode passes for its source if an edit keeps the size and the second.
        wrote_none = sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        listeners().append(self)
        try:
            yield
        finally:
            listeners().remove(self)
            sys.dont_write_bytecode = wrote_none

    def _meet(self, code: "UserCode") -> None:
        """Find the local modules and files that a user's code uses, unless they are known already.

        If one of the modules was edited after it was imported, all are unloaded, so that they are imported
        afresh. For code that was given as an object, the paths whose existence it tests are noted too.
        """
        if str(code.path) not in self._reached_from:
            reached = self.reach(code.path, code.source, were_unwatched=True)
            if any(map(is_older_than_its_source, modules_from(reached).values())):
                self._unload(reached)
            for file in code.written_in:
                with suppress(SyntaxError, ValueError):
                    linecache.checkcache(file)
                    tree = ast.parse("".join(linecache.getlines(file)))  # It has a notebook's cells too.
                    self._add_probes(
                        str(code.path), tested_paths(tree, str(code.path.parent), only_definitions=True)
                    )
            self._imported_by.pop(str(code.path), None)  # Its package is known only once it is loaded.

    def _unload(self, paths: set[str]) -> None:
        """Remove the modules whose files have these absolute `paths` from `sys.modules`, except `__main__`.

        Also forget each path's digest, and what it was seen to read and import.
        """
        for name in modules_from(paths).keys() - {"__main__"}:
            del sys.modules[name]
        for known in (self._files, self._opened_by, self._imported_by, self._reached_from):
            for path in paths:
                known.pop(path, None)

    def _enter(self, folder: Path | None) -> None:
        """Put this folder, if there is one, first on `sys.path`, and unload what came from the previous one.

        `import helper` then finds the helper in this folder, and not one of that name from another. The
        previous folder stays on `sys.path`. Nothing happens if `folder` is the same as in the last call.
        """
        if folder == self._folder:
            return
        if self._folder:
            new = sys.modules.keys() - self._present_before
            beside = {name for name in new if _is_in(self._folder, name)}
            for name in new:
                if name.partition(".")[0] in beside:
                    del sys.modules[name]
        self._folder = folder
        self._present_before = set(sys.modules)
        if folder:
            sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
            importlib.invalidate_caches()


def _is_in(folder: Path, name: str) -> bool:
    """Return whether the loaded module or package of this name lies directly in the folder."""
    file = getattr(sys.modules[name], "__file__", None)
    return file in (str(folder / f"{name}.py"), str(folder / name / "__init__.py"))


imports = Imports()

"""A *listing* records a folder that a user's code lists, as a glob pattern and a digest of its matches.

A *probe* is a listing of one path. It records whether a file that the code looks for is there.
"""

# ruff: noqa: PTH109, PTH110, PTH113, PTH115, PTH118, PTH119, PTH120, PTH206, PTH207, PTH208 (a call of the objective may list a folder, and strings are cheaper)

import glob
import hashlib
import os
import re
from types import FrameType
from typing import Any

from maxent_eda.core.files import PARTIAL_PREFIX, Stamp, file_stamp
from maxent_eda.core.names import LEASE, LOCK, LOCKS, MANIFEST, STORE

# `os.walk`, `os.fwalk` and `Path.iterdir` raise one of the first two for each folder that they visit.
LISTING_EVENTS = ("os.listdir", "os.scandir", "glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob")

# The name of a listing is its pattern and one of these endings.
_ALL = " (all names)"
_VISIBLE = " (visible names)"
_FILES = " (the names that match)"  # Release 0.2.0 recorded only the files, and not where they were.
PROBE = " (whether it exists)"  # This follows a plain path, and not a pattern.

_IMPORT_SYSTEM = ("importlib", "_frozen_importlib", "zipimport", "pkg_resources")
_BY_PRODUCT = re.compile(
    rf"__pycache__|(\..+)?({re.escape(LOCK)}|{re.escape(LEASE)})|{re.escape(PARTIAL_PREFIX)}.*"
)


def is_listing(name: str) -> bool:
    return name.endswith((_ALL, _VISIBLE, _FILES, PROBE))


def listing_name(event: str, arguments: tuple[Any, ...]) -> str:
    """Return the name under which to record a listing of a folder, such as "data/*.csv (all names)".

    That is a glob pattern, and an ending that says whether hidden names match. `event`, one of
    LISTING_EVENTS, and `arguments` are as an audit hook gets them.
    """
    if event == "glob.glob/2":
        pattern, _, root, descriptor = arguments
        folder = os.path.join(_folder(descriptor), _folder(root))
        pattern = os.fsdecode(pattern)
        wants_hidden = os.path.basename(pattern).startswith(".")
        return os.path.join(folder, pattern) + (_ALL if wants_hidden else _VISIBLE)
    pattern = "*" if event.startswith("os.") else str(arguments[1])
    return os.path.join(_folder(arguments[0]), "**" if event.endswith("rglob") else "", pattern) + _ALL


def lists_for_itself(frame: FrameType, event: str) -> bool:
    """Return whether a library's frame lists a folder to find a module, or as one step of a recorded glob."""
    module = str(frame.f_globals.get("__name__"))
    is_glob = module == "glob" or (module.startswith("pathlib") and frame.f_code.co_name.endswith("glob"))
    return module.startswith(_IMPORT_SYSTEM) or (is_glob and event.startswith("os."))


def listing_digest(name: str) -> str:
    """Return a SHA-256 of the file names that a glob pattern matches now, but for those we or Python wrote.

    `name` is the pattern with an ending, such as "data/*.csv (all names)" from `listing_name`. If it ends in
    " (whether it exists)", it names one file, and the result is "present" or "absent" in place of a SHA-256.
    """
    pattern = name.rpartition(" (")[0]
    if name.endswith(PROBE):
        return "present" if os.path.isfile(pattern) and not is_output(pattern) else "absent"
    matches = glob.glob(pattern, recursive=True, include_hidden=name.endswith(_ALL))
    if name.endswith(_FILES):
        names = [os.path.basename(match) for match in matches if os.path.isfile(match)]
    else:
        root = os.path.dirname(re.split(r"\*|\?|\[(?![*?[]\])", pattern)[0])
        relative = [os.path.relpath(match, root or ".") for match in matches if not is_output(match)]
        names = [each for each in relative if not any(map(_BY_PRODUCT.fullmatch, each.split(os.sep)))]
    return hashlib.sha256(repr(sorted(names)).encode()).hexdigest()


def stamp_of(name: str) -> Stamp:
    """Return three integers that are quick to find, and change when the named file or listing does.

    `name` is a file's path, or a glob pattern with an ending from `listing_name`, which stands for the names
    that it matches. A file gives its `file_stamp`, which is None if it is missing.
    """
    if name.endswith(PROBE) or not is_listing(name):
        return file_stamp(name.removesuffix(PROBE))
    pattern = name.rpartition(" (")[0]
    folder = os.path.dirname(pattern)
    if glob.escape(folder) == folder and "**" not in pattern:
        return 0, 0, hash(file_stamp(folder))
    return 0, 0, hash(tuple(glob.glob(pattern, recursive=True, include_hidden=True)))


def is_output(path: str) -> bool:
    """Return whether this path is something that this package writes, and so is no input of a user's code.

    That is a log with its lock file beside it, a results folder, a file directly in one, or a part of its
    store. Outside its store, a results folder does not count if it is the working folder or holds .py files.
    """
    folder, name = os.path.split(path)
    if any(os.path.exists(os.path.join(folder, f".{name}{lock}")) for lock in LOCKS):
        return True
    above_store, store, _ = (path + os.sep).rpartition(f"{os.sep}{STORE}{os.sep}")
    if store and _holds_results(above_store):
        return True
    # A folder that also holds the user's own work is not ours to ignore.
    results = folder if os.path.isfile(path) else path
    return (
        _holds_results(results)
        and os.path.realpath(results) != os.getcwd()
        and not glob.glob("*.py", root_dir=results)
    )


def _holds_results(folder: str) -> bool:
    """Return whether a run has written to this folder, or has just made it."""
    if os.path.exists(os.path.join(folder, MANIFEST)):
        return True
    is_locked = any(os.path.exists(os.path.join(folder, lock)) for lock in LOCKS)
    return is_locked and set(os.listdir(folder or ".")) <= {*LOCKS, STORE}


def _folder(given: Any) -> str:
    """Return a pattern for a folder that is given as a path, as a file descriptor, or as None."""
    path = os.readlink(f"/proc/self/fd/{given}") if isinstance(given, int) else os.fsdecode(given or "")
    return glob.escape(path)

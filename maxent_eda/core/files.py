"""This module finds a user's files, and writes a file so that a crash leaves the old one or the new one."""

import glob
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from maxent_eda.core.errors import InputError

PARTIAL_PREFIX = ".partial-"
Stamp = tuple[int, int, int] | None

_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")

_checks: dict[Callable[[], None], Path] = {}


@contextmanager
def checking_writes(folder: Path, check: Callable[[], None]) -> Iterator[None]:
    """Within the block, have `replacing` call `check` before it replaces a file under `folder`.

    If `check` raises, the old file is kept.
    """
    _checks[check] = folder
    try:
        yield
    finally:
        del _checks[check]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, whose file replaces `path` if the block succeeds."""
    partial = path.with_name(PARTIAL_PREFIX + path.name)
    try:
        yield partial
        for check, folder in _checks.copy().items():
            if path.is_relative_to(folder):
                check()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def file_stamp(path: str | Path) -> Stamp:
    """Return a file's modification time in nanoseconds, its size and its inode, or None if it is missing."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_from(folder: str | Path, path: str | Path) -> str:
    """Return the way from `folder` to `path`, with forward slashes. To another drive it is absolute."""
    try:
        way = os.path.relpath(path, folder)
    except ValueError:
        way = os.fspath(path)
    return way.replace(os.sep, "/")


def matching_files(pattern: str) -> list[Path]:
    """Return the absolute paths of the files that a glob pattern matches, in natural order (x2, x10).

    Raise InputError if there are none.
    """
    from natsort import natsorted

    # The plain sort first settles names that are naturally equal, such as x-1 and x-01.
    names = natsorted(sorted(set(glob.glob(pattern, recursive=True))))  # noqa: PTH207
    paths = [Path(name).absolute() for name in names if not Path(name).is_dir()]
    if not paths:
        fix = f"it is a folder; for its files write {Path(pattern) / '*'}"
        raise InputError(f"no file matches {pattern}; {fix if names else 'paths are relative to the config'}")
    return paths


def safe_names(texts: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return a short file name for each text, which resembles it and is valid on every system.

    The names differ from each other and from those in `taken`, even where letter case is ignored.
    """
    used = {name.casefold() for name in taken}
    repeats = Counter[str]()
    names = []
    for text in texts:
        stem = re.sub(r"[^\w.=+-]+", "_", text).lstrip("._=+-")[:56].rstrip("._") or "unnamed"
        stem = _WINDOWS_DEVICE.sub(r"\1_", stem)
        name = stem
        while name.casefold() in used:
            repeats[stem] += 1
            name = f"{stem}-{repeats[stem] + 1}"
        used.add(name.casefold())
        names.append(name)
    return names

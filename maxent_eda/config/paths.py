"""A path in a config is absolute once it is loaded, and relative to the folder that it is written to."""

import glob
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import path_from
from maxent_eda.core.settings import HoldsPath


class Located(str):
    """This marks an absolute path in plain data: a file, and then `:name`."""


class LocatedPattern(Located):
    """This marks an absolute glob pattern, in which the names of real folders are escaped."""


def resolve(text: str, mark: HoldsPath, folders: tuple[Path, ...]) -> str:
    """Return a glob pattern or a "file.py:name" made absolute, or raise InputError if it is unusable.

    `text` is a pattern if `mark.suffix` is empty, and else names something in a file with that suffix. It is
    taken from the first of `folders` in which it exists, or else from folders[0]. A "module:name" is returned
    as it is.
    """
    if not _holds_file(text, mark):
        return text
    try:
        text = os.path.expanduser(text)  # noqa: PTH111  # Path would read "./~name" as a home folder too.
        if not mark.suffix:
            patterns = [_pattern(Path(text), folder) for folder in folders]
            found = (p for p in patterns if len(patterns) > 1 and next(glob.iglob(p), None))  # noqa: PTH207
            return next(found, patterns[0])
        file, _, name = text.rpartition(":")
        files = [folder / file for folder in folders]
        path = next((path for path in files if path.exists()), files[0])
        return f"{path.parent.resolve() / path.name}:{name}"
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"is not a usable path: {getattr(error, 'strerror', None) or error}") from None


def located(text: str, mark: HoldsPath) -> str:
    """Return the result of `resolve` marked as a path, unless it names a module."""
    if not _holds_file(text, mark):
        return text
    return Located(text) if mark.suffix else LocatedPattern(text)


def relative_to(data: Any, folder: Path) -> Any:
    """Return a copy of plain data with each marked path relative to `folder`."""
    # The system follows a link before it goes up with "..", so both ends must be real folders.
    real = folder.resolve()
    return _map_paths(data, lambda path: _relative(path, real))


def without_common_folder(data: Any) -> Any:
    """Return plain data with each `Located` path in it relative to the deepest folder that holds them all.

    What is left tells the paths apart, and is the same wherever the files and the results are.
    """
    paths: list[Located] = []
    _map_paths(data, paths.append)
    folders = [Path(_unescape(path) if isinstance(path, LocatedPattern) else path).parent for path in paths]
    if not folders:
        return data
    common = Path(os.path.commonpath(folders))
    return _map_paths(data, lambda path: _relative(path, common))


def _map_paths(data: Any, change: Callable[[Located], Any]) -> Any:
    """Return a copy of nested dicts and lists with `change` applied to each path of the class `Located`."""
    if isinstance(data, dict):
        return {name: _map_paths(value, change) for name, value in data.items()}
    if isinstance(data, list):
        return [_map_paths(value, change) for value in data]
    return change(data) if isinstance(data, Located) else data


def _holds_file(text: str, mark: HoldsPath) -> bool:
    return not mark.suffix or text.rpartition(":")[0].lower().endswith(mark.suffix)


def _pattern(path: Path, folder: Path) -> str:
    """Return the absolute glob pattern for `path`. A relative path starts at `folder`.

    Leading parts that name a real folder or file are escaped, so they mean that one even if they look like a
    pattern.
    """
    parts = list(path.parts)
    while parts:
        names = [name for name in (parts[0], _unescape(parts[0])) if (folder / name).exists()]
        if not names:
            break
        parts.pop(0)
        folder = (folder / names[0]).resolve() if parts else folder / names[0]
    return str(Path(glob.escape(str(folder)), *parts))


def _unescape(pattern: str) -> str:
    return re.sub(r"\[([\[*?])\]", r"\1", pattern)


def _relative(path: Located, folder: Path) -> str:
    """Return a path relative to `folder`, with forward slashes. One on another drive stays absolute."""
    if Path(path).drive != folder.drive:
        return str(path)
    start = glob.escape(str(folder)) if isinstance(path, LocatedPattern) else folder
    relative = path_from(start, path)
    return "./" + relative if relative.startswith("~") else relative

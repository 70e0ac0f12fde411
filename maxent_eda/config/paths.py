"""Paths in a config: absolute once loaded, and relative to the folder that they are written to."""

import glob
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import HoldsPath


class Located(str):
    """An absolute path in plain data: a file, then perhaps `:name`."""

    def relative_to(self, folder: Path) -> str:
        file, _, name = self.rpartition(":")
        return f"{_relative(file, str(folder))}:{name}"

    @property
    def folder(self) -> Path:
        return Path(self.rpartition(":")[0]).parent


class LocatedPattern(Located):
    """An absolute glob pattern, in which the names of real folders are escaped."""

    def relative_to(self, folder: Path) -> str:
        return _relative(self, glob.escape(str(folder)))

    @property
    def folder(self) -> Path:
        return Path(_unescape(self)).parent


def resolve(text: str, mark: HoldsPath, folders: tuple[Path, ...]) -> str:
    """Absolute, from the first of `folders` where it names something, or else from the first."""
    if not _holds_file(text, mark):
        return text
    try:
        if not mark.suffix:
            patterns = [_pattern(Path(text).expanduser(), folder) for folder in folders]
            found = (p for p in patterns if len(patterns) > 1 and next(glob.iglob(p), None))  # noqa: PTH207
            return next(found, patterns[0])
        file, _, name = text.rpartition(":")
        files = [folder / Path(file).expanduser() for folder in folders]
        path = next((path for path in files if path.exists()), files[0])
        return f"{path.parent.resolve() / path.name}:{name}"
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"is not a usable path: {getattr(error, 'strerror', None) or error}") from None


def located(text: str, mark: HoldsPath) -> str:
    if not _holds_file(text, mark):
        return text
    return Located(text) if mark.suffix else LocatedPattern(text)


def map_paths(data: Any, change: Callable[[Located], Any]) -> Any:
    """A copy of plain data with `change` applied to each path."""
    if isinstance(data, dict):
        return {name: map_paths(value, change) for name, value in data.items()}
    if isinstance(data, list):
        return [map_paths(value, change) for value in data]
    return change(data) if isinstance(data, Located) else data


def relative_to(data: Any, folder: Path) -> Any:
    # The system follows a link before it goes up with "..", so both ends must be real folders.
    real = folder.resolve()
    return map_paths(data, lambda path: path.relative_to(real))


def without_common_folder(data: Any) -> Any:
    """Paths cut to what tells them apart, which is the same wherever the files and the results are."""
    folders: list[Path] = []
    map_paths(data, lambda path: folders.append(path.folder))
    if not folders:
        return data
    common = Path(os.path.commonpath(folders))
    return map_paths(data, lambda path: path.relative_to(common))


def _holds_file(text: str, mark: HoldsPath) -> bool:
    return not mark.suffix or text.rpartition(":")[0].lower().endswith(mark.suffix)


def _pattern(path: Path, folder: Path) -> str:
    """A part that names a real file or folder means that one, even if it looks like a pattern."""
    parts = list(path.parts)
    while parts:
        names = (name for name in (parts[0], _unescape(parts[0])) if (folder / name).exists())
        if (name := next(names, None)) is None:
            break
        parts.pop(0)
        folder = (folder / name).resolve() if parts else folder / name
    return str(Path(glob.escape(str(folder)), *parts))


def _unescape(pattern: str) -> str:
    return re.sub(r"\[([\[*?])\]", r"\1", pattern)


def _relative(path: str, folder: str) -> str:
    if Path(path).drive != Path(folder).drive:
        return str(path)
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return "./" + relative if relative.startswith("~") else relative

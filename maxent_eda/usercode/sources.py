"""Finds the source of a loaded module, and what that source says about the other files that it needs."""

# ruff: noqa: PTH100, PTH113, PTH118 (any text may come, and pathlib raises on some)

import ast
import importlib.util
import os
import struct
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any


def file_of(module: object) -> str:
    """Return the absolute path of a module's file, or "" if it has none."""
    path = getattr(module, "__dict__", {}).get("__file__")
    return os.path.abspath(path) if isinstance(path, str) else ""


def modules_from(paths: set[str]) -> dict[str, ModuleType]:
    """Return, by name, the loaded modules whose files have these absolute paths."""
    loaded = dict(sys.modules) if paths else {}
    return {name: module for name, module in loaded.items() if file_of(module) in paths}


def is_older_than_its_source(module: Any) -> bool:
    """Return whether a module's file has been edited since it was loaded, or False if that cannot be told."""
    # Its cached bytecode records the time and size of the source that it was made from (PEP 552).
    with suppress(OSError, AttributeError, TypeError, struct.error):
        flags, *loaded = struct.unpack("<4x3I", Path(module.__cached__).read_bytes()[:16])
        status = Path(module.__file__).stat()
        return not flags and loaded != [int(status.st_mtime) % 2**32, status.st_size % 2**32]
    return False


def named_files(tree: ast.AST, folder: str) -> set[str]:
    """Return the absolute paths of existing files that string literals in this source name.

    A relative name is tried from `folder` and from the working folder.
    """
    texts = {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    paths = {os.path.abspath(os.path.join(start, text)) for text in texts for start in (folder, "")}
    return {path for path in paths if os.path.isfile(path)}


def imported_modules(tree: ast.AST, package: str | None) -> set[str]:
    """Return the dotted names of all that a source's import statements may load, and of the packages above.

    `package` is the source's own, for relative imports. Some of the names may be no modules.
    """
    names = {package or ""}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names.update(f"{origin}.{alias.name}" for alias in node.names)
    return {name.rsplit(".", depth)[0] for name in names for depth in range(name.count(".") + 1)}

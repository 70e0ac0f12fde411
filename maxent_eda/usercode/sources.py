"""What a module's source says about the other files that it needs."""

# ruff: noqa: PTH100, PTH113, PTH118 (any text may come, and pathlib raises on some)

import ast
import importlib.util
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any


def is_older_than_its_source(module: Any) -> bool:
    """Its cached bytecode records the time and size of the source that it was loaded from (PEP 552)."""
    with suppress(OSError, AttributeError, TypeError, struct.error):
        flags, *loaded = struct.unpack("<4x3I", Path(module.__cached__).read_bytes()[:16])
        status = Path(module.__file__).stat()
        return not flags and loaded != [int(status.st_mtime) % 2**32, status.st_size % 2**32]
    return False


def named_files(tree: ast.AST, folder: str) -> set[str]:
    texts = {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    paths = {os.path.abspath(os.path.join(start, text)) for text in texts for start in (folder, "")}
    return {path for path in paths if os.path.isfile(path)}


def imported_modules(tree: ast.AST, package: str | None) -> set[str]:
    """The names of all the modules that a file's import statements may load, with their packages."""
    names = {package or ""}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names.update(f"{origin}.{alias.name}" for alias in node.names)
    return {name.rsplit(".", depth)[0] for name in names for depth in range(name.count(".") + 1)}

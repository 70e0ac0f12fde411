"""Finds the source of a loaded module, and what that source says about the other files that it needs."""

# ruff: noqa: PTH100, PTH118 (any text may come, and pathlib raises on some)

import ast
import importlib.util
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from types import ModuleType
from typing import Any

_TESTS_OF_EXISTENCE = ("exists", "isfile", "is_file")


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
    return set(filter(os.path.isfile, _paths(_texts([tree]), folder)))


def tested_paths(tree: ast.Module, folder: str, only_definitions: bool = False) -> set[str]:
    """Return the absolute paths that this source may pass to `os.path.exists` and its like.

    `tree` is the parsed source, and `folder` is that of its file. A path is one string literal or two joined,
    from the call or from the assignments to its variables, and is taken both from `folder` and from the
    working folder. Calls in `main` or under `if __name__ ==` do not count, and with `only_definitions`, nor
    does any outside a function or class.
    """
    calls = [
        node
        for statement in tree.body
        if not _is_main_program(statement, only_definitions)
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_TESTS_OF_EXISTENCE)
    ]
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AnnAssign)]
    groups = [_texts(_with_assigned_values(call, assignments)) for call in calls]
    joined = [
        os.path.join(*parts) for texts in groups for size in (1, 2) for parts in permutations(texts, size)
    ]
    return _paths(joined, folder)


def _is_main_program(statement: ast.stmt, only_definitions: bool) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return statement.name == "main"
    return only_definitions or ast.unparse(statement).startswith("if __name__ ==")


def _with_assigned_values(call: ast.Call, assignments: list[ast.Assign | ast.AnnAssign]) -> list[ast.AST]:
    """Return the call, the values that are assigned to its variables, those assigned to theirs, and so on.

    All are nodes of a syntax tree, and the call comes first. `assignments` has the statements to search,
    whose targets are matched by their text, whatever their scope.
    """
    found: list[ast.AST] = [call]
    for expression in found:  # The list grows meanwhile.
        used = {ast.unparse(node) for node in ast.walk(expression)}
        for each in assignments:
            target = each.targets[0] if isinstance(each, ast.Assign) else each.target
            if each.value and each.value not in found and ast.unparse(target) in used:
                found.append(each.value)
    return found


def _texts(trees: list[ast.AST]) -> set[str]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _paths(texts: Iterable[str], folder: str) -> set[str]:
    """Return the absolute paths that the texts name, taken both from `folder` and from the working folder."""
    return {
        os.path.abspath(os.path.join(start, text))
        for text in texts
        if "\0" not in text
        for start in (folder, "")
    }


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

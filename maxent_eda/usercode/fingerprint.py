"""Tells whether a function or class in memory is the same as one in another process, or on another day.

It covers the user's own code and all that it refers to: globals, closures, defaults, attributes, and other
functions, classes and modules of the user's. Libraries count by name. Comments and line numbers do not count.
"""

import copyreg
import dis
import hashlib
import io
import os
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType, NoneType
from typing import Any

from maxent_eda.usercode.inputs import file_digest, is_local

_PLAIN = frozenset([NoneType, bool, int, float, complex, str])
_MOST_ENTRIES = 100  # In a dict of up to this size, each entry is a part of its own.
# Python adds these to a module or class. They say where it was written, or hold a cache.
_BOOKKEEPING = frozenset(
    "__builtins__ __cached__ __dict__ __doc__ __file__ __firstlineno__ __loader__ __module__ __path__ "  # noqa: SIM905
    "__slotnames__ __spec__ __warningregistry__ __weakref__ _abc_impl".split()
)


def name_of(code: Any) -> str:
    """Return the name of a function or class, of what a `partial` wraps, or of another object's class."""
    while isinstance(code, partial):
        code = code.func
    return str(getattr(code, "__name__", type(code).__name__))


class Fingerprint:
    def __init__(self, code: Any) -> None:
        """Hash a function, class or other object, with all of the user's code and data that it refers to."""
        self.parts: dict[str, list[str]] = defaultdict(list)  # digests by the name of a variable or function
        self.modules: set[ModuleType] = set()  # those of the user's that it comes from
        self.files: list[str] = []  # the file, or notebook cell, of each of its functions, in order
        self.imports: set[str] = set()  # the modules that it imports when it runs
        self.environment: set[str] = set()  # the environment variables that its code names
        self.opaque: set[str] = set()  # what it holds whose content cannot be read
        self._met: dict[int, tuple[Any, str]] = {}  # Holding an object keeps its id from being used again.
        self._doubt = ""
        try:
            self._add("", {"": code})
        except RecursionError:  # What is too deep to read is never taken for the same.
            self._doubt = uuid.uuid4().hex
            self.opaque.add("data that is nested too deeply")
        self._met.clear()

    def digest(self) -> str:
        return _hash([self._doubt, sorted(self.parts.items())])

    def import_lines(self) -> list[str]:
        """Return a statement for each of its `imports`. They stand in for code that has no file."""
        return [f"import {module}" for module in sorted(self.imports)]

    def variables(self) -> dict[str, str]:
        """Return a short digest for each function and variable that the code uses, by its name.

        The code itself is named "", and an environment variable "$NAME".
        """
        grouped = defaultdict(list)
        for name, part in self.parts.items():
            grouped[name.partition("[")[0].removesuffix(".(code)")].append((name, part))
        grouped.update({f"${name}": [(name, [os.environ[name]])] for name in self.environment})
        return {name: _hash(parts)[:12] for name, parts in grouped.items()}

    def _add(self, owner: str, variables: Mapping[str, Any]) -> list[str]:
        """Add each variable's digest to `parts` as "owner.name", so that a change can be named.

        `variables` has values by name. `owner` names their function, class or module, and may be "". Each
        entry of a small dict also gets a part of its own. Return the names that were added, which leave out
        Python's own, such as `__doc__`.
        """
        # Here and below we read a copy, since a call may be under way in another thread.
        variables = dict(variables)
        names = [name for name in variables if name not in _BOOKKEEPING]
        for name in names:
            part = f"{owner}.{name}".strip(".")
            value = variables[name]
            if type(value) is dict and len(value) <= _MOST_ENTRIES:
                entries = dict(value)
                for key, entry in entries.items():
                    label = self._of(key)
                    digest = self._of(entry)
                    self.parts[f"{part}[{label}]"].append(digest)
                digest = _hash(["keys", list(map(self._of, entries))])
            else:
                digest = self._of(value)
            self.parts[part].append(digest)
        return names

    def _of(self, item: Any) -> str:
        """Return the `repr` of a plain value, or a digest of any other object's content. Cycles are safe."""
        if type(item) in _PLAIN:
            return repr(item)
        if id(item) not in self._met:
            self._met[id(item)] = item, f"cycle {name_of(item) if type(item) is FunctionType else ''}"
            self._met[id(item)] = item, _hash([type(item).__name__, self._content(item)])
        return self._met[id(item)][1]

    def _content(self, item: Any) -> Any:
        """Return data whose `repr` stands for the object's content, with digests for the objects within it.

        A library's modules and classes are given by name. The variables of the user's are added to `parts`.
        """
        if isinstance(item, bytes | bytearray):
            return hashlib.sha256(item).hexdigest()
        if type(item) in (list, tuple):
            return list(map(self._of, list(item)))
        if type(item) in (set, frozenset):
            return sorted(map(self._of, list(item)))
        if type(item) in (dict, MappingProxyType):
            return [(self._of(key), self._of(value)) for key, value in list(item.items())]
        if isinstance(item, CodeType):
            self.environment |= os.environ.keys() & {text for text in item.co_consts if type(text) is str}
            counts = item.co_argcount, item.co_kwonlyargcount, item.co_flags
            names = item.co_names, item.co_varnames, item.co_freevars
            return item.co_code, item.co_exceptiontable, counts, names, self._of(item.co_consts)
        if isinstance(item, FunctionType):
            return self._function(item)
        if isinstance(item, ModuleType):
            is_users = self._is_users(item.__name__)
            return item.__name__, self._add(item.__name__, vars(item)) if is_users else False
        if isinstance(item, type):
            if not self._is_users(item.__module__):
                return item.__module__, item.__qualname__
            return item.__qualname__, self._of(item.__bases__), self._add(item.__qualname__, vars(item))
        return self._object(item)

    def _function(self, function: FunctionType) -> Any:
        """Return data whose `repr` stands for a function. A library's counts by its name and closure.

        For one of the user's, its code, defaults, closure and the globals that it reads are added to `parts`,
        and its file and imports are noted.
        """
        name = function.__qualname__
        variables = {}
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                variables[variable] = cell.cell_contents
        # A library's decorator takes the module of what it wraps, but keeps its own globals.
        self._is_users(function.__module__)
        if not self._is_users(function.__globals__.get("__name__", "")):
            return function.__module__, name, self._of(variables)
        self.files.append(function.__code__.co_filename)
        module = ""
        for step in _steps(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                variables[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME" and step.argval:
                module = step.argval
                self.imports.add(module)
            elif step.opname == "IMPORT_FROM" and module:
                self.imports.add(f"{module}.{step.argval}")
        own = {"(code)": function.__code__, "(defaults)": (function.__defaults__, function.__kwdefaults__)}
        return name, self._add(name, own | variables | vars(function))

    def _object(self, item: Any) -> Any:
        """Return data whose `repr` stands for a method, property or instance, mostly from how it is pickled.

        What cannot be pickled counts by its type alone, and is noted in `opaque` if it may hold data.
        """
        if isinstance(item, MethodType):
            return self._of((item.__func__, item.__self__))
        if isinstance(item, property | cached_property):
            return self._of(item.fget if isinstance(item, property) else item.func)
        if self._is_users(type(item).__module__) and _is_pickled_plainly(item):
            return self._of(type(item)), self._add(type(item).__qualname__, vars(item))
        if hasattr(type(item), "__get__") and hasattr(item, "__wrapped__"):  # a cache, or numba's compiler
            if hasattr(item, "cache_info") and item.cache_info().currsize:
                self.opaque.add(f"the cache of {name_of(item)}")
            return self._of((item.__wrapped__, getattr(item, "targetoptions", None)))
        try:
            reducer = copyreg.dispatch_table.get(type(item))
            recipe = reducer(item) if reducer else item.__reduce_ex__(4)
        except Exception:  # It cannot be pickled, as an open file or a lock cannot.
            is_output = isinstance(item, io.IOBase) and (item.closed or not item.readable())
            if not is_output and type(item).__module__ != "_thread":
                self.opaque.add(f"a {type(item).__name__}")
            return self._of(type(item))
        if isinstance(recipe, str):
            module = getattr(item, "__module__", "")
            self._is_users(module)  # This notes the module.
            return module, recipe
        return [self._of(list(part) if isinstance(part, Iterator) else part) for part in recipe]

    def _is_users(self, name: str) -> bool:
        """Return whether the module of this name is Python code of the user's, and add it to `modules` if so.

        `__main__`, and a name that is not loaded, count as the user's. A compiled module of theirs does not,
        but the digest of its file is added to `parts`.
        """
        module = sys.modules.get(name)
        if module is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None) or ""
        if not is_local(file):
            return False
        if not file.endswith(".py"):
            self.parts[name] = self.parts[name] or [str(file_digest(Path(file)))]  # It is compiled.
            return False
        self.modules.add(module)
        return True


def _is_pickled_plainly(item: Any) -> bool:
    """Return whether pickling the object would keep its class and its attributes, and nothing else."""
    with suppress(Exception):
        _, arguments, state, *items = item.__reduce_ex__(4)
        return len(arguments) == 1 and state == vars(item) and not any(items)
    return False


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the bytecode instructions of this code, and of all code that is nested in it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def _hash(content: Any) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()

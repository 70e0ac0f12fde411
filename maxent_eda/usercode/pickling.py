"""Sends a user's code to another process as it is in memory, whatever its files now hold."""

import functools
import io
import marshal
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from maxent_eda.core.errors import InputError

_CACHE = type(functools.cache(abs))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        """Return a recipe for pickling `item`, in the form that `__reduce__` gives, or `NotImplemented`.

        Code objects keep the name of their file. A function with a cache of functools is rebuilt with an
        empty cache, and a `cached_property` from its function. Anything else is left to cloudpickle.
        """
        # cloudpickle drops the name of a code's file, by which we know what it reads.
        if isinstance(item, CodeType):
            return marshal.loads, (marshal.dumps(item),)
        if isinstance(item, _CACHE):  # Pickle would look it up by name, which fails for a script's.
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, functools.cached_property):
            return functools.cached_property, (item.func,), {"attrname": item.attrname}
        return super().reducer_override(item)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def pickle_by_value(code: Any, modules: Iterable[ModuleType], advice: str) -> bytes:
    """Return a pickle of a function or class that holds all that it uses of `modules`, and not just names.

    If it cannot be pickled, raise an `InputError` whose message ends with `advice`.
    """
    added = [each for each in modules if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    file = io.BytesIO()
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(file).dump(code)
    except Exception as error:
        raise InputError(f"the code cannot be sent to other processes ({error}). {advice}") from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()

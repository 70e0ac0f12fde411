"""Finds and seeds the random generators that a user's function keeps for itself.

Every copy of such a generator starts in the same state. Without new seeds, the trials or calls of
different processes would draw the same noise.
"""

import copy
import gc
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from maxent_eda.usercode.inputs import is_local

Generator = random.Random | np.random.RandomState | np.random.BitGenerator

# These are the generators behind the functions of `random` and `numpy.random`.
GLOBAL_GENERATORS: list[Any] = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]

_SPAWN_KEY = 2**31  # No generator that the package hands out has this key.


class KeptGenerators:
    """The generators that a function can reach, of which it seeds only those that have been drawn from.

    A function may draw fixed data from a generator on first use, and must get the same data everywhere.
    """

    def __init__(self, function: Any, others: Sequence[Generator] = ()) -> None:
        """Find the function's generators, and note their states, so that a later draw can be noticed.

        `others` are generators that it may use without holding them, such as the global ones.
        """
        self._function = function
        self._generators: list[Generator] = list(others)
        self.look_for_new()
        # The state of each generator that has not been drawn from, by its place in the list.
        self._unused = {place: pickle.dumps(_state(each)) for place, each in enumerate(self._generators)}

    def look_for_new(self) -> None:
        """Add the generators that the function has made since the last look. They count as drawn from."""
        known = set(map(id, self._generators))
        self._generators += [each for each in _reachable_generators(self._function) if id(each) not in known]

    def note_use(self) -> bool:
        """Mark as in use each random generator that was drawn from. Return whether any is newly marked."""
        unused_before = len(self._unused)
        self._unused = {
            place: state
            for place, state in self._unused.items()
            if pickle.dumps(_state(self._generators[place])) == state
        }
        return len(self._unused) < unused_before

    def is_used(self) -> bool:
        """Return whether any of the generators has been drawn from."""
        self.note_use()
        return len(self._unused) < len(self._generators)

    @contextmanager
    def seeded(self, seed: Sequence[int]) -> Iterator[None]:
        """Within a `with` block, give each generator that has been drawn from its own stream of this seed.

        `seed` is a sequence of non-negative integers, such as (seed, trial). A draw counts once `note_use`
        has seen it, and generators that `look_for_new` added later count too. Their earlier states come back
        afterwards.
        """
        used = {place: each for place, each in enumerate(self._generators) if place not in self._unused}
        with restoring(list(used.values())):
            for place, generator in used.items():
                _seed(generator, np.random.SeedSequence(list(seed), spawn_key=(_SPAWN_KEY, place)))
            yield


@contextmanager
def restoring(
    generators: Sequence[Generator], is_wanted: Callable[[], bool] = lambda: True
) -> Iterator[None]:
    """After a `with` block, restore the generators' earlier states, if `is_wanted()` is then true."""
    states = list(map(_state, generators))
    try:
        yield
    finally:
        if is_wanted():
            for generator, state in zip(generators, states, strict=True):
                generator.__setstate__(state)  # type: ignore[union-attr]


def _state(generator: Generator) -> Any:
    """Return the state of any kind of generator, as its `__setstate__` takes it."""
    state = generator.__getstate__()
    # That of a bit generator covers what `spawn` will give, in an object that the generator goes on changing.
    return copy.deepcopy(state) if isinstance(generator, np.random.BitGenerator) else state


def _seed(generator: Generator, seed: np.random.SeedSequence) -> None:
    """Seed a `random.Random`, or a NumPy `RandomState` or `BitGenerator`, in place from `seed`."""
    if isinstance(generator, random.Random):
        generator.seed(seed.generate_state(4).tobytes())
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(getattr(np.random, _state(generator)["bit_generator"])(seed).state)
    else:
        generator.__setstate__(_state(type(generator)(seed)))  # type: ignore[attr-defined]


def _reachable_generators(function: Any) -> Iterator[Generator]:
    """Yield each random generator that a function refers to, directly or through other objects.

    The variables of libraries' modules and classes are not searched, and a `SystemRandom` is left out. For a
    `numpy.random.Generator`, its `BitGenerator` is yielded.
    """
    found = [function]
    seen = {id(function)}
    for item in found:
        # `isinstance` would ask a proxy for its class, which can fail or run the user's code.
        if issubclass(type(item), Generator):
            if not issubclass(type(item), random.SystemRandom):
                yield item
            continue
        for referent in _referents(item):
            if gc.is_tracked(referent) and id(referent) not in seen:
                seen.add(id(referent))
                found.append(referent)


def _referents(item: Any) -> list[Any]:
    """Return the objects that `item` holds, leaving out the variables of a library's modules and classes.

    A library's module or class gives [], and a library's function gives only its closure and its attributes.
    """
    if type(item) is FunctionType and not is_local(item.__code__.co_filename):
        return [item.__closure__, item.__dict__]
    if issubclass(type(item), type | ModuleType):
        module = item if isinstance(item, ModuleType) else sys.modules.get(item.__module__)
        is_script = module is None or module.__name__ == "__main__"
        if not is_script and not is_local(getattr(module, "__file__", None) or ""):
            return []
    return gc.get_referents(item)

"""A user's own crossover or mutation is a function of plain arrays, which serves one trial."""

import reprlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.genome_text import from_user
from maxent_eda.compute.pool import Breeder, Pool
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.search import Start
from maxent_eda.usercode.loading import UserCode, describe

ARGUMENTS = {"crossover": ("first", "second", "rng"), "mutation": ("children", "rng")}


class UserOperator:
    """Calls the function with the numbers of the letters, and checks the children that it returns."""

    def __init__(self, kind: str, code: UserCode, start: Start) -> None:
        """`kind` is "crossover" or "mutation". Each has its own generator in the one trial of `start`."""
        (trial,) = start.trials
        self.rng = new_generator(start.seed, Purpose.SEARCH, trial).spawn(2)[list(ARGUMENTS).index(kind)]
        self._space = Space(start.n, tuple(start.space.sizes.tolist()))
        self._code = code
        self._name = f"trial {trial}: the {kind} {code.name}"

    @one_blas_thread
    def __call__(self, *parents: Words) -> Words:
        """Return the children of packed batches. All are (1, words, count). Raise RunError for a fault."""
        arrays = [self._space.unpack(batch[0]).astype(np.int64) for batch in parents]
        function = self._function
        try:
            returned = function(*arrays, self.rng)
        except (Exception, SystemExit) as error:
            raise RunError(f"{self._name} raised {describe(error)}") from error
        try:
            shape = np.shape(returned)
        except ValueError:  # Its rows differ in length.
            shape = ()
        if shape != arrays[0].shape:
            found = f"shape {shape}" if shape else reprlib.repr(returned)
            wanted = f"one child for each row, in an array of shape {arrays[0].shape}"
            raise RunError(f"{self._name} must return {wanted}, but returned {found}")
        try:
            return self._space.pack(from_user(returned, self._space)[np.newaxis])
        except InputError as error:
            raise RunError(f"{self._name} returned a wrong child: {error}") from None

    @cached_property
    def _function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = self._code.load()
        return function

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_function"}


class UserCrossover:
    """This `Breeder` crosses each pair of parents with the chance `rate`, and else copies the first."""

    def __init__(self, cross: UserOperator, rate: float, parents: Breeder) -> None:
        """`parents` must give unchanged copies of the pool's members, drawn by weight."""
        self._cross = cross
        self._rate = rate
        self._parents = parents

    def fit(self, pool: Pool) -> None:
        self._parents.fit(pool)

    def sample(self, streams: Words, count: int) -> Words:
        children = self._parents.sample(streams, count)
        crossed = np.flatnonzero(self._cross.rng.random(count) < self._rate)
        if len(crossed):
            mates = self._parents.sample(streams, len(crossed))
            children[:, :, crossed] = self._cross(children[:, :, crossed], mates)
        return children

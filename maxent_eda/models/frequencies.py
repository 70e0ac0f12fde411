"""A univariate model has a frequency for each letter of each locus, kept a margin away from 0 and 1."""

import math
from collections.abc import Iterable, Iterator
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.core.expressions import value_at
from maxent_eda.core.settings import Mistake
from maxent_eda.core.values import Rate, rate_mistakes
from maxent_eda.graphical.layout import Layout
from maxent_eda.graphical.network import count_marginals, sample
from maxent_eda.models.limited import LimitedFamily
from maxent_eda.models.pairs import PairChain

# A frequency that moves by a share never reaches 0 or 1, and one that moves by steps misses them by rounding.
AS_GOOD_AS_FIXED = 1e-12


def _at_most_half(margin: Rate) -> Rate:
    if not isinstance(margin, str) and margin > 0.5:
        raise ValueError(f"must be at most 0.5, not {margin:g}")
    return margin


Margin = Annotated[Rate, AfterValidator(_at_most_half)]


def margin_at(margin: Margin, n: int) -> float:
    """Return the margin on n loci as a number. It is at most ½, where the two bounds meet."""
    return min(float(value_at(margin, n)), 0.5)


def margin_mistakes(margin: Margin, lengths: Iterable[int]) -> Iterator[Mistake]:
    """Yield a key and a message if the margin is negative, or has no value, at any of these values of n."""
    return rate_mistakes("margin", margin, lengths, most=math.inf)


class _Bits(PairChain):
    """The frequencies of plain binary strings are a chain of order 1, which samples fast."""

    def __init__(self, space: Space, margin: float) -> None:
        super().__init__(space.n, order=1, smoothing=0)
        exists = np.repeat((np.arange(64 * space.words) < space.n).reshape(-1, 1, 64), 2, axis=1)
        self.chances = self.uniform = np.where(exists, 0.5, 0.0)
        self.lowest = np.where(exists, margin, 0.0)
        self.highest = np.where(exists, 1 - margin, 0.0)

    def keep_margins(self) -> None:
        np.maximum(self.chances, self.lowest, out=self.chances)
        np.minimum(self.chances, self.highest, out=self.chances)


class _Letters:
    """With more letters, all but one together keep the margin (Ben Jedidia, Doerr and Krejca, 2023)."""

    def __init__(self, space: Space, margin: float) -> None:
        loci = np.arange(space.n + 1)[np.newaxis]
        self.nodes = Layout(space, loci, loci)
        self.sizes = sizes = space.sizes
        self.chances = self.uniform = np.repeat(1 / sizes, sizes)
        others = np.where(sizes > 1, sizes - 1, np.inf)  # A lone letter needs no margin.
        self.lowest = np.repeat(margin / others, sizes)
        self.spare = 1 - sizes * margin / others  # what the margins leave, of each locus

    def fit(self, pool: Pool) -> None:
        self.chances = count_marginals(self.nodes, pool, 0.0)

    def keep_margins(self) -> None:
        """Raise letters to the margin, at the cost of the others' shares above it."""
        above = np.maximum(self.chances - self.lowest, 0.0)
        totals = np.maximum(np.add.reduceat(above, np.cumsum(self.sizes) - self.sizes, axis=1), 1e-300)
        self.chances = self.lowest + above * np.repeat(self.spare / totals, self.sizes, axis=1)

    def sample(self, streams: Words, count: int) -> Words:
        return sample(self.nodes, self.chances, streams, count)


class _LimitedBits:
    """Under `ones`, the frequencies must also sum to an allowed number."""

    def __init__(self, space: Space, margin: float) -> None:
        self.family = LimitedFamily(space, [], 0.0)
        self.chances = self.uniform = self.family.uniform_targets[1::2]
        n, low, high = self.family.limit[:3]
        # The margins take at most half of the ones, or of the zeros, that a string may have.
        self.bounds = min(margin, high / (2 * n)), 1 - min(margin, (n - low) / (2 * n))
        # A mean that reached the limit would give every later child that number of ones.
        self.sums = low + margin * (high - low), high - margin * (high - low)

    def fit(self, pool: Pool) -> None:
        self.chances = self.family.targets(pool)[:, 1::2]

    def keep_margins(self) -> None:
        """Clip the frequencies of a 1 in `self.chances`, (trials, n), to `self.bounds`, and limit their sums.

        If a trial's sum, which is its mean number of ones, is outside `self.sums`, all its frequencies move
        toward one bound by the same share of the way.
        """
        chances = self.chances.clip(*self.bounds)
        sums = chances.sum(axis=1, keepdims=True)
        excess = sums - sums.clip(*self.sums)
        room = chances - np.where(excess > 0, *self.bounds)
        shares = np.abs(excess) / np.maximum(np.abs(room.sum(axis=1, keepdims=True)), 1e-300)
        self.chances = chances - np.minimum(shares, 1.0) * room

    def sample(self, streams: Words, count: int) -> Words:
        targets: Floats = np.stack([1 - self.chances, self.chances], axis=2).reshape(len(streams), -1)
        return self.family.models(targets).sample(streams, count)


class Frequencies:
    """This breeder's frequencies start uniform, and are kept from one generation to the next."""

    def __init__(self, space: Space, margin: float, rate: float) -> None:
        unlimited = _Bits if space.is_binary else _Letters
        self.model = _LimitedBits(space, margin) if space.is_limited else unlimited(space, margin)
        self.rate = rate

    def fit(self, pool: Pool) -> None:
        """Move each trial's letter frequencies toward those of its weighted pool, by the share `self.rate`.

        They are then adjusted so that each stays a margin away from 0 and 1 and, under a limit on the ones,
        so that the mean number of ones stays within it.
        """
        before = self.model.chances
        self.model.fit(pool)
        if self.rate < 1:
            self.model.chances *= self.rate
            self.model.chances += (1 - self.rate) * before
        self.model.keep_margins()

    def sample(self, streams: Words, count: int) -> Words:
        return self.model.sample(streams, count)

    def are_fixed(self) -> Array:
        """Return, for each trial, whether all its frequencies are as good as 0 or 1. Call it after `fit`."""
        chances = self.model.chances.reshape(len(self.model.chances), -1)
        return np.asarray((np.minimum(chances, 1 - chances) < AS_GOOD_AS_FIXED).all(axis=1))

    def reset(self, trials: Array) -> None:
        """Make the frequencies uniform again where `trials` is true."""
        self.model.chances[trials] = self.model.uniform

"""A `Space` says which strings a search may evaluate, and how they are packed.

A letter is a number from 0. Every locus takes `width` bits: 1, 2, 4 or 8, so that none straddles two words.
Locus i starts at bit i · width, and the bits past the last locus are 0. For width 1 that is as in bits.py.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import pack, unpack, word_count
from maxent_eda.compute.kernel import subroutine

if TYPE_CHECKING:  # No kernel depends on it, so a change there must not have them all compiled again.
    from maxent_eda.compute.parameters import Parameter

# A number of letters, the letters of each locus, a number for each locus, or the letters of every locus.
# Texts come before numbers, or pydantic would read the stored letters "01" as the number 1.
SpaceAlphabet = int | tuple[str, ...] | tuple[int, ...] | str


class Limit(NamedTuple):
    """The limit on the number of ones, in the form that kernels take. `Space.limit` makes it."""

    n: int
    low: int
    high: int
    cumulative: Floats  # the share of allowed strings with at most low, low + 1, ... ones; empty if all are

    def share_of_ones(self) -> float:
        """Return the chance that a locus of a uniformly random allowed string is 1."""
        return float(self.low + (1 - self.cumulative).sum()) / self.n if len(self.cumulative) else 0.5


@dataclass(frozen=True)
class Space:
    """The strings that a search may evaluate. Ask `allows` whether a string is one of them."""

    n: int
    alphabet: SpaceAlphabet = 2
    ones: tuple[int, ...] | None = None  # the least and the most ones, as the user gave them
    ordered: tuple[int, ...] = ()  # the loci whose letters rise in a natural order
    feasible: Callable[[Array], bool] | None = None  # of one row of letters; it may rule out any string
    parameters: tuple["Parameter", ...] = ()  # the name and the values of each locus, if the user gave those

    @cached_property
    def allowed_ones(self) -> range | None:
        """The numbers of ones that a string may have, or None if it may have any."""
        low, high = self.ones or (0, self.n)
        allowed = range(low, min(high, self.n) + 1)
        return allowed if len(allowed) <= self.n else None

    @cached_property
    def is_limited(self) -> bool:
        """Whether the limit on the ones rules out any string."""
        return self.allowed_ones is not None

    @cached_property
    def limit(self) -> Limit:
        return _limit(self.n, self.allowed_ones)

    def allows(self, rows: Array) -> Array:
        """Return whether a search may evaluate each string: letters of shape (..., n) give bools (...)."""
        if self.allowed_ones is None:
            allowed = np.full(rows.shape[:-1], True)
        else:
            ones = rows.sum(axis=-1)
            allowed = np.asarray((self.allowed_ones[0] <= ones) & (ones <= self.allowed_ones[-1]))
        if self.feasible is not None:
            allowed[allowed.copy()] = [self.feasible(row) for row in rows[allowed]]
        return allowed

    def allows_one(self, row: Array) -> bool:
        """Return what `allows` does for one string, of shape (n,), in a fraction of the time."""
        if self.allowed_ones is not None and np.count_nonzero(row) not in self.allowed_ones:
            return False
        return self.feasible is None or self.feasible(row)

    @cached_property
    def sizes(self) -> Ints:
        """The number of letters of each locus."""
        size = np.strings.str_len(np.array(self.alphabet)) if self.letters else self.alphabet
        return np.broadcast_to(np.array(size, np.int64), self.n).copy()

    @cached_property
    def width(self) -> int:
        """The number of bits that a locus takes when packed: 1, 2, 4 or 8.

        It is 1 only if every locus has exactly two letters, since any bit may then flip.
        """
        width = 1 << (int(self.sizes.max() - 1).bit_length() - 1).bit_length()
        return width if self.sizes.min() > 1 else max(width, 2)

    @property
    def is_binary(self) -> bool:
        return self.width == 1

    @cached_property
    def is_plain(self) -> bool:
        """Whether the strings are of bits, and every one of them is allowed."""
        return self.is_binary and not self.is_limited and self.feasible is None

    @cached_property
    def words(self) -> int:
        return word_count(self.n * self.width)

    @cached_property
    def neighbours(self) -> int:
        """How many strings differ from a given one at a single locus, whatever `ones` is."""
        return int(self.sizes.sum()) - self.n

    @cached_property
    def letters(self) -> str:
        """Every letter of any locus. It is empty where users see numbers."""
        if isinstance(self.alphabet, tuple):
            return "".join(sorted(set().union(*(own for own in self.alphabet if isinstance(own, str)))))
        return self.alphabet if isinstance(self.alphabet, str) else ""

    @cached_property
    def characters(self) -> Array:
        """Row i has the letters of locus i, and then empty texts. Only a space with `letters` has them."""
        return np.broadcast_to(np.array(self.alphabet).reshape(-1, 1).view("U1"), (self.n, self.sizes.max()))

    def count(self, most: int) -> int | None:
        """Return how many strings are within `ones`, feasible or not, or None if that is more than `most`."""
        # So many factors, or so many binomials in a row, already pass `most`. That spares huge numbers.
        enough = most.bit_length() + 1
        if self.allowed_ones is None:
            total = math.prod(self.sizes[self.sizes > 1][:enough].tolist())
        else:
            total = sum(
                math.comb(self.n, min(ones, self.n - ones, enough)) for ones in self.allowed_ones[:enough]
            )
        return total if total <= most else None

    def pack(self, rows: Array) -> Words:
        """Pack letters of shape (..., individuals, n) into words of shape (..., words, individuals)."""
        if self.is_binary:
            return pack(rows)
        per_byte = 8 // self.width
        letters = np.zeros((*rows.shape[:-1], 8 * self.words * per_byte), np.uint8)
        letters[..., : self.n] = rows
        octets = letters[..., ::per_byte].copy()
        for place in range(1, per_byte):
            octets |= letters[..., place::per_byte] << place * self.width
        return np.ascontiguousarray(octets.view(np.uint64).swapaxes(-1, -2))

    def unpack(self, genomes: Words) -> Array:
        """Unpack words of shape (..., words, individuals) into uint8 letters (..., individuals, n).

        Words that pad a genome among longer ones are ignored.
        """
        if self.is_binary:
            return unpack(genomes, self.n)
        octets = np.ascontiguousarray(genomes.swapaxes(-1, -2)).view(np.uint8)
        places = 8 // self.width * octets.shape[-1]
        letters: Array = self._letters_of_byte[octets].reshape(*octets.shape[:-1], places)
        return letters[..., : self.n]

    @cached_property
    def _letters_of_byte(self) -> Array:
        shifted = np.arange(256)[:, np.newaxis] >> np.arange(0, 8, self.width)
        return np.array(shifted & 2**self.width - 1, np.uint8)


@lru_cache(maxsize=8)
def _limit(n: int, ones: range | None) -> Limit:
    """Return the `Limit`, the form that kernels take, for strings of n bits with a number of ones in `ones`.

    It holds n, the least and the most ones, and for each allowed number the share of allowed strings with at
    most that many. If `ones` is None, any number is allowed and the array of shares is empty.
    """
    if ones is None:
        return Limit(n, 0, n, np.empty(0))
    steps = np.arange(ones[0], ones[-1])
    log_counts = np.append(0, np.cumsum(np.log((n - steps) / (steps + 1))))
    cumulative = np.cumsum(np.exp(log_counts - log_counts.max()))
    return Limit(n, ones[0], ones[-1], cumulative / cumulative[-1])


@subroutine
def letter_at(genome: Words, locus: Any, width: Any) -> Any:
    """Return the letter at a locus of one packed genome, whose loci take `width` bits each."""
    bit = u64(locus) * u64(width)
    return np.int64(genome[bit >> u64(6)] >> (bit & u64(63)) & (u64(1) << u64(width)) - u64(1))

"""A random stream is one SplitMix64 state for each trial (Steele, Lea and Flood, 2014).

Output i of a stream is `draw(state, i)`, a pure function, so a loop over i vectorises and gives the
same numbers at every vector width. A kernel that used `count` outputs stores `skip(state, count)`.
"""

import math
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load, store

GAMMA = 0x9E3779B97F4A7C15
MIX = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
DRAWS_AT_ONCE = 8
_STEPS = np.arange(1, DRAWS_AT_ONCE + 1, dtype=np.uint64) * u64(GAMMA)


class Purpose(IntEnum):
    """Each use of chance has its own streams, so that none can shift another's numbers."""

    TABLES = 0
    STRUCTURE = 1
    FIRST_POPULATION = 2
    SEARCH = 3
    OBJECTIVE = 4
    NOISE = 5
    NOISE_CHECK = 6
    SHUFFLE = 7
    FLIP = 8
    REPAIR = 9


@subroutine
def skip(state: Any, count: Any) -> Any:
    return u64(state) + u64(count) * u64(GAMMA)


@subroutine
def _mixed(z: Any) -> Any:
    z = (z ^ (z >> u64(30))) * u64(MIX[0])
    z = (z ^ (z >> u64(27))) * u64(MIX[1])
    return z ^ (z >> u64(31))


@subroutine
def draw(state: Any, index: Any) -> Any:
    """Return output number `index` of the stream, counting from 0, as 64 random bits."""
    return _mixed(u64(state) + (u64(index) + u64(1)) * u64(GAMMA))


@subroutine
def draw_many(state: Any, count: int, out: Words) -> None:
    """Write the first `count` outputs of the stream with this state into `out`, without advancing it.

    It fills `out` up to the next multiple of DRAWS_AT_ONCE, so `out` must be that long.
    """
    states = load(_STEPS, 0, DRAWS_AT_ONCE) + state
    for first in range(0, count, DRAWS_AT_ONCE):
        store(out, first, _mixed(states))
        states = states + _STEPS[-1]


@subroutine
def next_bits(stream: Words) -> Any:
    """Return the next 64 random bits of a stream that is an array of one state, and advance it."""
    state = stream[0]
    stream[0] = skip(state, 1)
    return draw(state, 0)


@subroutine
def unit(bits: Any) -> Any:
    """Turn 64 random bits into a float that is uniform on [0, 1)."""
    return np.int64(bits >> u64(11)) * 2.0**-53


@subroutine
def below(bits: Any, bound: Any) -> Any:
    """Turn the low 32 bits into an integer under `bound`. Each has a chance within 2^-32 of equal."""
    return ((bits & u64(0xFFFFFFFF)) * (u64(bound) & u64(0xFFFFFFFF))) >> u64(32)


@subroutine
def outcome(bits: Any, cumulative: Floats) -> Any:
    """Turn 64 random bits into an index, drawn with these cumulative probabilities, which end in 1.

    `bits` is a uint64. The result is the first index at which `cumulative` exceeds a uniform number on [0,
    1).
    """
    chance = unit(bits)
    passed = 0
    span = len(cumulative)
    while span > 1:
        half = span >> 1
        # Multiplying by the comparison avoids a branch that the CPU cannot predict.
        passed += half * (cumulative[u64(passed + half - 1)] <= chance)
        span -= half
    return passed


@subroutine
def shuffle(items: Array, count: Any, stream: Words) -> None:
    """Shuffle the first `count` items in place, and advance the stream."""
    for i in range(count):
        other = below(next_bits(stream), i + 1)
        items[i], items[other] = items[other], items[i]


@subroutine
def other_letter(bits: Any, letter: Any, size: Any) -> Any:
    """Turn the low 32 bits into any of `size` letters but this one. A lone letter stays as it is."""
    other = np.int64(below(bits, size - 1))
    # Adding the comparison steps over the present letter without a branch.
    return min(other + (other >= letter), np.int64(size - 1))


@subroutine
def exponential(bits: Any) -> Any:
    """Turn 64 random bits into an exponential number of mean 1."""
    return -math.log(1 - unit(bits))


@subroutine
def normal(state: Any, index: Any) -> Any:
    """Return Gaussian number `index` of a stream that is used for nothing else (Box and Muller)."""
    radius = math.sqrt(2 * exponential(draw(state, 2 * index)))
    return radius * math.cos(2 * math.pi * unit(draw(state, 2 * index + 1)))


@kernel
def _fill(streams: Words, out: Words) -> None:
    """Fill each row of `out` with the next outputs of its stream, and advance the streams.

    `streams` has one uint64 state for each row of `out`, which is (streams, count).
    """
    for row in range(len(streams)):
        state = streams[row]
        for index in range(out.shape[1]):
            out[row, index] = draw(state, index)
        streams[row] = skip(state, out.shape[1])


def random_words(streams: Words, count: int) -> Words:
    """Return the next `count` outputs of each stream, a row for each, and advance the streams."""
    out = np.empty((len(streams), count), np.uint64)
    _fill(streams, out)
    return out


def random_order(stream: Words, count: int) -> Ints:
    """Return a random permutation of range(count), and advance the stream."""
    return np.argsort(random_words(stream, count)[0])


@lru_cache(maxsize=64)
def _root(seed: int, purpose: Purpose) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=(purpose,)).generate_state(1, np.uint64)[0])


def new_streams(seed: int, purpose: Purpose, numbers: Ints) -> Words:
    """Return the first state of a stream for each trial or instance in `numbers`."""
    roots = u64(_root(seed, purpose)) + numbers.astype(np.uint64) * u64(GAMMA)
    return random_words(roots, 1).ravel()


def new_generator(seed: int, purpose: Purpose, number: int) -> np.random.Generator:
    """Return the NumPy generator of one trial or instance, for code that is not a kernel."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, int(number))))

import numpy as np
import pytest

from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import bits_of, convert, gather, load, pick, repeat, store, total, where
from maxent_eda.compute.streams import DRAWS_AT_ONCE, draw_many, random_words


@kernel
def arithmetic(a, b, out):
    left, right = load(a, 1, 8), load(b, 0, 8)
    store(out, 2, where(left < right, left * 3 - right, repeat(b[0], 8) + left))
    return bits_of(left <= right), bits_of(left == right), bits_of(left > 1)


@kernel
def look_up(table, places, out):
    store(out, 0, gather(table, 3, load(places, 0, 8)))
    store(out, 8, pick(table, 3, load(places, 0, 8)))
    store(out, 16, (load(table, 0, 8) >> 2 ^ load(table, 8, 8) << 1) & ~4 | 1)


@kernel
def truncate(floats, octets):
    whole = convert(load(floats, 0, 4), np.int32)
    store(octets, 0, convert(whole, np.uint8))
    store(floats, 0, convert(whole, np.float64) / 2)


@kernel
def add_up(floats):
    return total(load(floats, 1, 8))


@kernel
def fill(state, count, out):
    draw_many(state, count, out)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
def test_lanes_compute_as_numpy_does(dtype):
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 9)).astype(dtype)
    left, right, out = a[1:], b[:8], np.zeros(11, dtype)
    masks = arithmetic(a, b, out)
    assert out.tolist() == [0, 0, *np.where(left < right, left * 3 - right, b[0] + left), 0]
    assert list(masks) == [mask @ 2 ** np.arange(8) for mask in (left <= right, left == right, left > 1)]


def test_lanes_look_up_and_shift_with_their_sign():
    rng = np.random.default_rng(1)
    table, places = rng.integers(-99, 99, 40, np.int32), rng.integers(0, 37, 8, np.uint32)
    look_up(table, places, out := np.zeros(24, np.int32))
    bits = (table[:8] >> 2 ^ table[8:16] << 1) & ~4 | 1
    assert out.tolist() == [*table[3 + places], *table[3 + places % 8], *bits]


def test_lanes_convert_by_truncation():
    floats, octets = np.array([0.9, 255.5, 256.0, -1.5]), np.zeros(4, np.uint8)
    truncate(floats, octets)
    assert (floats.tolist(), octets.tolist()) == ([0, 127.5, 128, -0.5], [0, 255, 0, 255])


def test_lanes_are_summed_by_halves():
    floats = np.random.default_rng(2).normal(size=9) * 10.0 ** np.arange(9)
    fours = floats[1:5] + floats[5:]
    assert add_up(floats) == (fours[0] + fours[2]) + (fours[1] + fours[3])


def test_many_draws_are_the_streams_outputs():
    state, out = np.uint64(2**64 - 5), np.zeros(4 * DRAWS_AT_ONCE, np.uint64)
    fill(state, 2 * DRAWS_AT_ONCE + 1, out)
    assert out.tolist() == [*random_words(np.array([state]), 3 * DRAWS_AT_ONCE)[0], *[0] * DRAWS_AT_ONCE]

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.streams import Purpose, new_streams, random_words


def naive_splitmix64(state, count):
    for _ in range(count):
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def test_the_generator_gives_the_published_sequence():
    assert random_words(np.array([1234567], np.uint64), 5)[0].tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]


@given(st.integers(0, 2**64 - 1), st.integers(0, 70), st.integers(0, 70))
def test_a_stream_continues_where_it_stopped(state, first, second):
    streams = np.array([state], np.uint64)
    drawn = [*random_words(streams, first)[0].tolist(), *random_words(streams, second)[0].tolist()]
    assert drawn == list(naive_splitmix64(state, first + second))


def test_streams_of_seeds_purposes_and_trials_are_unrelated():
    streams = np.concatenate(
        [new_streams(seed, use, np.arange(300)) for seed in (0, 1, 2**70) for use in Purpose]
    )
    words = random_words(streams, 20)
    assert len(np.unique(words)) == words.size
    uniform = words[:, 0] / 2.0**64
    assert stats.kstest(uniform, "uniform").pvalue > 1e-3
    assert stats.pearsonr(uniform[1:], uniform[:-1]).pvalue > 1e-3


@given(st.integers(1, 200), st.integers(1, 5))
def test_packing_puts_locus_i_in_bit_i(n, count):
    rows = np.random.default_rng(n).integers(0, 2, (count, n))
    packed = pack(rows)
    for row, words in zip(rows.tolist(), packed.T.tolist(), strict=True):
        assert sum(word << 64 * i for i, word in enumerate(words)) == sum(
            bit << i for i, bit in enumerate(row)
        )
    assert (unpack(packed, n) == rows).all()

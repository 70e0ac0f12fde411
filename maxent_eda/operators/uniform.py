"""Draw random strings."""

import numpy as np

from maxent_eda.compute.arrays import Ints, Words
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Limit, Space
from maxent_eda.compute.streams import random_words
from maxent_eda.engine.limit import draw_allowed

_DIGITS = 48  # binary digits of a probability that `random_bits` honours


def random_genomes(streams: Words, space: Space, count: int) -> Words:
    """Return (trials, words, count) packed genomes, uniform over the allowed strings of the space.

    `streams` has a random state for each trial, and advances.
    """
    if not space.is_limited and space.sizes.min() == 2**space.width:
        return random_bits(streams, space.n * space.width, count)
    genomes = np.empty((len(streams), space.words, count), np.uint64)
    _fill(genomes, space.sizes, space.width, space.limit, streams[:, np.newaxis])
    return genomes


def random_bits(streams: Words, n: int, count: int, probability: float = 0.5) -> Words:
    """Return (trials, words, count) packed genomes of n bits, each 1 independently with this probability.

    `streams` has a random state for each trial, and advances.
    """
    shape = len(streams), word_count(n), count
    digits = round(probability * 2**_DIGITS)
    genomes = np.full(shape, 2**64 - 1 if digits == 2**_DIGITS else 0, np.uint64)
    lowest_one = (digits & -digits).bit_length() - 1 if digits else _DIGITS
    # Going up the digits, OR with a fair bit takes a probability p to (1 + p) / 2, and AND takes it to p / 2.
    for place in range(lowest_one, _DIGITS):
        combine = np.bitwise_or if digits >> place & 1 else np.bitwise_and
        combine(genomes, random_words(streams, shape[1] * count).reshape(shape), out=genomes)
    genomes[:, -1] &= np.uint64(2**64 - 1) >> np.uint64(-n % 64)  # The bits past the last locus must be 0.
    return genomes


@kernel
def _fill(genomes: Words, sizes: Ints, width: int, limit: Limit, streams: Words) -> None:
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            draw_allowed(genomes[trial, :, i], sizes, width, limit, streams[trial])

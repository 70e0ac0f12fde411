"""Random strings."""

import numpy as np

from maxent_eda.compute.arrays import Ints, Words
from maxent_eda.compute.bits import last_word_mask, word_count
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Limit, Space
from maxent_eda.compute.streams import random_words
from maxent_eda.engine.limit import draw_allowed

_DIGITS = 48  # binary digits of a probability that `random_bits` honours


def random_genomes(streams: Words, space: Space, count: int) -> Words:
    """Each of the space's strings is equally likely."""
    limit = space.limit
    if not space.is_limited and space.sizes.min() == 2**space.width:
        return random_bits(streams, space.n * space.width, count)
    genomes = np.empty((len(streams), space.words, count), np.uint64)
    _fill(genomes, space.sizes, space.width, limit, streams[:, np.newaxis])
    return genomes


def random_bits(streams: Words, n: int, count: int, probability: float = 0.5) -> Words:
    """Genomes whose bits are 1 independently with this probability."""
    shape = len(streams), word_count(n), count
    digits = round(probability * 2**_DIGITS)
    genomes = np.full(shape, 2**64 - 1 if digits >> _DIGITS else 0, np.uint64)
    # From the last digit up: OR with a fair bit takes a probability p to (1 + p) / 2, and AND to p / 2.
    for place in range((digits & -digits).bit_length() - 1, _DIGITS if digits else -1):
        fair = random_words(streams, shape[1] * count).reshape(shape)
        (np.bitwise_or if digits >> place & 1 else np.bitwise_and)(genomes, fair, out=genomes)
    genomes[:, -1] &= last_word_mask(n)
    return genomes


@kernel
def _fill(genomes: Words, sizes: Ints, width: int, limit: Limit, streams: Words) -> None:
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            draw_allowed(genomes[trial, :, i], sizes, width, limit, streams[trial])

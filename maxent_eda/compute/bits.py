"""Packed genomes.

Locus i is bit i % 64 of word i // 64, and bits past the last locus are 0. A batch has the shape
(trials, words, individuals): loops over individuals then read consecutive memory and vectorise.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.kernel import subroutine


def word_count(n: int) -> int:
    return (n + 63) // 64


def last_word_mask(n: int) -> Any:
    return np.uint64(2 ** ((n - 1) % 64 + 1) - 1)


@subroutine
def copy_genome(source: Words, target: Words) -> None:
    for word in range(len(source)):
        target[word] = source[word]


def pack(rows: Array) -> Words:
    """0/1 values of shape (..., individuals, n) as words of shape (..., words, individuals)."""
    n = rows.shape[-1]
    octets = np.zeros((*rows.shape[:-1], 8 * word_count(n)), np.uint8)
    octets[..., : (n + 7) // 8] = np.packbits(rows != 0, axis=-1, bitorder="little")
    return np.ascontiguousarray(octets.view(np.uint64).swapaxes(-1, -2))


def unpack(genomes: Words, n: int) -> Array:
    """The inverse of `pack`, as uint8."""
    octets = np.ascontiguousarray(genomes.swapaxes(-1, -2)).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n, bitorder="little")


def are_clones(genomes: Words) -> Array:
    """For each trial of a batch, or for one (words, individuals) array, whether all strings are the same."""
    return np.asarray((genomes == genomes[..., :1]).all(axis=(-2, -1)))


def genome_bytes(genomes: Words) -> list[bytes]:
    """Each individual of a (words, individuals) array, as a key that can be hashed."""
    keys: list[bytes] = np.frombuffer(genomes.T.tobytes(), (np.void, 8 * len(genomes))).tolist()
    return keys

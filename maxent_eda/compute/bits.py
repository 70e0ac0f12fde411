"""Binary genomes are packed into 64-bit words.

Locus i is bit i % 64 of word i // 64, and bits past the last locus are 0. A batch has the shape
(trials, words, individuals): loops over individuals then read consecutive memory and vectorise.
"""

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.kernel import subroutine


def word_count(n: int) -> int:
    return (n + 63) // 64


@subroutine
def copy_genome(source: Words, target: Words) -> None:
    for word in range(len(source)):
        target[word] = source[word]


def pack(rows: Array) -> Words:
    """Pack 0/1 values of shape (..., individuals, n) into words of shape (..., words, individuals)."""
    n = rows.shape[-1]
    octets = np.zeros((*rows.shape[:-1], 8 * word_count(n)), np.uint8)
    octets[..., : (n + 7) // 8] = np.packbits(rows != 0, axis=-1, bitorder="little")
    return np.ascontiguousarray(octets.view(np.uint64).swapaxes(-1, -2))


def unpack(genomes: Words, n: int) -> Array:
    """Unpack words of shape (..., words, individuals) into uint8 of shape (..., individuals, n)."""
    octets = np.ascontiguousarray(genomes.swapaxes(-1, -2)).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n, bitorder="little")


def are_clones(genomes: Words) -> Array:
    """Return whether all individuals are equal: shape (..., words, individuals) gives bools (...)."""
    return np.asarray((genomes == genomes[..., :1]).all(axis=(-2, -1)))


def genome_bytes(genomes: Words) -> list[bytes]:
    """Return the bytes of each individual of a (words, individuals) array, for use as a key."""
    keys: list[bytes] = np.frombuffer(genomes.T.tobytes(), (np.void, 8 * len(genomes))).tolist()
    return keys

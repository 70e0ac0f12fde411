"""A genotype is an index into a table of all 2^l binary strings, with locus 0 as the highest bit."""

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.genome_text import genome_texts
from maxent_eda.core.errors import InputError

MAX_LOCI = 22


def check_loci(loci: int, limit: int = MAX_LOCI, subject: str = "dynamics") -> None:
    """Raise InputError if there are over `limit` loci. The message names `subject` as what is limited."""
    if loci > limit:
        raise InputError(
            f"{subject} follows all 2^n genotypes, so n is limited to {limit}, but the problem has "
            f"n = {loci}. Use a smaller problem, such as --set problem.n=8"
        )


def loci_of(table: Array) -> int:
    """Return l for a table whose last axis has 2^l entries, and raise InputError for any other size."""
    size = table.shape[-1] if table.ndim else 0
    if size < 2 or size & (size - 1):
        raise InputError(f"a table over genotypes has 2, 4, 8, ... entries, not {size}")
    return int(size).bit_length() - 1


def to_bits(genotypes: Ints, loci: int) -> Array:
    """Return the 0/1 values of each genotype, along a new last axis of length `loci`."""
    octets = genotypes.astype(">u4")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1)[..., 32 - loci :]


def from_packed(genomes: Words, loci: int) -> Ints:
    """Return the genotypes, (..., individuals), of packed genomes of shape (..., words, individuals)."""
    genotypes: Ints = unpack(genomes, loci) @ (1 << np.arange(loci - 1, -1, -1))
    return genotypes


def genotype_names(genotypes: Array, loci: int) -> Array:
    """Return the name of each genotype, such as `0b0110`, as an array of bytes."""
    return genome_texts(pack(to_bits(genotypes, loci)).T, np.array([loci]))


def genotype_name(genotype: int, loci: int) -> str:
    return str(genotype_names(np.array([genotype]), loci)[0].decode())


def swap_loci(tables: Array, first: int, second: int) -> Array:
    """Return tables over genotypes (the last axis) in which the loci `first` and `second` have changed
    places.
    """
    by_locus = tables.reshape(-1, *[2] * loci_of(tables))
    return by_locus.swapaxes(1 + first, 1 + second).reshape(tables.shape)

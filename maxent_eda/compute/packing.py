"""These kernels pack and unpack a user's numbers, where a call for each string must be cheap."""

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import letter_at


@kernel
def pack_checked(letters: Array, sizes: Ints, width: int, genomes: Words) -> bool:
    """Pack `letters` into `genomes`, (1, words, individuals), and return whether all are valid.

    `letters` is (individuals, n), or (n,) for one. `sizes` has the number of letters of each locus, and each
    locus takes `width` bits.
    """
    rows = letters.reshape(genomes.shape[2], len(sizes))
    per_word = 64 // width
    is_valid = True
    for i in range(len(rows)):
        for word in range(genomes.shape[1]):
            part = rows[i, word * per_word : (word + 1) * per_word]
            limits = sizes[word * per_word : (word + 1) * per_word]
            packed = np.uint64(0)
            for place in range(len(part)):
                letter = np.int64(part[place])
                is_valid &= (letter == part[place]) & (letter >= 0) & (letter < limits[place])
                packed |= np.uint64(letter) << np.uint64(place * width)
            genomes[0, word, i] = packed
    return is_valid


@kernel
def unpack_into(genomes: Words, width: int, letters: Ints) -> None:
    """Fill `letters`, (individuals, n), from `genomes`, (individuals, words). A locus has `width` bits."""
    for i in range(len(letters)):
        for locus in range(letters.shape[1]):
            letters[i, locus] = letter_at(genomes[i], locus, width)

"""This module measures how diverse a batch is, for `record: [entropy]`."""

from functools import reduce

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.space import Space


def entropy_per_locus(genomes: Words, space: Space) -> Floats:
    """Return for each trial the entropy of a locus's letters in its batch, in bits, averaged over the loci.

    `genomes` has the shape (trials, words, individuals).
    """
    from scipy.special import entr

    rows = space.unpack(genomes)
    shares = (
        (rows == letter).sum(axis=1, dtype=np.int32) / rows.shape[1] for letter in range(space.sizes.max())
    )
    bits: Floats = reduce(np.add, map(entr, shares)).mean(axis=1) / np.log(2)
    return bits

"""A step can keep this population, in which one child at a time replaces the worst member."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.space import Space


class Members(NamedTuple):
    """All but `genomes` are in the order of a heap, with the worst member first; of equals, the oldest."""

    genomes: Words  # a row for each member
    rows: Ints  # each member's row of `genomes`
    fitness: Floats
    births: Ints

    @classmethod
    def vacant(cls, space: Space, size: int) -> Self:
        genomes = np.zeros((size, space.words), np.uint64)
        return cls(genomes, np.arange(size), np.full(size, -np.inf), np.zeros(size, np.int64))


@subroutine
def replace_worst(members: Members, genome: Words, value: Any, birth: Any) -> None:
    """Replace the worst member, or the oldest of the worst, by a genome whose fitness is `value`.

    `genome` is packed, (words,), and is copied. `members` changes in place, and stays a heap with the worst
    first. It does not check that the genome is better. `birth` dates the newcomer: it must be positive, and
    rise from call to call.
    """
    genomes, rows, fitness, births = members
    row = rows[0]
    copy_genome(genome, genomes[row])
    place = 0
    while 2 * place + 1 < len(rows):
        left = 2 * place + 1
        right = min(left + 1, len(rows) - 1)
        lower = right if (fitness[right], births[right]) < (fitness[left], births[left]) else left
        if fitness[lower] > value:
            break
        rows[place] = rows[lower]
        fitness[place] = fitness[lower]
        births[place] = births[lower]
        place = lower
    rows[place] = row
    fitness[place] = value
    births[place] = birth

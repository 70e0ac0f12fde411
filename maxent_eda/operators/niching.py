"""Restricted tournaments keep niches in a population.

See Harik, Finding Multimodal Solutions Using Restricted Tournament Selection.
"""

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.simd import count_ones
from maxent_eda.compute.streams import below, draw, skip
from maxent_eda.compute.turns import Poll, turns


def replace_nearest(
    genomes: Words,
    fitness: Floats,
    children: Words,
    values: Floats,
    *,
    window: int,
    stream: Words,
    poll: Poll,
) -> None:
    """Let each child in turn replace the nearest of `window` distinct random members, if it is fitter.

    `genomes` and `fitness` are the members of one trial, and change in place. `values` is the children's
    fitness. Both sets of genomes are (words, individuals). `poll` is called now and then, and may raise.
    Nearness is the number of bits that differ. `stream` holds one random state, and advances. `window` must
    be from 1 to the number of members.
    """
    members = np.arange(len(fitness))
    for some in turns(len(values), 8 * window * len(genomes), poll):
        rows = np.ascontiguousarray(children[:, some].T)
        _compete(genomes, fitness, rows, values[some], window, members, stream)


@kernel
def _compete(
    genomes: Words, fitness: Floats, rows: Words, values: Floats, window: int, members: Ints, stream: Words
) -> None:
    """Let each child in turn replace the nearest of `window` distinct random members, if it is fitter.

    `genomes`, (words, members), and `fitness` change in place. The children are `rows`, (children, words),
    and their fitness is `values`. `members` holds all members' numbers in any order, and is shuffled.
    Nearness is the number of bits that differ. `stream` advances.
    """
    for child in range(len(rows)):
        state = stream[0]
        nearest = u64(0)
        least = 64 * len(genomes) + 1
        for place in range(u64(window)):
            other = place + below(draw(state, place), u64(len(members)) - place)
            member = u64(members[other])
            members[other] = members[place]
            members[place] = member
            distance = 0
            for word in range(len(genomes)):
                distance += count_ones(genomes[word, member] ^ rows[child, word])
            if distance < least:
                nearest = member
                least = distance
        stream[0] = skip(state, window)
        if values[child] > fitness[nearest]:
            fitness[nearest] = values[child]
            copy_genome(rows[child], genomes[:, nearest])

"""Restricted tournaments: Harik, Finding Multimodal Solutions Using Restricted Tournament Selection."""

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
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
    """Each child in turn replaces the nearest of `window` distinct random members, if it is better.

    Genomes are one trial's, (words, individuals).
    """
    members = np.arange(len(fitness))
    for some in turns(len(values), 8 * window * len(genomes), poll):
        rows = np.ascontiguousarray(children[:, some].T)
        _compete(genomes, fitness, rows, values[some], window, members, stream)


@kernel
def _compete(
    genomes: Words, fitness: Floats, rows: Words, values: Floats, window: int, members: Ints, stream: Words
) -> None:
    for child in range(len(rows)):
        state, nearest, least = stream[0], u64(0), 64 * len(genomes) + 1
        for place in range(u64(window)):
            other = place + below(draw(state, place), u64(len(members)) - place)
            member, distance = u64(members[other]), 0
            members[other], members[place] = members[place], member
            for word in range(len(genomes)):
                distance += count_ones(genomes[word, member] ^ rows[child, word])
            if distance < least:
                nearest, least = member, distance
        stream[0] = skip(state, window)
        if values[child] > fitness[nearest]:
            fitness[nearest] = values[child]
            for word in range(len(genomes)):
                genomes[word, nearest] = rows[child, word]

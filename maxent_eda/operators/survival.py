"""Who makes up the next population: `survival: plus`, and `unique`."""

from collections.abc import Callable

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.hashing import register
from maxent_eda.compute.kernel import kernel
from maxent_eda.operators.ranking import threshold
from maxent_eda.operators.selection import copy_members

MAX_DRAWS_PER_CHILD = 32  # on average; a converged population or a tiny space may have nothing new to give


def best_of(genomes: Words, fitness: Floats, size: int) -> tuple[Words, Floats]:
    """The `size` fittest of each trial. Of those who tie for the last places, the earlier stay."""
    trials, words, count = genomes.shape
    size = min(size, count)
    kept = np.empty((trials, words, size), np.uint64), np.empty((trials, size))
    _keep_best(genomes, fitness, np.empty(count), np.empty(size + 1, np.uint64), *kept)
    return kept


def plus_survivors(
    parents: tuple[Words, Floats] | None, genomes: Words, fitness: Floats, size: int
) -> tuple[Words, Floats]:
    """The best of parents and children. Children win ties, which lets the population cross plateaus."""
    if parents is not None:
        genomes = np.concatenate([genomes, parents[0]], axis=2)
        fitness = np.concatenate([fitness, parents[1]], axis=1)
    return best_of(genomes, fitness, size)


def unique_children(breed: Callable[[], Words], streams: Words, population: Words, count: int) -> Words:
    """`count` children that differ from the population and from each other, as far as redrawing can."""
    trials, words, parents = population.shape
    known = np.concatenate([population, np.empty((trials, words, count), np.uint64)], axis=2)
    slots = np.full((trials, 1 << (4 * (parents + count)).bit_length()), -1, np.int32)
    filled = np.zeros(trials, np.int64)
    for attempt in range(MAX_DRAWS_PER_CHILD):
        before = streams.copy()
        if not _admit(breed(), known, slots, filled, attempt == MAX_DRAWS_PER_CHILD - 1, before, streams):
            break
    return np.ascontiguousarray(known[:, :, parents:])


@kernel
def _keep_best(
    genomes: Words, fitness: Floats, scratch: Floats, members: Words, kept: Words, kept_fitness: Floats
) -> None:
    size = kept.shape[2]
    for trial in range(len(genomes)):
        last, better, _ = threshold(fitness, trial, size, scratch)
        filled, places_for_ties = u64(0), size - better
        for i in range(fitness.shape[1]):
            members[filled], ties = i, fitness[trial, i] == last
            filled += u64((fitness[trial, i] > last) | ties & (places_for_ties > 0))
            places_for_ties -= ties
        for i in range(size):
            kept_fitness[trial, i] = fitness[trial, members[i]]
        copy_members(genomes, trial, members, filled, kept)


@kernel
def _admit(
    candidates: Words, known: Words, slots: Ints, filled: Ints, last_try: bool, before: Words, streams: Words
) -> bool:
    """Returns whether some trial still lacks children."""
    count, size, lacks = candidates.shape[2], known.shape[2], False
    for trial in range(len(known)):
        rows, own_slots, column = known[trial].T, slots[trial], filled[trial]
        if column == size:
            streams[trial] = before[trial]  # A trial must not feel how long the others in its batch take.
        while column < size - count:  # the parents
            register(rows, u64(column), own_slots)
            column += 1
        for candidate in range(count):
            if column == size:
                break
            for word in range(known.shape[1]):
                rows[u64(column), word] = candidates[trial, word, candidate]
            no_more_to_spare = last_try and count - candidate <= size - column
            column += register(rows, u64(column), own_slots) or no_more_to_spare
        filled[trial] = column
        lacks |= column < size
    return lacks

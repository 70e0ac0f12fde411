"""Decide who makes up the next population, under `survival: plus` and `unique`."""

from collections.abc import Callable

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.hashing import register
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load
from maxent_eda.operators.ranking import LANES, RankScratch, add_members, copy_members, threshold

MAX_DRAWS_PER_CHILD = 32  # on average; a converged population or a tiny space may have nothing new to give


def plus_survivors(
    parents: tuple[Words, Floats] | None, genomes: Words, fitness: Floats, size: int
) -> tuple[Words, Floats]:
    """Return the genomes and fitness of the `size` fittest among each trial's children and parents.

    `genomes`, (trials, words, individuals), and `fitness`, (trials, individuals), are the children's.
    `parents` is such a pair too, or None. The survivors keep their order, children first, and the earlier win
    ties, which lets the population cross plateaus. If there are fewer than `size`, all survive.
    """
    if parents is not None:
        genomes = np.concatenate([genomes, parents[0]], axis=2)
        fitness = np.concatenate([fitness, parents[1]], axis=1)
    trials, words, count = genomes.shape
    size = min(size, count)
    survivors = np.empty((trials, words, size), np.uint64), np.empty((trials, size))
    _keep_best(genomes, fitness, RankScratch.of(count), *survivors)
    return survivors


def unique_children(breed: Callable[[], Words], streams: Words, population: Words, count: int) -> Words:
    """Return `count` children per trial that differ from `population` and from each other, where possible.

    `breed()` must give (trials, words, count) children. It is called again until there are enough, and the
    last of MAX_DRAWS_PER_CHILD calls fills any places that are left with duplicates. `streams` must be the
    array of random states, one for each trial, that `breed` advances: a trial that has enough gets its state
    put back. `population` is (trials, words, parents), and the result is (trials, words, count).
    """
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
    genomes: Words, fitness: Floats, scratch: RankScratch, kept: Words, kept_fitness: Floats
) -> None:
    """Fill `kept`, (trials, words, size), and `kept_fitness` with each trial's fittest, in their old order.

    `genomes` is (trials, words, individuals), `fitness` is (trials, individuals), and `kept_fitness` is
    (trials, size), where size is at most the individuals. The earlier win ties.
    """
    count = fitness.shape[1]
    size = kept.shape[2]
    for trial in range(len(genomes)):
        last, better, _ = threshold(fitness[trial], size, scratch)
        ties = np.int64(0)
        for first in range(0, count, LANES):
            ties = add_members(scratch, ties, first, load(scratch.fitness, first, LANES) == last)
        for tie in range(size - better, ties):  # No place is left for these.
            scratch.fitness[scratch.members[tie]] = np.nan
        filled = np.int64(0)
        for first in range(0, count, LANES):
            filled = add_members(scratch, filled, first, load(scratch.fitness, first, LANES) >= last)
        for i in range(size):
            kept_fitness[trial, i] = fitness[trial, scratch.members[i]]
        copy_members(genomes, trial, scratch.members, size, kept)


@kernel
def _admit(
    candidates: Words, known: Words, slots: Ints, filled: Ints, last_try: bool, before: Words, streams: Words
) -> bool:
    """Append each trial's new `candidates` to `known`, and return whether some trial still lacks children.

    `candidates` is (trials, words, children), and one is new if `known` lacks it. `known`,
    (trials, words, parents + children), must begin with the parents. `slots`, (trials, a power of 2 above the
    columns of `known`), has each trial's hash table of its first `filled[trial]` columns. They start as -1
    and 0, and are both updated. On the `last_try`, duplicates fill the places that would stay empty. `before`
    is the trials' random states before the candidates were bred, and a trial that was full already gets its
    own back in `streams`.
    """
    count = candidates.shape[2]
    size = known.shape[2]
    lacks = False
    for trial in range(len(known)):
        rows = known[trial].T
        own_slots = slots[trial]
        column = filled[trial]
        if column == size:
            streams[trial] = before[trial]  # A trial must not feel how long the others in its batch take.
        while column < size - count:  # The first call enters the parents.
            register(rows, u64(column), own_slots)
            column += 1
        for candidate in range(count):
            if column == size:
                break
            for word in range(known.shape[1]):
                rows[u64(column), word] = candidates[trial, word, candidate]
            no_more_to_spare = last_try and count - candidate <= size - column
            if register(rows, u64(column), own_slots) or no_more_to_spare:
                column += 1
        filled[trial] = column
        lacks |= column < size
    return lacks

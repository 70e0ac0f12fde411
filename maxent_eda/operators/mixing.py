"""A step can call this optimal mixing (Thierens and Bosman, Optimal Mixing Evolutionary Algorithms).

For each cluster of loci in turn, the candidate takes a donor's values there, and keeps them unless it is
worse.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import below, next_bits
from maxent_eda.engine.candidate import Candidate, assign, evaluate, fitness, keep, set_word

_NEXT_CLUSTER, _IS_CHANGED = range(2)  # the entries of `progress`


class Mixing(NamedTuple):
    fitness: Floats  # one value: that of `candidate.kept`, which lacks the change that is being tried
    progress: Ints

    @classmethod
    def new(cls) -> Self:
        return cls(np.zeros(1), np.zeros(2, np.int64))


class Donors(NamedTuple):
    strings: Words  # (strings, words)
    rows: Array  # the rows that may donate, which mixing reorders
    tries: int  # how many of them may be tried for a cluster, until one differs there


@subroutine
def start_mixing(mixing: Mixing, candidate: Candidate, value: Any) -> None:
    """Prepare to `mix` the candidate, whose fitness is `value`."""
    keep(candidate, candidate.genome)
    mixing.fitness[0] = value
    mixing.progress[_NEXT_CLUSTER] = 0


@subroutine
def mix(mixing: Mixing, candidate: Candidate, clusters: Words, donors: Donors, stream: Words) -> bool:
    """For each cluster in turn, copy a random donor's loci into the candidate, and undo that if it is worse.

    `clusters`, (clusters, words), has a packed mask of loci in each row. For each, up to `donors.tries`
    donors are drawn with the one random state in `stream`, and it is skipped if none differs there. Each
    change is evaluated. Call `start_mixing` first. Return True when all are done, with the fitness in
    `mixing.fitness[0]`. Return False when `evaluate` refuses, because the trial must pause or wait for a
    value; the next call goes on.
    """
    cluster = mixing.progress[_NEXT_CLUSTER]
    is_changed = mixing.progress[_IS_CHANGED]
    kept = candidate.kept
    while True:
        if is_changed:
            if not evaluate(candidate):
                break
            if fitness(candidate) >= mixing.fitness[0]:
                mixing.fitness[0] = fitness(candidate)
                keep(candidate, candidate.genome)
            else:
                assign(candidate, kept)
        is_changed = 0
        if cluster == len(clusters):
            break
        mask = clusters[u64(cluster)]
        cluster += 1
        donor = _differing_donor(kept, mask, donors, stream)
        if donor >= 0:
            values = donors.strings[u64(donor)]
            for word in range(len(kept)):
                set_word(candidate, word, (kept[word] & ~mask[word]) | (values[word] & mask[word]))
            is_changed = 1
    mixing.progress[_NEXT_CLUSTER] = cluster
    mixing.progress[_IS_CHANGED] = is_changed
    return not is_changed


@subroutine
def _differing_donor(genome: Words, mask: Words, donors: Donors, stream: Words) -> Any:
    """Return the row in `donors.strings` of a random donor that differs from the genome within the mask.

    `genome` and `mask` are packed, (words,). Return -1 if none of `donors.tries` distinct donors differs. It
    reorders `donors.rows`, and advances `stream`.
    """
    for tried in range(donors.tries):
        pick = u64(tried) + below(next_bits(stream), len(donors.rows) - tried)
        donor = donors.rows[pick]
        donors.rows[pick] = donors.rows[tried]
        donors.rows[tried] = donor
        differences = u64(0)
        for word in range(len(genome)):
            differences |= (genome[word] ^ donors.strings[u64(donor), word]) & mask[word]
        if differences:
            return np.int64(donor)
    return -1

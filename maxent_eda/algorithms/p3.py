"""P3 follows Goldman and Punch, Parameter-less Population Pyramid.

A random string climbs to a local optimum, and then rises through the levels. It mixes with each level's
members by that level's linkage tree, and joins the next level if that made it better.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.hashing import register
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import shuffle
from maxent_eda.engine.candidate import Candidate
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.models.linkage import (
    Clustering,
    build_tree,
    count_pairs,
    entropy_terms,
    new_pair_counts,
    tree_bytes,
)
from maxent_eda.operators.local_search import Climb, climb_from_random
from maxent_eda.operators.mixing import Donors, Mixing, mix, start_mixing

_LEVEL, _STRINGS, _LEVELS = range(3)  # the entries of `progress`
_MEMBERS, _CLUSTERS = range(2)  # the columns of `counts`
_CLIMBING = -1  # the level of a candidate that has not reached a local optimum yet
_FIRST_STRINGS = 256
_LEVELS_AT_ONCE = 8
_USUAL_LEVELS = 24


class P3Settings(AlgorithmSettings):
    type: Literal["p3"] = "p3"

    is_binary: ClassVar[bool] = False

    def start(self, start: Start) -> Search:
        return P3(start)

    def trial_bytes(self, space: Space) -> int:
        return _USUAL_LEVELS * tree_bytes(space)


class Levels(NamedTuple):
    """Each array has a row for each level, and for some that are still empty."""

    counts: Ints  # how many members and clusters it has
    members: Array  # rows of `strings`
    together: Array  # see `new_pair_counts`
    clusters: Words  # masks, smallest first


class Pyramid(NamedTuple):
    stream: Words
    progress: Ints  # the level that the candidate mixes with; the numbers of strings and levels
    fitness_before: Floats  # one value: the candidate's fitness on reaching that level
    strings: Words  # every member of any level, once
    slots: Ints  # their hash table
    levels: Levels
    climb: Climb
    mixing: Mixing
    clustering: Clustering
    terms: Floats  # see `entropy_terms`
    order: Ints  # room to sort the clusters of a tree


@kernel
def _rise(pyramid: Pyramid, candidate: Candidate) -> bool:
    """Run P3: climb from a random string, mix it with each level in turn, add it to the pyramid, and repeat.

    Return True when the pyramid needs room for more strings or levels. Return False when `evaluate` refuses,
    because the trial must pause or wait for a value. The next call goes on in either case.
    """
    progress = pyramid.progress
    levels = pyramid.levels
    while progress[_STRINGS] < len(pyramid.strings) and progress[_LEVELS] < len(levels.counts):
        level = progress[_LEVEL]
        if level == _CLIMBING:
            if not climb_from_random(pyramid.climb, candidate, pyramid.stream):
                return False
            value = pyramid.climb.fitness[0]
        else:
            members = levels.counts[level, _MEMBERS]
            donors = Donors(pyramid.strings, levels.members[level, :members], members)
            clusters = levels.clusters[level, : levels.counts[level, _CLUSTERS]]
            if not mix(pyramid.mixing, candidate, clusters, donors, pyramid.stream):
                return False
            value = pyramid.mixing.fitness[0]
        if level == _CLIMBING or value > pyramid.fitness_before[0]:
            _join_if_new(pyramid, candidate, level + 1)
        progress[_LEVEL] = level + 1 if level + 1 < progress[_LEVELS] else _CLIMBING
        pyramid.fitness_before[0] = value
        start_mixing(pyramid.mixing, candidate, value)
    return True


@subroutine
def _join_if_new(pyramid: Pyramid, candidate: Candidate, level: Any) -> None:
    """Add the candidate to this level and rebuild its linkage tree, unless some level has it already.

    `level` counts from 0, and may be one above the highest so far. The pyramid must have room for one more
    string, and for that level. The tree's clusters replace those by which the level mixes.
    """
    levels = pyramid.levels
    row = pyramid.progress[_STRINGS]
    copy_genome(candidate.genome, pyramid.strings[row])
    if not register(pyramid.strings, row, pyramid.slots):
        return
    levels.members[level, levels.counts[level, _MEMBERS]] = row
    levels.counts[level, _MEMBERS] += 1
    pyramid.progress[_STRINGS] += 1
    pyramid.progress[_LEVELS] = max(pyramid.progress[_LEVELS], level + 1)
    count_pairs(pyramid.clustering, levels.together[level], candidate.bits)
    build_tree(
        pyramid.clustering,
        levels.together[level],
        pyramid.terms,
        levels.counts[level, _MEMBERS],
        pyramid.stream,
    )
    levels.counts[level, _CLUSTERS] = _smallest_first(pyramid, levels.clusters[level])


@subroutine
def _smallest_first(pyramid: Pyramid, clusters: Words) -> Any:
    """Copy the masks of the latest tree's useful clusters to the rows of `clusters`, and return their number.

    The tree is `pyramid.clustering`, and `clusters` must have the shape of its `masks`. Its root is left out,
    and so are clusters that were joined at distance 0. The smallest come first, and those of one size are in
    a random order, for which `pyramid.stream` advances.
    """
    sizes = pyramid.clustering.sizes
    starts = pyramid.clustering.chain  # It is free now, so this counting sort uses it.
    for size in range(len(starts)):
        starts[size] = 0
    count = 0
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            pyramid.order[count] = cluster
            count += 1
            starts[sizes[cluster]] += 1
    shuffle(pyramid.order, count, pyramid.stream)
    for size in range(1, len(starts)):
        starts[size] += starts[size - 1]
    for cluster in pyramid.order[:count]:
        copy_genome(pyramid.clustering.masks[cluster], clusters[u64(starts[sizes[cluster] - 1])])
        starts[sizes[cluster] - 1] += 1
    return count


@kernel
def _register_all(strings: Words, slots: Ints) -> None:
    for row in range(len(strings)):
        register(strings, row, slots)


class P3(SequentialSearch):
    step = _rise

    def new_state(self, stream: Words) -> Pyramid:
        """Return an empty pyramid for one trial. `stream` holds the trial's one random state."""
        clustering = Clustering.new(self.space)
        return Pyramid(
            stream=stream,
            progress=np.array([_CLIMBING, 0, 0]),
            fitness_before=np.zeros(1),
            strings=np.zeros((_FIRST_STRINGS, self.space.words), np.uint64),
            slots=np.full(4 * _FIRST_STRINGS, -1),
            levels=Levels(
                counts=np.zeros((_LEVELS_AT_ONCE, 2), np.int64),
                members=np.zeros((_LEVELS_AT_ONCE, _FIRST_STRINGS), np.int32),
                together=new_pair_counts(self.space, _LEVELS_AT_ONCE),
                clusters=np.zeros((_LEVELS_AT_ONCE, *clustering.masks.shape), np.uint64),
            ),
            climb=Climb.new(self.space),
            mixing=Mixing.new(),
            clustering=clustering,
            terms=entropy_terms(_FIRST_STRINGS),
            order=np.zeros(len(clustering.masks), np.int64),
        )

    def renew(self, row: int, state: Pyramid) -> Pyramid:
        """Return the pyramid with room for more levels if they have run out, or else for more strings.

        It is called when `_rise` has filled the pyramid `state`, whose contents are all kept. `row` is not
        used.
        """
        levels = state.levels
        if state.progress[_LEVELS] == len(levels.counts):
            return state._replace(
                levels=Levels(*(grown(part, len(part) + _LEVELS_AT_ONCE) for part in levels))
            )
        room = 2 * len(state.strings)
        slots = np.full(4 * room, -1)
        _register_all(state.strings, slots)
        return state._replace(
            strings=grown(state.strings, room),
            slots=slots,
            levels=levels._replace(members=grown(levels.members, room, axis=1)),
            terms=entropy_terms(room),
        )

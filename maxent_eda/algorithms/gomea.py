"""GOMEA with a linkage tree, or LTGA, follows Thierens and Bosman, Optimal Mixing Evolutionary Algorithms.

In each generation every member is mixed with the others, by a tree of the winners of binary tournaments.
"""

from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import field_validator

from maxent_eda.algorithms.base import DoublingSettings
from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.bits import copy_genome, genome_bytes
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams, shuffle
from maxent_eda.compute.turns import turns
from maxent_eda.engine.candidate import Candidate, assign, evaluate, fitness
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
from maxent_eda.operators.doubling import Doubling
from maxent_eda.operators.mixing import Donors, Mixing, mix, start_mixing
from maxent_eda.operators.uniform import random_genomes

_MEMBER, _HAS_BEGUN = range(2)  # the entries of `progress`


class GOMEASettings(DoublingSettings):
    type: Literal["gomea", "ltga"] = "gomea"

    revision: ClassVar[int] = 2
    is_binary: ClassVar[bool] = False

    @field_validator("type")
    @classmethod
    def _has_one_name(cls, name: str) -> str:
        return "gomea"

    def start(self, start: Start) -> Search:
        return GOMEA(self, start)

    def trial_bytes(self, space: Space) -> int:
        return 2 * tree_bytes(space) + (self.population or 0) * (space.n + 16 * space.words + 150)


class Generation(NamedTuple):
    stream: Words
    parents: Donors
    children: Words
    fitness: Floats  # of each parent until it is mixed, and then of its child; NaN before it is evaluated
    clusters: Words  # masks, the last to be joined first
    mixing: Mixing
    progress: Ints  # the member whose turn it is, and 1 once the candidate holds it


@kernel
def _breed(generation: Generation, candidate: Candidate) -> bool:
    """Make a child of each parent in turn by optimal mixing, and record it and its fitness in `generation`.

    Mixing copies a random parent's letters into each of `generation.clusters` in turn, and undoes what
    makes the child worse. The child goes into `generation.children`, and its fitness overwrites the parent's.
    A parent whose fitness is NaN is only evaluated and copied. Return True when all are done. Return False
    when `evaluate` refuses, because the trial must pause or wait for a value; the next call then goes on.
    """
    stream, parents, children, values, clusters, mixing, progress = generation
    while progress[_MEMBER] < len(values):
        member = progress[_MEMBER]
        if not progress[_HAS_BEGUN]:
            assign(candidate, parents.strings[member])
            start_mixing(mixing, candidate, values[member])
            progress[_HAS_BEGUN] = 1
        if np.isnan(values[member]):
            if not evaluate(candidate):
                return False
            values[member] = fitness(candidate)
        elif mix(mixing, candidate, clusters, parents, stream):
            values[member] = mixing.fitness[0]
        else:
            return False
        copy_genome(candidate.genome, children[member])
        progress[_MEMBER] = member + 1
        progress[_HAS_BEGUN] = 0
    return True


@kernel
def _tree_of_winners(
    generation: Generation,
    letters: Array,
    work: Clustering,
    together: Array,
    terms: Floats,
    first_pair: int,
    end_pair: int,
) -> None:
    """Count the winners of binary tournaments in `together`, and after the last build their linkage tree.

    The parents of `generation` form parents // 2 pairs, and this call takes those from `first_pair` to just
    before `end_pair`. The call that starts at 0 pairs them at random, and the one that reaches the last pair
    builds the tree in `work`. `together`, from `new_pair_counts`, counts letters at pairs of loci, and must
    be zeroed before the first call. `letters` is the parents unpacked, (parents, n), and `terms` is
    `entropy_terms(parents)`.
    """
    rows = generation.parents.rows
    pairs = len(rows) // 2
    if first_pair == 0:
        shuffle(rows, len(rows), generation.stream)
    for pair in range(first_pair, min(end_pair, pairs)):
        one = rows[2 * pair]
        other = rows[2 * pair + 1]
        count_pairs(
            work, together, letters[other if generation.fitness[other] > generation.fitness[one] else one]
        )
    if end_pair >= pairs:
        build_tree(work, together, terms, pairs, generation.stream)


class Population:
    def __init__(self, space: Space, first_stream: Words, size: int) -> None:
        self.strings: Words = np.ascontiguousarray(random_genomes(first_stream, space, size)[0].T)
        self.fitness: Floats = np.full(size, np.nan)
        self.before: Words | None = None  # the strings before its last mixing

    @property
    def has_converged(self) -> bool:
        """Whether the last mixing left the set of strings as it was."""
        return self.before is not None and (
            set(genome_bytes(self.before.T)) == set(genome_bytes(self.strings.T))
        )


class GOMEA(SequentialSearch):
    step = _breed

    def __init__(self, settings: GOMEASettings, start: Start) -> None:
        super().__init__(start)
        firsts = new_streams(start.seed, Purpose.FIRST_POPULATION, start.trials)[:, np.newaxis]
        self.schemes = [
            Doubling(partial(Population, start.space, first), settings.population) for first in firsts
        ]
        self.may_end = settings.may_converge and not (settings.restart or start.never_ends)
        self.work = Clustering.new(self.space)
        self.together = new_pair_counts(self.space)
        self.poll = start.poll

    def new_state(self, stream: Words) -> Generation:
        """Return a generation of no members, so that `renew` makes the first."""
        nobody = self.work.masks[:0]
        donors = Donors(nobody, np.arange(0, dtype=np.int32), 1)
        return Generation(stream, donors, nobody, np.empty(0), nobody, Mixing.new(), np.zeros(2, np.int64))

    def renew(self, row: int, state: Generation) -> Generation | None:
        """Return the next generation of trial `row`, after the finished `state`, with a new linkage tree.

        Without a fixed size, populations of doubling size take turns, and the generation is of the one whose
        turn it is. A new random population is only evaluated, and gets no tree. Return None if a population
        of fixed size has converged and may not restart.
        """
        if self.may_end and self.schemes[row].has_converged:
            return None
        run = self.schemes[row].next_run()
        parents = run.strings
        size = len(parents)
        run.strings = np.empty_like(parents)
        state.progress[_MEMBER] = 0
        state = state._replace(
            parents=Donors(parents, np.arange(size, dtype=np.int32), 1),
            children=run.strings,
            fitness=run.fitness,
        )
        if np.isnan(run.fitness[0]):
            return state
        run.before = parents
        self.together[:] = 0
        self.work.loci.sort()  # A trial must not feel the order in which another left them.
        letters = np.ascontiguousarray(self.space.unpack(parents.T))
        for some in turns(size // 2, self.space.n**2, self.poll):
            _tree_of_winners(
                state, letters, self.work, self.together, entropy_terms(size), some.start, some.stop
            )
        return state._replace(clusters=self.work.masks[np.flatnonzero(self.work.sizes)[::-1]])

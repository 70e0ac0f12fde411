"""First-improvement hill climbing, for use inside a step.

A neighbour has another letter at one locus. At a limit of `ones`, swaps stand in for forbidden flips.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.space import Space
from maxent_eda.engine.candidate import (
    Candidate,
    evaluate,
    fitness,
    randomise,
    was_replaced,
)
from maxent_eda.engine.limit import ones_in
from maxent_eda.engine.rules import allows, is_limited, letter_width
from maxent_eda.operators.moves import list_neighbours, make_move

_TURN, _GAP, _UNTRIED, _HAS_MOVED = range(4)  # the entries of `progress`


class Climb(NamedTuple):
    moves: Ints  # in the order in which they are tried, round and round
    # The place in `moves`; how far on from it a swap's other half is, or 0; how many neighbours may still
    # help; and whether the candidate is one of them.
    progress: Ints
    height: Floats  # one value: the fitness without that move

    @classmethod
    def new(cls, space: Space) -> Self:
        return cls(np.arange(space.neighbours), np.zeros(4, np.int64), np.zeros(1))


@subroutine
def climb_from_random(climb: Climb, candidate: Candidate, stream: Words) -> bool:
    """True when the candidate is a local optimum, worth `climb.height[0]`. The next call starts anew.

    False when the step must return. The next call then goes on.
    """
    moves, progress, height = climb.moves, climb.progress, climb.height[0]
    turn, gap, untried, has_moved = progress[_TURN], progress[_GAP], progress[_UNTRIED], progress[_HAS_MOVED]
    if untried == 0:
        gap, untried, has_moved = 0, 1, 0
        # Flips suit any string. Other moves are listed once it is known.
        if letter_width(candidate.rules) == 1:
            list_neighbours(moves, candidate, stream)
        randomise(candidate, stream)
    while untried and evaluate(candidate):
        if not has_moved or fitness(candidate) > height:
            if was_replaced(candidate) or not has_moved:
                has_moved = 0
                if letter_width(candidate.rules) > 1:
                    list_neighbours(moves, candidate, stream)
            # The last neighbour would undo this move, which is known not to help.
            height, untried = fitness(candidate), _count_neighbours(moves, candidate) - has_moved
        else:
            _move(moves, candidate, turn, gap)
            untried -= 1
        if untried:
            if is_limited(candidate.rules):
                turn, gap = _next_allowed(moves, candidate, turn, gap)
            else:
                turn = turn + 1 if turn + 1 < len(moves) else 0
            _move(moves, candidate, turn, gap)
            has_moved = 1
    progress[_TURN], progress[_GAP], progress[_UNTRIED], progress[_HAS_MOVED] = turn, gap, untried, has_moved
    climb.height[0] = height
    return bool(untried == 0)


@subroutine
def _move(moves: Ints, candidate: Candidate, turn: Any, gap: Any) -> None:
    """A second call undoes it."""
    make_move(candidate, moves, turn)
    if is_limited(candidate.rules) and gap:
        make_move(candidate, moves, (turn + gap) % len(moves))


@subroutine
def _count_neighbours(moves: Ints, candidate: Candidate) -> Any:
    if not is_limited(candidate.rules):
        return len(moves)
    ones = ones_in(candidate.genome)
    zeros = len(moves) - ones
    may_fall = allows(candidate.rules, ones - 1)
    may_rise = allows(candidate.rules, ones + 1)
    return ones * may_fall + zeros * may_rise + (0 if may_fall and may_rise else ones * zeros)


@subroutine
def _next_allowed(loci: Ints, candidate: Candidate, turn: Any, gap: Any) -> Any:
    """A round of flips, and at a limit a round of swaps for each gap up to half the ring of `loci`."""
    n, ones, rules = len(loci), ones_in(candidate.genome), candidate.rules
    widest = 0 if allows(rules, ones - 1) and allows(rules, ones + 1) else n // 2
    while True:
        turn += 1
        if turn == n:
            turn, gap = 0, gap + 1
        if gap > widest:
            gap = 0
        bit = candidate.bits[u64(loci[u64(turn)])]
        if gap == 0:
            if allows(rules, ones + 1 - 2 * bit):
                return turn, gap
        elif 2 * gap < n or turn < gap:  # Opposite loci would meet twice.
            other = turn + gap if turn + gap < n else turn + gap - n
            if bit != candidate.bits[u64(loci[u64(other)])]:
                return turn, gap

"""A step can call this first-improvement hill climber.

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
    moves: Ints  # all moves, in the order in which they are tried, round and round
    # The place in `moves`; how far on from it a swap's other half is, or 0; how many neighbours may still
    # help; and 1 if the candidate is one of them.
    progress: Ints
    fitness: Floats  # one value: the fitness without the move that is being tried

    @classmethod
    def new(cls, space: Space) -> Self:
        return cls(np.arange(space.neighbours), np.zeros(4, np.int64), np.zeros(1))


@subroutine
def climb_from_random(climb: Climb, candidate: Candidate, stream: Words) -> bool:
    """Make the candidate a random string, and climb from there by first improvement.

    Return True when it is a local optimum, worth `climb.fitness[0]`; the next call starts a new climb. Return
    False when `evaluate` refuses, because the trial must pause or wait for a value; the next call goes on
    with the same climb. `climb` is from `Climb.new`, and keeps the progress between calls. `stream` holds one
    random state, and advances.
    """
    moves = climb.moves
    best = climb.fitness[0]
    turn = climb.progress[_TURN]
    gap = climb.progress[_GAP]
    untried = climb.progress[_UNTRIED]
    has_moved = climb.progress[_HAS_MOVED]
    if untried == 0:
        gap = has_moved = 0
        untried = 1
        # Flips suit any string. Other moves are listed once the string is known.
        if letter_width(candidate.rules) == 1:
            list_neighbours(moves, candidate, stream)
        randomise(candidate, stream)
    while untried and evaluate(candidate):
        if not has_moved or fitness(candidate) > best:
            if was_replaced(candidate) or not has_moved:
                has_moved = 0
                if letter_width(candidate.rules) > 1:
                    list_neighbours(moves, candidate, stream)
            best = fitness(candidate)
            # After a move, the last neighbour would undo it, which is known not to help.
            untried = _count_neighbours(moves, candidate) - (1 if has_moved else 0)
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
    climb.progress[_TURN] = turn
    climb.progress[_GAP] = gap
    climb.progress[_UNTRIED] = untried
    climb.progress[_HAS_MOVED] = has_moved
    climb.fitness[0] = best
    return bool(untried == 0)


@subroutine
def _move(moves: Ints, candidate: Candidate, turn: Any, gap: Any) -> None:
    """Make the move at `turn`, and for a swap also the one `gap` further on. A second call undoes them."""
    make_move(candidate, moves, turn)
    if is_limited(candidate.rules) and gap:
        make_move(candidate, moves, (turn + gap) % len(moves))


@subroutine
def _count_neighbours(moves: Ints, candidate: Candidate) -> Any:
    """Return how many neighbours the candidate has. Without a limit on the ones, that is `len(moves)`.

    `moves` lists all changes of one locus, and only its length is used. Under a limit, the neighbours are the
    flips that keep within it and, if the candidate has the least or the most ones allowed, all swaps of a 1
    with a 0.
    """
    if not is_limited(candidate.rules):
        return len(moves)
    ones = ones_in(candidate.genome)
    zeros = len(moves) - ones
    may_fall = allows(candidate.rules, ones - 1)
    may_rise = allows(candidate.rules, ones + 1)
    if may_fall and may_rise:
        return len(moves)
    return ones * zeros + (ones if may_fall else 0) + (zeros if may_rise else 0)


@subroutine
def _next_allowed(loci: Ints, candidate: Candidate, turn: Any, gap: Any) -> Any:
    """Return the next (turn, gap) after this one whose move keeps the candidate within the limit on the ones.

    `loci` is all loci in some order, taken as a ring, and `turn` is an index into it. A gap of 0 stands for a
    flip of `loci[turn]`, and another for a swap with the locus `gap` places on, which must have the other
    bit. `turn` goes round the ring once for each gap from 0 to n // 2, and then all starts again. Swaps count
    only if the candidate has the least or the most ones allowed. The move is not made.
    """
    n = len(loci)
    ones = ones_in(candidate.genome)
    widest = 0 if allows(candidate.rules, ones - 1) and allows(candidate.rules, ones + 1) else n // 2
    while True:
        turn += 1
        if turn == n:
            turn = 0
            gap += 1
        if gap > widest:
            gap = 0
        bit = candidate.bits[u64(loci[u64(turn)])]
        if gap == 0:
            if allows(candidate.rules, ones + 1 - 2 * bit):
                return turn, gap
        elif 2 * gap < n or turn < gap:  # Opposite loci would meet twice.
            other = turn + gap if turn + gap < n else turn + gap - n
            if bit != candidate.bits[u64(loci[u64(other)])]:
                return turn, gap

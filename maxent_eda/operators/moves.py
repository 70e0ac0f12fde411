"""A step changes its candidate by moves, each of which gives one locus another letter.

A move is an integer, with the locus in its low 32 bits and the letter above them. On binary strings it is a
flip, whatever its letter.
"""

from typing import Any

from maxent_eda.compute.arrays import Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import next_bits, other_letter, shuffle
from maxent_eda.engine.candidate import Candidate, set_letter
from maxent_eda.engine.rules import letter_width, letters_of

_LOCUS_BITS = 32


@subroutine
def make_move(candidate: Candidate, moves: Ints, place: Any) -> None:
    """Apply `moves[place]` to the candidate, and replace it by the move that undoes it.

    A move gives one locus another letter. It is an integer, with the locus in its low 32 bits and the letter
    above them; on binary strings it is a flip. A second call undoes the first. Nothing is evaluated.
    """
    locus = moves[u64(place)] & ((1 << _LOCUS_BITS) - 1)
    old = candidate.bits[u64(locus)]
    new = 1 - old
    if letter_width(candidate.rules) > 1:
        new = moves[u64(place)] >> _LOCUS_BITS
        moves[u64(place)] = locus | (old << _LOCUS_BITS)
    set_letter(candidate, locus, new)


@subroutine
def random_move(candidate: Candidate, locus: Any, stream: Words) -> Any:
    """Return a move that gives the locus any other letter with equal chance."""
    letter = other_letter(next_bits(stream), candidate.bits[u64(locus)], letters_of(candidate.rules, locus))
    return locus | (letter << _LOCUS_BITS)


@subroutine
def list_neighbours(moves: Ints, candidate: Candidate, stream: Words) -> None:
    """Fill `moves` with all changes of one locus of the candidate, in a random order.

    `moves` has a place for each locus and each letter but its present one. It must start as
    `arange(len(moves))`, since for binary strings it is only shuffled. A move is an integer, with the locus
    in its low 32 bits and the new letter above them. `stream` holds one random state, and advances.
    """
    if letter_width(candidate.rules) > 1:
        place = 0
        for locus in range(len(candidate.bits)):
            for other in range(letters_of(candidate.rules, locus) - 1):
                moves[place] = locus | (
                    (other + 1 if other >= candidate.bits[locus] else other) << _LOCUS_BITS
                )
                place += 1
    shuffle(moves, len(moves), stream)

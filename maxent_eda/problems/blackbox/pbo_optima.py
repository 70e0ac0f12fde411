"""These are optimal strings of `ioh`'s PBO functions, before an instance flips or moves loci."""

import math

import numpy as np

from maxent_eda.compute.arrays import Ints

LABS = 18
NK_LANDSCAPE = 25


def optimal_string(function: int, n: int) -> Ints | None:
    """Return n bits that maximise ioh's pseudo-Boolean function with the id `function`, from 1 to 25.

    They are optimal before an instance flips or moves loci. It returns None for LABS (18) and the NK
    landscape (25), which need a search.
    """
    if function in (LABS, NK_LANDSCAPE):
        return None
    if function not in _ONES:
        return np.ones(n, np.int64)
    string = np.zeros(n, np.int64)
    string[_ONES[function](n)] = 1
    return string


def _epistasis(n: int) -> list[int]:
    """Return the loci that are 1 in an optimum. Each group of up to four loci maps 1000 to all ones."""
    return list(range(0, n, 4))


def _independent_set(n: int) -> list[int]:
    """Return the loci that are 1 in an optimum: every other column of the graph's two rows of vertices."""
    columns = n // 2
    return [row * columns + column for row in (0, 1) for column in range(0, columns, 2)]


def _queens(n: int) -> list[int]:
    """Return where the most chess queens fit unattacked on a square board of n squares, so of side √n.

    The squares are numbered row by row from 0. That is an optimum of ioh's N-queens function, since an attack
    costs at least what a queen earns.
    """
    side = math.isqrt(n)
    if side < 4:
        return [0, 5] if side == 3 else [0]
    # Two staircases of knight's moves, adjusted for the sides at which they would share a diagonal.
    first = list(range(1, side, 2))
    second = list(range(0, side, 2))
    if side % 6 == 2:
        second = [2, 0, *second[3:], 4]
    elif side % 6 == 3:
        first = [*first[1:], 1]
        second = [*second[2:], 0, 2]
    return [row * side + column for row, column in enumerate(first + second)]


def _traps(n: int) -> list[int]:
    """Return the loci that are 1 in an optimum of ioh's concatenated traps on n loci.

    There are traps of five loci, and then a last trap for the n mod 5 `spare` loci.
    `ioh` starts that one too early, at locus 4 * (n // 5). It gives 1 for exactly `spare` ones, and each
    one beyond costs at least 1/4. Ones earn a trap of five only 1/5 more than zeros, so the traps that it
    overlaps hold zeros, except one that it overlaps in at most `spare` loci.
    """
    traps, spare = divmod(n, 5)
    if not spare:
        return list(range(n))
    start = 4 * traps
    overlap = -start % 5  # with the trap that it starts in
    if overlap > spare:
        return [*range(start + overlap - 5), *range(n - spare, n)]
    return [*range(start + overlap), *range(n - spare + overlap, n)]


_ONES = {7: _epistasis, 14: _epistasis, 22: _independent_set, 23: _queens, 24: _traps}

"""Which cliques a model may have. Nothing here compiles, so a config can be checked at once."""

import math
import operator
from collections.abc import Sequence

import numpy as np

from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.graphical.elimination import eliminate, table_cells, total_cells

MAX_MODEL_CELLS = 2**25
MAX_LEARNED_LOCI = 10_000
MAX_LEARNED_ORDER = 12
# Learning counts each letter of each locus, in each cell of one clique.
MAX_LEARNED_COUNTS = MAX_LEARNED_LOCI << MAX_LEARNED_ORDER

TOO_WIDE = (
    f"the model is too wide: its tables would pass the limit of {MAX_MODEL_CELLS:,} cells "
    "(each locus takes letters^(width + 1), and rings and loops raise the width). "
    "Use smaller or fewer cliques"
)


def windows(n: int, order: int, wrap: bool, letters: int = 2) -> list[tuple[int, ...]]:
    """Every run of `order` adjacent loci; with `wrap`, also those that pass from the last to the first.

    Windows that are sure to be too wide are refused unlisted. No locus has fewer than `letters`.
    """
    if not isinstance(order, int | np.integer) or order < 1:
        raise InputError(f"order must be a whole number of at least 1, not {order!r}")
    order = min(int(order), n)
    count = n if wrap and order < n else n - order + 1
    # In any order of elimination, each locus has at least this many neighbours while as many are left.
    width = min((order - 1) * (2 if wrap else 1), n - 1)
    if (n - width) * letters ** (width + 1) > MAX_MODEL_CELLS:
        raise InputError(TOO_WIDE)
    return [tuple((start + step) % n for step in range(order)) for start in range(count)]


def distinct_cliques(space: Space, cliques: Sequence[Sequence[int]]) -> list[tuple[int, ...]]:
    """The cliques, checked, each once, and with their loci in the falling order that reads fastest."""
    n, sizes = space.n, space.sizes.tolist()
    try:
        sets = [set(map(operator.index, clique)) for clique in cliques]
    except TypeError:
        raise InputError("cliques must be a list of lists of loci, such as [[0, 1, 2], [2, 3]]") from None
    for locus in set().union(*sets):
        if not 0 <= locus < n:
            raise InputError(f"a clique has the locus {locus}, but the loci are 0 to {n - 1}")
    distinct = list(dict.fromkeys(tuple(sorted(loci, reverse=True)) for loci in sets if loci))
    if sum(table_cells(sizes, clique) for clique in distinct) > 2 * MAX_MODEL_CELLS:
        raise InputError(TOO_WIDE)
    return distinct


def check_cliques(space: Space, cliques: Sequence[Sequence[int]]) -> int:
    """Raise InputError unless a model with these cliques can be built. Returns its cells."""
    elimination = eliminate(space.n, distinct_cliques(space, cliques), MAX_MODEL_CELLS, space.sizes)
    if elimination is None:
        raise InputError(TOO_WIDE)
    return total_cells(space.sizes.tolist(), elimination)


def largest_clique(space: Space, order: int) -> int:
    """The most cells that `order` loci can have."""
    return math.prod(np.sort(space.sizes)[-order:].tolist())


def check_learned(space: Space, order: int) -> None:
    """Raise InputError unless cliques of up to `order` loci can be learned."""
    n, letters = space.n, int(space.sizes.max())
    if n > MAX_LEARNED_LOCI:
        raise InputError(
            f"learning cliques compares all pairs of loci; the limit is {MAX_LEARNED_LOCI:,} loci"
        )
    if min(order, n) > MAX_LEARNED_ORDER:
        raise InputError(f"the limit on the order of learned cliques is {MAX_LEARNED_ORDER}, not {order}")
    if (counts := largest_clique(space, order) * (letters - 1) * n) > MAX_LEARNED_COUNTS:
        raise InputError(
            f"learning cliques of order {order} with {letters} letters keeps {counts:,} counts; "
            f"the limit is {MAX_LEARNED_COUNTS:,}. Use a lower order"
        )

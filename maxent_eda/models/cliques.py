"""List and check the cliques of a model. Nothing here compiles, so a config can be checked at once."""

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
    """Return every run of `order` adjacent loci out of n; with `wrap`, also those that pass the last locus.

    Each run is a tuple of loci, and an `order` over n counts as n. Raise InputError if `order` is no whole
    number of at least 1, or if the model's tables are sure to be too large, given that each locus has at
    least `letters` letters.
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
    """Return each nonempty clique once, with its loci in falling order, which is the fastest to read.

    Raise InputError if they are not lists of the space's loci, or if their tables would be too large.
    """
    try:
        sets = [set(map(operator.index, clique)) for clique in cliques]
    except TypeError:
        raise InputError("cliques must be a list of lists of loci, such as [[0, 1, 2], [2, 3]]") from None
    for locus in set().union(*sets):
        if not 0 <= locus < space.n:
            raise InputError(f"a clique has the locus {locus}, but the loci are 0 to {space.n - 1}")
    distinct = list(dict.fromkeys(tuple(sorted(loci, reverse=True)) for loci in sets if loci))
    sizes = space.sizes.tolist()
    if sum(table_cells(sizes, clique) for clique in distinct) > 2 * MAX_MODEL_CELLS:
        raise InputError(TOO_WIDE)
    return distinct


def check_cliques(space: Space, cliques: Sequence[Sequence[int]]) -> int:
    """Return the number of cells in a model with these cliques, or raise InputError if it cannot be built."""
    elimination = eliminate(space.n, distinct_cliques(space, cliques), MAX_MODEL_CELLS, space.sizes)
    if elimination is None:
        raise InputError(TOO_WIDE)
    return total_cells(space.sizes.tolist(), elimination)


def largest_clique(space: Space, order: int) -> int:
    """Return the most cells that a table over `order` loci can have."""
    return math.prod(np.sort(space.sizes)[-order:].tolist())


def check_learned(space: Space, order: int) -> None:
    """Raise InputError if learning or fitting cliques of up to `order` loci would pass a limit on size."""
    if space.n > MAX_LEARNED_LOCI:
        raise InputError(
            f"learning cliques compares all pairs of loci; the limit is {MAX_LEARNED_LOCI:,} loci"
        )
    if min(order, space.n) > MAX_LEARNED_ORDER:
        raise InputError(f"the limit on the order of learned cliques is {MAX_LEARNED_ORDER}, not {order}")
    letters = int(space.sizes.max())
    counts = largest_clique(space, order) * (letters - 1) * space.n
    if counts > MAX_LEARNED_COUNTS:
        raise InputError(
            f"learning cliques of order {order} with {letters} letters keeps {counts:,} counts; "
            f"the limit is {MAX_LEARNED_COUNTS:,}. Use a lower order"
        )
    if space.is_limited:  # No tree that may be learned has more cells than this.
        check_limited_size((3 * space.n + 2) << (min(order, space.n) - 1), space.limit.high)


def check_limited_size(cells: int, high: int) -> None:
    """Raise InputError if a model under a limit on the ones would need over MAX_MODEL_CELLS cells in all.

    It keeps `cells` cells for each number of ones from 0 to `high`.
    """
    if cells * (high + 1) > MAX_MODEL_CELLS:
        raise InputError(
            f"under `ones`, the model keeps {cells:,} cells for each number of ones from 0 to {high:,}; "
            f"the limit is {MAX_MODEL_CELLS:,} in all. Use smaller cliques or a lower limit"
        )

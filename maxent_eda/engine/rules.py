"""`Rules` tell a step about strings that have more than two letters, or a limit on their ones.

Plain binary strings have None in place of `Rules`. Numba drops the branches that None rules out, so their
steps are compiled apart and pay nothing for the others.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.space import Limit, Space


class Rules(NamedTuple):
    sizes: Ints
    width: int
    limit: Limit
    stream: Words  # of the repairs
    draft: Words  # room for a string

    @classmethod
    def of(cls, space: Space, stream: Words) -> Self | None:
        """Return the space's rules, or None for plain binary strings. Repairs draw from `stream`."""
        if space.is_binary and not space.is_limited:
            return None
        return cls(space.sizes, space.width, space.limit, stream, np.zeros(space.words, np.uint64))


@subroutine
def letter_width(rules: Rules | None) -> Any:
    """Return the number of bits that a locus takes."""
    if rules is None:
        return 1
    return rules.width


@subroutine
def letters_of(rules: Rules | None, locus: Any) -> Any:
    """Return the number of letters that the locus has."""
    if rules is None:
        return 2
    return rules.sizes[u64(locus)]


@subroutine
def is_limited(rules: Rules | None) -> bool:
    if rules is None:
        return False
    return len(rules.limit.cumulative) > 0


@subroutine
def allows(rules: Rules | None, ones: Any) -> bool:
    """Return whether a binary string may have this number of ones."""
    if rules is None:
        return True
    return bool(rules.limit.low <= ones <= rules.limit.high)

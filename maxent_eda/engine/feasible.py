"""These functions find allowed strings in a space that has a `feasible`, which can only be asked about each.

Strings are rows of letters.
"""

import math
from collections.abc import Iterator

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import RunError
from maxent_eda.engine.limit import repaired

MOST_LISTED = 2**18  # A space of up to so many strings is searched in full, if need be.

_DRAWS = 2**13  # of each kind, in search of a first string; fewer of long strings
_DRAWN_LOCI = 2**22
_LEAST_PAIRS = 128  # that a walk tries before it ends
_PAIRS_PER_LOCUS = 4
_ROWS_AT_ONCE = 64


def allowed_near(space: Space, target: Array, known: Array | None, rng: np.random.Generator) -> Array:
    """Return an allowed string that is as near to `target` as a walk from the allowed string `known` gets.

    All three have the shape (n,), and the result is a new array. It is `target` if that is allowed, and may
    be `known`. A step gives one locus the target's letter, and may change a second one to make up for that.
    If `known` is None, the walk starts from `first_allowed`, which may raise RunError.
    """
    if space.allows_one(target):
        return target.astype(np.uint8)
    row = first_allowed(space, rng) if known is None else known.astype(np.uint8)
    while _step_singly(space, row, target, rng) or _step_in_pairs(space, row, target, rng):
        pass
    return row


def first_allowed(space: Space, rng: np.random.Generator) -> Array:
    """Return any allowed string, of shape (n,), or raise RunError if a short search finds none."""
    tried = 0
    for row in guesses(space, rng):
        if space.allows_one(row):
            return row.copy()
        tried += 1
    if is_listable(space):
        raise RunError("`feasible` is false for every string. Mend it, or give a feasible one in `initial`")
    raise RunError(
        f"`feasible` is false for all {tried:,} strings that were tried. Give a feasible one in `initial`, "
        "or `tell` one to an Optimizer, and the search will move out from it"
    )


def is_listable(space: Space) -> bool:
    """Return whether the space is so small that `guesses` ends with all its strings."""
    return Space(space.n, space.alphabet).count(MOST_LISTED) is not None


def guesses(space: Space, rng: np.random.Generator) -> Iterator[Array]:
    """Yield strings that might be allowed: uniform ones, nearly constant ones, and all of a small space."""
    rounds = max(1, min(_DRAWS, _DRAWN_LOCI // space.n, space.count(_DRAWS) or _DRAWS) // _ROWS_AT_ONCE)
    for _ in range(rounds):
        yield from _within_ones(space, _uniform(space, rng), rng)
    constants = np.minimum(np.arange(space.sizes.max())[:, np.newaxis], space.sizes - 1).astype(np.uint8)
    yield from constants
    for _ in range(rounds):
        # Half of them start from the first letter, since limits on a count or a cost are the most common.
        bases = constants[rng.integers(0, len(constants), _ROWS_AT_ONCE)]
        bases[: _ROWS_AT_ONCE // 2] = 0
        density = float(space.n) ** -rng.random((_ROWS_AT_ONCE, 1))
        rows = np.where(rng.random(bases.shape) < density, _uniform(space, rng), bases)
        yield from _within_ones(space, rows, rng)
    if is_listable(space):
        strides = np.cumprod(space.sizes) // space.sizes
        numbers = rng.permutation(math.prod(space.sizes.tolist()))
        for part in np.array_split(numbers, 1 + len(numbers) // _ROWS_AT_ONCE):
            yield from (part[:, np.newaxis] // strides % space.sizes).astype(np.uint8)


def nearby(space: Space, row: Array, most: int, rng: np.random.Generator) -> Iterator[Array]:
    """Yield in random order up to `most` strings that differ from `row` at one locus, and as many at two.

    The first kind come first. They need not be allowed.
    """
    ends = np.cumsum(space.sizes - 1)
    count = space.neighbours
    for is_pair, total in ((False, count), (True, count * (count - 1) // 2)):
        numbers = rng.choice(total, min(total, most), replace=False)
        changes = numbers[np.newaxis]
        if is_pair:  # Every pair of changes is one change and another that is up to half way round from it.
            changes = np.array([numbers, numbers + 1 + numbers // max(count, 1)]) % max(count, 1)
        loci = np.searchsorted(ends, changes, "right")
        letters = (row[loci] + ends[loci] - changes) % space.sizes[loci]
        for at, to in zip(loci.T, letters.T, strict=True):
            changed = row.copy()
            changed[at] = to
            yield changed


def _uniform(space: Space, rng: np.random.Generator) -> Array:
    return rng.integers(0, space.sizes, (_ROWS_AT_ONCE, space.n)).astype(np.uint8)


def _within_ones(space: Space, rows: Array, rng: np.random.Generator) -> Array:
    """Return `rows`, (strings, n), brought within the space's limit on the ones."""
    if not space.is_limited:
        return rows
    stream = rng.integers(0, 2**64, 1, np.uint64)
    return space.unpack(repaired(space.pack(rows[np.newaxis]), space, stream)[0])


def _step_singly(space: Space, row: Array, target: Array, rng: np.random.Generator) -> bool:
    """Move each locus of `row` toward `target`, in place, where that is allowed. Return whether any moved.

    An ordered locus that cannot take the target's letter takes the nearest to it that it can.
    """
    ordered = set(space.ordered)
    has_moved = False
    for locus in rng.permutation(np.flatnonzero(row != target)).tolist():
        own = row.item(locus)
        wanted = target.item(locus)
        for letter in range(wanted, own, 1 if wanted < own else -1) if locus in ordered else [wanted]:
            row[locus] = letter
            if space.allows_one(row):
                has_moved = True
                break
            row[locus] = own
    return has_moved


def _step_in_pairs(space: Space, row: Array, target: Array, rng: np.random.Generator) -> bool:
    """Try random steps at two loci where `row` and `target` differ, in place. Return whether any was allowed.

    The first locus takes the target's letter, and the second any letter, which can restore a fixed sum.
    """
    loci = np.flatnonzero(row != target)
    if len(loci) < 2:
        return False
    shape = len(loci), len(loci), int(space.sizes[loci].max()) - 1
    count = min(math.prod(shape), max(_LEAST_PAIRS, _PAIRS_PER_LOCUS * len(loci)))
    firsts, seconds, shifts = np.unravel_index(rng.choice(math.prod(shape), count, replace=False), shape)
    has_moved = False
    for first, second, shift in np.column_stack([loci[firsts], loci[seconds], shifts + 1]).tolist():
        is_open = first != second and row[first] != target[first] and row[second] != target[second]
        if is_open and shift < space.sizes[second]:
            step = row.copy()
            step[first] = target[first]
            step[second] = (int(row[second]) + shift) % space.sizes[second]
            if space.allows_one(step):
                row[:] = step
                has_moved = True
    return has_moved

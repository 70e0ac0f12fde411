"""Fit and sample open chains of order 1 and 2 on up to four letters, such as DNA's.

A locus has so few probabilities that their first 8 binary digits stay in registers, and are compared with a
random byte for each of 64 children at once. The rare tie is settled by 23 more digits.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import bits_of, load, repeat, store, where
from maxent_eda.compute.pool import Pool, TapeBreeder
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import draw, draw_many, skip
from maxent_eda.compute.tape import Do, now
from maxent_eda.graphical.layout import Layout
from maxent_eda.graphical.network import count_marginals

_LATER_DIGITS = 23


class LetterPairChain(TapeBreeder):
    def __init__(self, space: Space, order: int, smoothing: float) -> None:
        self.space = space
        self.words = space.words
        self.smoothing = smoothing
        scopes = [range(locus, max(locus - order, -1), -1) for locus in range(space.n)]
        self.layout = Layout(space, np.concatenate([*scopes])[None], np.cumsum([0, *map(len, scopes)])[None])

    def fit(self, pool: Pool, do: Do = now) -> None:
        self.limits = np.empty((len(pool.sizes), self.space.n, 3, 4), np.int32)
        marginals = count_marginals(self.layout, pool, self.smoothing, do)
        do(_find_limits, marginals, self.layout.runs.offsets[0], self.space.sizes, self.limits)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        """Overwrite `children`, (trials, words, count), with draws from the chains of the last `fit`.

        The work is handed to `do`, which does it at once or puts it on a tape. `streams` advances.
        """
        padded = children.shape[2] + -children.shape[2] % 64
        noise = np.zeros(padded // 8, np.uint64)
        recent = np.zeros((4, padded), np.uint8)
        do(children.fill, 0)
        do(_sample, self.limits, streams, noise, recent, np.empty(12 * self.space.n, np.uint8), children)


@kernel
def _find_limits(marginals: Floats, offsets: Ints, sizes: Ints, limits: Array) -> None:
    """Turn each trial's marginals into `limits`, (trials, n, 3, 4), the thresholds for sampling.

    After letter b, a locus gets a letter above a if 31 random bits are at most `limits[trial, locus, a, b]`.
    A locus has `sizes[locus]` letters, at most 4. Its table is over itself and, in a chain of order 2, the
    locus before it. That table is `marginals[trial, offsets[locus] : offsets[locus + 1]]`.
    """
    for trial in range(len(marginals)):
        for locus in range(len(sizes)):
            letters = sizes[locus]
            earlier = sizes[locus - 1] if offsets[locus + 1] - offsets[locus] > letters else 1
            for b in range(4):
                at = offsets[locus] + min(b, earlier - 1)
                above_2 = marginals[trial, u64(at + 3 * earlier)] if letters > 3 else 0.0
                above_1 = marginals[trial, u64(at + 2 * earlier)] + above_2 if letters > 2 else 0.0
                above_0 = marginals[trial, u64(at + earlier)] + above_1 if letters > 1 else 0.0
                scale = 2.0**31 / max(marginals[trial, u64(at)] + above_0, 1e-280)
                for a, above in enumerate((above_0, above_1, above_2)):
                    limits[trial, locus, a, b] = np.int64(above * scale + 0.5) - 1


@subroutine
def _next_letters(recent: Array, locus: int, chances: Array, first: int, digits: Array) -> Any:
    """Draw this locus's letter for the 64 children from `first`, into row `locus % 4` of `recent`.

    `recent` is (4, children padded to a multiple of 64), and must hold the letters of the locus before in the
    row before, cyclically. `chances` has a random byte for each child. `digits` has the top byte of each
    threshold from `_find_limits`, flat from (n, 3, 4). A child's letter is how many of the three thresholds
    that follow its letter before are at least its byte. Return a 64-bit mask, with child `first` lowest, of
    the children whose byte equals one of those, and whose letter the caller must settle.
    """
    before = load(recent, ((locus - 1) & 3) * recent.shape[1] + first, 64)
    is_odd = (before & 1) == 1
    is_high = (before & 2) == 2
    chance = load(chances, first, 64)
    letters = repeat(np.uint8(0), 64)
    ties = chance < 0  # That is false in every lane.
    for row in range(3):
        at = u64(12 * locus + 4 * row)
        low = where(is_odd, repeat(digits[at + u64(1)], 64), digits[at])
        limit = where(is_high, where(is_odd, repeat(digits[at + u64(3)], 64), digits[at + u64(2)]), low)
        letters = where(chance <= limit, letters + 1, letters)
        ties = ties | (chance == limit)
    store(recent, (locus & 3) * recent.shape[1] + first, letters)
    return bits_of(ties)


@kernel
def _sample(
    limits: Array, streams: Words, noise: Words, recent: Array, digits: Array, children: Words
) -> None:
    """Draw `children`, (trials, words, count), which must be zeros, by the `limits` from `_find_limits`.

    `streams` has a random state for each trial, and advances. The rest is scratch that all trials share. With
    m for the count rounded up to a multiple of 64, `noise` is m / 8 words, `recent` is (4, m) bytes that
    start as zeros, and `digits` is 12 bytes per locus.
    """
    n = limits.shape[1]
    count = children.shape[2]
    chances = noise.view(np.uint8)
    for trial in range(len(children)):
        state = streams[trial]
        own = limits[trial].reshape(-1)
        for i in range(len(own)):
            digits[i] = max(own[i], 0) >> _LATER_DIGITS
        for locus in range(n):
            draw_many(state, len(noise), noise)
            state = skip(state, len(noise))
            for first in range(0, count, 64):
                ties = _next_letters(recent, locus, chances, first, digits)
                ties &= ~u64(0) >> u64(max(0, first + 64 - count))
                while ties:
                    child = u64(first + lowest_bit(ties))
                    chance = np.int64(
                        u64(chances[child]) << u64(_LATER_DIGITS) | draw(state, 0) >> u64(64 - _LATER_DIGITS)
                    )
                    at = 12 * locus + recent[(locus - 1) & 3, child]
                    passed = 0
                    for row in range(3):
                        passed += 1 if chance <= own[u64(at + 4 * row)] else 0
                    recent[locus & 3, child] = passed
                    ties &= ties - u64(1)
                    state = skip(state, 1)
            if locus & 3 == 3 or locus == n - 1:  # Four letters fill a byte of each child.
                words = children[trial, locus >> 5]
                shift = u64(2 * (locus & 28))
                used = (4 << 2 * (locus & 3)) - 1
                for i in range(count):
                    octet = recent[0, i] | recent[1, i] << 2 | recent[2, i] << 4 | recent[3, i] << 6
                    words[i] |= u64(np.uint8(octet & used)) << shift
        streams[trial] = state

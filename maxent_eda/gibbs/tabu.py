"""Tabu search on the cheapest model there is: what each change of one letter lost when it was last tried.

It evaluates the change whose loss may by now be least, and so skips those that are known to be poor. It
moves on any gain or, once that least loss has been measured where it stands, downhill.
"""

import sys
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.gibbs.moves import Moves

# These were chosen on ten kinds of problem at 1 to 100 evaluations per locus.
_DRIFT = 9.0  # After n moves, a loss may have fallen by so many typical losses.
# A changed locus stays as it is for a random number of moves. Short runs gain by a low bound on that, and
# long runs, which would go in circles, by a higher one.
_FIRST_TENURE, _TENURE_PER_MOVE = 2, 0.03
_LAST_TENURE, _TENURE_PER_LOCUS = 4, 0.1

_EVALUATIONS_PER_STRING = 2000  # Its batches grow by one string in so many, to save time.
_TIE = 0.01  # of a move: a random addition to each age, since a fixed order of equal losses leads in circles
_PRIOR_GAINS = 0.1  # of changes that lost before, so that their chance never counts as nil
_SCALE = 2.0**-40  # of all values, so that no sum or difference overflows
_SEVERAL = -1  # in place of a change's number


@dataclass
class _Record:
    """Of the changes that were tried again."""

    tries: int = 0
    gains: float = 0

    @property
    def rate(self) -> float:
        return self.gains / (self.tries + 1)


class Tabu:
    """Change c gives the locus loci[c] the letter letters[c]. The changes of one locus are consecutive."""

    def __init__(self, moves: Moves) -> None:
        self.moves, self.n = moves, moves.space.n
        order = moves.rng.permutation(self.n)  # Ties must favour no locus.
        counts = moves.space.sizes[order] - 1
        self.loci = np.repeat(order, counts)
        self.starts = np.empty(self.n, np.int64)
        self.starts[order] = np.cumsum(counts) - counts
        self.letters = (np.arange(moves.count) - self.starts[self.loci] + 1).astype(np.uint8)
        self.losses = np.zeros(moves.count)
        self.tried_at = np.full(moves.count, -np.inf)  # times are counted in changes of the centre
        self.free_at = np.zeros(moves.count)
        self.time = self.evaluations = self.gains = 0
        self.centre: Array = np.zeros(self.n, np.uint8)
        self.height = -np.inf
        self.after_loss, self.after_tie = _Record(gains=_PRIOR_GAINS), _Record()
        self.broken_ties = 0  # changes that made no difference at first, and did later
        self.heat = 0.0  # a temperature, in typical losses, at which it also accepts losses as annealing does
        self.has_swept = False  # it has tried every change
        self.asked: dict[bytes, tuple[int, int]] = {}  # the change that made each string, and when
        self.here: dict[int, tuple[Ints, Array, float]] = {}  # what changes led to from this centre

    @property
    def batch(self) -> int:
        return min(1 + self.evaluations // _EVALUATIONS_PER_STRING, 1 + self.n // 8)

    def ask(self, count: int) -> Array:
        while True:
            bounds = self._bounds()
            change = int(bounds.argmin())
            if bounds[change] == np.inf or self.height == -np.inf:
                return self._noted(self.moves.uniform(1), [_SEVERAL])
            self.has_swept = bounds[change] > -np.inf
            if change not in self.here:
                break
            self._move(*self.here[change])
        if count == 1:
            return self._noted(self._neighbours([change]), [change])
        bounds[list(self.here)] = np.inf
        ranked = np.argsort(bounds, kind="stable")[:count]
        changes = ranked[bounds[ranked] < np.inf].tolist()
        genomes = self._neighbours(changes)
        # A batch can hold several gains, of which only the best was taken. The others may add up.
        gains = np.flatnonzero((self.losses < 0) & (self.tried_at < self.time) & (self.free_at <= self.time))
        if len(gains) and not self.here:
            together = self.centre.copy()
            together[self.loci[gains]] = self.letters[gains]
            genomes = np.vstack([self.moves.allowed(together[None], self.centre), genomes[: count - 1]])
            changes = [_SEVERAL, *changes[: count - 1]]
        return self._noted(genomes, changes)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        self.evaluations += len(fitness)
        heights = [min(value, sys.float_info.max) * _SCALE for value in fitness.tolist()]
        for genome, height in zip(genomes, heights, strict=True):
            change, time = self.asked.pop(genome.tobytes(), (_SEVERAL, 0))
            if change == _SEVERAL or time != self.time:
                continue
            if self.has_swept and self.losses[change] >= 0:
                record = self.after_loss if self.losses[change] else self.after_tie
                record.tries, record.gains = record.tries + 1, record.gains + int(height > self.height)
                self.broken_ties += record is self.after_tie and height != self.height
            self.tried_at[change] = time
            if height == -np.inf:
                self.losses[change], self.free_at[change] = np.abs(self.losses).max(), time + 1
            else:
                loci = np.flatnonzero(genome != self.centre)
                self.losses[change], self.here[change] = self.height - height, (loci, genome[loci], height)
        top = heights.index(max(heights))
        self.gains += heights[top] > self.height
        is_stuck = len(heights) == 1 and change == _SEVERAL and self.free_at.min() > self.time
        # In the first sweep a neutral move would only age what is known.
        is_taken = heights[top] > self.height or (self.has_swept and heights[top] == self.height) or is_stuck
        if self.heat and not is_taken:
            is_taken = self.height - heights[top] < self.heat * self._typical() * self.moves.rng.exponential()
        if is_taken:
            self.offer(genomes[top], fitness[top])

    def offer(self, genome: Array, fitness: float) -> None:
        """It goes on from this string."""
        if fitness > -np.inf:
            loci = np.flatnonzero(genome != self.centre)
            self._move(loci, genome[loci], min(fitness, sys.float_info.max) * _SCALE)

    def _typical(self) -> float:
        return float(np.abs(self.losses).sum()) / len(self.losses) or 1.0

    def _bounds(self) -> Floats:
        # Where only ties turn into gains, a loss is likely to stay a loss.
        odds = min(self.after_loss.rate / self.after_tie.rate, 1) if self.after_tie.gains else 1
        drift = max(_DRIFT * odds**2 * self._typical() / self.n, sys.float_info.min)
        ages = self.time - self.tried_at + _TIE * self.moves.rng.random(len(self.losses))
        bounds: Floats = self.losses - drift * ages
        bounds[self.free_at > self.time] = np.inf
        return bounds

    def _neighbours(self, changes: list[int]) -> Array:
        genomes = self.centre[None].repeat(len(changes), axis=0)
        for genome, change in zip(genomes, changes, strict=True):
            genome[self.loci[change]] = self.letters[change]
        return self.moves.allowed(genomes, self.centre)

    def _noted(self, genomes: Array, changes: list[int]) -> Array:
        for genome, change in zip(genomes, changes, strict=True):
            self.asked[genome.tobytes()] = change, self.time
        return genomes

    def _move(self, loci: Ints, letters: Array, height: float) -> None:
        """Each change that is made gives its place to the one that would undo it."""
        is_step = len(loci) <= 1 + self.moves.is_limited and self.height > -np.inf
        self.time += len(loci)
        longest = min(
            _FIRST_TENURE + _TENURE_PER_MOVE * self.time,
            _LAST_TENURE + _TENURE_PER_LOCUS * self.n,
            self.n / 2,
        )
        for locus, letter in zip(loci.tolist(), letters.tolist(), strict=True):
            start = self.starts[locus]
            own = slice(start, start + self.moves.space.sizes[locus] - 1)
            change = start + self.letters[own].tolist().index(letter)
            loss = self.losses[change]
            self.losses[own] -= loss
            self.losses[change], self.letters[change], self.centre[locus] = -loss, self.centre[locus], letter
            if is_step:
                self.tried_at[change] = self.time
                self.free_at[own] = self.time + 1 + int(longest * self.moves.rng.random())
        self.height, self.here, self.asked = height, {}, {}

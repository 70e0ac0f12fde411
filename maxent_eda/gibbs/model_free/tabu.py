"""Tabu search that remembers what each change of one letter lost when it was last tried.

It evaluates the change whose loss may by now be least, and so skips those that are known to be poor. It
moves on any gain or, once that least loss has been measured where it stands, downhill.
"""

import sys
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.kernel import kernel
from maxent_eda.gibbs.moves import Moves

# These were chosen on ten kinds of problem at 1 to 100 evaluations per locus.
_DRIFT = 9.0  # After n moves, a loss may have fallen by so many typical losses.
# A changed locus stays as it is for a random number of moves. Short runs gain by a low bound on that, and
# long runs, which would go in circles, by a higher one.
_FIRST_TENURE = 2
_TENURE_PER_MOVE = 0.03
_LAST_TENURE = 4
_TENURE_PER_LOCUS = 0.1

_EVALUATIONS_PER_STRING = 2000  # Its batches grow by one string in so many, to save time.
_TIE = 0.01  # Up to this is added to each age at random, since a fixed order of ties leads in circles.
_PRIOR_GAINS = 0.1  # Changes that lost before start with this, so that their chance never counts as nil.
_SCALE = 2.0**-40  # All values are multiplied by this, so that no sum or difference overflows.
_SEVERAL = -1  # This stands for the change's number where a string is not one change from the centre.


@dataclass
class _Retries:
    """It counts how often changes of one kind gained when they were tried again."""

    tries: int = 0
    gains: float = 0

    @property
    def rate(self) -> float:
        return self.gains / (self.tries + 1)


class Tabu:
    """It stands on a string, the centre. Change c gives the locus loci[c] the letter letters[c].

    The changes of one locus are consecutive. Times are counted in changes of the centre.
    """

    def __init__(self, moves: Moves) -> None:
        """Start with no centre and no known losses. The first string that it is told becomes the centre."""
        self.moves = moves
        self.n = moves.space.n
        order = moves.rng.permutation(self.n)  # Ties must favour no locus.
        counts = moves.space.sizes[order] - 1
        self.loci = np.repeat(order, counts)
        self.starts = np.empty(self.n, np.int64)  # the first change of each locus
        self.starts[order] = np.cumsum(counts) - counts
        self.letters = (np.arange(len(self.loci)) - self.starts[self.loci] + 1).astype(np.uint8)
        self.losses = np.zeros(len(self.loci))
        self.tried_at = np.full(len(self.loci), -np.inf)
        self.free_at = np.zeros(len(self.loci))  # when each change stops being tabu
        self.time = 0
        self.evaluations = 0
        self.gains = 0
        self.centre: Array = np.zeros(self.n, np.uint8)
        self.value = -np.inf  # the centre's scaled fitness
        self.after_loss = _Retries(gains=_PRIOR_GAINS)
        self.after_tie = _Retries()
        self.has_broken_tie = False  # A change made no difference at first, and did later.
        self.temperature = 0.0  # in typical losses; above 0, it also accepts losses as annealing does
        self.has_swept = False  # It has tried every change.
        self.asked: dict[bytes, int] = {}  # the change that made each string from this centre
        self.measured: dict[int, tuple[Ints, Array, float]] = {}  # where changes led: loci, letters, value

    @property
    def batch(self) -> int:
        return min(1 + self.evaluations // _EVALUATIONS_PER_STRING, 1 + self.n // 8)

    def ask(self, count: int) -> Array:
        """Return up to `count` neighbours of the current string, as rows of n letters, likeliest gain first.

        As long as the most promising change of a letter has already been evaluated from the current string,
        the search first moves by it, even downhill. In a batch, the first row may combine several changes
        that gained before. It returns one uniform string if there is no current string yet, or if every
        change is tabu.
        """
        while True:
            bounds = self._least_losses()
            change = int(bounds.argmin())
            if bounds[change] == np.inf or self.value == -np.inf:
                return self._noted(self.moves.uniform(1), [_SEVERAL])
            self.has_swept = bounds[change] > -np.inf
            if change not in self.measured:
                break
            self._move(*self.measured[change])
        if count == 1:
            return self._noted(self._neighbours([change]), [change])
        bounds[list(self.measured)] = np.inf
        ranked = np.argsort(bounds, kind="stable")[:count]
        changes = ranked[bounds[ranked] < np.inf].tolist()
        genomes = self._neighbours(changes)
        # A batch can hold several gains, of which only the best was taken. The others may add up.
        gains = np.flatnonzero((self.losses < 0) & (self.tried_at < self.time) & (self.free_at <= self.time))
        if len(gains) and not self.measured:
            together = self.centre.copy()
            together[self.loci[gains]] = self.letters[gains]
            genomes = np.vstack([self.moves.repaired(together[None], self.centre), genomes[: count - 1]])
            changes = [_SEVERAL, *changes[: count - 1]]
        return self._noted(genomes, changes)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Record how much fitness each row lost against the current string, and perhaps move to the best row.

        `genomes` is (strings, n) letters, and `fitness` has a value for each. A loss is recorded only for a
        change of one letter that `ask` proposed from the current string. It moves on a gain, on a tie once
        every change has been tried, at a temperature above 0 sometimes on a loss, and to a random restart if
        every change is tabu. It never moves to a value of −∞.
        """
        self.evaluations += len(fitness)
        values = [min(value, sys.float_info.max) * _SCALE for value in fitness.tolist()]
        for genome, value in zip(genomes, values, strict=True):
            change = self.asked.pop(genome.tobytes(), _SEVERAL)
            if change == _SEVERAL:
                continue
            if self.has_swept and self.losses[change] >= 0:
                retries = self.after_loss if self.losses[change] else self.after_tie
                retries.tries += 1
                retries.gains += 1 if value > self.value else 0
                self.has_broken_tie |= retries is self.after_tie and value != self.value
            self.tried_at[change] = self.time
            if value == -np.inf:
                self.losses[change] = np.abs(self.losses).max()
                self.free_at[change] = self.time + 1
            else:
                (loci,) = (genome != self.centre).nonzero()
                self.losses[change] = self.value - value
                self.measured[change] = loci, genome[loci], value
        best = max(values)
        self.gains += 1 if best > self.value else 0
        is_stuck = len(values) == 1 and change == _SEVERAL and self.free_at.min() > self.time
        # In the first sweep a neutral move would only age what is known.
        is_taken = best > self.value or (self.has_swept and best == self.value) or is_stuck
        if self.temperature and not is_taken:
            is_taken = self.value - best < self.temperature * self._typical() * self.moves.rng.exponential()
        if is_taken:
            row = values.index(best)
            self.offer(genomes[row], fitness[row])

    def offer(self, genome: Array, fitness: float) -> None:
        """Make this string the centre, unless its fitness is −∞."""
        if fitness > -np.inf:
            (loci,) = (genome != self.centre).nonzero()
            self._move(loci, genome[loci], min(fitness, sys.float_info.max) * _SCALE)

    def _typical(self) -> float:
        """Return the mean size of the known losses, or 1 while they are all 0."""
        return _mean_size(self.losses) or 1.0

    def _least_losses(self) -> Floats:
        """Return for each change of one letter a hopeful estimate of the fitness that it would now lose.

        The array is in the order of `self.loci` and `self.letters`, and in units of fitness times `_SCALE`.
        An estimate is the last measured loss, less an amount that grows with the moves since, with ties
        broken at random. It is −∞ for a change that was never tried, and +∞ for one that is tabu.
        """
        # Where only ties turn into gains, a loss is likely to stay a loss.
        odds = min(self.after_loss.rate / self.after_tie.rate, 1) if self.after_tie.gains else 1
        drift = max(_DRIFT * odds**2 * self._typical() / self.n, sys.float_info.min)
        bounds = self.moves.rng.random(len(self.losses))
        _bound_losses(bounds, self.losses, self.tried_at, self.free_at, self.time, drift)
        return bounds

    def _neighbours(self, changes: list[int]) -> Array:
        """Return a row for each of these changes: the centre with that change made."""
        genomes = self.centre[None].repeat(len(changes), axis=0)
        for genome, change in zip(genomes, changes, strict=True):
            genome[self.loci[change]] = self.letters[change]
        return self.moves.repaired(genomes, self.centre)

    def _noted(self, genomes: Array, changes: list[int]) -> Array:
        """Remember which change made each row, and return the rows."""
        for genome, change in zip(genomes, changes, strict=True):
            self.asked[genome.tobytes()] = change
        return genomes

    def _move(self, loci: Ints, letters: Array, value: float) -> None:
        """Move the current string, `centre`, by setting each loci[i] to letters[i], which must be a change.

        `value` is the new string's fitness times `_SCALE`. In the table of possible changes and their losses,
        each one that is made is replaced by its reverse. After a single change or swap, the changed loci are
        tabu for a while. The neighbours that were asked for or measured from the old string are forgotten.
        """
        most_in_step = 2 if self.moves.space.is_limited else 1
        is_step = len(loci) <= most_in_step and self.value > -np.inf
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
            self.losses[change] = -loss
            self.letters[change] = self.centre[locus]
            self.centre[locus] = letter
            if is_step:
                self.tried_at[change] = self.time
                self.free_at[own] = self.time + 1 + int(longest * self.moves.rng.random())
        self.value = value
        self.measured = {}
        self.asked = {}


@kernel
def _mean_size(losses: Floats) -> float:
    total = 0.0
    for loss in losses:
        total += abs(loss)
    return total / len(losses)


@kernel
def _bound_losses(
    bounds: Floats, losses: Floats, tried_at: Floats, free_at: Floats, time: int, drift: float
) -> None:
    """Replace the uniform random numbers in `bounds` by the estimates of `Tabu._least_losses`.

    The other arrays are those of `Tabu`. A loss is taken to fall by `drift` in each unit of time.
    """
    for change in range(len(bounds)):
        age = time - tried_at[change] + _TIE * bounds[change]
        bounds[change] = np.inf if free_at[change] > time else losses[change] - drift * age

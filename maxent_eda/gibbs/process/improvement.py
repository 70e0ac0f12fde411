"""Choosing the strings with the highest expected improvement on the best value, as in Jones et al.'s EGO."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.process.posterior import Process

_LEAST_HEADS = 2  # strings whose neighbours are tried in one step: the best, and another hill
_CHOICES_PER_HEAD = 2
_MOST_NEIGHBOURS = 600  # in one step; more would cost time, and gain little
_NEIGHBOURS_PER_CHOICE = 12  # A large batch gets more, so that it too takes only the best.
_SECOND_CHANGES = 200  # in one step
_FINALISTS_PER_CHOICE = 3  # from each step; enough to replace those that an earlier choice makes redundant
# Where strings fail, values stay unknown, and so look promising for ever. A string with less than this chance
# of being feasible therefore comes last.
_LEAST_CHANCE = 0.2
_TIE_BREAK = 1e-4  # Chance decides between equal strings, and not rounding, which differs between CPUs.
# These outweigh any logarithm of an improvement.
_UNTRIED_BONUS = 1e9
_HOPELESS_PENALTY = 2e9


@dataclass(frozen=True)
class Chooser:
    """It climbs the expected improvement from the best strings. All strings are rows of letters."""

    archive: Archive
    process: Process  # It believes the strings that wait for their values.
    feasibility: Process | None  # a process of −1 for each infeasible string, and 0 for the others
    steps: int  # of the climb
    untried: Array | None  # (n, letters) bools: a string that has one of these letters comes first

    def choose(self, count: int) -> Array:
        """Return at most `count` strings that the archive takes as new. There may be none.

        Each choice lowers the variances of strings like it, as its evaluation would, which keeps the batch
        varied.
        """
        finalists = self._finalists(count)
        if count == 1 or not len(finalists):
            return finalists[:1]
        process = self.process
        mean, variance, explained = process.predict(finalists)
        bonuses = self._bonuses(finalists)
        best = process.own_means.max()
        taken = np.empty((min(count, len(finalists)), len(finalists)))
        rows = []
        for step in range(len(taken)):
            row = int((log_improvement(mean - best, variance) + bonuses).argmax())
            rows.append(row)
            bonuses[row] = -np.inf
            best = max(best, mean[row])
            prior = process.covariance.between(finalists[row : row + 1], finalists)[0]
            shared = process.scale * (prior - explained @ explained[row]) - taken[:step, row] @ taken[:step]
            taken[step] = shared / np.sqrt(variance[row] + process.scale * process.covariance.noise)
            variance = np.maximum(variance - taken[step] ** 2, 0)
        return np.asarray(finalists[rows])

    def _finalists(self, count: int) -> Array:
        """Return the best new strings of each step of the climb, best first, to choose `count` from."""
        rng = self.archive.moves.rng
        means = self.process.own_means
        ranked = self.process.genomes[np.argsort(-means, kind="stable")]
        head_count = _LEAST_HEADS + count // _CHOICES_PER_HEAD
        heads = ranked[np.append(0, _favouring_first(len(ranked), head_count - 1, rng))]
        children = heads
        finalists = ranked[:0]
        final_scores = np.empty(0)
        for _ in range(self.steps):
            children = np.vstack([self._neighbours(heads, count), self._crossed(children, ranked)])
            prediction = self.process.predict(children)
            scores = log_improvement(prediction.mean - means.max(), prediction.variance)
            scores += self._bonuses(children)
            order = np.argsort(-scores, kind="stable")
            children = children[order]
            rows = self._first_new(children, max(head_count, _FINALISTS_PER_CHOICE * count), finalists)
            if not len(rows):
                continue
            heads = children[rows[:head_count]]
            finalists = np.vstack([finalists, children[rows]])
            final_scores = np.append(final_scores, scores[order[rows]])
        return np.asarray(finalists[np.argsort(-final_scores, kind="stable")])

    def _neighbours(self, heads: Array, count: int) -> Array:
        """Return all strings that are one change from one of `heads`, or a random part if they are many."""
        moves = self.archive.moves
        numbers = np.arange(len(heads) * moves.space.neighbours)
        most = _MOST_NEIGHBOURS + _NEIGHBOURS_PER_CHOICE * count
        if len(numbers) > most:
            numbers = moves.rng.choice(numbers, most, replace=False)
        return moves.neighbours(heads[numbers % len(heads)], numbers // len(heads))

    def _crossed(self, promising: Array, evaluated: Array) -> Array:
        """Return strings of `promising` that each have one letter of an evaluated string in place of theirs.

        Both are sorted with the best first. A promising string need not be allowed: the letter of an allowed
        one often makes it so, as when an item leaves a full knapsack to make room for another.
        """
        moves = self.archive.moves
        parents = promising[_favouring_first(len(promising), _SECOND_CHANGES, moves.rng)]
        donors = evaluated[_favouring_first(len(evaluated), _SECOND_CHANGES, moves.rng)]
        loci = ((parents != donors) * moves.rng.random(parents.shape)).argmax(axis=1)
        children = parents.copy()
        rows = np.arange(len(children))
        children[rows, loci] = donors[rows, loci]
        return moves.repaired(children, parents)

    def _first_new(self, genomes: Array, count: int, taken: Array) -> Array:
        """Return the indices of up to `count` first rows of `genomes` that are new, and are not in `taken`.

        It asks the archive about few rows at a time, since each may cost a call of the user's `feasible`.
        """
        seen = {genome.tobytes() for genome in taken}
        found: list[int] = []
        for start in range(0, len(genomes), 2 * count):
            for row in start + np.flatnonzero(self.archive.are_new(genomes[start : start + 2 * count])):
                if (key := genomes[row].tobytes()) not in seen:
                    seen.add(key)
                    found.append(int(row))
            if len(found) >= count:
                break
        return np.array(found[:count], np.int64)

    def _bonuses(self, genomes: Array) -> Floats:
        """Return the log of each string's chance of being feasible, plus a bonus for an untried letter."""
        bonuses = _TIE_BREAK * self.archive.moves.rng.random(len(genomes))
        if self.feasibility is not None:
            chances = np.minimum(1 + self.feasibility.mean(genomes), 1)
            bonuses += np.log(np.maximum(chances, _LEAST_CHANCE))
            bonuses -= _HOPELESS_PENALTY * (chances < _LEAST_CHANCE)
        if self.untried is not None:
            bonuses += _UNTRIED_BONUS * self.untried[np.arange(genomes.shape[1]), genomes].any(axis=1)
        return bonuses


def log_improvement(lead: Floats, variance: Floats) -> Floats:
    """Return the log of the mean of max(0, X), for each normal X with the mean `lead` and this variance.

    It stays accurate where that mean would underflow: Ament et al., Unexpected Improvements to Expected
    Improvement for Bayesian Optimization.
    """
    # At these bounds on the ratio the improvement is certain, or too small to tell apart from others.
    deviation = np.maximum(np.sqrt(variance), np.maximum(lead / 20, lead / -1e4) + 1e-12)
    ratio = lead / deviation
    tail = np.log1p(ratio * np.sqrt(np.pi / 2) * erfcx(-ratio / np.sqrt(2)))
    return np.asarray(np.log(deviation / np.sqrt(2 * np.pi)) - ratio**2 / 2 + tail)


def _favouring_first(length: int, count: int, rng: np.random.Generator) -> Array:
    """Return `count` random indices below `length`, where index i has a chance of about 1 / (i + 1)."""
    return ((1 + length) ** rng.random(count)).astype(np.int64) - 1

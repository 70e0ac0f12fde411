"""Choosing strings by the upper bounds of a Gaussian process, as in Srinivas et al.'s GP-UCB."""

from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.archive import Archive
from maxent_eda.models.process import Prediction, Process

_CANDIDATES = 200  # in each step: about the neighbours of one short sequence
_CANDIDATES_PER_CHOICE = 12  # A large batch gets more, so that it too takes only the best.
_FINALISTS_PER_CHOICE = 6  # enough to replace those that an earlier choice makes redundant
_PARENTS = 16  # More than one hill stays in view. A large batch has a parent for each string.


@dataclass(frozen=True)
class UpperBound:
    process: Process
    feasibility: Process | None  # a process of −1 for each infeasible string, and 0 for the others
    deviations: float  # A bound is the mean plus so many standard deviations.
    steps: int  # Candidates are at most so many changes from the best strings.

    def choose(self, count: int, waiting: Array, archive: Archive) -> Array:
        """Return at most `count` new strings with high upper confidence bounds, as rows of letters.

        `waiting`, (strings, n) letters, has the strings that are still being evaluated, and may have no rows.
        Each choice lowers the bounds of strings like it, and so do those, which keeps the batch varied.
        `archive` says which strings are new. If it finds none, it returns `count` uniform strings, which may
        be known.
        """
        finalists = self._candidates(count, archive)[: _FINALISTS_PER_CHOICE * count]
        if not len(finalists):
            return archive.moves.uniform(count)
        genomes = np.vstack([waiting, finalists])
        return np.asarray(genomes[self._one_by_one(genomes, len(waiting), min(count, len(finalists)))])

    def _candidates(self, count: int, archive: Archive) -> Array:
        """Return many new strings near the best ones, as rows, from which a batch of `count` can be chosen.

        The rows have n letters, and are sorted by upper confidence bound, the highest first. Each of
        `self.steps` rounds changes one letter: first in the best evaluated strings, and then in the best
        candidates so far. There are no rows if `archive` knows all those of the first round.
        """
        parents = self.process.genomes[np.argsort(-self.process.values, kind="stable")]
        found = parents[:0]
        bounds = np.empty(0)
        size = _CANDIDATES + _CANDIDATES_PER_CHOICE * count
        for _ in range(self.steps):
            # The logarithm of the rank is uniform, so each parent's share is about 1 / rank.
            ranks = (1 + min(max(_PARENTS, count), len(parents))) ** archive.moves.rng.random(size)
            children = archive.moves.neighbours(parents[ranks.astype(np.int64) - 1])
            children = children[archive.are_new(np.vstack([found, children]))[len(found) :]]
            if not len(children):
                break
            prediction = Prediction(self.process, children)
            bounds = np.append(bounds, self._bounds(prediction, prediction.variance, self._chances(children)))
            order = np.argsort(-bounds, kind="stable")
            parents = found = np.vstack([found, children])[order]
            bounds = bounds[order]
        return found

    def _one_by_one(self, genomes: Array, waiting: int, count: int) -> list[int]:
        """Return the indices of `count` rows, each with the highest bound given the rows chosen before it.

        `genomes` is (strings, n) letters, and a bound is an upper confidence bound. The first `waiting` rows
        count as chosen already and are not returned, so at least `count` must follow them. Each chosen row
        lowers the others' variances as its evaluation would, and leaves their means as they are.
        """
        prediction = Prediction(self.process, genomes)
        chances = self._chances(genomes)
        variance = prediction.variance
        noise = self.process.scale * self.process.covariance.noise
        taken = np.empty((waiting + count, len(variance)))
        rows: list[int] = []
        for step in range(waiting + count):
            bounds = self._bounds(prediction, variance, chances)
            bounds[rows] = -np.inf
            row = step if step < waiting else int(bounds.argmax())
            rows.append(row)
            shared = prediction.covariance_with(row) - taken[:step, row] @ taken[:step]
            taken[step] = shared / np.sqrt(variance[row] + noise)
            variance = np.maximum(variance - taken[step] ** 2, 0)
        return rows[waiting:]

    def _chances(self, genomes: Array) -> Floats:
        """Return the chance that each row is feasible."""
        if self.feasibility is None:
            return np.ones(len(genomes))
        return np.asarray(np.clip(1 + self.feasibility.mean(genomes), 0, 1))

    def _bounds(self, prediction: Prediction, variance: Floats, chances: Floats) -> Floats:
        """Return how far each upper bound is above the worst value, or 0, times its chance of being feasible.

        Each argument has an entry for each string. `variance` is used in place of the prediction's own.
        """
        above_worst = prediction.mean + self.deviations * np.sqrt(variance) - self.process.values.min()
        return np.asarray(chances * np.maximum(above_worst, 0))

"""Choosing strings by the upper bounds of a Gaussian process, as in Srinivas et al.'s GP-UCB."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.moves import Moves
from maxent_eda.models.process import Prediction, Process

_CANDIDATES = 200  # in each step: about the neighbours of one short sequence
_CANDIDATES_PER_CHOICE = 12  # and more for a large batch, so that it too takes only the best
_FINALISTS_PER_CHOICE = 6  # enough to replace those that an earlier choice makes redundant
_PARENTS = 16  # more than one hill stays in view; a large batch has a parent for each string


class Optimist:
    def __init__(self, process: Process, feasibility: Process | None, deviations: float, steps: int) -> None:
        """`feasibility` is a process of −1 for each infeasible string, and 0 for the others.

        Candidates are at most `steps` changes from the best strings.
        """
        self.process, self.feasibility, self.deviations = process, feasibility, deviations
        self.steps = steps

    def choose(self, count: int, waiting: Array, moves: Moves, seen: Seen) -> Array:
        """At most `count` new strings, unlike each other and those that are `waiting` for their values."""
        finalists = self._candidates(count, moves, seen)[: _FINALISTS_PER_CHOICE * count]
        if not len(finalists):
            return finalists
        genomes = np.vstack([waiting, finalists])
        prediction, chances = self.process.predict(genomes), self._chances(genomes)
        rows = self._one_by_one(prediction, chances, len(waiting), min(count, len(finalists)))
        return np.asarray(genomes[rows])

    def _candidates(self, count: int, moves: Moves, seen: Seen) -> Array:
        """New strings, the highest bound first. Each step changes the best of those so far."""
        parents = self.process.genomes[np.argsort(-self.process.values, kind="stable")]
        found, bounds = parents[:0], np.empty(0)
        size = _CANDIDATES + _CANDIDATES_PER_CHOICE * count
        for _ in range(self.steps):
            # The logarithm of the rank is uniform, so each parent's share is about 1 / rank.
            ranks = (1 + min(max(_PARENTS, count), len(parents))) ** moves.rng.random(size)
            children = moves.neighbours(parents[ranks.astype(np.int64) - 1])
            children = children[seen.are_new(np.vstack([found, children]))[len(found) :]]
            if not len(children):
                break
            prediction = self.process.predict(children)
            bounds = np.append(bounds, self._bounds(prediction, prediction.variance, self._chances(children)))
            order = np.argsort(-bounds, kind="stable")
            parents = found = np.vstack([found, children])[order]
            bounds = bounds[order]
        return found

    def _one_by_one(self, prediction: Prediction, chances: Floats, waiting: int, count: int) -> list[int]:
        """What a value will take from the others' variances is known before the value is."""
        variance = prediction.variance.copy()
        noise = self.process.scale * self.process.covariance.noise
        taken = np.empty((waiting + count, len(variance)))
        rows: list[int] = []
        for step in range(waiting + count):
            bounds = self._bounds(prediction, variance, chances)
            bounds[rows] = -np.inf
            rows.append(row := step if step < waiting else int(bounds.argmax()))
            shared = prediction.covariance_with(row) - taken[:step, row] @ taken[:step]
            taken[step] = shared / np.sqrt(variance[row] + noise)
            variance = np.maximum(variance - taken[step] ** 2, 0)
        return rows[waiting:]

    def _chances(self, genomes: Array) -> Floats:
        if self.feasibility is None:
            return np.ones(len(genomes))
        return np.asarray(np.clip(1 + self.feasibility.mean(genomes), 0, 1))

    def _bounds(self, prediction: Prediction, variance: Floats, chances: Floats) -> Floats:
        """An infeasible string counts as the worst."""
        above_worst = prediction.mean + self.deviations * np.sqrt(variance) - self.process.values.min()
        return np.asarray(chances * np.maximum(above_worst, 0))

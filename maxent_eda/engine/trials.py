"""`Trials` holds what is kept of each trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown
from maxent_eda.stats.anytime import aocc

EVEN_CHECKPOINTS = 100
RAGGED = ("improvement_at", "improvement_to", "learned_text")  # hold all trials' entries end to end


@lru_cache(maxsize=16)
def checkpoints(budget: int) -> Ints:
    """Return the evaluation counts at which curves are drawn: 1, 2, 5, 10, ..., and then 100 even steps."""
    even = {-(-budget * step // EVEN_CHECKPOINTS) for step in range(1, EVEN_CHECKPOINTS + 1)}
    early = {digit * 10**power for power in range(len(str(budget))) for digit in (1, 2, 5)}
    return np.array(sorted(even | {count for count in early if count < min(even)}), np.int64)


@dataclass(frozen=True)
class Trials:
    """Each row is a trial of one algorithm at one sweep point, in the problem's own units and direction."""

    trial: Ints
    best_fitness: Floats
    optimum: Floats  # NaN where unknown; a declared one stands here even if it was beaten
    tolerance: Floats  # values this close are equal
    estimated: Array  # the objective is noisy, and `best_fitness` is a mean of fresh calls
    evaluations: Ints
    evaluations_to_optimum: Ints  # 0 where it was not reached
    n: Ints
    best_genome: Words  # (trials, words)
    population_mean: Floats  # (trials, checkpoints): of the batch with that evaluation; NaN once stopped
    entropy: Floats  # per locus, in bits, of those batches; it has no columns unless it was recorded
    attributes: Floats  # (trials, names, checkpoints): those of a user's class that `record` names, if any
    converged_at: Ints  # the evaluation after which no new string was possible, or 0
    random_mean: Floats  # the mean fitness of all strings of its instance; NaN where unknown
    improvement_count: Ints  # the first evaluation is always an improvement
    improvement_at: Ints  # evaluation numbers, from 1; all trials' end to end
    improvement_to: Floats  # the new best fitness
    learned_length: Ints
    learned_text: Array  # the UTF-8 bytes of `Search.learned`; all trials' end to end

    @classmethod
    def of(cls, columns: dict[str, Array]) -> Self:
        """Return the trials with these stored columns, which are keyed by the names of the fields.

        Where an earlier format lacked them, `estimated` is False, `converged_at` is 0, `random_mean` is NaN,
        and `entropy` and `attributes` have no columns.
        """
        count = len(columns["trial"])
        unknown: dict[str, Array] = {
            "estimated": np.zeros(count, bool),
            "entropy": np.empty((count, 0)),
            "attributes": np.empty((count, 0, 0)),
            "converged_at": np.zeros(count, np.int64),
            "random_mean": np.full(count, np.nan),
        }
        return cls(**unknown | columns)

    def __len__(self) -> int:
        return len(self.trial)

    @property
    def search_evaluations(self) -> Ints:
        """What each trial adds to the ERT: its evaluations until it reached the optimum or converged."""
        unsolved = np.where(self.converged_at, self.converged_at, self.evaluations)
        return np.where(self.evaluations_to_optimum, self.evaluations_to_optimum, unsolved)

    def aocc_bounds(self, given: tuple[float, float] | None, minimize: bool) -> tuple[Floats, Floats]:
        """Return for each trial the fitness that counts as 0 in the AOCC, and the one that counts as 1.

        The AOCC is the area over the convergence curve. The bounds are the worse and the better of the
        `given` pair, or else the mean of random strings and the optimum. With `minimize`, lower is better.
        The first is NaN for a trial whose objective is noisy, or unless both bounds are known and the second
        is better.
        """
        if given:
            worst, best = (np.full(len(self), end) for end in sorted(given, reverse=minimize))
        else:
            worst = self.random_mean
            best = self.optimum
        is_ordered = worst > best if minimize else worst < best
        return np.where(is_ordered & ~self.estimated, worst, np.nan), best

    def aocc(self, budget: int, bounds: tuple[float, float] | None, minimize: bool) -> Floats:
        """Return each trial's area over the convergence curve, with `bounds` as for `aocc_bounds`."""
        improvements = self.improvement_count, self.improvement_at, self.improvement_to
        return aocc(*improvements, budget, *self.aocc_bounds(bounds, minimize))

    def learned(self, row: int) -> str:
        """Return as JSON what the trial in this row learned, or "" if its algorithm keeps no model."""
        start = self.learned_length[:row].sum()
        return self.learned_text[start : start + self.learned_length[row]].tobytes().decode()

    def columns(self) -> dict[str, Array]:
        return dict(vars(self))

    def take(self, rows: Ints | slice) -> Self:
        """Return the trials in these rows, which are positions and not the trials' numbers.

        A slice must have no step.
        """
        improvements = _spans(self.improvement_count, rows)
        ragged = {
            "improvement_at": improvements,
            "improvement_to": improvements,
            "learned_text": _spans(self.learned_length, rows),
        }
        return type(self)(**{name: data[ragged.get(name, rows)] for name, data in self.columns().items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the trials of all `parts`, in that order, as one `Trials`."""
        if len(parts) == 1:
            return parts[0]
        tables = [part.columns() for part in parts]
        genomes = joined_rows([table.pop("best_genome") for table in tables])
        others = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return cls(best_genome=genomes, **others)


def joined_rows(genomes: Sequence[Words]) -> Words:
    """Concatenate arrays of shape (trials, words), and pad the shorter genomes with zeros."""
    words = max(part.shape[1] for part in genomes)
    return np.concatenate([part if part.shape[1] == words else grown(part, words, 1) for part in genomes])


def _spans(lengths: Ints, rows: Ints | slice) -> Ints | slice:
    """Return where the entries of `rows` lie in a column that has `lengths[i]` entries for each row i.

    The column holds all rows' entries end to end. An array of rows gives an array of indices. A slice gives a
    slice, and must have no step.
    """
    if isinstance(rows, slice):
        return slice(lengths[: rows.start or 0].sum(), lengths[: rows.stop].sum())
    old_ends = np.cumsum(lengths)[rows]
    kept = lengths[rows]
    return np.repeat(old_ends - np.cumsum(kept), kept) + np.arange(kept.sum())

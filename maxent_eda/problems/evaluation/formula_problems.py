"""`Formulas` is a problem whose instances are formulas, such as LABS or a measured landscape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.bits import pack
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.compute.tape import Do
from maxent_eda.problems.base import InstancesInTurn, Landscapes, Problem
from maxent_eda.problems.evaluation.formula import LEADING_ONES, MEASURED, Formula, evaluate_formula
from maxent_eda.problems.evaluation.sampled_mean import sampled_mean
from maxent_eda.problems.fitness_values import signed


@dataclass(frozen=True, kw_only=True)
class Formulas(InstancesInTurn):
    formulas: tuple[Formula, ...]
    optima: tuple[float, ...]  # as maximised; NaN where unknown
    has_blocks: bool = False

    @classmethod
    def single(cls, kind: int, space: Space, optimum: float) -> Problem:
        """Return a maximised problem of one instance: LEADING_ONES or MERIT_FACTOR on a binary space.

        `kind` is one of those two constants, and `optimum` is NaN if it is unknown.
        """
        formulas = (Formula.of(kind, space.n),)
        return cls(
            formulas=formulas, optima=(optimum,), lengths=(space.n,), ones=space.ones, trial_bytes=8 * space.n
        )

    def open(self, seed: int, trials: Ints) -> Landscapes:
        number = self.instance_numbers(trials)[0]
        formula = self.formulas[number]
        return _FormulaLandscapes(formula, self.space(len(formula.places)), self.optima[number], len(trials))


def measured_problem(
    tables: Sequence[tuple[Array, Floats]],
    file_hashes: dict[str, str],
    minimize: bool = False,
    alphabet: SpaceAlphabet = 2,
    ones: tuple[int, ...] | None = None,
) -> Problem:
    """Return a problem that looks fitness up, with one instance for each table.

    A table is its distinct genotypes, as letter numbers (rows, n), and their fitness in the problem's own
    direction. A genotype that is absent is infeasible. Each table needs at least one, and must have none
    outside `ones`. `file_hashes` has the SHA-256 of each file, by name.
    """
    formulas = []
    optima = []
    for genotypes, fitness in tables:
        space = Space(genotypes.shape[1], alphabet)
        words = space.pack(genotypes)
        values = signed(fitness, minimize)
        rows = np.vstack([words, values.view(np.uint64)]).T[np.lexsort(words[::-1])]
        formulas.append(Formula.of(MEASURED, space.n, np.ascontiguousarray(rows), space.width))
        optima.append(float(values.max()))
    lengths = tuple(sorted({len(formula.places) for formula in formulas}))
    return Formulas(
        formulas=tuple(formulas),
        optima=tuple(optima),
        lengths=lengths,
        alphabet=alphabet,
        ones=ones,
        instances=len(formulas),
        minimize=minimize,
        trial_bytes=8 * lengths[-1],
        file_hashes=file_hashes,
    )


class _FormulaLandscapes(Landscapes):
    is_compiled = True

    def __init__(self, formula: Formula, space: Space, optimum: float, trials: int) -> None:
        self.formula = formula.at_zeros()
        self.space = space
        self.n = space.n
        self.optimum = self.stop_at = np.full(trials, optimum, float)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        fitness = np.empty(genomes.shape[::2])
        do(evaluate_formula, self.formula, genomes, fitness)
        return fitness

    def random_mean(self) -> Floats:
        """Return, for each trial, the mean fitness of uniformly random allowed strings.

        It is sampled for the merit factor. For a measured landscape it is the mean of the feasible genotypes.
        """
        if self.formula.kind == LEADING_ONES and self.space.is_limited:
            # The zeros of a string part its ones into runs, all of one mean length.
            counts = np.array(self.space.allowed_ones)
            chances = np.diff(self.space.limit.cumulative, prepend=0.0)
            mean = float((chances * counts / (self.n - counts + 1)).sum())
        elif self.formula.kind == LEADING_ONES:
            mean = 1 - 0.5**self.n
        elif self.formula.kind == MEASURED:
            values = self.formula.rows[:, -1].view(np.float64)
            mean = float((values[np.isfinite(values)] / np.isfinite(values).sum()).sum())
        else:
            mean = sampled_mean(self.space, lambda rows: self.evaluate(pack(rows[np.newaxis])))
        return np.full(len(self.optimum), mean)

    def tracker(self, row: int) -> Formula:
        return self.formula.at_zeros()

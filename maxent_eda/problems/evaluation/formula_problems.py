"""Problems whose instances are formulas: measured landscapes among them."""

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
        n = space.n
        return cls(
            formulas=(Formula.of(kind, n),),
            optima=(optimum,),
            lengths=(n,),
            ones=space.ones,
            trial_bytes=8 * n,
        )

    def open(self, seed: int, trials: Ints) -> Landscapes:
        number = self.instance_of(trials)
        formula = self.formulas[number]
        return _FormulaLandscapes(formula, self.space(len(formula.places)), self.optima[number], len(trials))


def measured_problem(
    tables: Sequence[tuple[Array, Floats]],
    file_hashes: dict[str, str],
    minimize: bool = False,
    alphabet: SpaceAlphabet = 2,
    ones: tuple[int, ...] | None = None,
) -> Problem:
    """An instance for each table: its distinct genotypes as rows of letters, and the fitness of each.

    A genotype that is absent, or whose fitness is NaN, is infeasible. Each table needs one that is not, and
    has none outside `ones`.
    """
    formulas, optima = [], []
    for genotypes, fitness in tables:
        is_known, space = ~np.isnan(fitness), Space(genotypes.shape[1], alphabet)
        words, values = space.pack(genotypes[is_known]), signed(fitness, minimize)[is_known]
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
        self.formula, self.space, self.n = formula.at_zeros(), space, space.n
        self.optimum = self.stop_at = np.full(trials, optimum, float)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        do(evaluate_formula, self.formula, genomes, fitness := np.empty(genomes.shape[::2]))
        return fitness

    def random_mean(self) -> Floats:
        """Of a measured landscape, the mean of its feasible genotypes."""
        if self.formula.kind == LEADING_ONES and (ones := self.space.allowed_ones):
            # The zeros of a string part its ones into runs, all of one mean length.
            counts, chances = np.array(ones), np.diff(self.space.limit.cumulative, prepend=0.0)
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

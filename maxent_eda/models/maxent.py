"""`MaxEntModel` lets a user query the maximum-entropy distribution under schema constraints.

See Wright, Poli, Stephens, Langdon and Pulavarty, "An Estimation of Distribution Algorithm Based on Maximum
Entropy"; Jiang, Li, Ou, Dong and Qiu, "Maximum Entropy Distribution Subject to Subset Constraints with
Application".
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.genome_text import for_user
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.graphical.layout import node_layout
from maxent_eda.graphical.marginals import conditionals_of, node_marginals, normalise
from maxent_eda.graphical.network import sample, sum_tables
from maxent_eda.graphical.tree import JunctionTree
from maxent_eda.models.cliques import windows
from maxent_eda.models.family import CliqueFamily, plan_model
from maxent_eda.models.inputs import (
    read_alphabet,
    read_genomes,
    read_probability,
    read_schema,
    read_schemata,
    read_weights,
)
from maxent_eda.models.solver import ACCEPTED_ERROR, solve


class MaxEntModel:
    """This is the distribution of greatest entropy over strings, among those that meet some constraints.

    >>> model = MaxEntModel.fit(["0011", "0111", "1100", "1110"], order=2)
    >>> round(model.frequency("11**"), 12)
    0.5
    >>> model.sample(1000, seed=1).shape
    (1000, 4)
    >>> round(MaxEntModel.from_schemata({"AC*": 0.3}, alphabet="ACGT").frequency("ACG"), 12)
    0.075

    Make one with `fit` or `from_schemata`, not by calling the class. Then ask it with `sample`, `log_prob`,
    `frequency` and `entropy`. Logarithms are natural, and locus 0 is written first.
    """

    def __init__(self, space: Space, tree: JunctionTree, conditionals: Floats) -> None:
        self._space = space
        self._tree = tree
        self._conditionals = conditionals

    @classmethod
    def fit(
        cls,
        population: ArrayLike,
        order: int | None = None,
        *,
        cliques: Sequence[Sequence[int]] | None = None,
        wrap: bool = False,
        weights: ArrayLike | None = None,
        smoothing: float | None = None,
        alphabet: int | Sequence[int] | str = 2,
    ) -> Self:
        """Return the model of greatest entropy that has the population's marginal on each clique of loci.

        >>> ring = MaxEntModel.fit(["000", "010", "101", "111"], order=2, wrap=True, smoothing=0)
        >>> ring.frequency("1*0")
        0.0

        Args:
            population: Strings, or rows of numbers.
            order: The cliques are all windows of this many adjacent loci. The default is 2.
            cliques: Lists of loci, in place of `order` and `wrap`. A locus in none is uniform.
            wrap: Whether windows also pass from the last locus to the first.
            weights: A non-negative number for each genome. They are equal by default.
            smoothing: The marginals are those of (1 − smoothing) · population + smoothing · uniform.
                The default is 0 where the model has a closed form, and otherwise 0.001.
            alphabet: A number of letters, one such number for each locus, or the letters, such as "ACGT".

        Bad arguments raise InputError, and a fit that misses a frequency by over 1e-9 raises RunError.
        """
        space, rows = read_genomes(population, read_alphabet(alphabet))
        if rows.ndim != 2 or not len(rows):
            raise InputError("a population is a list of one or more genomes")
        if cliques is None:
            cliques = windows(space.n, 2 if order is None else order, wrap, int(space.sizes.min()))
        elif order is not None or wrap:
            raise InputError("give either cliques, or order and wrap")
        if smoothing is not None:
            smoothing = read_probability(smoothing, "smoothing")
        family = CliqueFamily(space, cliques, smoothing)
        pool = Pool(space.pack(rows[None]), read_weights(weights, len(rows))[None], np.array([len(rows)]))
        if family.closed_form:
            return cls(space, family.tree, conditionals_of(family.tree, family.solve(pool)[0]))

        # Hidden zeros depend only on which genomes are present, and equal weights round least.
        present = pool._replace(weights=np.sign(pool.weights))
        same_zeros = None if family.smoothing else family.targets(present).row(0)
        solution = solve(family.tree, family.targets(pool).row(0), same_zeros)
        if solution.error > ACCEPTED_ERROR:
            raise RunError(f"the fit still misses a frequency by {solution.error:.1e}; more smoothing helps")
        return cls(space, family.tree, solution.conditionals)

    @classmethod
    def from_schemata(cls, schemata: Mapping[str, float], *, alphabet: int | Sequence[int] | str = 2) -> Self:
        """Return the model of greatest entropy in which each schema has the given frequency.

        >>> round(MaxEntModel.from_schemata({"11*": 0.7, "*11": 0.7}).frequency("11*"), 12)
        0.7

        Args:
            schemata: The probability of each schema, a string such as "1*0" in which * stands for any letter.
            alphabet: A number of letters, one such number for each locus, or the letters, such as "ACGT".

        It raises InputError if the frequencies cannot all hold.
        """
        space, scopes, targets = read_schemata(schemata, read_alphabet(alphabet))
        tree = plan_model(space, scopes)
        solution = solve(tree, targets, targets)
        if solution.contradictory:
            raise InputError("the constraints cannot all hold: no distribution has these schema frequencies")
        if solution.error > ACCEPTED_ERROR:
            raise InputError(
                "the constraints cannot all hold, or only just can: "
                f"the closest fit found misses a frequency by {solution.error:.1e}"
            )
        return cls(space, tree, solution.conditionals)

    @property
    def n(self) -> int:
        """The number of loci."""
        return self._tree.n

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Ints | list[str]:
        """Return `count` independent genomes: a (count, n) array, or strings if the alphabet is letters.

        `seed` is a number or a NumPy generator. Without one, each call gives other genomes.
        """
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"the number of samples must be a whole number of at least 0, not {count!r}")
        stream = np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)
        genomes = sample(node_layout(self._tree, self._space), self._conditionals[None], stream, count)
        strings: Ints | list[str] = for_user(self._space.unpack(genomes[0]), self._space)
        return strings

    def log_prob(self, genomes: ArrayLike) -> Any:
        """Return the log-probability of one genome, or an array with that of each of several.

        A genome is a string or a row of numbers. An impossible one gets −inf.
        """
        if isinstance(genomes, list) and not genomes:
            return np.zeros(0)
        rows = read_genomes(genomes, self._space.alphabet, self.n)[1]
        packed = self._space.pack(rows.reshape(1, -1, self.n))
        logs = sum_tables(node_layout(self._tree, self._space), self._logs, packed)
        return logs if rows.ndim == 2 else float(logs[0])

    def entropy(self) -> float:
        """Return the entropy of the whole distribution, in nats."""
        marginals = node_marginals(self._tree, self._conditionals)
        possible = marginals > 0
        return abs(float((marginals[possible] * self._logs[possible]).sum()))

    def frequency(self, schema: str) -> float:
        """Return the probability that a genome matches a schema such as "1*0", in which * is any letter."""
        defined = read_schema(schema, self._space)
        tree = self._tree
        logs = self._logs.copy()
        for node, locus in enumerate(tree.node_loci):
            if locus in defined:
                by_letter = logs[tree.offsets[node] : tree.offsets[node + 1]].reshape(tree.sizes[locus], -1)
                by_letter[np.arange(len(by_letter)) != defined[locus]] = -np.inf
        return min(1.0, math.exp(normalise(tree, logs, 0.0)[1]))

    @cached_property
    def _logs(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._conditionals)

    def __repr__(self) -> str:
        return f"<MaxEntModel of {self.n} loci and width {self._tree.width}>"

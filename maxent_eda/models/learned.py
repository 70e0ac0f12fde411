"""What the `gibbs` algorithm found out about a problem."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.core.errors import InputError


@dataclass(frozen=True, repr=False)
class Learned:
    """What `gibbs` learned of a function: a summary of its last model, which is a sum of parity terms.

    >>> import maxent_eda as me
    >>> learned = me.maximize(lambda x: x.sum() + 4 * x[2] * x[9], n=14, evaluations=300).learned
    >>> learned.exact, learned.interactions
    (True, [(2, 9, 1.0)])

    `interactions` lists (locus, locus, strength), strongest first, and `effects` has the strength of each
    locus alone. If `exact`, `predict` gives the value of any string. docs/gibbs.md describes every field.

    A strength is the root of the summed squares of the terms that it covers: the standard deviation
    that they add on uniformly random strings. It is in the fitness's units, or, if the fitness was
    `transformed`, in standard deviations of the transformed values.
    """

    structure: str  # "windows" of adjacent loci, or "sparse" terms on any loci
    order: int  # the most loci in one term
    terms: int
    evaluations: int  # when it was fitted; if `exact`, the strings that it had been told
    transformed: bool  # It models an increasing function of the fitness.
    effects: list[float]  # the strength of each locus alone
    interactions: list[tuple[int, int, float]]  # two loci and the strength of all terms with both
    # Each of the latest strings was predicted by a model that had not seen it. Both lists are in standard
    # deviations of the actual values from their mean, after any transformation; higher is better.
    unseen_actual: list[float]
    unseen_predicted: list[float]
    unseen_r2: float | None  # 1 − squared error / variance on those; None without any variance
    unseen_rank_correlation: float | None
    unprobed: list[int] = field(default_factory=list)  # loci that probing had not reached; they look inert
    # If `exact`, the model is right to within `tolerance` on every string evaluated, 100 or more of which
    # were chosen after it was finished. Only then are the rest given, in the fitness's own sign.
    exact: bool = False
    tolerance: float | None = None
    optimum: float | None = None  # the model's, if it could be found exactly; a string with it was evaluated
    walsh: list[tuple[list[int], float]] = field(default_factory=list)  # the loci and weight of each term

    @property
    def n(self) -> int:
        return len(self.effects)

    def matrix(self) -> Floats:
        """Return the interactions as a symmetric (n, n) array, with the effects on its diagonal."""
        matrix = np.diag(self.effects)
        for first, second, strength in self.interactions:
            matrix[first, second] = matrix[second, first] = strength
        return matrix

    def predict(self, strings: ArrayLike) -> Any:
        """Return the exact model's value of a sequence of n numbers, each 0 or 1, or of each row of an array.

        Each term of `self.walsh` adds its weight where an even number of its loci are 1, and takes it away
        elsewhere. It raises InputError unless `self.exact` is true and each string is n such numbers, not
        text.
        """
        if not self.exact:
            raise InputError("only an exact model can be evaluated, and this one's `exact` is False")
        bits = np.asarray(strings)
        if bits.shape[-1:] != (self.n,) or not np.isin(bits, (0, 1)).all():
            raise InputError(f"a string must have {self.n} values, each 0 or 1")
        signs = np.ascontiguousarray(np.moveaxis(1 - 2 * bits.astype(np.int8), -1, 0))  # a row for each locus
        return sum(weight * signs[loci].prod(axis=0, dtype=np.int8) for loci, weight in self.walsh)

    def checked(self, strings: Array, fitness: Floats) -> Self:
        """Return this summary, without its claim to be exact if the values of these rows contradict it."""
        if self.tolerance is None or (np.abs(self.predict(strings) - fitness) <= self.tolerance).all():
            return self
        return replace(self, exact=False, tolerance=None, optimum=None, walsh=[])

    def to_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, minimize: bool = False) -> Self:
        """Return the summary that `to_json` wrote as `text`.

        A search that minimises stores the values of the negated fitness. Pass `minimize` for such a text: the
        weights in `walsh` and the `optimum` are then negated, back to the fitness's own sign.
        """
        values = json.loads(text)
        sign = -1 if minimize else 1
        values["interactions"] = [tuple(row) for row in values["interactions"]]
        values["walsh"] = [(loci, sign * weight) for loci, weight in values.get("walsh", ())]
        if values.get("optimum"):
            values["optimum"] *= sign
        return cls(**values)

    def __repr__(self) -> str:
        """Return one line that counts the interacting pairs, and says how well the model predicts."""
        r2 = "unknown" if self.unseen_r2 is None else f"{self.unseen_r2:.3f}"
        verdict = "exact" if self.exact else f"R² on unseen strings {r2}"
        optimum = "" if self.optimum is None else f", with the optimum {self.optimum:.12g}"
        probed = self.n - len(self.unprobed)
        loci = f"{probed} probed loci out of {self.n}" if self.unprobed else f"{self.n} loci"
        return f"<Learned: {len(self.interactions)} interacting pairs of {loci}, {verdict}{optimum}>"

"""What is known about the run and the function. Strategies learn of each other's findings only from this."""

from typing import NamedTuple

_LEAST_FOR_EXACT = 4  # With fewer evaluations per locus, no model of interactions could be finished.
_FIRST_TEMPERATURE = 0.5  # in typical losses
# Annealing ends at this share of the budget, or after so many sweeps.
_COLD_AT = 0.85
_HOT_SWEEPS = 25


class Diagnosis(NamedTuple):
    """The search fills in the fields that have no default, and each strategy adds what it has found."""

    n: int
    neighbours: int  # the strings that differ from a given one at a single locus
    budget: int
    evaluations: int  # so far
    round_size: int  # the strings that the caller evaluates side by side
    is_noisy: bool
    is_flat: bool  # All values so far are equal.

    # The opening shows these. It is the first sweep of single flips, or the first climb of the process.
    opened_at: int | None = 0  # the evaluations at its end, or None until then
    is_blind: bool = False  # Most flips made no difference, or next to none helped.
    is_misled: bool = False  # Nearly every flip lost.
    can_anneal: bool = False

    # The attempts to learn the function exactly show these.
    may_be_local: bool = False  # Tables on adjacent loci are being tested, learned or checked.
    may_be_sparse: bool = False  # Terms on any loci are being probed for or checked.
    sparse_at: int | None = None  # the evaluations when probing gave up, if it was right as far as it went
    is_nested: bool = False  # Probing found small blocks of loci, and larger ones beyond its reach.
    needs_regression: bool = False  # There may well be a sparse model that only regression can find.

    # These are the shares of the evaluations that the inexact models have earned by their predictions.
    window_merit: float = 0.0  # on more than two letters
    regression_merit: float = 0.0
    process_merit: float = 0.0
    process_leads: bool = False  # The budget is so small that the process goes before every other strategy.
    has_data: bool = False  # Regression has enough values to do without the opening.

    @property
    def allows_exact_learning(self) -> bool:
        """Whether there is no noise, and the opening has ended with enough budget left for a whole model."""
        if self.is_noisy or self.opened_at is None:
            return False
        return self.budget - self.opened_at >= _LEAST_FOR_EXACT * self.n

    @property
    def temperature(self) -> float:
        """The temperature of the tabu search, in typical losses. Above 0, it anneals.

        A sum of many small parts that probing cannot afford to learn is best annealed. Cooling is linear.
        """
        if self.sparse_at is None or self.is_nested or self.is_blind or not self.can_anneal:
            return 0.0
        end = min(_COLD_AT * self.budget, self.sparse_at + _HOT_SWEEPS * self.neighbours)
        if self.evaluations >= end:
            return 0.0
        return _FIRST_TEMPERATURE * (end - self.evaluations) / (end - self.sparse_at)

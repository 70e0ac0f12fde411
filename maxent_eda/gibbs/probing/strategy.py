"""Probes for the terms of the fitness, and says what it has found if it has to give up."""

from dataclasses import replace

from maxent_eda.compute.arrays import Array
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.exact.checker import Checker
from maxent_eda.gibbs.exact.learning import ExactLearning
from maxent_eda.gibbs.limits import MAX_PROBED_LOCI
from maxent_eda.gibbs.probing.polynomial import loci_of
from maxent_eda.gibbs.probing.prober import Prober
from maxent_eda.gibbs.rounding import float_error
from maxent_eda.gibbs.strategy import Evaluated
from maxent_eda.gibbs.walsh.model import Unseen
from maxent_eda.models.learned import Learned

# Whether rounding explains most terms is judged from so many on, until there are so many that it has shown.
_ENOUGH_TERMS = 6
_SURE_OF_STEP = 200


class Probing(ExactLearning):
    name = "probing"
    prober: Prober | None = None
    # If it gives up, these are its findings. `Diagnosis` explains them.
    sparse_at: int | None = None
    is_nested = False
    needs_regression = False

    @classmethod
    def suits(cls, space: Space) -> bool:
        return space.is_plain and space.n <= MAX_PROBED_LOCI

    @property
    def batch(self) -> int:
        if self.checker:
            return self.checker.batch
        # Ties come from equal coefficients. Those cancel and hide terms, which misleads probes side by side.
        return self.prober.batch if self.prober and not self.rounding.has_ties else 1

    def observe(self, evaluated: Evaluated) -> None:
        """Check a finished model on any values. If it is unfinished, or they refute it, learn from them."""
        super().observe(evaluated)
        if not self.prober or self.has_ended:
            return
        if evaluated.is_new:
            self.prober.charge(len(evaluated.fitness), evaluated.proposer is self)
        if not self.checker:
            self.prober.tell(evaluated.genomes, evaluated.fitness)

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        if self.is_active(diagnosis):
            return diagnosis._replace(may_be_sparse=True)
        if diagnosis.is_noisy:
            return diagnosis
        return diagnosis._replace(
            sparse_at=self.sparse_at,
            is_nested=self.is_nested,
            needs_regression=self.needs_regression or self.has_few_rounds,
        )

    def learned(self, diagnosis: Diagnosis) -> Learned | None:
        """Return the user's summary of the model that is being checked or learned, or that it gave up."""
        if diagnosis.is_noisy or not self.prober:
            return None
        if self.checker:
            return self.checker.with_claim(self._summary(self.checker.model, self.checker.is_exact))
        model = self.unfinished if self.has_ended else self.prober.model(self.archive.count)
        return replace(self._summary(model), unprobed=self.prober.unprobed) if model else None

    def _begin(self, left: int) -> None:
        self.prober = Prober(self.archive.best, left, self.archive.moves.rng, self.rounding)
        self.prober.build_on(*self.archive.history())

    def _needed(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return about `count` of the prober's next strings, as (strings, n) bits, or deal with its end.

        If it has just finished with a precise enough model, `checker` is set to test that, and there are no
        rows. At any other end it gives up, and the one row is the best string of what it has learned.
        """
        prober = self.prober
        assert prober is not None
        was_complete = prober.is_complete  # If so, a check has failed where the polynomial sees no error.
        saw_rounding = self._takes_rounding_for_terms(prober)
        prober.has_failed |= saw_rounding
        if len(genomes := prober.ask(count + len(self.archive.waiting))):
            return genomes
        model = prober.model(self.archive.count)
        polynomial = prober.polynomial
        error = 2 * float_error(polynomial.largest, len(polynomial.terms))  # The change of basis rounds.
        is_precise = error < self.rounding.resolution
        if prober.is_complete and not was_complete and is_precise:
            self.unseen = Unseen()
            self.checker = Checker(model, error, 2 * polynomial.tolerance, self.unseen, self.archive)
            return genomes
        self.has_ended = True
        self.unfinished = model
        self.needs_regression = saw_rounding or (self.rounding.is_assumed and prober.is_too_deep)
        if prober.is_sparse and is_precise and not self.needs_regression:
            self.sparse_at = diagnosis.evaluations
            self.is_nested = prober.is_too_deep or not prober.unprobed
        # What it has learned may still give a good string, with the other loci as they were.
        peak = model.peak(1, prober.base, self.archive.moves.rng)
        peak[prober.unprobed] = prober.base[prober.unprobed]
        return peak[None]

    def _clear_terms(self, step: float) -> list[list[int]] | None:
        # A polynomial fits the rounding exactly, and so has no posterior error to judge its terms by.
        return list(map(loci_of, self.prober.polynomial.beyond_rounding(step))) if self.prober else None

    def _takes_rounding_for_terms(self, prober: Prober) -> bool:
        """Return whether most of the polynomial's interactions could come from rounding that it ignores."""
        polynomial = prober.polynomial
        step = self.rounding.step
        if not step or self.rounding.is_assumed or len(polynomial.terms) > _SURE_OF_STEP:
            return False
        count = sum(1 for term in polynomial.terms if term.bit_count() > 1)
        return bool(count >= _ENOUGH_TERMS and 2 * len(polynomial.beyond_rounding(step)) < count)

"""The course that every attempt to know the fitness exactly takes: it learns a model, and then checks it."""

from abc import abstractmethod

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.exact.checker import Checker
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.rounding import Rounding, step_of
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.gibbs.walsh.model import SPARSITY, Model, Unseen
from maxent_eda.gibbs.walsh.summary import summarise
from maxent_eda.models.learned import Learned

# Each step of a bisection takes a round, however many strings that could hold. With fewer rounds than both
# of these, regression does better.
_LEAST_ROUNDS = 250
_ROUNDS_PER_LOCUS = 4
_MOST_LOST = 3  # Each lost string holds up learning. It ends once so many, and one in a hundred, are lost.


class ExactLearning(Strategy):
    """It begins at its first turn. A subclass learns a model, and sets `checker` or else `has_ended`."""

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        self.has_begun = False
        self.has_ended = False
        self.has_few_rounds = False  # It ended at once for that reason.
        self.rounding = Rounding()
        self.checker: Checker | None = None
        self.unfinished: Model | None = None  # the last model that was refuted, or given up
        self.unseen = Unseen()

    @classmethod
    def suits(cls, space: Space) -> bool:
        return space.is_plain

    def is_active(self, diagnosis: Diagnosis) -> bool:
        return not self.has_ended and diagnosis.allows_exact_learning

    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return, as rows of bits, the strings that the model needs next, or once it is finished its checks.

        There may be more or fewer than `count`. There are none if it has ended, or if no check is due.
        """
        if not self.has_begun:
            self._judge_start(diagnosis)
        if not self.checker and not self.has_ended and len(genomes := self._needed(count, diagnosis)):
            return genomes
        if self.checker and self.checker.is_due:
            return self.checker.ask(count)
        return self.archive.moves.uniform(0)

    def observe(self, evaluated: Evaluated) -> None:
        """Check a finished model on any new values, and move it to `unfinished` if it mispredicts one."""
        if self.checker and evaluated.is_new:
            if not self.checker.passes(evaluated.genomes, evaluated.fitness, evaluated.proposer is self):
                self.unfinished = self.checker.model
                self.checker = None
        elif not self.checker and self.archive.lost > _MOST_LOST + self.archive.count // 100:
            self.has_ended = True

    def importance(self) -> Floats | None:
        return self.checker.model.total_effects() if self.checker and self.checker.is_trusted else None

    @abstractmethod
    def _begin(self, left: int) -> None:
        """Prepare to learn from the archive's best string, with `left` evaluations of the budget to go."""

    @abstractmethod
    def _needed(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return about `count` strings that the unfinished model needs, as rows. There may be none."""

    def _judge_start(self, diagnosis: Diagnosis) -> None:
        """Begin with what the values so far show of their rounding, or end if there are too few rounds."""
        self.has_begun = True
        left = diagnosis.budget - diagnosis.evaluations
        rounds = left // diagnosis.round_size
        self.has_few_rounds = rounds < min(_LEAST_ROUNDS, _ROUNDS_PER_LOCUS * diagnosis.n)
        if self.has_few_rounds:
            self.has_ended = True
            return
        self.rounding = Rounding.of(self.archive.told_values())
        self._begin(left)

    def _summary(self, model: Model, is_tested: bool = False) -> Learned:
        """Return the user's summary of `model`, without the pairs of loci that rounding could have made.

        `is_tested` says that the model is finished and has predicted its checks exactly. If it also has few
        terms for the size of the space, the values are taken to be unrounded. The summary never claims that
        the model is exact.
        """
        is_unrounded = is_tested and SPARSITY * len(model.terms) < self.archive.space_size
        step = 0.0 if is_unrounded else step_of(self.archive.told_values())
        return summarise(model, self.unseen, step, self._clear_terms(step), is_tested)

    def _clear_terms(self, step: float) -> list[list[int]] | None:
        """Return the loci of the terms that rounding to `step` cannot explain, or None to judge by errors."""
        return None

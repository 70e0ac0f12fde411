"""The strategy that changes one letter at a time: the opening sweep, then tabu search or annealing."""

from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.model_free.borrowed import HillClimber
from maxent_eda.gibbs.model_free.opening import Opening
from maxent_eda.gibbs.model_free.tabu import Tabu
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.strategy import Evaluated, Strategy


class Climbing(Strategy):
    name = "climbing"

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        self.tabu = Tabu(archive.moves)
        self.opening = Opening(self.tabu)
        self.stand_in = HillClimber(archive, without) if without == "tabu" else None
        self.can_anneal = without not in ("tabu", "annealing")

    @property
    def batch(self) -> int:
        return self.tabu.batch

    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        if self.stand_in:
            return self.stand_in.propose(count, diagnosis)
        self.tabu.temperature = diagnosis.temperature
        return self.tabu.ask(count)

    def observe(self, evaluated: Evaluated) -> None:
        """Go on from its own strings or from another strategy's new best, and judge the opening."""
        is_own = evaluated.proposer is self
        if self.stand_in:
            self.stand_in.observe(evaluated._replace(proposer=self.stand_in) if is_own else evaluated)
        elif is_own:
            self.tabu.tell(evaluated.genomes, evaluated.fitness)
        elif evaluated.is_best:
            self.tabu.offer(self.archive.best, self.archive.best_fitness)
        if evaluated.is_new and evaluated.proposer and self.opening.ended_at is None:
            self.opening.note(len(evaluated.fitness), evaluated.is_best, self.archive.count)

    def diagnose(self, diagnosis: Diagnosis) -> Diagnosis:
        return diagnosis._replace(
            opened_at=self.opening.ended_at,
            is_blind=self.opening.is_blind,
            is_misled=self.opening.is_misled,
            can_anneal=self.can_anneal,
        )

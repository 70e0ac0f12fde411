"""Shares the evaluations among the model and the searches that need none, by what each has found."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from maxent_eda.algorithms.hill_climber import HillClimberSettings
from maxent_eda.algorithms.p3 import P3Settings
from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.borrowed import STRONG_GA, Borrowed
from maxent_eda.gibbs.limits import MAX_MIXED_CHANGES
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.opening import Opening
from maxent_eda.gibbs.settings import Part
from maxent_eda.gibbs.tabu import Tabu


class _Claim(NamedTuple):
    """A search's weight is prior · ((1 + wins) / (start + cost))².

    A win is a new best string, and `cost` counts its evaluations. Those, `start` and `least_budget` are in
    neighbourhoods of a string. In a long stall, shares go as the cube roots of prior · (1 + wins)².
    """

    prior: float
    start: float
    least_budget: float


_TABU, _GA = _Claim(1, 0.5, 0), _Claim(1.5, 0.5, 0)
_GA_WHEN_MISLED = _Claim(15, 0.5, 0)  # Its children differ in several loci.
_PYRAMID = _Claim(100, 8, 30)  # P3 has nothing to show until it has climbed several times.
_PYRAMID_ON_NESTED = _Claim(10_000, 8, 30)  # Mixing is made for blocks of blocks, and then gets most.
_PYRAMID_WHEN_BLIND = _Claim(1, 8, 30)  # Its climbs stop at the first plateau.
_MEMORY = 0.8  # of all wins and costs, at each new win; early ones say little about what follows
# Annealing starts at so many typical losses, and ends at this share of the budget or after so many sweeps.
_HEAT, _COLD_AT, _HOT_SWEEPS = 0.5, 0.85, 25
_MODEL, _CLIMBER, _MIXER, _BREEDER = range(4)


class Source(Protocol):
    def ask(self, count: int) -> Array:
        """About so many strings, or as many as it can choose before it has their values."""

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Of strings that it asked for."""


class Member(Source, Protocol):
    @property
    def batch(self) -> int:
        """The size that it likes."""


class Portfolio:
    def __init__(self, modeller: Member, moves: Moves, budget: int, without: Part | None) -> None:
        self.tabu, self.ga = Tabu(moves), Borrowed(STRONG_GA, moves)
        self.opening = Opening(self.tabu)
        self.climber = Borrowed(HillClimberSettings(), moves) if without == "tabu" else self.tabu
        self.members: list[Member] = [modeller, self.climber, Borrowed(P3Settings(), moves), self.ga]
        self.places: dict[object, int] = {member: place for place, member in enumerate(self.members)}
        has_mixer = without != "p3" and moves.count <= MAX_MIXED_CHANGES
        self.is_used = [without != "regression", True, has_mixer, without != "ga"]
        self.climber_alone = [float(member is self.climber) for member in self.members]
        self.neighbours, self.budget = moves.count, budget
        self.costs, self.wins = [0.0] * len(self.members), [0.0] * len(self.members)
        self.owed = moves.rng.random(len(self.members)).tolist()  # evaluations
        self.spent, self.heated_at = 0, 0
        self.may_anneal = without not in ("tabu", "annealing")

    def shares(self, model: float, is_nested: bool = False) -> list[float]:
        """`model` is the share that the model asks for."""
        model *= self.is_used[_MODEL]
        mixer = (
            _PYRAMID_WHEN_BLIND if self.opening.is_blind else _PYRAMID_ON_NESTED if is_nested else _PYRAMID
        )
        breeder = _GA_WHEN_MISLED if self.opening.is_misled else _GA
        weights = self._weight(_CLIMBER, _TABU), self._weight(_MIXER, mixer), self._weight(_BREEDER, breeder)
        return [model, *((1 - model) * weight / sum(weights) for weight in weights)]

    def anneals(self, evaluations: int) -> bool:
        """Tabu search cools from the first call on. It wins late, so it must get every evaluation."""
        if not self.may_anneal:
            return False
        self.heated_at = self.heated_at or evaluations
        end = min(_COLD_AT * self.budget, self.heated_at + _HOT_SWEEPS * self.neighbours)
        self.tabu.heat = _HEAT * (end - evaluations) / (end - self.heated_at) if evaluations < end else 0.0
        return self.tabu.heat > 0

    def in_turn(self, shares: list[float]) -> Iterator[tuple[Member, int, float]]:
        """With their batches and shares: who is owed most comes first. The model can always fill a batch."""
        for place in sorted(range(len(shares)), key=lambda place: (not shares[place], -self.owed[place])):
            if shares[place] or place == _MODEL:
                yield self.members[place], self.members[place].batch, shares[place]

    def charge(self, source: Source, count: int, shares: list[float]) -> None:
        place = self.places[source]
        self.spent += count
        self.costs[place] += count
        if shares[place]:
            self.owed = [owed + count * share for owed, share in zip(self.owed, shares, strict=True)]
            self.owed[place] -= count

    def note_best(self, source: Source | None, genome: Array, fitness: float) -> None:
        """The others go on from it, but for P3, whose strength is its own variety."""
        if source in self.places:
            self.costs = [_MEMORY * cost for cost in self.costs]
            self.wins = [_MEMORY * wins for wins in self.wins]
            self.wins[self.places[source]] += 1
        for search in (self.climber, self.ga):
            if search is not source:
                search.offer(genome, fitness)

    def _weight(self, place: int, claim: _Claim) -> float:
        if not self.is_used[place] or max(self.budget, self.spent) < claim.least_budget * self.neighbours:
            return 0.0
        return (
            claim.prior * ((1 + self.wins[place]) / (claim.start + self.costs[place] / self.neighbours)) ** 2
        )

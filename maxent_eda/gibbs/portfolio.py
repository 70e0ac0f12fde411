"""Shares the evaluations among the model and the searches that need none, by what each has found."""

from collections.abc import Iterator
from typing import NamedTuple

from maxent_eda.algorithms.hill_climber import HillClimberSettings
from maxent_eda.algorithms.p3 import P3Settings
from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.limits import MAX_MIXED_CHANGES
from maxent_eda.gibbs.model_free.borrowed import STRONG_GA, Borrowed
from maxent_eda.gibbs.model_free.opening import Opening
from maxent_eda.gibbs.model_free.tabu import Tabu
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.strategy import Part, Strategy


class _Claim(NamedTuple):
    """A search's weight is prior · ((1 + wins) / (start + cost))².

    A win is a new best string, and `cost` counts its evaluations. Those, `start` and `least_budget` are in
    neighbourhoods of a string. In a long stall, shares go as the cube roots of prior · (1 + wins)².
    """

    prior: float
    start: float
    least_budget: float


_CLIMBER_CLAIM = _Claim(1, 0.5, 0)
_GA_CLAIM = _Claim(1.5, 0.5, 0)
_GA_WHEN_MISLED = _Claim(15, 0.5, 0)  # Its children differ in several loci.
_P3_CLAIM = _Claim(100, 8, 30)  # P3 has nothing to show until it has climbed several times.
_P3_WHEN_NESTED = _Claim(10_000, 8, 30)  # Mixing is made for blocks of blocks, and then gets most.
_P3_WHEN_BLIND = _Claim(1, 8, 30)  # Its climbs stop at the first plateau.
_MEMORY = 0.8  # Each new win scales all wins and costs by this, since early ones say little of what follows.
_FIRST_TEMPERATURE = 0.5  # in typical losses
# Annealing ends at this share of the budget, or after so many sweeps.
_COLD_AT = 0.85
_HOT_SWEEPS = 25
_MODEL, _CLIMBER, _P3, _GA = range(4)  # the places of the members


class Portfolio:
    def __init__(self, modeller: Strategy, moves: Moves, budget: int, without: Part | None) -> None:
        """Set up the members: `modeller`, a climber, P3 and a GA. `without` names a part to leave out."""
        self.tabu = Tabu(moves)
        self.ga = Borrowed(STRONG_GA, moves)
        self.opening = Opening(self.tabu)
        self.climber = Borrowed(HillClimberSettings(), moves) if without == "tabu" else self.tabu
        self.members: list[Strategy] = [modeller, self.climber, Borrowed(P3Settings(), moves), self.ga]
        self.neighbours = moves.space.neighbours
        self.budget = budget
        has_p3 = without != "p3" and self.neighbours <= MAX_MIXED_CHANGES
        self.is_used = [without != "regression", True, has_p3, without != "ga"]
        self.climber_alone = [1.0 if member is self.climber else 0.0 for member in self.members]
        self.costs = [0.0] * len(self.members)
        self.wins = [0.0] * len(self.members)
        self.owed = moves.rng.random(len(self.members)).tolist()  # evaluations
        self.spent = 0
        self.annealing_from = 0  # evaluations; 0 until it begins
        self.may_anneal = without not in ("tabu", "annealing")

    def shares(self, model_share: float, is_nested: bool = False) -> list[float]:
        """Return the fractions of the next evaluations for the model, the climber, P3 and the GA, in order.

        They sum to 1. The model gets `model_share`, from 0 to 1, or 0 if regression is left out. The others
        divide the rest by their recent new best strings per evaluation. One that is left out gets 0, and so
        does P3 if the budget is too small or the space too large for it. `is_nested` says that the function
        has blocks of blocks, which favours P3 unless the opening sweep was blind: single flips showed little.
        """
        if not self.is_used[_MODEL]:
            model_share = 0.0
        p3 = _P3_WHEN_NESTED if is_nested else _P3_CLAIM
        weights = (
            self._weight(_CLIMBER, _CLIMBER_CLAIM),
            self._weight(_P3, _P3_WHEN_BLIND if self.opening.is_blind else p3),
            self._weight(_GA, _GA_WHEN_MISLED if self.opening.is_misled else _GA_CLAIM),
        )
        return [model_share, *((1 - model_share) * weight / sum(weights) for weight in weights)]

    def anneal(self, evaluations: int) -> bool:
        """Set the tabu search's temperature for this point of the run, and return whether it is above 0.

        `evaluations` is the total of the run so far. The first call starts the cooling, which is linear. The
        temperature is always 0 if annealing or the tabu search is left out. Annealing wins late, so while
        this returns True the caller should give the tabu search every evaluation.
        """
        start = self.annealing_from = self.annealing_from or evaluations
        end = min(_COLD_AT * self.budget, start + _HOT_SWEEPS * self.neighbours)
        is_hot = self.may_anneal and evaluations < end
        self.tabu.temperature = _FIRST_TEMPERATURE * (end - evaluations) / (end - start) if is_hot else 0.0
        return is_hot

    def in_turn(self, shares: list[float]) -> Iterator[tuple[Strategy, float]]:
        """Yield (strategy, share) for each member with a share above 0, the furthest behind its share first.

        `shares` has the fractions of the model, the climber, P3 and the GA. The model is yielded even if its
        share is 0, and then last, since it can always fill a batch.
        """
        for place in sorted(range(len(shares)), key=lambda place: (not shares[place], -self.owed[place])):
            if shares[place] or place == _MODEL:
                yield self.members[place], shares[place]

    def charge(self, member: Strategy, count: int, shares: list[float]) -> None:
        """Record that the strategy `member` used `count` evaluations, so that later turns keep to `shares`.

        `shares` has the fractions of the model, the climber, P3 and the GA, and `member` must be one of
        those. Each is owed its fraction of `count` more, and `member` is owed `count` less. If `member` has
        no share, only its cost is recorded.
        """
        place = self.members.index(member)
        self.spent += count
        self.costs[place] += count
        if shares[place]:
            self.owed = [owed + count * share for owed, share in zip(self.owed, shares, strict=True)]
            self.owed[place] -= count

    def note_best(self, finder: Strategy | None, genome: Array, fitness: float) -> None:
        """Record that `genome`, a string of n letters with this `fitness`, is the new best of the run.

        If `finder`, the strategy that proposed it, is a member, all past wins and costs are discounted and it
        gains a win. The string is offered to the climber and the GA, except the one that found it. P3 is not
        offered it, since its strength is its own variety.
        """
        if finder is not None and finder in self.members:
            self.costs = [_MEMORY * cost for cost in self.costs]
            self.wins = [_MEMORY * wins for wins in self.wins]
            self.wins[self.members.index(finder)] += 1
        for search in (self.climber, self.ga):
            if search is not finder:
                search.offer(genome, fitness)

    def _weight(self, place: int, claim: _Claim) -> float:
        """Return the weight of members[place] by its wins and costs, or 0 if it is unused or unaffordable."""
        if not self.is_used[place] or max(self.budget, self.spent) < claim.least_budget * self.neighbours:
            return 0.0
        rate = (1 + self.wins[place]) / (claim.start + self.costs[place] / self.neighbours)
        return claim.prior * rate**2

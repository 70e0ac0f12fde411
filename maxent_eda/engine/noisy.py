"""Spends the budget of one search on a function that may be noisy.

The highest of many noisy values is mostly luck. So the end of the budget goes to a race among the leading
strings, and then to calls on the winner alone, which the choice has not biased.
"""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.rounds import Rounds
from maxent_eda.problems.history import History
from maxent_eda.problems.objective import REPEATS, Exhausted, Objective

_FINAL_SHARE = 0.25  # of the budget
_MOST_FINAL_CALLS = 10_000
_ESTIMATE_SHARE = 0.2  # of the final calls
_CALLS_PER_ENTRANT = 20  # in the race, on average
_MOST_ENTRANTS = 64
_VOTERS_SHARE = 0.1  # of the strings, for their consensus

_LEAST_BUDGET_TO_CHECK = 4
_CALLS_PER_CHECK = 8  # so that a small budget loses little to repeats
_SLICES = 100  # of the budget, after each of which newly found noise is heeded


class NoisySearch:
    def __init__(self, setup: Setup, check: bool) -> None:
        """With `check`, a few calls are repeated on purpose."""
        self.loop = Loop(setup, np.zeros(1, np.int64))
        assert isinstance(self.loop.landscapes, Objective)
        self.objective = self.loop.landscapes
        self.history = self.objective.history = History(self.loop.space.words)
        self.budget = setup.evaluations
        self.check = check and self.budget >= _LEAST_BUDGET_TO_CHECK
        self.winner: tuple[Words, Floats] | None = None  # of the race, with its values since
        self._rounds: Rounds | None = None
        self._unit = 1  # Calls are made so many at a time.
        self._given = 0  # values at the start of the history, which cost nothing

    def go_in_rounds(self, rounds: Rounds, known: Words, values: Floats) -> None:
        """`rounds` takes the place of the loop's search, which starts from the known values."""
        self.loop.search = self._rounds = rounds
        self._unit, self._given = rounds.unit, len(values)
        self.objective.note(genome_bytes(known), values.tolist())
        self.objective.flush()
        rounds.known = dict(zip(genome_bytes(known), values.tolist(), strict=True))
        rounds.portions.tell(known, values)

    def run(self) -> None:
        budget, unit = self.budget, self._unit
        final_calls = min(max(2, round(_FINAL_SHARE * budget)), _MOST_FINAL_CALLS, budget - 1)
        searching = max(1, min(round((budget - final_calls) / unit), (budget - 1) // unit))
        self._race_at = min(budget, searching * unit)
        # Most useful first: the last moment at which noise can still get its share of the budget.
        moments = [self._race_at, budget // 8, budget // 2]
        self._checks_at = sorted(moments[: budget // _CALLS_PER_CHECK]) if self.check else []
        if self.objective.reached:
            return
        try:
            if self.check:
                self._check_first_string()
            self._search()
            if self.check and self.loop.recorder.has_stopped and self._may_be_luck():
                self._make_sure(REPEATS)
        except Exhausted:
            self.objective.coverage = None
            self._make_sure(len(self._checks_at))
        if self.objective.noisy and self._left:
            self._race()

    @property
    def _spent(self) -> int:
        return self.history.calls - self._given

    @property
    def _left(self) -> int:
        return self.budget - self._spent

    def _check_first_string(self) -> None:
        """Call the search's first string in advance: several times if a lucky value could stop it."""
        may_stop = not math.isnan(self.objective.rounding.optimum)
        repeats = min(REPEATS, 1 + self.budget // _CALLS_PER_CHECK) if may_stop else 1
        if self._rounds and self._unit > 1:
            self._rounds.repeats_of_first = repeats
            return
        if self._rounds:
            self._rounds.room = self.budget
        first = self.loop.next_batch()[0, :, :1]
        for _ in range(repeats):
            if not self.loop.finished and not self.objective.noisy:
                self._call(first, 1)

    def _may_be_luck(self) -> bool:
        """Whether noise may have stopped the search. Infeasible or pass-or-fail repeats would hide it."""
        values, rounding = self.history.rows()["fitness"][self._given :], self.objective.rounding
        is_beyond = not rounding.are_equal(self.objective.best, rounding.optimum)
        return is_beyond or math.isinf(values[0]) or len(np.unique(values)) <= 2

    def _make_sure(self, repeats: int) -> None:
        """Before the search ends early. It goes on if these repeats of its best string show noise."""
        self.objective.flush()
        self.loop.recorder.resume(self._spent)
        repeats = min(repeats, self._left) if self._spent else 0
        for start in range(0, repeats, self._unit):
            self._call(self._best_so_far(), min(self._unit, repeats - start))
        if self.objective.noisy:
            self._search()

    def _search(self) -> None:
        loop, rounds, checks_at = self.loop, self._rounds, self._checks_at
        while not loop.finished:
            spent = loop.recorder.spent
            if self.objective.noisy:
                loop.budget, checks_at[:] = self._race_at, []
            if rounds:
                rounds.room, rounds.known = loop.budget - spent, {} if self.objective.noisy else rounds.known
            if rounds and self._unit > 1:
                # A repeat takes a place in the round, since a call on its own would leave the others idle.
                if spent and checks_at and checks_at[0] <= spent + rounds.size:
                    checks_at.pop(0)
                    rounds.repeats.append(self._best_so_far())
                loop.advance(spent + 1)
            elif checks_at and checks_at[0] <= spent:
                checks_at.pop(0)
                self._call(self._best_so_far(), 1)
            else:
                stride = 0 if rounds else self.budget // (1 if self.objective.noisy else _SLICES)
                loop.advance(min([spent + 1 + stride, *checks_at[:1], loop.budget]))

    def _best_so_far(self) -> Words:
        """Of the strings that this search has called, since a value that was given must not be paid for."""
        calls = self.history.rows()[self._given :]
        genome: Words = calls["genome"][calls["fitness"].argmax(), :, np.newaxis].copy()
        return genome

    def _call(self, genomes: Words, count: int) -> Floats:
        """So many values, of the columns of `genomes` in turn."""
        calls = genomes[np.newaxis, :, np.arange(count) % genomes.shape[1]]
        size = self._rounds.batch if self._rounds and self._rounds.batch else count
        rounds = (np.ascontiguousarray(calls[:, :, at : at + size]) for at in range(0, count, size))
        return np.concatenate([self.loop.evaluate(genomes)[0] for genomes in rounds])

    @np.errstate(invalid="ignore")
    def _race(self) -> None:
        """Sequential halving: Karnin et al., Almost Optimal Exploration in Multi-Armed Bandits."""
        unit, left = self._unit, self._left
        rounds = max(0, left - math.ceil(max(2, _ESTIMATE_SHARE * left))) // unit
        calls = rounds * unit or left // 2 * (unit > 1)
        most = min(max(2, calls // _CALLS_PER_ENTRANT), _MOST_ENTRANTS)
        entrants = self._entrants(most if calls >= 2 else 1)
        count = entrants.shape[1]
        if count > 1 and not rounds:
            # No round is left for the winner alone, so half of the values play no part in the choice.
            values = self._call(entrants, left)[: left - left % count].reshape(-1, count)
            choosing = len(values) // 2
            winner = (values[:choosing] / choosing).sum(axis=0).argmax()
            self.winner = entrants[:, winner], values[choosing:, winner]
            return
        means, seen = np.zeros(count), np.zeros(count)
        for stages in range(min(rounds, (count - 1).bit_length()), 0, -1):
            values, rounds = self._call(entrants, rounds // stages * unit), rounds - rounds // stages
            whose = np.arange(len(values)) % len(means)
            times = seen + np.bincount(whose)
            means = np.where(seen > 0, means * (seen / times), 0) + np.bincount(whose, values / times[whose])
            kept = np.argsort(-means, kind="stable")[: round(len(means) ** (1 - 1 / stages))]
            entrants, means, seen = entrants[:, kept], means[kept], times[kept]
        self.winner = entrants[:, 0], self._call(entrants[:, :1], self._left)

    def _entrants(self, count: int) -> Words:
        """The leaders, and two strings that pool many calls: their consensus and the algorithm's choice."""
        space, leaders = self.loop.space, ranked(self.history.rows())
        voters = leaders[:, : min(max(3, int(_VOTERS_SHARE * leaders.shape[1])), 2**24 // space.n)]
        letters = space.unpack(voters)
        votes = np.array([(letters == letter).sum(axis=0) for letter in range(space.sizes.max())])
        pooled = [space.pack(votes.argmax(axis=0)[np.newaxis])]
        if (choice := self.loop.search.recommendation()) is not None:
            pooled.insert(0, choice)
        allowed = self.loop.repaired(np.hstack(pooled)[np.newaxis])[0]
        listed = np.hstack([leaders[:, :1], allowed, leaders[:, 1:count]])
        return listed[:, np.sort(np.unique(listed, axis=1, return_index=True)[1])[:count]]


@np.errstate(invalid="ignore")
def ranked(calls: Array) -> Words:
    """The distinct genomes of a history, best first. A mean of few calls is shrunk toward the median."""
    genomes, which, counts = np.unique(calls["genome"], axis=0, return_inverse=True, return_counts=True)
    feasible = calls["fitness"][np.isfinite(calls["fitness"])]
    usual = np.median(feasible / 2) * 2 if len(feasible) else 0.0
    shrunk = np.bincount(which, calls["fitness"] / (counts + 1)[which]) + usual / (counts + 1)
    order: Words = genomes[np.argsort(-shrunk, kind="stable")].T
    return order

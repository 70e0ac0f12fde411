"""This module spends the budget of one search on a function that may be noisy.

A few repeats look for noise. Once it is known, the search now and then repeats its leading string, so that
it has an honest estimate whenever it is stopped. The end of the budget goes to a race among the leading
strings, and then to calls on the winner alone. `stats/noise.py` reads the result from the history.
"""

import math
from contextlib import nullcontext
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.rounds import Rounds
from maxent_eda.optimize.best import SearchRecord
from maxent_eda.problems.blackbox.objective import Exhausted, Objective
from maxent_eda.stats.noise import RUNS_TRIED, outlier_limit, rank_strings

_FINAL_SHARE = 0.25  # of the budget
_MOST_FINAL_CALLS = 10_000
_ESTIMATE_SHARE = 0.2  # of the final calls
_CALLS_PER_CANDIDATE = 20  # in the race, on average
_MOST_CANDIDATES = 64
_VOTERS_SHARE = 0.1  # of the strings, for their consensus
_MOST_VOTED_LOCI = 2**24

_LEAST_BUDGET_TO_CHECK = 4
_CALLS_PER_CHECK = 8  # so that a small budget loses little to repeats
_REPEATS_TO_BE_SURE = 4  # Noise that takes few values often agrees with itself by chance.
_SLICES = 100  # of the budget, after each of which newly found noise is heeded

_LEAST_GAP = 12  # calls between one run of repeats and the next
_MOST_REPEATS = 10  # in one run
_RECENT_CALLS = 256  # among which outliers, or values of only two kinds, are looked for
_MOST_OUTLIERS = 2  # that are repeated at once


def repeats_between(start: int, stop: int) -> int:
    """Return how often a noisy search repeats its leading string, from call `start` to just before `stop`.

    Calls count from 0. The repeats come in runs, at calls 0, 12, 24, 36 and 48, and then at gaps of a quarter
    of the calls so far. A run has a twelfth of the gap that follows it, but at least 2. The result is the sum
    of the runs in the range, but at most `_MOST_REPEATS`.
    """
    moment = 0
    count = 0
    while moment < stop:
        gap = max(_LEAST_GAP, moment // 4)
        if moment >= start:
            count += max(2, gap // _LEAST_GAP)
        moment += gap
    return min(count, _MOST_REPEATS)


def due_repeats(calls: Array, start: int, stop: int) -> Words:
    """Return the strings that a noisy search should repeat now, as (words, repeats).

    `calls` are the rows of its `History`, with packed `genome` and maximised `fitness`. The best-ranked
    string comes as often as the schedule of `repeats_between` has repeats from call `start` to just before
    `stop`. Up to two recent strings follow, once each, whose only recent value stands far above the others,
    since that may be rare noise. There may be no repeats.
    """
    count = repeats_between(start, stop)
    repeats: Words = calls["genome"][:0].T
    if count:
        repeats = np.tile(leaders(calls)[:, :1], count)
    recent = calls[-_RECENT_CALLS:]
    outliers = recent["genome"][recent["fitness"] > outlier_limit(recent["fitness"])]
    for outlier in outliers[-_MOST_OUTLIERS:]:
        if (recent["genome"] == outlier).all(axis=1).sum() == 1:
            repeats = np.hstack([repeats, outlier[:, np.newaxis]])
    return repeats


def leaders(calls: Array) -> Words:
    """Return the distinct strings of a noisy `History`'s rows, best first, as (words, strings)."""
    return calls["genome"][rank_strings(calls["genome"], calls["fitness"]).first_calls].T


class NoisySearch:
    """One search of `maximize`, with the repeats that it needs to find noise and to see through it."""

    def __init__(
        self, loop: Loop, rounds: Rounds, objective: Objective, record: SearchRecord, check: bool
    ) -> None:
        """Take charge of a new `loop`, which evaluates `objective` and whose batches `rounds` plans.

        What is already in the history of `record` cost no calls. With `check`, a few calls are repeated to
        find out whether there is noise.
        """
        self.loop = loop
        self.algorithm = rounds.portions.search
        self.objective = objective
        self.record = record
        self.history = record.history
        self.budget = loop.budget
        self.check = check and self.budget >= _LEAST_BUDGET_TO_CHECK
        self._rounds = rounds
        self._unit = rounds.unit  # Calls are made so many at a time.
        self._given = self.history.calls

    def run(self) -> None:
        """Search until the budget is spent, the optimum is reached, or every string has been seen.

        Some calls repeat strings, to look for noise. If there is noise, the end of the budget goes to
        choosing among the best strings and measuring the winner. The result is then in `self.record`. It
        calls nothing if a known value has reached the optimum already. `Stop` passes through it, as from a
        timeout or a callback.
        """
        final_calls = min(max(2, round(_FINAL_SHARE * self.budget)), _MOST_FINAL_CALLS, self.budget - 1)
        search_rounds = min(round((self.budget - final_calls) / self._unit), (self.budget - 1) // self._unit)
        self._race_at = min(self.budget, max(1, search_rounds) * self._unit)
        # The most useful check is at the last moment at which noise can still get its share of the budget.
        # The one at the very end exposes a rare lucky draw.
        moments = [self._race_at, self.budget - 1, self.budget // 8]
        self._checks_at = sorted(moments[: self.budget // _CALLS_PER_CHECK]) if self.check else []
        if self.objective.reached:
            return
        # A first repeat looks for noise, or shows how large declared noise is.
        measures_noise = not self._given and self.budget >= _LEAST_GAP
        try:
            if (self.objective.noisy and measures_noise) or (self.check and not self.objective.noisy):
                self._check_first_string()
            self._search_with_checks()
            if self.objective.noisy:
                self._search_with_repeats()
            if self.check and self.loop.recorder.has_stopped and self._may_be_luck():
                self._make_sure(_REPEATS_TO_BE_SURE)
        except Exhausted:
            self.objective.space_size = None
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
        """Have the search's first string evaluated up to four extra times, to look for noise or measure it.

        Without a declared optimum it is once, or twice before a very large batch. If calls are made side by
        side, the repeats are only planned, as part of the first round. Otherwise they are made now, and stop
        once noise is known or the search has finished. They count toward the budget.
        """
        may_stop = not math.isnan(self.objective.rounding.optimum)
        repeats = min(_REPEATS_TO_BE_SURE, 1 + self.budget // _CALLS_PER_CHECK) if may_stop else 1
        if self._unit > 1:
            self._rounds.checks = repeats
            return
        batch = self.loop.next_batch()[0]
        if repeats == 1 and self._checks_at and batch.shape[1] > self.budget // 2:
            # Noise must show before so large a batch, which would leave no calls to deal with it.
            self._checks_at.pop(0)
            repeats = 2
        for _ in range(repeats):
            self._call(batch[:, :1], 1)
            if self.loop.finished or self.objective.noisy:
                return

    def _may_be_luck(self) -> bool:
        """Return whether noise may have stopped the search. Infeasible or pass-or-fail repeats hide noise."""
        values = self.history.rows()["fitness"][self._given :]
        rounding = self.objective.rounding
        is_beyond_optimum = not rounding.are_equal(self.objective.best, rounding.optimum)
        return is_beyond_optimum or math.isinf(values[0]) or len(np.unique(values)) <= 2

    def _make_sure(self, repeats: int) -> None:
        """Test for noise before the search ends early, by calling the best string up to `repeats` more times.

        It first undoes any stop at the optimum. The calls keep within the budget, and there are none if the
        search has made none yet. If the function proves noisy, the search goes on here, until the calls that
        are kept for the final choice.
        """
        self.objective.flush()
        self.loop.recorder.resume(self._spent)
        repeats = min(repeats, self._left) if self._spent else 0
        for start in range(0, repeats, self._unit):
            self._call(self._highest(), min(self._unit, repeats - start))
        if self.objective.noisy:
            self._search_with_repeats()

    def _search_with_checks(self) -> None:
        """Search until the loop finishes or noise shows, and repeat the best string at the planned checks.

        Those repeats look for noise. They come at the call numbers in `_checks_at`, once after a sudden rise
        of the best value, and once at the end if the search has not stopped and a call is left. If the
        function is known to be noisy already, it calls nothing.
        """
        loop = self.loop
        if self._unit == 1 and self.budget - 1 in self._checks_at:
            loop.budget = self.budget - 1  # Otherwise the algorithm's last batch would take that call.
        has_leapt = False
        while not loop.finished and not self.objective.noisy:
            if self._checks_at and self._checks_at[0] < self._horizon:
                self._checks_at.pop(0)
                self._repeat(self._to_check())
                continue
            before = self.objective.best
            self._advance(min([loop.recorder.spent + self.budget // _SLICES, *self._checks_at[:1]]))
            if self._checks_at and not has_leapt and self._is_leap(before):
                has_leapt = True
                self._checks_at.insert(0, loop.recorder.spent)
        if not self.objective.noisy and not loop.recorder.has_stopped and self._left:
            self._call(self._highest(), 1)

    def _is_leap(self, before: float) -> bool:
        """Return whether the best value has risen from `before` by more than twice all earlier progress.

        `before` is the best maximised value before the latest calls, and the earlier progress is from the
        search's first value to that. Rare large noise makes such a rise, and should be found before a
        callback or an error ends the search. It is false in the first two dozen calls, and while the earlier
        progress is not positive.
        """
        rise = self.objective.best - before
        if not rise or self._spent <= 2 * _LEAST_GAP:
            return False
        return rise > 2 * (before - self._first_value) > 0

    @cached_property
    def _first_value(self) -> float:
        """The value of this search's first call. It is kept, since reading the history takes a while."""
        return float(self.history.rows()["fitness"][self._given])

    def _to_check(self) -> Words:
        """Return the strings to repeat in a check for noise, as (words, strings).

        That is the one with the highest value among this search's own calls. If the recent calls have exactly
        two values, such as pass and fail, a pass may repeat by chance. A string with the lower value then
        comes second, since it is unlikely to do so as well.
        """
        recent = self.history.rows()[self._given :][-_RECENT_CALLS:]
        if len(np.unique(recent["fitness"])) != 2:
            return self._highest()
        return np.hstack([self._highest(), recent["genome"][recent["fitness"].argmin(), :, np.newaxis]])

    def _search_with_repeats(self) -> None:
        """Search a noisy function, and now and then evaluate its leading string and any outliers again.

        It tells the algorithm to expect noise, and lowers `loop.budget` so that the last calls are left for
        `_race`, which chooses among the best strings.
        """
        loop = self.loop
        self._rounds.expect_noise()
        loop.budget = self._race_at
        planned_until = 0
        while not loop.finished:
            horizon = self._horizon
            repeats = due_repeats(self.history.rows(), self._given + planned_until, self._given + horizon)
            planned_until = horizon
            if repeats.size:
                self._repeat(repeats)
                if self._unit == 1:
                    # These calls also compare the leaders, so the race can spare as many.
                    loop.budget = min(loop.budget + repeats.shape[1], (self._race_at + self.budget) // 2)
            else:
                self._advance(self._spent + self._spent // _LEAST_GAP)

    @property
    def _horizon(self) -> int:
        """The number of the call before which planned repeats are due now. It is 0 before any value."""
        spent = self.loop.recorder.spent
        next_round = self._rounds.size if self._unit > 1 else 0
        return spent + next_round + 1 if spent else 0

    def _advance(self, until: int) -> None:
        """Search for at least one batch and until `until` calls are spent, but in rounds for just one."""
        next_call = self.loop.recorder.spent + 1
        self.loop.advance(next_call if self.loop.search is self._rounds else max(until, next_call))

    def _repeat(self, genomes: Words) -> None:
        """Evaluate the packed `genomes`, (words, individuals), again, without telling the algorithm.

        A round is the calls that are made side by side. If they fill a round, only whole rounds within the
        budget are called, and the rest are dropped. Fewer join the search's next round, which is run now.
        """
        count = genomes.shape[1]
        if count >= self._unit:
            self._call(genomes, min(count - count % self._unit, self.loop.left))
        else:
            # They take places in the next round, since a round of their own would leave workers idle.
            self._rounds.repeats = np.hsplit(genomes, count)
            self._advance(0)

    def _highest(self) -> Words:
        """Return the string with the highest value among this search's own calls, as (words, 1)."""
        # A string that came with its value must not be paid for.
        calls = self.history.rows()[self._given :]
        return calls["genome"][calls["fitness"].argmax(), :, np.newaxis].copy()

    def _call(self, genomes: Words, count: int) -> None:
        """Make `count` calls, on the columns of `genomes` in turn, without telling the algorithm."""
        with self.history.keeping_all() if self.objective.noisy else nullcontext():
            self._rounds.evaluate(genomes, count)

    def _race(self) -> None:
        """Spend the rest of the budget on choosing among the best strings, and then on the winner.

        The choice is by sequential halving: all candidates are called equally often, the worse are dropped,
        and so on (Karnin et al., Almost Optimal Exploration in Multi-Armed Bandits). About the last fifth of
        the calls measure the winner. If calls are made side by side and no whole round is left for choosing,
        one batch both compares and measures a few candidates. With very few calls, all go to the leading
        string. The values go into the history.
        """
        calls_on_winner = math.ceil(max(2, _ESTIMATE_SHARE * self._left))
        rounds = max(0, self._left - calls_on_winner) // self._unit
        if not rounds and self._left > calls_on_winner + 1:
            # A single round is left. Its first half chooses, and its second has a run on each candidate.
            candidates = self._candidates(self._left)[:, :RUNS_TRIED]
            run = self._left // (2 * candidates.shape[1])
            choosing = np.arange(self._left - run * candidates.shape[1]) % candidates.shape[1]
            self._call(np.hstack([candidates[:, choosing], candidates.repeat(run, axis=1)]), self._left)
        elif rounds * self._unit > 1:
            candidates = self._candidates(rounds * self._unit)
            for stages_left in range(min(rounds, (candidates.shape[1] - 1).bit_length()), 0, -1):
                self._call(candidates, rounds // stages_left * self._unit)
                rounds -= rounds // stages_left
                ranked = leaders(self.history.rows())
                is_racing = np.isin(genome_bytes(ranked), genome_bytes(candidates))
                candidates = ranked[:, is_racing][:, : round(candidates.shape[1] ** (1 - 1 / stages_left))]
        if self._left:
            self._call(leaders(self.history.rows())[:, :1], self._left)

    def _candidates(self, calls: int) -> Words:
        """Return the distinct packed strings, (words, strings), to compare in the last `calls` noisy calls.

        The best-ranked string comes first. Then come the algorithm's recommendation if it has one, the
        majority vote of the top strings at each locus, and the next in rank. The list is cut to one string
        for each `_CALLS_PER_CANDIDATE` calls, but at least 2 and at most `_MOST_CANDIDATES`. Nothing is
        evaluated.
        """
        count = min(max(2, calls // _CALLS_PER_CANDIDATE), _MOST_CANDIDATES)
        space = self.loop.space
        ranked = leaders(self.history.rows())
        voter_count = min(max(3, int(_VOTERS_SHARE * ranked.shape[1])), _MOST_VOTED_LOCI // space.n)
        letters = space.unpack(ranked[:, :voter_count])
        votes = np.array([(letters == letter).sum(axis=0) for letter in range(space.sizes.max())])
        pooled = [space.pack(votes.argmax(axis=0)[np.newaxis])]
        recommendation = self.algorithm.recommendation()
        if recommendation is not None:
            pooled.insert(0, recommendation)
        allowed = self.loop.repaired(np.hstack(pooled)[np.newaxis])[0]
        listed = np.hstack([ranked[:, :1], allowed, ranked[:, 1:count]])
        return listed[:, np.sort(np.unique(listed, axis=1, return_index=True)[1])[:count]]

"""This module spends the budget of one search on a function that may be noisy.

A few repeats look for noise. Once it is known, the search now and then repeats its leading string, so that
it has an honest estimate whenever it is stopped. The end of the budget goes to a race among the leading
strings, and then to calls on the winner alone. `stats/noise.py` reads the result from the history.
"""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.rounds import Rounds
from maxent_eda.optimize.best import SearchRecord
from maxent_eda.optimize.exhaustion import Exhausted
from maxent_eda.optimize.race import race
from maxent_eda.optimize.repeats import LEAST_GAP, RECENT_CALLS, Repeater, due_repeats
from maxent_eda.problems.blackbox.objective import Objective

_FINAL_SHARE = 0.25  # of the budget
_MOST_FINAL_CALLS = 10_000

_LEAST_BUDGET_TO_CHECK = 4
_CALLS_PER_CHECK = 8  # so that a small budget loses little to repeats
_REPEATS_TO_BE_SURE = 4  # Noise that takes few values often agrees with itself by chance.
_SLICES = 100  # of the budget, after each of which newly found noise is heeded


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
        self._repeater = Repeater(loop, rounds, objective, record.history)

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
        measures_noise = not self._repeater.given and self.budget >= LEAST_GAP
        try:
            if (self.objective.noisy and measures_noise) or (self.check and not self.objective.noisy):
                self._check_first_string()
            self._search_with_checks()
            if self.objective.noisy:
                self._search_with_repeats()
            if self.check and self.loop.recorder.has_stopped and self._may_be_luck():
                self._make_sure(_REPEATS_TO_BE_SURE)
        except Exhausted:
            self.objective.before_calls = None  # `end_if_exhausted` would refuse the repeats below.
            self._make_sure(len(self._checks_at))
        if self.objective.noisy and self._repeater.left:
            race(self._repeater)
        if self._rounds.failed and not len(self._repeater.own_calls()):
            # The calls that were kept for repeats have no string to repeat.
            self.loop.budget = self.budget
            with suppress(Exhausted):
                self.loop.advance(self.budget)

    def _check_first_string(self) -> None:
        """Have the search's first string evaluated up to four extra times, to look for noise or measure it.

        Without a declared optimum it is once, or twice before a very large batch. If calls are made side by
        side, the repeats are only planned, as part of the first round. Otherwise they are made now, and stop
        once noise is known or the search has finished. They count toward the budget. If calls may fail, one
        check is planned instead, for when a string has given a value.
        """
        if self._rounds.failed is not None:
            self._checks_at.insert(0, 1)
            return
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
            self._repeater.call(batch[:, :1], 1)
            if self.loop.finished or self.objective.noisy:
                return

    def _may_be_luck(self) -> bool:
        """Return whether noise may have stopped the search. Infeasible or pass-or-fail repeats hide noise."""
        values = self._repeater.own_calls()["fitness"]
        rounding = self.objective.rounding
        is_beyond_optimum = not rounding.are_equal(self.objective.best, rounding.optimum)
        return is_beyond_optimum or len(np.unique(values)) <= 2 or math.isinf(values[0])

    def _make_sure(self, repeats: int) -> None:
        """Test for noise before the search ends early, by calling the best string up to `repeats` more times.

        It first undoes any stop at the optimum. The calls keep within the budget, and there are none if the
        search has made none yet. If the function proves noisy, the search goes on here, until the calls that
        are kept for the final choice.
        """
        self.objective.flush()
        self.loop.recorder.resume(self._repeater.spent)
        repeats = min(repeats, self._repeater.left) if self._repeater.spent else 0
        for start in range(0, repeats, self._unit):
            self._repeater.call(self._repeater.highest(), min(self._unit, repeats - start))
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
            if self._checks_at and self._checks_at[0] < self._horizon and len(self._repeater.own_calls()):
                self._checks_at.pop(0)
                self._repeat(self._to_check())
                continue
            before = self.objective.best
            self._advance(min([loop.recorder.spent + self.budget // _SLICES, *self._checks_at[:1]]))
            if self._checks_at and not has_leapt and self._is_leap(before):
                has_leapt = True
                self._checks_at.insert(0, loop.recorder.spent)
        if not self.objective.noisy and not loop.recorder.has_stopped and self._repeater.left:
            self._repeater.call(self._repeater.highest(), 1)

    def _is_leap(self, before: float) -> bool:
        """Return whether the best value has risen from `before` by more than twice all earlier progress.

        `before` is the best maximised value before the latest calls, and the earlier progress is from the
        search's first value to that. Rare large noise makes such a rise, and should be found before a
        callback or an error ends the search. It is false in the first two dozen calls, and while the earlier
        progress is not positive.
        """
        rise = self.objective.best - before
        if not rise > 0 or self._repeater.spent <= 2 * LEAST_GAP:
            return False
        return rise > 2 * (before - self._first_value) > 0

    @cached_property
    def _first_value(self) -> float:
        """The value of this search's first call. It is kept, since reading the history takes a while."""
        return float(self._repeater.own_calls()["fitness"][0])

    def _to_check(self) -> Words:
        """Return the strings to repeat in a check for noise, as (words, strings).

        That is the one with the highest value among this search's own calls. If the recent calls have exactly
        two values, such as pass and fail, a pass may repeat by chance. A string with the lower value then
        comes second, since it is unlikely to do so as well.
        """
        recent = self._repeater.own_calls()[-RECENT_CALLS:]
        if len(np.unique(recent["fitness"])) != 2:
            return self._repeater.highest()
        return np.hstack(
            [self._repeater.highest(), recent["genome"][recent["fitness"].argmin(), :, np.newaxis]]
        )

    def _search_with_repeats(self) -> None:
        """Search a noisy function, and now and then evaluate its leading string and any outliers again.

        It tells the algorithm to expect noise, and lowers `loop.budget` so that the last calls are left for
        `race`, which chooses among the best strings.
        """
        loop = self.loop
        self._rounds.expect_noise()
        loop.budget = self._race_at
        planned_until = 0
        while not loop.finished:
            horizon = self._horizon
            given = self._repeater.given
            repeats = due_repeats(self._repeater.repeatable_calls(), given + planned_until, given + horizon)
            planned_until = horizon
            if repeats.size:
                self._repeat(repeats)
                if self._unit == 1:
                    # These calls also compare the leaders, so the race can spare as many.
                    loop.budget = min(loop.budget + repeats.shape[1], (self._race_at + self.budget) // 2)
            else:
                self._advance(self._repeater.spent + self._repeater.spent // LEAST_GAP)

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
            self._repeater.call(genomes, min(count - count % self._unit, self.loop.left))
        else:
            # They take places in the next round, since a round of their own would leave workers idle.
            self._rounds.repeats = np.hsplit(genomes, count)
            self._advance(0)

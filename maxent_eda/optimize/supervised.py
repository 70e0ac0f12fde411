"""An objective whose calls are logged, shared among workers, timed, or watched by a callback."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.rounds import Stop
from maxent_eda.optimize.arguments import packed
from maxent_eda.optimize.resuming import Replay
from maxent_eda.problems.blackbox.objective import Objective, ObjectiveProblem
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.inputs import in_words
from maxent_eda.usercode.loading import describe, parameters
from maxent_eda.workers.call_pool import Call, CallPool

_ASIDE = 2**62  # added to the number of a call, for a seed that no call of a search has


@dataclass
class Supervision:
    pool: CallPool
    workers: int  # A vectorized function's batch is split into so many parts.
    in_rounds: bool  # A batch is finished whatever its calls give.
    seeds_each_call: bool  # so that `rng` does not depend on the calls before it
    deadline: float
    replay: Replay | None = None
    wants_stop: Callable[[], bool] = bool


@dataclass(frozen=True, kw_only=True)
class SupervisedProblem(ObjectiveProblem):
    supervision: Supervision

    def open(self, seed: int, trials: Ints) -> "Supervised":
        return Supervised(self, seed)


class Supervised(Objective):
    def __init__(self, problem: SupervisedProblem, seed: int) -> None:
        self._rng = new_generator(seed, Purpose.OBJECTIVE, 0)
        super().__init__(problem, 0, self._rng)
        self._seed, self._minimize, self._supervision = seed, problem.minimize, problem.supervision
        self._parameters, self._replay = parameters(problem.load()), problem.supervision.replay
        self._number = 0  # of the latest call that was asked for
        self._declared_noisy = problem.noisy
        self._calls_aside = 0
        self._checked_changes: set[str] = set()  # inputs that changed during the search, and did no harm
        self._ended = 0  # calls of the present batch
        if self._replay:
            self.rounding.epsilon = self._replay.epsilon or self.rounding.epsilon

    @property
    def calls(self) -> int:
        return super().calls + self._ended

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        if self.vectorized or self._supervision.in_rounds:
            return self._obtain(genome_bytes(genomes[0]))[np.newaxis]
        return super().evaluate(genomes, stop)

    def value(self, x: Ints, key: bytes) -> float:
        return float(self._obtain([key])[0])

    def check_log(self, doubt: str) -> None:
        """Refuse the log if the function no longer gives its values. `doubt` says why it may not."""
        assert self._replay
        self._replay.check_values(doubt, self._aside, copy.deepcopy(self.rounding), self._declared_noisy)

    def _aside(self, key: bytes, number: int | None) -> float:
        """Make one call that is no part of the search. The value is in the problem's own direction."""
        assert self._replay
        self._calls_aside += 1
        call = self._call([key], self._replay.seed, number or _ASIDE + self._calls_aside)
        ((_, outcome),) = self._supervision.pool.outcomes([call])
        values, failure = self._outcome(outcome, [key])
        if failure:
            raise failure
        return float(signed(values[0], self._minimize))

    def _obtain(self, keys: list[bytes]) -> Floats:
        self._expect(keys)
        numbers, values = self._number + 1 + np.arange(len(keys)), np.full(len(keys), np.nan)
        self._number += len(keys)
        if self._replay:
            values = signed(np.array(list(map(self._replay.recall, numbers.tolist(), keys))), self._minimize)
        try:
            if np.isnan(values).any():
                self._complete(keys, numbers, values)
        finally:
            self._ended = 0
            self.note(keys, values.tolist())
            self.flush()
        return values

    def _complete(self, keys: list[bytes], numbers: Ints, values: Floats) -> None:
        """Call the function where `values` has NaN."""
        supervision, missing = self._supervision, np.flatnonzero(np.isnan(values))
        if supervision.wants_stop():
            raise Stop
        parts = (
            np.array_split(missing, min(supervision.workers, len(missing)))
            if self.vectorized
            else missing[:, None]
        )

        start = self._replay.start if self._replay else 0
        unlogged: list[Exception] = []  # Once the log fails no call starts, but those under way finish.

        def calls() -> Iterator[Call]:
            for part in parts:
                if unlogged or (time.monotonic() > supervision.deadline and (self.calls or part[0])):
                    return
                yield self._call([keys[place] for place in part], self._seed, start + int(numbers[part[0]]))

        def log(places: Ints) -> None:
            if self._replay and len(good := places[~np.isnan(values[places])]):
                made = [(int(numbers[i]), keys[i], float(signed(values[i], self._minimize))) for i in good]
                try:
                    self._replay.record(made, self.rounding.epsilon)
                except (InputError, RunError) as error:
                    unlogged.append(error)

        failures = {}
        doubtful: list[int] = []  # the places of calls that ended after an input had changed
        for index, outcome in supervision.pool.outcomes(calls()):
            part = parts[index]
            values[part], failure = self._outcome(outcome, [keys[place] for place in part])
            self._ended += len(part)
            if failure:
                failures[index] = failure
            if self._new_changes():
                doubtful += part.tolist()
            else:
                log(part)
        if doubtful:
            held_back = values[doubtful]
            values[doubtful] = np.nan  # A refusal keeps them out of the history too.
            self.check_log(f"there was a change in {in_words(sorted(self._new_changes()))} during the search")
            self._checked_changes |= self._new_changes()
            values[doubtful] = held_back
            log(np.array(doubtful))
        if unlogged:
            unlogged[0].add_note(f"The log lacks {len(unlogged):,} of the last calls.")
            raise unlogged[0]
        if failures:
            if len(failures) > 1:
                failures[min(failures)].add_note(f"{len(failures):,} calls of this batch failed.")
            raise failures[min(failures)]
        if np.isnan(values).any():
            raise Stop

    def _new_changes(self) -> set[str]:
        return self._replay.function.changed_meanwhile - self._checked_changes if self._replay else set()

    def _call(self, keys: list[bytes], seed: int, number: int) -> Call:
        genomes = for_user(self.space.unpack(packed(keys, self.space)), self.space)
        offered = {"trial": 0, "rng": self._rng}
        if "rng" in self._parameters and self._supervision.seeds_each_call:
            offered["rng"] = new_generator(seed, Purpose.OBJECTIVE, number)
        keywords = {name: value for name, value in offered.items() if name in self._parameters}
        return Call(genomes if self.vectorized else genomes[0], keywords, (seed, number))

    def _outcome(self, outcome: Callable[[], Any], keys: list[bytes]) -> tuple[Floats, RunError | None]:
        try:
            returned = outcome()
        except (Exception, SystemExit) as error:
            failure = self._failure(f"raised {describe(error)}", keys)
            failure.__cause__ = error
            return np.full(len(keys), math.nan), failure
        if self._replay:  # The function is then `Watched`.
            returned, read = returned
            if read:
                self._replay.function.add(read)
        return self._read(returned, keys)

"""A supervised objective's calls are logged, shared among workers, timed, caught, or shown to a callback."""

import copy
import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import for_user, packed
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.rounds import Stop
from maxent_eda.optimize.arguments import MaximizeArguments
from maxent_eda.optimize.failures import returned_fitness
from maxent_eda.optimize.log_check import check_logged_values
from maxent_eda.optimize.resuming import Replay
from maxent_eda.problems.blackbox.objective import Objective
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.inputs import in_words
from maxent_eda.usercode.loading import describe
from maxent_eda.workers.call_pool import Call, CallPool

_OUTSIDE_SEARCH = 2**62  # Calls that check the log are numbered from here, so that their seeds are new.


class Supervised(Objective):
    """A key is the bytes of a packed genome, and the search's calls are numbered from 1."""

    def __init__(
        self,
        arguments: MaximizeArguments,
        pool: CallPool,
        replay: Replay | None,
        deadline: float,
        wants_stop: Callable[[], bool],
    ) -> None:
        """Make the objective of one search, which takes values from the log's `replay` or else from `pool`.

        Evaluating raises `Stop` once `time.monotonic()` is past `deadline`, or `wants_stop()` is true.
        """
        super().__init__(arguments.problem, 0, new_generator(arguments.seed, Purpose.OBJECTIVE, 0))
        self._arguments = arguments
        self._pool = pool
        self._replay = replay
        self._deadline = deadline
        self._wants_stop = wants_stop
        self._number = 0  # of the latest call that was asked for
        self._spare_numbers = itertools.count(_OUTSIDE_SEARCH + 1)
        self._checked_changes: set[str] = set()  # inputs that changed during the search, and did no harm
        self._ended = 0  # calls of the present batch
        if replay and replay.epsilon:
            self.rounding.epsilon = replay.epsilon

    @property
    def calls(self) -> int:
        return super().calls + self._ended

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        if self.vectorized or self._arguments.in_rounds:
            return self._obtain(genome_bytes(genomes[0]))[np.newaxis]
        return super().evaluate(genomes, stop)

    def value(self, x: Ints, key: bytes) -> float:
        return float(self._obtain([key])[0])

    def check_log(self, doubt: str) -> None:
        """Raise InputError if the function no longer gives the log's values. `doubt` says why it may not.

        It calls the function on a few logged strings, outside the budget. If their values hold, a notice says
        so, and the log records the function as it now is.
        """
        assert self._replay
        rounding = copy.deepcopy(self.rounding)
        check_logged_values(
            self._replay, doubt, self._call_outside_search, rounding, self._arguments.problem.noisy
        )

    def _call_outside_search(self, key: bytes, number: int | None) -> float:
        """Return the function's value at one packed genome, in its own direction, without recording it.

        It is NaN after a caught failure. The call gets the `rng` of the logged call of this `number`, or a
        new one for None.
        """
        assert self._replay
        spare_number = next(self._spare_numbers)
        ((_, outcome),) = self._pool.outcomes(
            [self._new_call([key], self._replay.seed, number or spare_number)]
        )
        values, failure = self._read_outcome(outcome, [key])
        if failure:
            raise failure
        return float(signed(values[0], self.minimize))

    def _obtain(self, keys: list[bytes]) -> Floats:
        """Return the maximised values of the search's next strings, from the log or else from calls.

        `keys` are their packed bytes, and the values are negated for a minimised function. A call whose
        failure is caught gives -inf. It raises `Stop` if the log has other strings in their places, or if the
        callback or the timeout ends the search. The calls that were made reach the history even if another
        raises an error.
        """
        if self.before_calls:
            self.before_calls(keys)
        numbers = self._number + 1 + np.arange(len(keys))
        self._number += len(keys)
        values = np.full(len(keys), np.nan)
        has_ended = np.zeros(len(keys), bool)
        if self._replay:
            rows = list(map(self._replay.recall, numbers.tolist(), keys))
            values = signed(np.array([row.value if row else np.nan for row in rows]), self.minimize)
            has_ended = np.array([row is not None for row in rows])
        try:
            if not has_ended.all():
                self._call_missing(keys, numbers, values, has_ended)
        finally:
            self._ended = 0
            self.note(list(itertools.compress(keys, has_ended)), values[has_ended].tolist())
            self.flush()
        return np.asarray(np.fmax(values, -np.inf))

    def _call_missing(self, keys: list[bytes], numbers: Ints, values: Floats, has_ended: Array) -> None:
        """Call the function on each key whose call has not ended, and log each call.

        `keys` are packed genomes' bytes, and `numbers` has each one's number in the search. `values` and
        `has_ended` are filled in place. Values are negated for a minimised function, and NaN after a caught
        failure. All calls that were started finish before any other failure is raised. Raise `Stop` if the
        callback or the timeout ends the search.
        """
        if self._wants_stop():
            raise Stop
        missing = np.flatnonzero(~has_ended)
        # A part has the places of the strings that go into one call.
        parts: Any = missing[:, np.newaxis]
        if self.vectorized:
            parts = np.array_split(missing, min(self._arguments.parallel_calls, len(missing)))
        start = self._replay.start if self._replay else 0
        unlogged: list[Exception] = []  # Once the log fails no call starts, but those under way finish.

        def calls() -> Iterator[Call]:
            for part in parts:
                # The search's first call is made however late it is, so that there is a result.
                if unlogged or (time.monotonic() > self._deadline and (self.calls > 0 or part[0] > 0)):
                    return
                number = start + int(numbers[part[0]])
                yield self._new_call([keys[place] for place in part], self._arguments.seed, number)

        def log(places: Ints) -> None:
            """Write the calls at these places of `values` to the log, and keep any error in `unlogged`."""
            if self._replay:
                ended = places[has_ended[places]]
                made = [(int(numbers[i]), keys[i], float(signed(values[i], self.minimize))) for i in ended]
                try:
                    self._replay.record(made, self.rounding.epsilon)
                except (InputError, RunError) as error:
                    unlogged.append(error)

        failures = {}
        doubtful: list[int] = []  # the places of calls that ended after an input had changed
        for index, outcome in self._pool.outcomes(calls()):
            part = parts[index]
            values[part], failure = self._read_outcome(outcome, [keys[place] for place in part])
            has_ended[part] = ~np.isnan(values[part]) if failure else True
            self._ended += len(part)
            if failure:
                failures[index] = failure
            if self._new_changes():
                doubtful += part.tolist()
            else:
                log(part)
        if doubtful:
            held_back = has_ended[doubtful]
            has_ended[doubtful] = False  # A refusal keeps them out of the history too.
            self.check_log(f"there was a change in {in_words(sorted(self._new_changes()))} during the search")
            self._checked_changes |= self._new_changes()
            has_ended[doubtful] = held_back
            log(np.array(doubtful))
        if unlogged:
            unlogged[0].add_note(f"The log lacks {len(unlogged):,} of the last calls.")
            raise unlogged[0]
        if failures:
            if len(failures) > 1:
                failures[min(failures)].add_note(f"{len(failures):,} calls of this batch failed.")
            raise failures[min(failures)]
        if not has_ended.all():
            raise Stop

    def _new_changes(self) -> set[str]:
        """Return the names of the function's inputs that changed during the search, and are unchecked."""
        return self._replay.function.changed_meanwhile - self._checked_changes if self._replay else set()

    def _new_call(self, keys: list[bytes], seed: int, number: int) -> Call:
        """Return the arguments of a call on these packed genomes: one, unless the function is vectorized.

        `keys` are their bytes, and the function gets them as a user writes strings. If it has a parameter
        `rng`, and calls are logged or made in batches side by side, that is a new generator from `seed` and
        the call's `number`, so that no other call affects it. Otherwise all calls share one generator. The
        call is not made.
        """
        genomes = for_user(self.space.unpack(packed(keys, self.space)), self.space)
        keywords = dict(self._keywords)
        if "rng" in keywords and (self._arguments.in_rounds or self._replay):
            keywords["rng"] = new_generator(seed, Purpose.OBJECTIVE, number)
        return Call(genomes if self.vectorized else genomes[0], keywords, (seed, number))

    def _read_outcome(self, outcome: Callable[[], Any], keys: list[bytes]) -> tuple[Floats, RunError | None]:
        """Return the maximised values of a call on `keys`, with NaN for those it lost, and any error.

        `outcome()` returns or raises what the call did. There is a value for each packed genome in `keys`,
        negated for a minimised function. The error, or None, is returned and not raised. NaN without an
        error is a failure that was caught.
        """
        catch = self._arguments.catch
        try:
            returned = outcome()
        except (Exception, SystemExit) as error:
            failure = self._failure(f"raised {describe(error)}", keys)
            failure.__cause__ = error
            if catch and catch.covers(error):
                catch.note(failure)
                return np.full(len(keys), math.nan), None
            return np.full(len(keys), math.nan), failure
        if self._replay:  # The function is then `Watched`.
            returned, read = returned
            if read:
                self._replay.function.add(read)
        values, error_in_value = self._read(returned, keys)
        if catch and not error_in_value and np.isnan(values).any():
            catch.note(self._failure("returned None or NaN", [keys[int(np.isnan(values).argmax())]]))
        return values, error_in_value

    def _as_fitness(self, returned: Any, count: int) -> Floats:
        if self._arguments.catch:
            return returned_fitness(returned, count)
        return super()._as_fitness(returned, count)

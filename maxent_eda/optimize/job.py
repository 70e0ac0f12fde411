"""A job is one call of `maximize` or `minimize`, from its checked arguments to its result."""

import hashlib
import json
import math
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.genome_text import from_user, key_text, packed
from maxent_eda.config.writer import plain_settings
from maxent_eda.core.errors import RunError, notices
from maxent_eda.core.progress import progress_on_terminal
from maxent_eda.core.wording import shorten
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.rounds import Rounds, Stop
from maxent_eda.optimize.arguments import MaximizeArguments
from maxent_eda.optimize.best import Best, SearchRecord, with_safe_importance
from maxent_eda.optimize.exhaustion import FinitePortions, end_if_exhausted, may_be_exhausted
from maxent_eda.optimize.log import opened
from maxent_eda.optimize.noisy import NoisySearch
from maxent_eda.optimize.resuming import Replay
from maxent_eda.optimize.strings import starting_points
from maxent_eda.optimize.supervised import Supervised
from maxent_eda.problems.blackbox.objective import Objective
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.fingerprint import name_of
from maxent_eda.workers.call_pool import CallPool, size_of

_SHOWN_LOCI = 10_000
_ONE_TRIAL = np.zeros(1, np.int64)


def run_job(arguments: MaximizeArguments) -> Best:
    """Run the search, and return its result. Any exception gets the result so far as its `.best`."""
    job = _Job(arguments)
    try:
        with ExitStack() as held:
            job.open_log_and_workers(held)
            return job.run()
    except BaseException as error:
        job.attach_result(error)
        raise


class _Job:
    def __init__(self, arguments: MaximizeArguments) -> None:
        """Start the clock of the `timeout`. Nothing is opened or called yet."""
        self.arguments = arguments
        self.deadline = time.monotonic() + (arguments.timeout or math.inf)
        self.pool: CallPool | None = None  # Without one, the function is called directly, which is faster.
        self.replay: Replay | None = None
        self.search: NoisySearch | None = None
        self.reported = 0  # the length of the history when the callback last saw it

    def open_log_and_workers(self, held: ExitStack) -> None:
        """Open the log and the pool of workers, if the arguments need them, until `held` closes.

        Raise InputError if the log is of another problem, or if the function no longer gives its values.
        """
        arguments = self.arguments
        if arguments.log is not None:
            log = opened(arguments.log, arguments.space, arguments.problem.minimize, name_of(arguments.f))
            self.replay = Replay(
                held.enter_context(log), arguments.f, self._settings(), bool(arguments.catch)
            )
            if self.replay.log.unused_notice:
                notices.warning("%s", self.replay.log.unused_notice)
            held.callback(self.replay.function.note_end_of_calls)
        if self.replay or arguments.in_rounds or arguments.timeout or arguments.callback or arguments.catch:
            function = self.replay.function.watched if self.replay else arguments.f
            most_at_once = arguments.workers or size_of(arguments.executor)  # None: a cluster may yet grow.
            self.pool = held.enter_context(CallPool(function, most_at_once, arguments.executor))
        if self.replay and self.replay.function.doubt:
            self._supervised().check_log(self.replay.function.doubt)

    def run(self) -> Best:
        """Search, and return the result. Where the log cannot be replayed, start again from its rows.

        It starts again, with the logged values as known, if the first search left rows of the log unused. The
        callback gets any calls that it has not seen. Raise RunError if no string had a finite value.
        """
        search = self._search()
        if self.replay and self.replay.unread:
            self.replay.start_afresh()
            search = self._search()
        self._call_back()
        best = search.record.best(search.algorithm.learned(), untold=search.loop.untold)
        if best is None:
            first = self.arguments.catch.first if self.arguments.catch else None
            example = f". The first was this: {first}" if first else ""
            raise RunError(f"all {search.history.calls:,} calls failed{example}") from first
        _check_result(best, search.objective)
        return best

    def attach_result(self, error: BaseException) -> None:
        """Set `error.best` to the result so far, or None before the first value, and add notes about it.

        The notes give the best string and its value, and the path of any log. Without a result there are
        none.
        """
        learned = ""
        with suppress(Exception):  # The algorithm may have been interrupted in the middle of a change.
            learned = self.search.algorithm.learned() if self.search else ""
        best = self.search.record.best(learned) if self.search else None
        error.__dict__["best"] = best = with_safe_importance(best) if best else None
        if best:
            space = self.arguments.space
            text = key_text(space.pack(from_user(best.x, space)).tobytes(), space)
            error.add_note(
                f"The best of {best.evaluations:,} evaluations was {best.fitness!r}, at "
                f"{shorten(text, _SHOWN_LOCI)}. "
                "This exception's `.best` has the result so far, and `.best.history` every call."
            )
            if self.replay:
                error.add_note(f"The same call goes on from {self.replay.log.path}.")

    def _search(self) -> NoisySearch:
        """Run one search from the known values, which are those in `initial` and the log, and return it.

        It is also stored in `self.search`. The log's rows that are to be replayed are not known beforehand,
        but answer its calls. It ends early if it asks for another string than the log has in that place, or
        at the timeout or the callback's wish. It calls nothing if the known rows of the log have used up the
        budget, or if there is no noise and every string is known.
        """
        arguments = self.arguments
        logged = [(row.key, row.value) for row in self.replay.earlier] if self.replay else []
        in_log = set(logged)
        known = [each for each in arguments.known if each not in in_log] + logged
        left = arguments.evaluations - len(logged)
        self.reported = free = len(known) - len(logged)
        coverage = None
        if may_be_exhausted(arguments.space, max(1, left) + len(known)):
            coverage = Coverage(arguments.space, (key for key, _ in known))
        self.search = search = self._new_search(known, free, max(1, left), coverage)
        is_all_known = left > 0 and coverage is not None and coverage.is_complete
        if left > 0 and (search.objective.noisy or not is_all_known):
            with (
                progress_on_terminal(
                    "evaluations", arguments.evaluations, lambda: search.objective.calls - free
                ),
                suppress(Stop),
            ):
                search.run()
        return search

    def _new_search(
        self, known: list[tuple[bytes, float]], free: int, budget: int, coverage: Coverage | None
    ) -> NoisySearch:
        """Return a search of `budget` calls that has been told the `known` values, and has called nothing.

        `known` pairs packed genomes' bytes with values in the problem's own direction, or NaN for failures.
        Its first `free` entries are the user's, which the result does not count as calls. `coverage` has the
        known strings, or is None if the budget cannot cover the space.
        """
        arguments = self.arguments
        problem = arguments.problem
        objective = self._supervised() if self.pool else problem.open(arguments.seed, _ONE_TRIAL)
        space = arguments.space
        keys = [key for key, _ in known]
        given = keys + arguments.first
        setup = Setup(
            problem,
            arguments.starter,
            arguments.seed,
            budget,
            stop_at_optimum=True,
            never_ends=True,
            allowed=starting_points(given, space),
        )
        loop = Loop(setup, _ONE_TRIAL, landscapes=objective)
        generation = arguments.algorithm.batch_size
        portions = (
            FinitePortions(loop, generation, objective, given)
            if coverage
            else Portions(loop.search, generation, loop.repair)
        )
        # An executor may have more workers than a sequential search is meant to use.
        workers = 1 if portions.is_sequential and not arguments.workers else arguments.parallel_calls
        portions.check_count(arguments.batch or workers, arguments.algorithm.type)
        values = signed(np.array([value for _, value in known]), problem.minimize)
        record = SearchRecord(objective, portions, free)
        objective.note(keys, values.tolist())
        objective.flush()
        known_keys = set(keys)
        first = packed([key for key in arguments.first if key not in known_keys], space)
        rounds = Rounds(loop, portions, arguments.batch, workers, first)
        rounds.tell_known(packed(keys, space), values)
        if arguments.catch or objective.failed:
            rounds.failed = objective.failed
        if rounds.is_needed:
            loop.search = rounds
        if coverage:
            objective.before_calls = partial(end_if_exhausted, coverage, objective)
        return NoisySearch(loop, rounds, objective, record, check=problem.noisy is None)

    def _supervised(self) -> Supervised:
        assert self.pool
        return Supervised(self.arguments, self.pool, self.replay, self.deadline, self._call_back)

    def _settings(self) -> dict[str, Any]:
        """Return, as JSON data for the log, the arguments that decide which strings are asked for."""
        arguments = self.arguments
        settings = {
            "evaluations": arguments.evaluations,
            "seed": arguments.seed,
            "algorithm": plain_settings(arguments.algorithm, Path.cwd()),
            "batch": arguments.batch or f"own, for {arguments.parallel_calls}",
            "optimum": arguments.problem.optimum,
            "scale": arguments.problem.scale,
            "noisy": arguments.problem.noisy,
            "initial": _digest((arguments.first, arguments.known))
            if arguments.first or arguments.known
            else None,
            "space": _digest(arguments.space.parameters) if arguments.space.parameters else None,
            "feasible": True if arguments.space.feasible else None,
            "catch": True if arguments.catch else None,
        }
        return {name: json.loads(json.dumps(value)) for name, value in settings.items() if value is not None}

    def _call_back(self) -> bool:
        """Show the user's callback the result, if there are new calls, and return whether it says to stop."""
        if not self.arguments.callback or not self.search or self.search.history.calls <= self.reported:
            return False
        self.reported = self.search.history.calls
        best = self.search.record.best("", may_lag=True)
        return best is not None and bool(self.arguments.callback(best))


def _digest(data: object) -> str:
    return hashlib.sha256(repr(data).encode()).hexdigest()[:16]


def _check_result(best: Best, objective: Objective) -> None:
    """Raise RunError if no string was feasible, and warn if the best beats the declared optimum.

    `best` is the result of the search that called `objective`. There is no warning under noise, or for a
    difference within rounding.
    """
    if objective.best == -math.inf:
        raise RunError(
            f"none of the {best.evaluations:,} strings that were evaluated was feasible. Give infeasible "
            f"strings a penalty that shrinks as they come closer to feasible, in place of {best.fitness}"
        )
    value = signed(best.fitness, objective.minimize)
    optimum = objective.rounding.optimum
    if value > optimum and not objective.noisy and not objective.rounding.are_equal(value, optimum):
        notices.warning(
            "The search stopped at %r, which beats the declared optimum %r.",
            best.fitness,
            signed(optimum, objective.minimize),
        )

"""One call of `maximize` or `minimize`, from its arguments to its result."""

import hashlib
import json
import math
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import key_text
from maxent_eda.config.writer import plain_settings
from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.progress import progress_on_terminal
from maxent_eda.engine.loop import Setup
from maxent_eda.engine.rounds import Portions, Rounds, Stop
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.optimize.arguments import algorithm_for, check_batch, packed, users_genomes
from maxent_eda.optimize.best import Best, SearchRecord
from maxent_eda.optimize.log import opened
from maxent_eda.optimize.noisy import NoisySearch
from maxent_eda.optimize.request import Request
from maxent_eda.optimize.resuming import Diverged, Replay
from maxent_eda.optimize.supervised import Supervised, SupervisedProblem, Supervision
from maxent_eda.problems.blackbox.objective import Coverage
from maxent_eda.problems.fitness_values import signed
from maxent_eda.usercode.fingerprint import name_of
from maxent_eda.usercode.loading import parameters
from maxent_eda.workers.call_pool import CallPool, cluster_threads, size_of

_SHOWN_LOCI = 10_000
_MOST_COUNTED_STRINGS = 2**20  # of a space, to notice that all have been seen


def optimized(request: Request, minimize: bool) -> Best:
    job = _Job(request, minimize)
    try:
        with ExitStack() as held:
            job.supervise(held)
            return job.run()
    except BaseException as error:
        job.attach_result(error)
        raise


class _Job:
    def __init__(self, request: Request, minimize: bool) -> None:
        self.request, self.deadline = request, time.monotonic() + (request.timeout or math.inf)
        self.problem = request.problem(minimize)
        self.space = self.problem.space()
        self.algorithm = algorithm_for(request.algorithm, self.problem)
        self.starter = self.algorithm.prepare().starter
        genomes, values = request.initial_strings(self.space, minimize)
        keys = genome_bytes(genomes)
        self.first = list(dict.fromkeys(keys)) if values is None else []  # to evaluate before any other
        self.given = [] if values is None else list(zip(keys, values.tolist(), strict=True))
        self.most_at_once = request.workers or size_of(request.executor)  # A cluster may yet grow.
        self.workers = self.most_at_once or cluster_threads(request.executor) or 1
        self.replay: Replay | None = None
        self.search: NoisySearch | None = None
        self.record: SearchRecord
        self.reported = 0  # the length of the history when the callback last saw it

    def supervise(self, held: ExitStack) -> None:
        """Open the log and start the workers, if the request needs more than plain calls."""
        request, minimize = self.request, self.problem.minimize
        in_rounds = bool(request.batch or request.executor or self.workers > 1)
        seeds_each_call = in_rounds or request.log is not None
        if not (seeds_each_call or request.timeout or request.callback):
            return
        if request.vectorized and request.batch and self.workers > 1 and "rng" in parameters(request.f):
            raise InputError(
                "what a vectorized function draws from `rng` would depend on how the workers split a batch. "
                "Let it take one string at a time, or leave out `batch` or the workers"
            )
        function = request.f
        if request.log is not None:
            log = held.enter_context(opened(request.log, self.space, minimize, name_of(request.f)))
            self.replay = Replay(log, request.f, self._settings())
            function = self.replay.function.watched
            held.callback(self.replay.function.note_end_of_calls)
        pool = held.enter_context(CallPool(function, self.most_at_once, request.executor))
        supervision = Supervision(
            pool, self.workers, in_rounds, seeds_each_call, self.deadline, self.replay, self._call_back
        )
        self.problem = problem = SupervisedProblem(**vars(self.problem), supervision=supervision)
        if self.replay and self.replay.function.doubt:
            Supervised(problem, request.seed).check_log(self.replay.function.doubt)

    def run(self) -> Best:
        while True:
            with suppress(Diverged):
                search = self._search()
                if not (self.replay and self.replay.has_unread_rows):
                    break
            assert self.replay
            self.replay.start_afresh()
        self._call_back()
        best = self.record.best(search.loop.search.learned())
        assert best is not None
        _check(best, search)
        return best

    def attach_result(self, error: BaseException) -> None:
        learned, search = "", self.search
        with suppress(Exception):  # The algorithm may have been interrupted in the middle of a change.
            learned = search.loop.search.learned() if search else ""
        error.__dict__["best"] = best = self.record.best(learned) if search else None
        if best:
            text = key_text(users_genomes(best.x, self.space).tobytes(), self.space)
            error.add_note(
                f"The best of {best.evaluations:,} evaluations was {best.fitness!r}, at "
                f"{text[:_SHOWN_LOCI]}{'...' * (len(text) > _SHOWN_LOCI)}. "
                "This exception's `.best` has the result so far, and `.best.history` every call."
            )
            if self.replay:
                error.add_note(f"The same call goes on from {self.replay.log.path}.")

    def _search(self) -> NoisySearch:
        request, space = self.request, self.space
        logged = [(row.key, row.value) for row in self.replay.earlier] if self.replay else []
        in_log = set(logged)
        known = [each for each in self.given if each not in in_log] + logged
        keys, left = [key for key, _ in known], request.evaluations - len(logged)
        setup = Setup(self.problem, self.starter, request.seed, max(1, left), True, never_ends=True)
        search = NoisySearch(setup, check=self.problem.noisy is None)
        self.record = SearchRecord(search.objective, self.problem.minimize, len(known) - len(logged))
        self.search, self.reported, loop, seen = search, self.record.free, search.loop, set(keys)
        # An executor may have more workers than this search is meant to use.
        is_sequential = isinstance(loop.search, SequentialSearch)
        workers = 1 if is_sequential and not request.workers else self.workers
        check_batch(loop.search, self.algorithm.type, request.batch or workers)
        if known or self.first or (not is_sequential and (request.batch or workers > 1)):
            portions = Portions(loop.search, self.algorithm.batch_size, loop.repaired)
            first = packed([key for key in self.first if key not in seen], space)
            values = signed(np.array([value for _, value in known]), self.problem.minimize)
            search.go_in_rounds(Rounds(portions, request.batch, workers, first), packed(keys, space), values)
        if (size := space.count(min(left + len(seen), _MOST_COUNTED_STRINGS))) is not None:
            search.objective.coverage = Coverage(size, seen)
        is_all_known = size == len(seen) and not search.objective.noisy
        if left > 0 and not is_all_known:
            with (
                progress_on_terminal(
                    "evaluations", request.evaluations, lambda: search.objective.calls - self.record.free
                ),
                suppress(Stop),
            ):
                search.run()
        return search

    def _settings(self) -> dict[str, Any]:
        request = self.request
        initial = repr((self.first, self.given)).encode()
        settings = {
            "evaluations": request.evaluations,
            "seed": request.seed,
            "algorithm": plain_settings(self.algorithm, Path.cwd()),
            "batch": request.batch or f"own, for {self.workers}",
            "optimum": self.problem.optimum,
            "scale": self.problem.scale,
            "noisy": self.problem.noisy,
            "initial": hashlib.sha256(initial).hexdigest()[:16] if self.first or self.given else None,
        }
        return {name: json.loads(json.dumps(value)) for name, value in settings.items() if value is not None}

    def _call_back(self) -> bool:
        """Whether the user wants to stop. The callback sees each state of the history once."""
        search = self.search
        if not self.request.callback or not search or search.history.calls <= self.reported:
            return False
        self.reported = search.history.calls
        best = self.record.best("", may_lag=True)
        assert best is not None
        return bool(self.request.callback(best))


def _check(best: Best, search: NoisySearch) -> None:
    objective, minimize = search.objective, search.loop.setup.problem.minimize
    if objective.best == -math.inf:
        raise RunError(
            f"none of the {best.evaluations:,} strings that were evaluated was feasible. Give infeasible "
            f"strings a penalty that shrinks as they come closer to feasible, in place of {best.fitness}"
        )
    value, optimum = signed(best.fitness, minimize), objective.rounding.optimum
    if value > optimum and not objective.noisy and not objective.rounding.are_equal(value, optimum):
        notices.warning(
            "The search stopped at %r, which beats the declared optimum %r.",
            best.fitness,
            signed(optimum, minimize),
        )

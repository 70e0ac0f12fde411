"""A cell during a run: the job that makes its trials, and those of them that are stored."""

import json
from dataclasses import dataclass, field, replace

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point
from maxent_eda.engine.loop import Setup
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.store.cells import cell_key, identity, with_entropy
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.segments import Segment, gaps
from maxent_eda.store.variant import Variant
from maxent_eda.study.tasks import Job, batch_width, runs_python


@dataclass(eq=False)
class Cell:
    """One algorithm on one problem. A study may name it under several labels or sweep points."""

    key: str  # the hash of what decides its trials
    label: str  # the first, for messages
    point: Point
    settings: AlgorithmSettings
    job: Job
    objective_key: str  # the same for all cells that call one function of the user's; otherwise empty
    code: str  # see `code_of`
    trials: range  # that the study wants
    name: str = ""  # in the store: the key, and for a user's code also the variant
    variants: list[Variant] = field(default_factory=list)  # those that are still right
    segments: list[Segment] = field(default_factory=list)  # intact ones, under its name in the run's folder
    may_fail: bool = False  # `ZeroFitness` leaves its trials missing, and does not end the run

    @property
    def is_noisy(self) -> bool:
        problem = self.job.setup.problem
        return isinstance(problem, ObjectiveProblem) and bool(problem.noisy)

    @property
    def may_be_noisy(self) -> bool:
        """Whether it is left to us to find out."""
        problem = self.job.setup.problem
        return isinstance(problem, ObjectiveProblem) and problem.noisy is None

    def lacks(self, trials: range) -> list[range]:
        """Those of the trials that are wanted and not stored."""
        wanted = range(max(trials.start, self.trials.start), min(trials.stop, self.trials.stop))
        return list(gaps((segment.trials for segment in self.segments), wanted))

    @property
    def missing(self) -> list[range]:
        return self.lacks(self.trials)

    def treat_as_noisy(self) -> None:
        setup = self.job.setup
        assert isinstance(setup.problem, ObjectiveProblem)
        self.job = replace(self.job, setup=replace(setup, problem=replace(setup.problem, noisy=True)))

    def record_entropy(self) -> None:
        self.key = with_entropy(self.key)
        self.job = replace(self.job, setup=replace(self.job.setup, records_entropy=True))


def new_cell(
    run: str, point: Point, label: str, settings: AlgorithmSettings, code: str, trials: range
) -> Cell:
    problem, (starter, hashes, its_code) = point.problem, settings.prepare()
    of_problem = identity(point.problem_settings.as_used(problem), problem.file_hashes.values())
    rules = point.seed, point.evaluations, point.stop_at_optimum
    job = Job(
        run=run,
        setup=Setup(problem, starter, *rules, told_blocks=settings.is_told_blocks),
        codes={role: each for role, each in (("problem", problem.code), ("algorithm", its_code)) if each},
        runs_python=runs_python(point, settings),
        width=batch_width(point, settings),
    )
    return Cell(
        key=cell_key(of_problem, identity(settings, hashes.values()), *rules),
        label=label,
        point=point,
        settings=settings,
        job=job,
        objective_key=json.dumps([problem.code.location, of_problem]) if problem.code else "",
        code=code,
        trials=trials,
    )


def code_of(point: StoredPoint, label: str) -> str:
    """Two copies of one file share a key, but may have other data beside them."""
    return json.dumps([point.problem.get("function"), point.algorithms[label].get("class")])

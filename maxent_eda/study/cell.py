"""During a run, a cell holds the job that makes its trials, and those of them that are stored."""

import json
from dataclasses import dataclass, field, replace

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.imported import ImportedSettings
from maxent_eda.config.study import Point
from maxent_eda.core.values import CODE_KEYS, is_code
from maxent_eda.engine.loop import Setup
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.store.cells import cell_key, problem_identity, with_attributes, with_entropy
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.segments import Segment, gaps
from maxent_eda.study.tasks import Job, batch_width, runs_python
from maxent_eda.study.variants import Variant


@dataclass(eq=False)
class Cell:
    """One algorithm on one problem. A study may name it under several labels or sweep points."""

    key: str  # the hash of what decides its trials
    label: str  # the first of its labels, for messages
    point: Point
    settings: AlgorithmSettings
    job: Job
    objective_key: str  # the same for all cells that call one function of the user's; otherwise empty
    code: str  # see `code_of`
    trials: range  # the numbers of those that the study wants
    name: str = ""  # its name in the store, once chosen: the key, and for a user's code also the variant
    variants: list[Variant] = field(default_factory=list)  # the stored ones whose trials it may use
    segments: list[Segment] = field(default_factory=list)  # intact ones, under its name in the run's folder
    may_fail: bool = False  # `ZeroFitness` leaves its trials missing, and does not end the run

    @property
    def noisy(self) -> bool | None:
        """Return whether it has a noisy objective of the user's, or None if that is not yet known."""
        problem = self.job.setup.problem
        return problem.noisy if isinstance(problem, ObjectiveProblem) else False

    def lacks(self, trials: range) -> list[range]:
        """Return the runs of these trials that are wanted and not stored."""
        wanted = range(max(trials.start, self.trials.start), min(trials.stop, self.trials.stop))
        return list(gaps(self.segments, wanted))

    @property
    def missing(self) -> list[range]:
        return self.lacks(self.trials)

    def treat_as_noisy(self) -> None:
        setup = self.job.setup
        assert isinstance(setup.problem, ObjectiveProblem)
        self.job = replace(self.job, setup=replace(setup, problem=replace(setup.problem, noisy=True)))

    def record_attributes(self, names: tuple[str, ...]) -> None:
        self.key = with_attributes(self.key, names)
        self.job = replace(self.job, setup=replace(self.job.setup, attributes=names))

    def record_entropy(self) -> None:
        self.key = with_entropy(self.key)
        self.job = replace(self.job, setup=replace(self.job.setup, records_entropy=True))


def new_cell(
    run: str, point: Point, label: str, settings: AlgorithmSettings, code: str, trials: range
) -> Cell:
    """Return a `Cell`, which is one algorithm at one point of a study, with no name or stored trials yet.

    `run` is a unique name of the run, and `label` names the algorithm in messages. `code` is the text from
    `code_of` that says where any code of the user's lies. `trials` has the numbers of the trials wanted.
    """
    problem = point.problem
    starter, hashes, algorithm_codes = settings.prepare()
    problem_codes = problem.codes if isinstance(problem, ObjectiveProblem) else {}
    job = Job(
        run=run,
        setup=Setup(
            problem,
            starter,
            point.seed,
            point.evaluations,
            point.stop_at_optimum,
            told_blocks=settings.is_told_blocks,
        ),
        codes={**problem_codes, **algorithm_codes},
        runs_python=runs_python(point, settings),
        width=batch_width(point, settings),
        imported=settings.runs if isinstance(settings, ImportedSettings) else None,
    )
    selection = [job.imported.selection] if job.imported else []
    return Cell(
        key=cell_key(point, settings, [*hashes.values(), *selection]),
        label=label,
        point=point,
        settings=settings,
        job=job,
        objective_key=json.dumps([problem.code.location, problem_identity(point)]) if problem.code else "",
        code=code,
        trials=trials,
    )


def code_of(point: StoredPoint, label: str) -> str:
    """Return a text that says where the user's functions and the class of this algorithm are, if any.

    It tells apart two copies of one file, which share a key but may have other data beside them.
    """
    settings = point.problem | point.algorithms[label]
    return json.dumps([settings[key] for key in CODE_KEYS if is_code(settings.get(key))])

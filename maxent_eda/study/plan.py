"""Decides which stored trials a study may use, and so which are missing."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from maxent_eda.config.study import Point
from maxent_eda.core.errors import InputError, notices
from maxent_eda.engine.loop import Setup
from maxent_eda.problems.objective import ObjectiveProblem
from maxent_eda.store import format1
from maxent_eda.store.cells import cell_key, identity, key_of, new_variant
from maxent_eda.store.folder import ResultsFolder, has_store
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.segments import Segment, by_cell, decode, find_segments, gaps, trimmed
from maxent_eda.study.examination import examine
from maxent_eda.study.tasks import Job, batch_width, run_task
from maxent_eda.study.variants import KnownInputs, Variant
from maxent_eda.study.workers import Workers


@dataclass(eq=False)
class Cell:
    """One algorithm on one problem. A study may name it under several labels or sweep points."""

    key: str  # the hash of what decides its trials
    label: str  # the first, for messages
    job: Job
    objective_key: str  # the same for all cells that call one function of the user's; otherwise empty
    name: str = ""  # in the store: the key, and for a user's code also the variant
    variants: list[Variant] = field(default_factory=list)  # of a user's code: those that are still right
    stored: list[range] = field(default_factory=list)
    uses: list[tuple[StoredPoint, str]] = field(default_factory=list)

    @property
    def is_noisy(self) -> bool:
        problem = self.job.setup.problem
        return isinstance(problem, ObjectiveProblem) and bool(problem.noisy)


class Plan:
    def __init__(self, folder: ResultsFolder, reuse: Sequence[Path]) -> None:
        self.folder, self.trials = folder, range(folder.study.trials)
        self.cells = _cells(folder)
        self._reuse = [path for path in reuse if not (path.exists() and path.samefile(folder.path))]
        for path in self._reuse:
            if not has_store(path):
                raise InputError(f"--reuse: {path} holds no stored trials")

    def missing(self, cell: Cell) -> list[range]:
        return list(gaps(cell.stored, self.trials))

    def choose(self, workers: Workers) -> KnownInputs:
        """Give each cell its name and its stored trials, copying those that lie elsewhere."""
        own, others, inputs = self.folder.segments(), self._other_segments(), KnownInputs(workers)
        variants = defaultdict(list)
        for name in sorted(own.keys() | others.keys(), key=lambda name: (name in own, name), reverse=True):
            variants[key_of(name)].append(Variant(name, own.get(name, []), others.get(name, [])))
        by_objective = defaultdict(list)
        for cell in self.cells:
            cell.variants = [
                each for each in variants[cell.key] if inputs.are_unchanged(each, cell.job.codes)
            ]
            by_objective[cell.objective_key].append(cell)
        by_objective.pop("", None)
        if by_objective and not self._keep_last_variants():
            for cells in by_objective.values():
                self._examine(cells, workers)
        for cell in self.cells:
            self._name(cell)
        for cell in self.cells:
            self._gather(cell, workers)
        return inputs

    def treat_as_noisy(self, objective: str) -> None:
        for cell in self.cells:
            if cell.objective_key == objective:
                setup = cell.job.setup
                assert isinstance(setup.problem, ObjectiveProblem)
                cell.job = replace(cell.job, setup=replace(setup, problem=replace(setup.problem, noisy=True)))

    def _other_segments(self) -> dict[str, list[Segment]]:
        folders = [*self._reuse, *([] if self.folder.starts_afresh else [self.folder.path])]
        old = [segment for path in folders for segment in format1.reusable_segments(path)]
        new = [segment for path in self._reuse for cell in find_segments(path).values() for segment in cell]
        keys = {segment.cell for segment in old}
        exact = {cell.key for cell in self.cells if cell.key in keys and cell.job.setup.problem.is_exact}
        return by_cell([*new, *(segment for segment in old if segment.cell in exact)])

    def _keep_last_variants(self) -> bool:
        """Trials that stood in one table, and gain none, need no call on the objective."""
        last, cells = self.folder.previous, [cell for cell in self.cells if cell.objective_key]
        names = {
            (key_of(name), _code_of(point, label)): name
            for point in (last.points if last else [])
            for label, name in point.cells.items()
        }
        kept = [
            variant
            for cell in cells
            for variant in cell.variants
            if variant.name == names.get((cell.key, _code_of(*cell.uses[0])))
            and not any(gaps(variant.intact, self.trials))
        ]
        if len(kept) < len(cells):
            return False
        for cell, variant in zip(cells, kept, strict=True):
            cell.variants = [variant]
        return True

    def _examine(self, cells: list[Cell], workers: Workers) -> None:
        """Keep the variants that agree with what the objective does now."""
        if any(variant.is_noisy for cell in cells for variant in cell.variants):
            self.treat_as_noisy(cells[0].objective_key)
        if not cells[0].is_noisy:
            job = cells[0].job
            asked = [
                (variant, witness)
                for cell in cells
                for variant in cell.variants
                for witness in variant.witnesses(cell.job.setup.seed)
            ]
            noisy, holds = workers.call(
                examine, job.run, job.setup.problem, [witness for _, witness in asked]
            )
            changed = [variant for (variant, _), still in zip(asked, holds, strict=True) if not still]
            if noisy:
                self.treat_as_noisy(cells[0].objective_key)
            elif changed:
                notices.info(
                    "The objective no longer gives some stored values, so those trials are not used."
                )
            for cell in cells:
                cell.variants = [variant for variant in cell.variants if variant not in changed]
        for cell in cells:
            cell.variants = [variant for variant in cell.variants if variant.is_noisy == cell.is_noisy]

    def _name(self, cell: Cell) -> None:
        if not cell.job.codes:
            cell.name = cell.key
        else:
            cell.name = cell.variants[0].name if cell.variants else new_variant(cell.key)
        for point, label in cell.uses:
            point.cells[label] = cell.name

    def _gather(self, cell: Cell, workers: Workers) -> None:
        cell.stored, segments = [], []
        for variant in cell.variants:
            if variant.name == cell.name:
                cell.stored += variant.intact
            else:
                segments += variant.own
            segments += variant.others
        old = [each for each in segments if isinstance(each, format1.OldSegment) and self._lacked(cell, each)]
        if old and not _are_reproduced(old, cell.job, workers):
            segments = [each for each in segments if not isinstance(each, format1.OldSegment)]
        for segment in segments:
            if (parts := self._lacked(cell, segment)) and (content := segment.read()):
                for part in parts:
                    self.folder.add(cell.name, part, trimmed(content, segment.trials, part))
                cell.stored += parts

    def _lacked(self, cell: Cell, segment: Segment) -> list[range]:
        return list(
            gaps(cell.stored, range(segment.trials.start, min(segment.trials.stop, len(self.trials))))
        )


def _are_reproduced(segments: Sequence[Segment], job: Job, workers: Workers) -> bool:
    """Not every change of numbers was marked in format 1, so its first and last trials are run again."""
    ends = {segments[0].trials[0]: segments[0], segments[-1].trials[-1]: segments[-1]}
    for number, segment in ends.items():
        content, one = segment.read(), range(number, number + 1)
        again = workers.call(run_task, job, one)
        if not content or not again.done:
            return False
        if not decode(trimmed(content, segment.trials, one), one).equals(decode(again.content, one)):
            return False
    return True


def _cells(folder: ResultsFolder) -> list[Cell]:
    run, cells = uuid4().hex, dict[tuple[str, str], Cell]()
    for point, described in zip(folder.study.points, folder.manifest.points, strict=True):
        for label, cell in _cells_at(point, run):
            cells.setdefault((cell.key, _code_of(described, label)), cell).uses.append((described, label))
    return list(cells.values())


def _cells_at(point: Point, run: str) -> Iterator[tuple[str, Cell]]:
    problem = point.problem
    of_problem = identity(point.problem_settings.as_used(problem), problem.file_hashes.values())
    objective = json.dumps([problem.code.location, of_problem]) if problem.code else ""
    for label, settings in point.algorithms.items():
        starter, hashes, code = settings.prepare()
        rules = point.seed, point.evaluations, point.stop_at_optimum
        job = Job(
            run=run,
            setup=Setup(problem, starter, *rules, told_blocks=settings.is_told_blocks),
            codes={role: each for role, each in (("problem", problem.code), ("algorithm", code)) if each},
            runs_python=settings.runs_python or problem.runs_python,
            width=batch_width(point, settings),
        )
        yield (
            label,
            Cell(cell_key(of_problem, identity(settings, hashes.values()), *rules), label, job, objective),
        )


def _code_of(point: StoredPoint, label: str) -> str:
    """Two copies of one file share a key, but may have other data beside them."""
    return json.dumps([point.problem.get("function"), point.algorithms[label].get("class")])

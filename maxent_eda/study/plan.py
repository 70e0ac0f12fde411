"""Decides which stored trials a study may use, and so which are missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from uuid import uuid4

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point
from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.store import format1
from maxent_eda.store.cells import key_of, new_variant, with_entropy
from maxent_eda.store.folder import ResultsFolder, has_store
from maxent_eda.store.manifest import StoredPoint, file_hashes
from maxent_eda.store.segments import by_cell, find_segments, gaps, trimmed, with_inputs
from maxent_eda.store.variant import Variant
from maxent_eda.study.cell import Cell, code_of, new_cell
from maxent_eda.study.examination import bests_to_check, shows_noise, spot_check
from maxent_eda.study.tasks import stored_inputs
from maxent_eda.study.upgrade import upgraded, usable_outdated
from maxent_eda.study.workers import Workers
from maxent_eda.usercode.inputs import Inputs, changed_names, in_words
from maxent_eda.usercode.loading import UserCode


class StartAgain(Exception):
    """New `Findings` contradict the choice of stored trials, which must be made again."""


@dataclass
class Findings:
    """What a run has learned of the user's objectives."""

    noisy: set[str] = field(default_factory=set)  # their keys
    changed: set[str] = field(default_factory=set)  # the files that a notice has named
    must_examine: bool = (
        False  # Trials are to be added, so each objective must be checked against stored ones.
    )


class Plan:
    def __init__(
        self, folder: ResultsFolder, reuse: Sequence[Path], workers: Workers, findings: Findings
    ) -> None:
        self.folder = folder
        self.findings = findings
        self._inputs: dict[UserCode, Inputs] = defaultdict(Inputs)  # of the trials in use
        self._now: dict[UserCode, dict[str, str | None]] = defaultdict(dict)  # digests, found once
        self._workers, self._run = workers, uuid4().hex
        self._cells: dict[tuple[str, str], Cell] = {}
        self._variants = _stored_variants(folder, reuse)
        self._last_names = _last_names(folder)
        self._examined: set[str] = set()
        self._has_trusted = False
        if folder.previous and not folder.starts_afresh:
            self._tell_of_change(changed_names(file_hashes(folder.previous), file_hashes(folder.manifest)))

    def cell(
        self, described: StoredPoint, label: str, point: Point, settings: AlgorithmSettings, trials: range
    ) -> Cell:
        """The one cell of these settings. It wants these trials, and any that it wanted before."""
        cell = new_cell(self._run, point, label, settings, code_of(described, label), trials)
        is_reported = trials.start == 0
        # Trials that were stored with a record also serve a study that asks for none.
        has_only_recorded = cell.key not in self._variants and with_entropy(cell.key) in self._variants
        if is_reported and ("entropy" in self.folder.study.record or has_only_recorded):
            cell.record_entropy()
        if cell.objective_key in self.findings.noisy:
            cell.treat_as_noisy()
        cell = self._cells.setdefault((cell.key, cell.code), cell)
        cell.trials = max(cell.trials, trials, key=len)
        return cell

    def choose(self, cells: Sequence[Cell]) -> None:
        """Give each cell its name and its stored trials, copying those that lie elsewhere."""
        new = [cell for cell in cells if not cell.name]
        for cell in new:
            stored = self._variants.get(cell.key, [])
            cell.variants = [each for each in stored if self._has_same_inputs(each, cell)]
        by_objective = defaultdict(list)
        if not self._keep_last_variants([cell for cell in cells if cell.objective_key]):
            for cell in (cell for cell in new if cell.objective_key):
                by_objective[cell.objective_key].append(cell)
        for objective, its_cells in by_objective.items():
            self._examine(objective, its_cells)
        for cell in new:
            self._name(cell)
        for cell in cells:
            self._gather(cell)

    def add_inputs(self, code: UserCode, read: Inputs) -> None:
        """Refuse new trials that saw other content than earlier ones did."""
        changed = self._inputs[code].add(read, partial(self._digests, code))
        if changed:
            raise RunError(
                f"{in_words(changed)}, which {code.location} reads, has changed during the run. "
                "The finished trials are kept apart from any that are made with its new content"
            )

    def has_noise(self) -> bool:
        """Return whether any of the user's objectives is known to be noisy."""
        return bool(self.findings.noisy) or any(cell.is_noisy for cell in self._cells.values())

    def file_hashes(self) -> dict[str, dict[str, str]]:
        """Return the digests of the inputs of the trials in use, by the name of the code's file."""
        return {code.path.name: inputs.digests for code, inputs in self._inputs.items() if inputs.digests}

    def _has_same_inputs(self, variant: Variant, cell: Cell) -> bool:
        recorded = [
            (code, entry.removeprefix(f"{role}:"), digest)
            for role, code in cell.job.codes.items()
            for entry, digest in sorted(variant.inputs)
            if entry.startswith(f"{role}:")
        ]
        for code in cell.job.codes.values():
            unknown = [name for owner, name, _ in recorded if owner == code and name not in self._now[code]]
            if unknown:
                self._now[code] |= self._digests(code, unknown)
        changed = [name for code, name, digest in recorded if self._now[code][name] != digest]
        if not changed:
            for code, name, digest in recorded:
                self._inputs[code].digests[name] = digest
        elif variant.name == self._last_names.get((cell.key, cell.code)):
            self._tell_of_change(changed)
        return not changed

    def _digests(self, code: UserCode, names: list[str]) -> dict[str, str | None]:
        """Return what these inputs hold now. A cluster's workers may have files of their own."""
        if self._workers.is_remote:
            return self._workers.call(code.digests_now, names)
        return code.digests_now(names)

    def _tell_of_change(self, names: list[str]) -> None:
        untold = [name for name in names if name not in self.findings.changed]
        if untold:
            self.findings.changed.update(untold)
            notices.warning(
                "There is a change in %s, so trials made before it are not used.", in_words(untold)
            )

    def _keep_last_variants(self, cells: list[Cell]) -> bool:
        """If the last run used these cells, and none lacks a trial, the objective need not be called."""
        if self.findings.must_examine or not cells:
            return False
        kept = [
            variant
            for cell in cells
            for variant in cell.variants
            if variant.name == self._last_names.get((cell.key, cell.code))
            and not variant.is_from_earlier_release
            and not any(gaps((segment.trials for segment in variant.intact), cell.trials))
        ]
        if len(kept) < len(cells):
            self.findings.must_examine = True
            if self._has_trusted:
                raise StartAgain
            return False
        for cell, variant in zip(cells, kept, strict=True):
            cell.variants = [variant]
        self._has_trusted = True
        return True

    def _examine(self, objective: str, cells: list[Cell]) -> None:
        """Keep the variants that agree with what the objective does now."""
        is_first = objective not in self._examined
        self._examined.add(objective)
        noisy = cells[0].is_noisy or any(variant.is_noisy for cell in cells for variant in cell.variants)
        for cell in cells:
            cell.variants = [
                each for each in cell.variants if each.is_noisy == noisy and self._holds(each, cell)
            ]
        # Trials that hold were made after the same search for noise.
        if is_first and not noisy and cells[0].may_be_noisy and not all(cell.variants for cell in cells):
            noisy = self._workers.call(shows_noise, cells[0].job)
        if noisy and not cells[0].is_noisy:
            self.findings.noisy.add(objective)
            if not is_first:
                raise StartAgain
            for cell in cells:
                cell.treat_as_noisy()
                cell.variants = [each for each in cell.variants if each.is_noisy]

    def _holds(self, variant: Variant, cell: Cell) -> bool:
        """Whether the objective still gives the variant's stored values."""
        difference, read = self._workers.call(
            spot_check, cell.job, bests_to_check(variant), variant.is_noisy, variant.is_from_earlier_release
        )
        if not difference:
            self.add_inputs(cell.job.codes["problem"], read["problem"])
            variant.confirmation = stored_inputs(read)
        elif variant.name == self._last_names.get((cell.key, cell.code), variant.name):
            notices.warning("The stored trials of %s are not used: %s.", cell.label, difference)
        return not difference

    def _name(self, cell: Cell) -> None:
        if cell.variants:
            self._store_confirmation(cell.variants[0])
            cell.name, cell.segments = cell.variants[0].name, list(cell.variants[0].intact)
        else:
            cell.name = new_variant(cell.key) if cell.job.codes else cell.key

    def _store_confirmation(self, variant: Variant) -> None:
        """Mark the folder's segments of an earlier release as checked, so that they are checked only once."""
        if not variant.confirmation:
            return
        for place, segment in enumerate(variant.intact):
            if segment in variant.unconfirmed and (content := segment.read()):
                content = with_inputs(content, segment.trials, variant.confirmation)
                variant.intact[place] = self.folder.add(variant.name, segment.trials, content)
                segment.path.unlink()

    def _gather(self, cell: Cell) -> None:
        variant_of = {
            segment: variant
            for variant in cell.variants
            for segment in variant.others + ([] if variant.name == cell.name else variant.own)
        }
        segments = [segment for segment in variant_of if cell.lacks(segment.trials)]
        current = [segment for segment in segments if not segment.is_outdated]
        outdated = [segment for segment in segments if segment.is_outdated]
        for segment in current + usable_outdated(outdated, cell, self._workers):
            if (parts := cell.lacks(segment.trials)) and (content := segment.read()):
                if segment.is_outdated:
                    content = self._workers.call(upgraded, cell.job, content, segment.trials)
                if confirmation := variant_of[segment].confirmation:
                    content = with_inputs(content, segment.trials, confirmation)
                for part in parts:
                    cell.segments.append(
                        self.folder.add(cell.name, part, trimmed(content, segment.trials, part))
                    )


def _stored_variants(folder: ResultsFolder, reuse: Sequence[Path]) -> dict[str, list[Variant]]:
    """By key. The folder's own come first, and of those the latest."""
    reuse = [path for path in reuse if not (path.exists() and path.samefile(folder.path))]
    for path in reuse:
        if not has_store(path):
            raise InputError(f"--reuse: {path} holds no stored trials")
    here = [segment for cell in folder.segments().values() for segment in cell]
    elsewhere = [segment for path in reuse for cell in find_segments(path).values() for segment in cell]
    for path in [*reuse, *([] if folder.starts_afresh else [folder.path])]:
        elsewhere += format1.reusable_segments(path)
    own = by_cell(segment for segment in here if not segment.is_outdated)
    others = by_cell([*elsewhere, *(segment for segment in here if segment.is_outdated)])
    names_here, variants = {segment.cell for segment in here}, defaultdict(list)
    for name in sorted(own.keys() | others.keys(), key=lambda name: (name in names_here, name), reverse=True):
        variants[key_of(name)].append(Variant(name, own.get(name, []), others.get(name, [])))
    return dict(variants)


def _last_names(folder: ResultsFolder) -> dict[tuple[str, str], str]:
    """The cells of the last run, by key and code."""
    names: dict[tuple[str, str], str] = {}
    for point in folder.previous.points if folder.previous else []:
        tried = [(label, each.cell) for label, tuning in point.tuning.items() for each in tuning.tried]
        names |= {
            (key_of(name), code_of(point, label)): name for label, name in [*point.cells.items(), *tried]
        }
    return names

"""Decides which stored trials a study may use, and so which are missing.

Trials of built-in code are used whenever their key matches. Those of a user's code must also have read what
its files hold now. And before any trial of a user's objective is added, the objective is *examined*: it must
still give the stored values, and all its trials must agree on whether it is noisy.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.python import PythonAlgorithmSettings
from maxent_eda.config.study import Point, attribute_names
from maxent_eda.core.errors import notices
from maxent_eda.store.cells import key_of, new_variant, with_entropy
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.store.manifest import Manifest, StoredPoint, file_hashes
from maxent_eda.store.segments import gaps
from maxent_eda.study.cell import Cell, code_of, new_cell
from maxent_eda.study.checks import check_users_algorithms, has_new_defaults
from maxent_eda.study.examination import bests_to_check, shows_noise, spot_check
from maxent_eda.study.run_inputs import RunInputs
from maxent_eda.study.variants import Variant, stored_inputs, stored_variants
from maxent_eda.usercode.inputs import changed_names
from maxent_eda.workers.pool import Pool


class StartAgain(Exception):
    """The run has learned something that its choice of stored trials ignored, so it must `begin` again."""


class Plan:
    def __init__(self, folder: ResultsFolder, reuse: Sequence[Path], pool: Pool) -> None:
        """Plan a run into `folder` that may copy trials from the folders to `reuse`. Call `begin` next.

        The `pool` makes any calls of the user's objectives that are needed to judge stored trials.
        """
        self.folder = folder
        self.inputs = RunInputs(pool)
        self.noisy: set[str] = set()  # the keys of the objectives that have been found to be noisy
        self._reuse = reuse
        self.pool = pool
        self._last_names = _names_of_cells(folder.previous) if folder.previous else {}
        self._must_examine = False  # Some trial of a user's objective is to be added.
        if folder.previous and not folder.starts_afresh:
            changed = changed_names(file_hashes(folder.previous), file_hashes(folder.manifest))
            self.inputs.tell_of_change(changed)

    def begin(self) -> None:
        """Forget any cells, and look at the store afresh. What was learned of the objectives is kept."""
        self._run = uuid4().hex
        self._is_checked = False
        self._cells: dict[tuple[str, str], Cell] = {}  # by key and code
        self._variants = stored_variants(self.folder, self._reuse)

    def check_code(self) -> None:
        """Raise InputError for a mistake in the study's classes and operators. It checks only once."""
        if not self._is_checked:
            check_users_algorithms(self.folder.study, self._run, self.pool.call)
            self._is_checked = True

    def cell(
        self, described: StoredPoint, label: str, point: Point, settings: AlgorithmSettings, trials: range
    ) -> Cell:
        """Return the run's one cell for these settings at this point, making it on the first request.

        `described` is the manifest's entry for the point, and `label` is the algorithm's label there.
        `trials` has the numbers of the trials wanted, which start at 0 except in tuning. A cell that is asked
        for again keeps the longer range.
        """
        cell = new_cell(self._run, point, label, settings, code_of(described, label), trials)
        is_reported = trials.start == 0
        if is_reported and isinstance(settings, PythonAlgorithmSettings):
            cell.record_attributes(attribute_names(self.folder.study.record))
        # Trials that were stored with a record also serve a study that asks for none.
        has_only_recorded = cell.key not in self._variants and with_entropy(cell.key) in self._variants
        if is_reported and ("entropy" in self.folder.study.record or has_only_recorded):
            cell.record_entropy()
        if cell.objective_key in self.noisy:
            cell.treat_as_noisy()
        cell = self._cells.setdefault((cell.key, cell.code), cell)
        cell.trials = max(cell.trials, trials, key=len)
        return cell

    def choose(self, cells: Sequence[Cell]) -> None:
        """Give each cell, in place, its name and its usable stored trials, copying any that lie elsewhere.

        A cell that has a name already only gets further copies. The user's objectives may be called, to check
        the stored values. `StartAgain` is raised if an earlier choice of this run no longer holds.
        """
        new = [cell for cell in cells if not cell.name]
        by_objective = defaultdict(list)
        for cell in new:
            stored = self._variants.get(cell.key, [])
            cell.variants = [variant for variant in stored if self._has_same_inputs(variant, cell)]
            self._drop_trials_with_old_defaults(cell)
            if cell.objective_key:
                by_objective[cell.objective_key].append(cell)
        if not self._trust_last_run([cell for cell in cells if cell.objective_key]):
            for its_cells in by_objective.values():
                self._examine(its_cells)
        for cell in new:
            self._name(cell)
        for cell in cells:
            self._copy_missing(cell)

    def has_noise(self) -> bool:
        """Return whether any of the user's objectives is known to be noisy."""
        return bool(self.noisy) or any(cell.noisy for cell in self._cells.values())

    def _has_same_inputs(self, variant: Variant, cell: Cell) -> bool:
        """Return whether the files that the cell's code read for the stored cell `variant` are unchanged.

        If so, their digests are added to the run's inputs. If not, and the last run used the variant, a
        warning names what has changed.
        """
        changed = self.inputs.admit(variant, cell.job.codes)
        if variant.name == self._last_names.get((cell.key, cell.code)):
            self.inputs.tell_of_change(changed)
        return not changed

    def _drop_trials_with_old_defaults(self, cell: Cell) -> None:
        """Drop the variants that release 0.2.0 made of a class which now gets its trial or budget."""
        if not isinstance(cell.settings, PythonAlgorithmSettings):
            return
        current = [variant for variant in cell.variants if not variant.unconfirmed]
        if current != cell.variants and self.pool.call(has_new_defaults, cell.job, cell.settings.options):
            cell.variants = current

    def _trust_last_run(self, cells: list[Cell]) -> bool:
        """Return whether the last run's trials complete all these cells, so that no objective need be called.

        If so, the stored cell that the last run used becomes each cell's only entry in `variants`. If not,
        the answer stays False from then on, and `StartAgain` is raised if other cells were already trusted.
        """
        if self._must_examine:
            return False
        whole = {
            cell: variant
            for cell in cells
            for variant in cell.variants
            if variant.name == self._last_names.get((cell.key, cell.code))
            and not variant.unconfirmed
            and not any(gaps(variant.intact, cell.trials))
        }
        if len(whole) < len(cells):
            self._must_examine = True
            if self._objectives_in_use():
                raise StartAgain
            return False
        for cell, variant in whole.items():
            cell.variants = [variant]
        return True

    def _examine(self, cells: list[Cell]) -> None:
        """Drop from each cell's `variants` the stored cells whose values the objective no longer gives.

        `cells` is a non-empty list of cells that have no name yet, and share one objective of the user's,
        which is called for the check. If it proves to be noisy, only noisy variants stay and the cells are
        marked as noisy, or `StartAgain` is raised if earlier cells of this run took it for free of noise.
        """
        first = cells[0]
        is_in_use = first.objective_key in self._objectives_in_use()
        noisy = first.noisy or any(variant.is_noisy for cell in cells for variant in cell.variants)
        for cell in cells:
            cell.variants = [
                each for each in cell.variants if each.is_noisy == noisy and self._holds(each, cell)
            ]
        # Trials that hold were made after the same search for noise, so it is needed only without them.
        if not is_in_use and not noisy and first.noisy is None and not all(cell.variants for cell in cells):
            noisy = self.pool.call(shows_noise, first.job)
        if noisy and not first.noisy:
            self.noisy.add(first.objective_key)
            if is_in_use:
                raise StartAgain
            for cell in cells:
                cell.treat_as_noisy()
                cell.variants = [each for each in cell.variants if each.is_noisy]

    def _objectives_in_use(self) -> set[str]:
        """Return the keys of the user's objectives that have a cell whose stored trials are chosen."""
        return {cell.objective_key for cell in self._cells.values() if cell.name and cell.objective_key}

    def _holds(self, variant: Variant, cell: Cell) -> bool:
        """Return whether the cell's objective still gives the values of the best strings stored in `variant`.

        If so, what it read is added to the run's inputs and kept as the variant's `confirmation`. If not, a
        warning is given, unless the last run used another stored cell in its place.
        """
        difference, read = self.pool.call(
            spot_check, cell.job, bests_to_check(variant), variant.is_noisy, bool(variant.unconfirmed)
        )
        if not difference:
            for role, inputs in read.items():
                self.inputs.add(cell.job.codes[role], inputs)
            variant.confirmation = stored_inputs(read)
        elif variant.name == self._last_names.get((cell.key, cell.code), variant.name):
            notices.warning("The stored trials of %s are not used: %s.", cell.label, difference)
        return not difference

    def _name(self, cell: Cell) -> None:
        """Set the cell's `name` and `segments` to those of the first stored cell in its `variants`, if any.

        That one's files from release 0.2.0 are rewritten if they have just been checked. A cell without
        variants is named by its key, with a new suffix if it runs a user's code.
        """
        if cell.variants:
            variant = cell.variants[0]
            variant.store_confirmation(self.folder)
            cell.name = variant.name
            cell.segments = list(variant.intact)
        else:
            cell.name = new_variant(cell.key) if cell.job.codes else cell.key

    def _copy_missing(self, cell: Cell) -> None:
        """Copy into the run's folder the trials that the cell lacks, and that its usable stored cells hold.

        Those are its `variants`. The copies are stored under the cell's `name`, which must be set, and are
        added to its `segments`. Damaged files are skipped.
        """
        for variant in cell.variants:
            elsewhere = variant.others if variant.name == cell.name else variant.others + variant.own
            for segment in elsewhere:
                for part in cell.lacks(segment.trials):
                    content = segment.copy(part, variant.confirmation)
                    if content:
                        cell.segments.append(self.folder.add(cell.name, part, content))


def _names_of_cells(manifest: Manifest) -> dict[tuple[str, str], str]:
    """Return the name in the store of each cell in the manifest, tuning included, under a pair (key, code).

    The key is the hash of the cell's settings. The code is the text from `code_of`, which says where any
    function or class of the user's lies.
    """
    names: dict[tuple[str, str], str] = {}
    for point in manifest.points:
        tried = [(label, each.cell) for label, tuning in point.tuning.items() for each in tuning.tried]
        for label, name in [*point.cells.items(), *tried]:
            names[key_of(name), code_of(point, label)] = name
    return names

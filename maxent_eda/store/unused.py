"""Tells the user of stored trials that a run has left out of the tables, and how to get them back."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from maxent_eda.config.draft import lookup
from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Point, attribute_names
from maxent_eda.core.errors import InputError, notices
from maxent_eda.store.archive import archive_path
from maxent_eda.store.cells import cell_key, key_of, with_attributes, with_entropy
from maxent_eda.store.manifest import CONFIGS, Manifest, StoredPoint
from maxent_eda.store.segments import FORMAT_VERSION, count_trials, find_segments


def tell_of_unused_trials(folder: Path, previous: Manifest | None, manifest: Manifest) -> None:
    """Warn of the folder's trials that its `previous` manifest used, and the new `manifest` does not.

    The warning counts them, and says how to get them back or delete them. If `previous` is None, all stored
    trials that the new one does not use are counted. If it is of an earlier format, the warning only names
    the archive that holds its trials.
    """
    if previous and previous.format_version < FORMAT_VERSION:
        notices.warning(
            "The trials of format %d are kept whole in %s, which `report`, `export` and `load` open.",
            previous.format_version,
            archive_path(folder, previous.format_version),
        )
        return
    ends = manifest.trial_ends
    earlier_ends = previous.trial_ends if previous else {}
    unused = {
        cell: count_trials(segments, ends.get(cell, 0))
        for cell, segments in find_segments(folder).items()
        if previous is None or earlier_ends.get(cell, 0) > ends.get(cell, 0)
    }
    if not any(unused.values()):
        return
    # A variant that this run has replaced with another would be refused again.
    keys = set(map(key_of, ends))
    replaced = {cell for cell in unused if cell not in ends and key_of(cell) in keys}
    usable = (_usable_cells(folder, previous) & unused.keys()) - replaced if previous else set()
    promise = "brings them back"
    if any(cell != key_of(cell) for cell in usable):
        promise += ", if your code still reads the same data and gives the same values"
    caution = "can use them only with the files, libraries and release that made them"
    config = shlex.quote(str(folder / previous.config)) if previous else f"{folder / CONFIGS}/..."
    quoted = shlex.quote(str(folder))
    for cells, effect in ((usable, promise), (unused.keys() - usable, caution)):
        count = sum(unused[cell] for cell in cells)
        if count:
            notices.warning(
                "%s",
                f"{count:,} stored trials are not in these tables, and are kept. `maxent-eda run {config} -o "
                f"{quoted}` {effect}; `maxent-eda clean {quoted}` deletes them.",
            )


def _usable_cells(folder: Path, manifest: Manifest) -> set[str]:
    """Return the names of the manifest's stored cells that running its config again would still look for.

    That config is the copy in the results `folder`. A cell counts if today's files, libraries and release
    give it the same key, and the cells of its tuning count with it. The set is empty if the config does not
    load.
    """
    try:
        study = load_study(folder / manifest.config)
    except InputError:
        return set()
    cells = set()
    for point, stored in zip(study.points, manifest.points, strict=False):
        for label in point.algorithms.keys() & stored.cells.keys():
            if key_of(stored.cells[label]) in _possible_keys(point, stored, label, study.record):
                tried = stored.tuning[label].tried if label in stored.tuning else []
                cells |= {stored.cells[label], *(each.cell for each in tried)}
    return cells


def _possible_keys(point: Point, stored: StoredPoint, label: str, record: Sequence[str]) -> set[str]:
    """Return every hash under which this algorithm's reported trials at this point could be stored today.

    There is one for each configuration that tuning may choose, or for the algorithm's settings if it is not
    tuned, each with and without what `record` adds. `stored` describes an earlier run of the point, and
    supplies any population that was found by bisection.
    """
    grid = point.grids.get(label)
    choices = [each.settings for each in grid.configurations] if grid else [point.algorithms[label]]
    if grid and grid.bisected:
        size = lookup(stored.algorithms[label], tuple(grid.bisected.split(".")), None)
        choices = [grid.with_population(settings, size) for settings in choices]
    keys = {cell_key(point, settings, settings.prepare().file_hashes.values()) for settings in choices}
    keys |= {with_attributes(key, attribute_names(record)) for key in keys}
    return keys | set(map(with_entropy, keys))

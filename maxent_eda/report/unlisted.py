"""Working out which files we wrote in a folder that has no list of them: one from before 0.3, or a clone.

A file counts if the folder's study called for it. The user may have edited it, so `OwnedFiles` keeps it.
"""

import base64
import csv
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from maxent_eda.core.owned import CONFIG, DYNAMICS, OUTPUTS, PROVENANCE, REPORT, OwnedFiles
from maxent_eda.report.tables import INTERACTION_COLUMNS, LAYOUTS, VIEW_COLUMNS
from maxent_eda.store.folder import CONFIG_HEADER, config_digest, has_store
from maxent_eda.store.manifest import read_manifest

REPORT_RECORD = "report.json"  # of `report -o`: its source, its view and its files
DYNAMICS_RECORD = "dynamics.json"  # a `dynamics` command's request and its files

_COLUMNS = {f"{name}.csv": layout.columns.split() for name, layout in LAYOUTS.items()} | {
    "interactions.csv": INTERACTION_COLUMNS.split()
}
_FIGURE_SUFFIXES = {"learned": ("png",), "scaling": ("png", "pdf", "tex")}  # Others have a PNG and a PDF.
_FEWEST_COLUMNS = 4  # Earlier releases wrote only the first of today's columns.


def owned_files(folder: Path) -> OwnedFiles:
    """Return the files that we wrote in a folder, whether or not it lists them."""
    return OwnedFiles(folder, _unlisted)


def read_record(path: Path) -> dict[str, Any]:
    """Return the content of a report.json or dynamics.json, or {} if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _unlisted(folder: Path) -> dict[str, list[str]]:
    """Work out which files maxent-eda wrote in a folder that has no list of them, and return their names.

    They are keyed by their group in `OwnedFiles`, such as OUTPUTS or REPORT. The result is empty if the
    folder shows no sign of a `run`, `report` or `dynamics` command.
    """
    for group, name, key in ((DYNAMICS, DYNAMICS_RECORD, "request"), (REPORT, REPORT_RECORD, "of")):
        record = read_record(folder / name)
        if key in record and isinstance(record.get("files"), list):
            return {group: [path.name for path in folder.iterdir() if path.name in [*record["files"], name]]}
    # Where the user wrote the config.yaml, run.json shows that a run was here.
    is_run = has_store(folder) or _has_our_header(folder / CONFIG) or _has_our_provenance(folder)
    return _files_of_run(folder) if is_run else {}


def _files_of_run(folder: Path) -> dict[str, list[str]]:
    """Return the names of the files that `run` or `report` would have written for the study in this folder.

    They are inferred from its contents, and some may not exist. The keys are the groups OUTPUTS (tables,
    figures and the page), CONFIG and PROVENANCE (run.json).
    """
    manifest = read_manifest(folder)
    summary = _algorithm_column(folder / "summary.csv") or []
    rows = [label for point in manifest.points for label in point.algorithms] if manifest else summary
    has_several_points = len(rows) > len(set(rows))
    # Whether the study called for a table is plain from the table itself.
    names = _COLUMNS.keys() - (() if has_several_points else ("ranks.csv", "scaling.csv"))
    labels = {name: _algorithm_column(folder / name) for name in names}
    tables = [name for name, column in labels.items() if column is not None and set(column) <= set(rows)]
    config = _content(folder / CONFIG)
    # Of an attribute's figure, only the page can show that it is ours.
    has_figure = dict.fromkeys(manifest.record if manifest else (), False) | {
        "figure": bool(rows),
        "scaling": "scaling.csv" in tables,
        "ranks": "ranks.csv" in tables,
        "ecdf": has_several_points and (folder / "ecdf.png").exists(),
        "curves": False,  # Earlier releases did not draw it, so only the page can show that it is ours.
        "entropy": b"entropy" in config,
        "learned": "interactions.csv" in tables or b"type: gibbs" in config,
    }
    page = _content(folder / "report.html")
    if b" maxent-eda</title>" in page:  # It holds a copy of each PNG that was drawn with it.
        for stem in has_figure:
            picture = _content(folder / f"{stem}.png")
            has_figure[stem] = base64.b64encode(picture) in page if picture else has_figure[stem]
        has_figure["curves"] |= b"<p>They are in curves.png" in page
    others = ["report.html", "summary.tex", "overview.tex"] if rows else []
    for stem in filter(has_figure.get, has_figure):
        others += [f"{stem}.{suffix}" for suffix in _FIGURE_SUFFIXES.get(stem, ("png", "pdf"))]
    if manifest:
        is_our_config = config_digest(config) == manifest.config_digest
    else:
        # Without the manifest's digest, only a comment shows an edit.
        is_our_config = (
            _has_our_header(folder / CONFIG)
            and config.count(b"#") == 1
            and bool(summary)
            and not has_store(folder)
        )
    return {
        OUTPUTS: tables + others,
        CONFIG: [CONFIG] if is_our_config else [],
        PROVENANCE: [PROVENANCE] if _has_our_provenance(folder) else [],
    }


def _algorithm_column(path: Path) -> list[str] | None:
    """Return the `algorithm` cell of each row of a CSV file that is named like one of our tables.

    Return None if it cannot be read, or if its columns are not those of our table of that name.
    """
    with suppress(OSError, ValueError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        header = next(rows, [])
        start = header.index("algorithm")
        own = [name for name in header[start:] if name not in VIEW_COLUMNS]
        while path.name == "curves.csv" and len(own) > len(_COLUMNS[path.name]) and own[-1].endswith("_mean"):
            own.pop()  # It comes from `record`.
        if len(own) >= _FEWEST_COLUMNS and own == _COLUMNS[path.name][: len(own)]:
            # A row of another length raises ValueError.
            return [dict(zip(header, row, strict=True))["algorithm"].removeprefix("'") for row in rows]
    return None


def _has_our_header(config: Path) -> bool:
    return _content(config).startswith(CONFIG_HEADER.strip().encode())


def _has_our_provenance(folder: Path) -> bool:
    return b'"maxent-eda": ' in _content(folder / PROVENANCE)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""

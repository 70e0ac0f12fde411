"""Records in run.json how, and with what, a study was run."""

import platform
from datetime import UTC, datetime
from typing import Any

from maxent_eda.core.version import VERSION
from maxent_eda.store.cells import library_version, revisions
from maxent_eda.store.manifest import Manifest, file_hashes
from maxent_eda.study.schedule import Work

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "matplotlib")


def provenance(manifest: Manifest, workers: int | str, work: Work, seconds: float) -> dict[str, Any]:
    """Return the content of run.json: versions, platform, timings, and the hashes of the files in use.

    `workers` is the number of cores or "dask", `work` is what `complete` returned, and `seconds` is how long
    the run took.
    """
    used = {"engine"} | {f"problem {point.problem['type']}" for point in manifest.points}
    used |= {f"algorithm {each['type']}" for point in manifest.points for each in point.algorithms.values()}
    return {
        "format_version": manifest.format_version,
        "trials_computed": work.computed,
        "trials_reused": work.reused,
        "versions": {
            "maxent-eda": VERSION,
            "python": platform.python_version(),
            **{name: library_version(name) for name in _LIBRARIES},
            **manifest.libraries,
        },
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "timings": {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "workers": workers,
            "trials_run": work.computed,
            "seconds": round(seconds, 3),
        },
        "file_hashes": file_hashes(manifest),
        "files_read": work.inputs,
        "revisions": {name: number for name, number in revisions().items() if name in used},
    }

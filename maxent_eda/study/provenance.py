"""The content of run.json."""

import platform
from datetime import UTC, datetime
from typing import Any

from maxent_eda.core.version import VERSION
from maxent_eda.store.cells import library_version, revisions
from maxent_eda.store.manifest import Manifest, file_hashes
from maxent_eda.study.schedule import Work

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "matplotlib")


def provenance(manifest: Manifest, workers: int | str, work: Work, seconds: float) -> dict[str, Any]:
    used = {"engine"}
    for point in manifest.points:
        used |= {
            f"problem {point.problem['type']}",
            *(f"algorithm {each['type']}" for each in point.algorithms.values()),
        }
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

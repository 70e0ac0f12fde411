"""The content of run.json."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from maxent_eda.core.version import VERSION
from maxent_eda.store.manifest import Manifest, file_hashes

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "matplotlib")


def provenance(manifest: Manifest, workers: int | str, trials_run: int, seconds: float) -> dict[str, Any]:
    return {
        "format_version": manifest.format_version,
        "stream_version": manifest.stream_version,
        "versions": {
            "maxent-eda": VERSION,
            "python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
            **manifest.libraries,
        },
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "timings": {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "workers": workers,
            "trials_run": trials_run,
            "seconds": round(seconds, 3),
        },
        "file_hashes": file_hashes(manifest),
    }

"""What a Dask worker runs first. It is sent as text, since bytecode crashes another version of Python.

The worker may have any version of maxent-eda, or none, so the top of this file imports none of it.
"""

import pickle
import sys
from collections.abc import Iterable
from importlib.metadata import version


def run_if_alike(wanted: dict[str, str], libraries: list[str], task: bytes) -> bytes:
    """Call a pickled function on its arguments, and pickle the result."""
    for name, found in versions(libraries):
        if found != wanted[name]:
            raise ImportError(f"a worker has {name} {found}, but this run has {wanted[name]}")
    function, *arguments = pickle.loads(task)
    return pickle.dumps(function(*arguments))


def versions(libraries: Iterable[str]) -> Iterable[tuple[str, str]]:
    """Python comes first, as another Python often lacks the rest."""
    yield "Python", f"{sys.version_info.major}.{sys.version_info.minor}"
    try:
        from maxent_eda.core.version import VERSION
        from maxent_eda.store.cells import revisions

        yield "maxent-eda", VERSION
        yield "the revisions", str(revisions())
        for name in libraries:
            yield name, version(name)
    except ImportError as error:
        raise ImportError(f"a worker lacks what the run needs: {error}") from None

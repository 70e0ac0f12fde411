"""A Dask worker runs this first. It is sent as text, since bytecode crashes another version of Python.

The worker may have any version of maxent-eda, or none, so the top of this file imports none of it.
"""

import pickle
import sys
from collections.abc import Iterator


def run_if_alike(wanted: dict[str, str], find_versions: bytes, task: bytes) -> bytes:
    """Call `task`, a pickled tuple of a function and its arguments, and return the pickled result.

    First raise an `ImportError` unless this machine has the `wanted` versions, by name, of Python, maxent-eda
    and the libraries. `find_versions` is a pickled function that returns the last of these as a dict.
    """
    for name, found in versions(find_versions):
        if found != wanted[name]:
            raise ImportError(f"a worker has {name} {found}, but this run has {wanted[name]}")
    function, *arguments = pickle.loads(task)
    return pickle.dumps(function(*arguments))


def versions(find_versions: bytes) -> Iterator[tuple[str, str]]:
    """Yield (name, version) for Python, for maxent-eda, and for each entry of a dict of further versions.

    `find_versions` is the pickled function that returns that dict. Anything missing is an `ImportError`.
    """
    # Each is found only once those before it have matched, as another Python often lacks the rest.
    yield "Python", f"{sys.version_info.major}.{sys.version_info.minor}"
    try:
        from maxent_eda.core.version import VERSION

        yield "maxent-eda", VERSION
        yield from pickle.loads(find_versions)().items()
    except ImportError as error:
        raise ImportError(f"a worker lacks what the run needs: {error}") from None

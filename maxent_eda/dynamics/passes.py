"""This module makes passes over the data, a few rows at a time, and shows their count as progress.

A fit cannot show a bar instead, since its number of passes is not known beforehand.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from maxent_eda.core.progress import Advance, progress

_advance: ContextVar[Advance] = ContextVar("advance", default=lambda _: None)


@contextmanager
def counting_passes(quiet: bool) -> Iterator[None]:
    """Within this context, show on stderr how many passes `row_chunks` has made, unless `quiet`."""
    with progress("passes over the data", None, quiet) as advance:
        token = _advance.set(advance)
        try:
            yield
        finally:
            _advance.reset(token)


def row_chunks(rows: int, step: int) -> Iterator[slice]:
    """Yield consecutive slices that cover range(rows), of `step` rows each but for a shorter last one.

    A `step` below 1 counts as 1. Within `counting_passes`, all the slices together count as one pass.
    """
    step = max(1, step)
    advance = _advance.get()
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        yield slice(start, stop)
        advance((stop - start) / rows)

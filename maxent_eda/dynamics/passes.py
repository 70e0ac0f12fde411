"""Passes over the data, a few rows at a time. Fits count them, since their number is not known beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from maxent_eda.core.progress import Advance, progress

_advance: ContextVar[Advance | None] = ContextVar("advance", default=None)


@contextmanager
def counting_passes(quiet: bool) -> Iterator[None]:
    with progress("passes over the data", None, quiet) as advance:
        token = _advance.set(advance)
        try:
            yield
        finally:
            _advance.reset(token)


def row_chunks(rows: int, step: int) -> Iterator[slice]:
    """One pass over the rows, `step` or at least one at a time."""
    step, advance = max(1, step), _advance.get()
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        yield slice(start, stop)
        if advance:
            advance((stop - start) / rows)

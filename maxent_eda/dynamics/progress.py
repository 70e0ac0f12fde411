"""A sign of life from fits, whose number of passes over the data is not known beforehand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_DELAY_SECONDS = 2

_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


@contextmanager
def counting_passes(title: str, quiet: bool) -> Iterator[None]:
    """Show the passes made inside the block, if it takes long."""
    layout = title + ": {n:,.1f} passes over the data in {elapsed}"
    with tqdm(bar_format=layout, disable=quiet, delay=_DELAY_SECONDS, mininterval=1, miniters=0) as counter:
        token = _listener.set(counter.update)
        try:
            yield
        finally:
            _listener.reset(token)


def row_chunks(rows: int, step: int) -> Iterator[slice]:
    """One pass over the rows, `step` or at least one at a time."""
    step, listener = max(1, step), _listener.get()
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        yield slice(start, stop)
        if listener:
            listener((stop - start) / rows)

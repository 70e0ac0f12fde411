"""Progress on stderr, shown once a job has taken a while."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

DELAY_SECONDS = 2

Advance = Callable[[float], object]


@contextmanager
def progress(unit: str, total: int | None, quiet: bool, done: int = 0) -> Iterator[Advance]:
    """Yields a function to call with each further amount done. An amount of 0 only updates the clock.

    `unit` is plural, as in "trials". Without a `total` there is a counter in place of the bar.
    """
    shown_from = time.monotonic() + DELAY_SECONDS
    with tqdm(
        total=total,
        initial=done,
        unit=f" {unit}",
        bar_format="{n:,.1f}{unit} in {elapsed}" if total is None else None,
        disable=quiet,
        delay=DELAY_SECONDS,
        mininterval=0.5,
        miniters=0,
        smoothing=0.05,
    ) as bar:
        try:
            yield bar.update
        finally:
            if time.monotonic() < shown_from:
                bar.clear()  # A notice draws the bar early, and tqdm would leave it on the line.

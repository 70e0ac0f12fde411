"""This module shows progress on stderr, once a job has taken a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2

Advance = Callable[[float], object]


class _Bar(tqdm):  # type: ignore[type-arg]
    was_drawn = False

    def display(self, *args: Any, **options: Any) -> None:
        self.was_drawn = True
        super().display(*args, **options)


@contextmanager
def progress(
    unit: str, total: int | None, quiet: bool, done: int = 0, at_once: bool = False
) -> Iterator[Advance]:
    """Show a progress bar for the block, and yield a function to call with each further amount done.

    An amount of 0 only updates the clock. `unit` is plural, as in "trials", and `done` is the amount at the
    start. Without a `total` there is a counter in place of the bar. It appears after two seconds, or
    immediately with `at_once`, and never with `quiet`.
    """
    with _Bar(
        total=total,
        initial=done,
        unit=f" {unit}",
        bar_format="{n:,.0f}{unit} in {elapsed}" if total is None else None,
        disable=quiet,
        delay=0 if at_once else DELAY_SECONDS,
        mininterval=0.5,
        miniters=0,
        smoothing=0.05,
    ) as bar:
        try:
            yield bar.update
        finally:
            # A notice draws the bar before its time, and tqdm would then leave that line unfinished.
            if bar.was_drawn:
                bar.delay = 0


@contextmanager
def progress_on_terminal(unit: str, total: int, count: Callable[[], int]) -> Iterator[None]:
    """Show a progress bar for the block if stderr is a terminal. `unit` is plural, as in "trials".

    Another thread calls `count` twice a second for the amount done so far, so the job spends no time on it.
    """
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    has_ended = threading.Event()

    def follow() -> None:
        """Move a bar to `count()` twice a second, and once more when the block has ended."""
        shown = count()
        with progress(unit, total, quiet=False, done=shown) as advance:
            while not has_ended.wait(0.5):
                now = count()
                advance(now - shown)
                shown = now
            advance(count() - shown)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()

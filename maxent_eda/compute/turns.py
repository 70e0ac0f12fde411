"""A kernel cannot see Ctrl-C, so long work is done in turns, with a poll before each."""

from collections.abc import Callable, Iterator

Poll = Callable[[], None]  # It can raise to end the work.

_WORK_PER_TURN = 2**24  # passes through an innermost loop


def never_stop() -> None:
    pass


def steps_per_turn(work_per_step: int) -> int:
    return 1 + _WORK_PER_TURN // work_per_step


def turns(steps: int, work_per_step: int, poll: Poll) -> Iterator[slice]:
    """Yield slices that split range(steps) into short turns, and call `poll` before each.

    `work_per_step` is about how many passes through an innermost loop one step takes. `poll` may raise to end
    the work. The last slice may reach past `steps`.
    """
    length = steps_per_turn(work_per_step)
    for first in range(0, steps, length):
        poll()
        yield slice(first, first + length)

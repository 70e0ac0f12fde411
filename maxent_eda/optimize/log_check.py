"""This module checks that a function that may have changed still gives the values in its log."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from maxent_eda.compute.genome_text import key_text, packed
from maxent_eda.core.errors import InputError, notices
from maxent_eda.optimize.log import Log
from maxent_eda.optimize.log_rows import Row
from maxent_eda.optimize.resuming import Replay
from maxent_eda.problems.fitness_values import signed
from maxent_eda.problems.rounding_error import BlackBoxRounding
from maxent_eda.usercode.spot_check import MOST_STRINGS, Sample, contradiction

_MOST_CANDIDATES = 500  # among which the strings to check are chosen


def check_logged_values(
    replay: Replay,
    doubt: str,
    call: Callable[[bytes, int | None], float],
    rounding: BlackBoxRounding,
    noisy: bool | None,
) -> None:
    """Evaluate a few logged strings again, and raise InputError unless their values hold.

    The log is `replay.log`, and nothing happens if it has no values. `doubt` is a clause that says why they
    may not hold. If they do, a notice says so and the log records the function as it now is. `call` takes a
    packed genome's bytes and the number of the logged call whose `rng` it gets, or None for a new one, and
    returns the value in the problem's own direction, or NaN after a caught failure. `rounding` says which
    values are equal, and is changed by observing the logged ones. `noisy` is whether the function is, or None
    if that is not known.
    """
    by_key: dict[bytes, list[Row]] = defaultdict(list)
    failed = {row.key for row in replay.log.rows if row.has_failed and replay.keeps_failures}
    for row in replay.log.valued_rows():
        if row.key not in failed:
            by_key[row.key].append(row)
    if not by_key:
        return
    rounding.observe([row.value for rows in by_key.values() for row in rows])
    repeats = [[row.value for row in rows] for rows in by_key.values() if len(rows) > 1]
    if noisy is None and any(_disagree(rows, rounding) for rows in by_key.values()):
        noisy = True
    chosen = _strings_to_check(list(by_key.values()), bool(noisy), replay.log)
    answered: set[bytes] = set()
    samples = [_sample(rows, call, answered) for rows in chosen]
    found = contradiction(samples, rounding.are_equal, noisy, repeats, draws=replay.function.draws)
    if found:
        genome = key_text(chosen[samples.index(found)][0].key, replay.log.space)
        raise InputError(
            f"the function has changed since it wrote {replay.log.path}: {doubt}, and {genome:.200} "
            f"{found.difference()}. Undo the change, or give it a new log"
        )
    if not answered:
        raise InputError(
            f"the function may have changed since it wrote {replay.log.path}: {doubt}, and it now fails on "
            f"all {len(samples)} logged strings that were tried. Mend it, or give it a new log"
        )
    notices.warning(
        "%s was checked, because %s. %s of its strings were evaluated again, and their values hold.",
        replay.log.path,
        doubt,
        len(answered),
    )
    replay.log.amend({"record": replay.function.saved()})  # so that the next search does not pay for this


def _strings_to_check(strings: list[list[Row]], noisy: bool, log: Log) -> list[list[Row]]:
    """Return a few logged strings to evaluate again, chosen to expose any change in the function.

    Each entry of `strings`, and of the result, lists the log's rows of one string. `strings` must not be
    empty, and the result has at most MOST_STRINGS. Without noise the best and the worst come first. With
    noise those are lucky and unlucky draws, so the one with the most values does. Each further one is that
    whose letters the chosen have used least at their loci. `log` gives the space and the direction.
    """
    by_value = sorted(strings, key=lambda rows: signed(rows[0].value, log.minimize))
    first = [max(strings, key=len)] if noisy else [by_value[-1], by_value[0]][: len(strings)]
    step = 1 + len(strings) // _MOST_CANDIDATES
    candidates = first + [rows for rows in strings[::step] if rows not in first]
    letters = log.space.unpack(packed([rows[0].key for rows in candidates], log.space))
    novelty = np.ones(letters.shape, np.float32)
    chosen = []
    for turn in range(min(MOST_STRINGS, len(candidates))):
        place = turn if turn < len(first) else int(novelty.sum(axis=1).argmax())
        chosen.append(candidates[place])
        novelty[letters == letters[place]] /= 8
        novelty[place] = 0
    return chosen


def _disagree(rows: list[Row], rounding: BlackBoxRounding) -> bool:
    """Return whether the logged values of one string differ by more than rounding.

    Each of `rows` is compared with the first. A difference counts only if it exceeds the rounding of both
    rows' written digits, and `rounding` does not take the two values for equal.
    """
    first = rows[0]
    return any(
        abs(row.value - first.value) > max(row.rounding, first.rounding)
        and not rounding.are_equal(row.value, first.value)
        for row in rows[1:]
    )


def _sample(rows: list[Row], call: Callable[[bytes, int | None], float], answered: set[bytes]) -> Sample:
    """Return the logged values of one string's `rows`, with a way to `call` that string again.

    `call(key, number)` evaluates a packed genome's bytes with the `rng` of the logged call of that number, or
    a new one for None. It is not called here. The sample's first fresh call gets the `rng` of the first row,
    and so repeats even a rare draw from that. Later ones get new ones. A call that gives a value adds
    the string to `answered`.
    """
    numbers = iter([rows[0].evaluation])
    slack = max(row.rounding for row in rows)

    def evaluate() -> float:
        value = call(rows[0].key, next(numbers, None))
        if math.isnan(value):
            return rows[0].value  # Calls may fail by chance, so a failure is no sign of a change.
        answered.add(rows[0].key)
        return value

    return Sample([row.value for row in rows], evaluate, slack)

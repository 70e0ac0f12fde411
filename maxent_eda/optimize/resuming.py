"""What a search makes of the rows in its log: it replays them, or else starts from them."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import ValidationError

from maxent_eda.compute.genome_text import key_text
from maxent_eda.core.errors import InputError, notices
from maxent_eda.optimize.arguments import packed
from maxent_eda.optimize.log import Log
from maxent_eda.optimize.log_rows import Row
from maxent_eda.problems.fitness_values import signed
from maxent_eda.problems.rounding_error import BlackBoxRounding
from maxent_eda.usercode.record import Record, Recorded
from maxent_eda.usercode.spot_check import MOST_STRINGS, Sample, contradiction

_MOST_CANDIDATES = 500  # among which the strings to check are chosen


class Diverged(Exception):
    """The search asks for another string than the one that the log has in that place."""


class Replay:
    """One search's place in the log. Its calls are numbered from `start` + 1."""

    def __init__(self, log: Log, function: Any, search: dict[str, Any]) -> None:
        """`search` has all the settings that decide which strings are asked for."""
        self.log = log
        self._search = search
        recorded = log.settings
        self.function = Record(function, _recorded_function(recorded))
        self.seed: int = recorded.get("search", search).get("seed", 0)  # of the logged calls
        self.epsilon: float = recorded.get("epsilon", 0.0)
        self.start: int = recorded.get("start", 0)
        valued = [row for row in log.rows if not math.isnan(row.value)]
        self.earlier = [row for row in valued if row.evaluation <= self.start]
        self._later = {row.evaluation: row for row in valued if row.evaluation > self.start}
        self._is_recorded = True
        is_whole = len(self.earlier) + len(self._later) == len(valued)
        is_exact = is_whole and not any(row.rounding for row in self._later.values())
        if not is_exact or recorded.get("search") != search:
            self.start_afresh()

    def start_afresh(self) -> None:
        self.start, self._later, self._is_recorded = self.log.last, {}, False
        self.earlier = [row for row in self.log.rows if not math.isnan(row.value)]

    @property
    def has_unread_rows(self) -> bool:
        return bool(self._later)

    def recall(self, number: int, key: bytes) -> float:
        """The value of the search's call of this number, from 1, or NaN if the log lacks it."""
        row = self._later.pop(self.start + number, None)
        if row and row.key != key:
            raise Diverged
        return row.value if row else math.nan

    def record(self, calls: list[tuple[int, bytes, float]], epsilon: float) -> None:
        settings = None
        if not self._is_recorded or self.function.is_stale:
            settings = {"search": self._search, "start": self.start, "epsilon": epsilon}
            settings["record"] = self.function.saved()
        self.log.add([Row(self.start + number, key, value) for number, key, value in calls], settings)
        self._is_recorded = True

    def check_values(
        self,
        doubt: str,
        call: Callable[[bytes, int | None], float],
        rounding: BlackBoxRounding,
        noisy: bool | None,
    ) -> None:
        """Refuse the log unless the function still gives its values. `doubt` says why it may not.

        `call` takes a string, and the number of the logged call whose `rng` it gets. None gives a new `rng`.
        """
        by_key: dict[bytes, list[Row]] = defaultdict(list)
        for row in self.log.rows:
            if not math.isnan(row.value):
                by_key[row.key].append(row)
        if not by_key:
            return
        rounding.observe([row.value for rows in by_key.values() for row in rows])
        repeats = [[row.value for row in rows] for rows in by_key.values() if len(rows) > 1]
        if noisy is None and any(_disagree(rows, rounding) for rows in by_key.values()):
            noisy = True
        chosen = self._spread(list(by_key.values()), bool(noisy))
        samples = [_sample(rows, call) for rows in chosen]
        found = contradiction(samples, rounding.are_equal, noisy, repeats, draws=self.function.draws)
        if found:
            genome = key_text(chosen[samples.index(found)][0].key, self.log.space)
            raise InputError(
                f"the function has changed since it wrote {self.log.path}: {doubt}, and {genome:.200} "
                f"{found.difference()}. Undo the change, or give it a new log"
            )
        notices.warning(
            "%s was checked, because %s. %s of its strings were evaluated again, and their values hold.",
            self.log.path,
            doubt,
            len(samples),
        )
        self.log.amend({"record": self.function.saved()})  # so that the next search does not pay for this

    def _spread(self, strings: list[list[Row]], noisy: bool) -> list[list[Row]]:
        """Return a few of these strings, each given as its rows, that show many kinds of change.

        Without noise the best and the worst come first. With noise those are lucky and unlucky draws, so
        the one with the most values does. Each other one adds the letters that were least used at their loci.
        """
        by_value = sorted(strings, key=lambda rows: signed(rows[0].value, self.log.minimize))
        first = [max(strings, key=len)] if noisy else [by_value[-1], *by_value[:-1][:1]]
        step = 1 + len(strings) // _MOST_CANDIDATES
        candidates = first + [rows for rows in strings[::step] if rows not in first]
        letters = self.log.space.unpack(packed([rows[0].key for rows in candidates], self.log.space))
        novelty = np.ones(letters.shape, np.float32)
        chosen = []
        for turn in range(min(MOST_STRINGS, len(candidates))):
            place = turn if turn < len(first) else int(novelty.sum(axis=1).argmax())
            chosen.append(candidates[place])
            novelty[letters == letters[place]] /= 8
            novelty[place] = 0
        return chosen


def _recorded_function(settings: dict[str, Any]) -> Recorded | None:
    """Return None for a log of release 0.2.0 or of an `Optimizer`, or one that has lost its record."""
    try:
        return Recorded.model_validate(settings.get("record"))
    except ValidationError:
        return None


def _disagree(rows: list[Row], rounding: BlackBoxRounding) -> bool:
    first = rows[0]
    return any(
        abs(row.value - first.value) > max(row.rounding, first.rounding)
        and not rounding.are_equal(row.value, first.value)
        for row in rows[1:]
    )


def _sample(rows: list[Row], call: Callable[[bytes, int | None], float]) -> Sample:
    """Its first call gets the `rng` of the first logged one, and so repeats even a rare draw from that."""
    numbers = iter([rows[0].evaluation])
    slack = max(row.rounding for row in rows)
    return Sample([row.value for row in rows], lambda: call(rows[0].key, next(numbers, None)), slack)

"""What a search makes of the rows in its log: it replays them, or else starts from them."""

import math
from collections.abc import Callable
from typing import Any

from maxent_eda.api.log import Log
from maxent_eda.api.log_rows import Row
from maxent_eda.compute.genome_text import key_text
from maxent_eda.core.errors import InputError
from maxent_eda.problems.rounding import BlackBoxRounding
from maxent_eda.problems.values import signed
from maxent_eda.usercode.fingerprint import Fingerprint


class Diverged(Exception):
    """The search asks for another string than the one that the log has in that place."""


class Replay:
    """One search's place in the log. Its calls are numbered from `start` + 1."""

    def __init__(self, log: Log, function: Any, search: dict[str, Any]) -> None:
        """`search` has all the settings that decide which strings are asked for."""
        self.log, self._function, self._search, recorded = log, function, search, log.settings
        self._fingerprint = Fingerprint(function)
        self.is_edited = recorded.get("code") != self._digest(recorded.get("state", []))
        self.epsilon: float = recorded.get("epsilon", 0.0)
        self.start: int = recorded.get("start", 0)
        valued = [row for row in log.rows if not math.isnan(row.value)]
        self.earlier = [row for row in valued if row.evaluation <= self.start]
        self._later = {row.evaluation: row for row in valued if row.evaluation > self.start}
        self._is_recorded = not self.is_edited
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
        if not self._is_recorded:
            settings = {"search": self._search, "start": self.start, **self._code(), "epsilon": epsilon}
        self.log.add([Row(self.start + number, key, value) for number, key, value in calls], settings)
        self._is_recorded = True

    def check_function(
        self, call: Callable[[bytes], float], rounding: BlackBoxRounding, may_be_noisy: bool
    ) -> None:
        """Refuse an edited function if it gives a logged string another value. Noise can hide that."""
        rows = [row for row in self.log.rows if not math.isnan(row.value)]
        if not self.is_edited or not rows:
            return
        rounding.observe([row.value for row in rows])

        def agree(row: Row, value: float) -> bool:
            return abs(row.value - value) <= row.rounding or rounding.are_equal(row.value, value)

        first = {row.key: row for row in reversed(rows)}
        if may_be_noisy and not all(agree(first[row.key], row.value) for row in rows):
            return
        # A penalty, or a value that is rounded to 0, would hide most edits.
        minimize = self.log.minimize
        row = max(
            rows, key=lambda row: (math.isfinite(row.value), row.value != 0, signed(row.value, minimize))
        )
        value = call(row.key)
        if not agree(row, value) and (not may_be_noisy or rounding.are_equal(value, call(row.key))):
            raise InputError(
                f"the function has changed since it wrote {self.log.path}: it now gives {value!r} for "
                f"{key_text(row.key, self.log.space):.200}, in place of {row.value!r}. Give it a new log"
            )
        self.log.amend(self._code())  # so that the next call does not pay for this check again

    def _code(self) -> dict[str, Any]:
        """After a call. What that has changed, such as a counter or a cache, is no sign of an edit."""
        now = Fingerprint(self._function).parts
        state = [name for name, part in self._fingerprint.parts.items() if part != now.get(name)]
        return {"code": self._digest(state), "state": state}

    def _digest(self, state: list[str]) -> str:
        return self._fingerprint.digest(state)[:16]

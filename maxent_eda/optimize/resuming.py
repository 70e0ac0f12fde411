"""A search replays the rows in its log if it can, and otherwise starts from their values."""

from typing import Any

from pydantic import ValidationError

from maxent_eda.engine.rounds import Stop
from maxent_eda.optimize.log import Log
from maxent_eda.optimize.log_rows import Row
from maxent_eda.usercode.record import Record, Recorded


class Replay:
    """This is one search's place in the log, where its calls are numbered from `start` + 1."""

    def __init__(self, log: Log, function: Any, search: dict[str, Any], keeps_failures: bool) -> None:
        """Prepare to replay the rows that the same search of `function` wrote, or else to start from them.

        `search` has, as JSON data, all the settings that decide which strings are asked for. With
        `keeps_failures` a failed row counts as a call, and otherwise its string may be tried again.
        """
        self.log = log
        self._search = search
        self.keeps_failures = keeps_failures
        recorded = log.settings
        self.function = Record(function, _recorded_function(recorded))
        self.seed: int = recorded.get("search", search).get("seed", 0)  # of the logged calls
        self.epsilon: float = recorded.get("epsilon", 0.0)
        self.start: int = recorded.get("start", 0)
        calls = self._calls()
        self.earlier = [row for row in calls if row.evaluation <= self.start]  # to start from
        self.unread = {row.evaluation: row for row in calls if row.evaluation > self.start}  # to replay
        self._is_recorded = True
        is_whole = len(self.earlier) + len(self.unread) == len(calls)
        is_exact = is_whole and not any(row.rounding for row in self.unread.values())
        has_gaps = any(number > self.start for number in log.unused_numbers)
        if not is_exact or has_gaps or recorded.get("search") != search:
            self.start_afresh()

    def start_afresh(self) -> None:
        """Replay nothing: take all logged values as known, and number new calls after the last row."""
        self.start = self.log.last
        self.earlier = self._calls()
        self.unread = {}
        self._is_recorded = False

    def recall(self, number: int, key: bytes) -> Row | None:
        """Return the logged row of the search's call of this `number`, from 1, or None if there is none.

        The row is removed from `unread`. Raise `Stop`, and keep the row, if that call was on another genome
        than the one whose packed bytes are `key`.
        """
        row = self.unread.get(self.start + number)
        if row and row.key != key:
            raise Stop("the search asks for another string than the log has in this place")
        return self.unread.pop(row.evaluation) if row else None

    def record(self, calls: list[tuple[int, bytes, float]], epsilon: float) -> None:
        """Append calls to the log, with the search's settings if the log lacks those or they are stale.

        A call is its number in the search, its packed genome's bytes, and its value in the problem's own
        direction, or NaN if it failed. `epsilon` is the relative precision of the function's floats.
        """
        if not calls:
            return
        settings = None
        if not self._is_recorded or self.function.is_stale:
            settings = {
                "search": self._search,
                "start": self.start,
                "epsilon": epsilon,
                "record": self.function.saved(),
            }
        self.log.add([Row(self.start + number, key, value) for number, key, value in calls], settings)
        self._is_recorded = True

    def _calls(self) -> list[Row]:
        """Return the log's rows that count as calls."""
        if self.keeps_failures:
            return [row for row in self.log.rows if not row.is_pending]
        return self.log.valued_rows()


def _recorded_function(settings: dict[str, Any]) -> Recorded | None:
    """Return the record of the function in a log's `settings`, or None if they have no valid one."""
    try:
        return Recorded.model_validate(settings.get("record"))
    except ValidationError:
        return None

"""The log of calls: a CSV file that people and spreadsheets may also write. See docs/expensive.md."""

import csv
import io
import json
import math
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from maxent_eda.compute.genome_text import from_text
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.files import Stamp, file_stamp, replacing
from maxent_eda.core.lock import locked
from maxent_eda.optimize.log_rows import Notation, Row
from maxent_eda.tabular.table import Table
from maxent_eda.tabular.text import read_text

COLUMNS = ("evaluation", "fitness", "genome", "check", "settings")

# Added to a file that lacks them. `check` is first, where it catches the end of a fitness like 0,5.
_OUR_COLUMNS = ("check", "evaluation", "settings")
_SETTING_TYPES: dict[str, Any] = {"serial": int, "start": int, "epsilon": int | float, "search": dict}
_SYNC_SECONDS = 1
_BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


@contextmanager
def opened(path: str | Path, space: Space, minimize: bool, function: str | None) -> Iterator["Log"]:
    """Nobody else can open it meanwhile. It is refused if it is of another problem."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"log must be the path of a CSV file, not {path!r}")
    file = Path(path).expanduser().resolve()
    with locked(file.parent, file.name):
        yield Log(file, space, minimize, function)


class Log:
    rows: list[Row]  # in the order of their evaluations
    settings: dict[str, Any]  # the latest
    _stamp: Stamp  # of the file, as we left it

    def __init__(self, path: Path, space: Space, minimize: bool, function: str | None) -> None:
        self.path, self.space = path, space
        self._problem = {
            "n": space.n,
            "alphabet": space.alphabet,
            "ones": space.ones,
            "direction": "minimize" if minimize else "maximize",
        } | ({"function": function} if function else {})
        self._problem = json.loads(json.dumps(self._problem))
        self._brief = json.dumps(self._problem, ensure_ascii=False)
        self.minimize, self._synced = minimize, -math.inf
        self._read()
        self._write(self._text)

    @property
    def last(self) -> int:
        return max((row.evaluation for row in self.rows), default=0)

    def add(self, rows: Sequence[Row], settings: Mapping[str, Any] | None = None) -> None:
        """Append rows. New `settings` go beside the first of them."""
        if self._stamp != file_stamp(self.path):  # Someone has saved it, perhaps as it was a while ago.
            ours, latest = self.rows, self.settings
            self._read()
            if settings is None and latest.get("serial", 0) > self.settings.get("serial", 0):
                settings = latest
            self._write(self._text)
            present = {row[:2] for row in self.rows}
            rows = [*(row for row in ours if row[:2] not in present), *rows]
        lines = [self._notation.cells(row) | {"settings": self._settings_beside(row)} for row in rows]
        if settings is not None:
            lines[0]["settings"] = self._next_settings(settings)
        text = "".join(map(self._line, lines))
        if settings is None:
            self._append(text)
        else:
            self._write(read_text(self.path) + text)  # in one step, so that no crash can cut the settings
        self.rows += rows

    def fill(self, values: Sequence[tuple[bytes, float]]) -> list[tuple[bytes, float]]:
        """Write values into the rows that await them. Returns those that no row awaits."""
        waiting: dict[bytes, list[int]] = {}
        for place, row in enumerate(self.rows[: len(self._lines)]):
            if row.is_pending:
                waiting.setdefault(row.key, []).append(place)
        rows, left, changes = list(self.rows), [], {}
        for key, value in values:
            if waiting.get(key):
                place = waiting[key].pop(0)
                rows[place] = rows[place]._replace(value=value, is_pending=False)
                filled = self._notation.cells(rows[place])
                changes[self._lines[place]] = {name: filled[name] for name in ("fitness", "check")}
            else:
                left.append((key, value))
        self._change(changes)
        self.rows = rows
        return left

    def amend(self, settings: Mapping[str, Any]) -> None:
        """Change some of the latest settings, without a new row."""
        self._read()
        for line in self._lines[-1:]:
            self._change({line: {"settings": self._next_settings({**self.settings, **settings})}})

    def _settings_beside(self, row: Row) -> str:
        """Any row may be deleted, so each names the problem, and a few repeat all the settings."""
        has_all = self.settings and row.evaluation.bit_count() == 1  # rows 1, 2, 4, 8, ...
        return json.dumps(self.settings, ensure_ascii=False) if has_all else self._brief

    def _next_settings(self, settings: Mapping[str, Any]) -> str:
        self.settings = {**self._problem, **settings, "serial": self.settings.get("serial", 0) + 1}
        return json.dumps(self.settings, ensure_ascii=False)

    def _change(self, changes: dict[int, dict[str, str]]) -> None:
        """Some cells of the rows that end on these lines. Every row stays on its line."""
        lines = io.StringIO(self._text)
        text = "".join(lines.readline() for _ in range(self._header_line))
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        for cells in reader:
            for name, cell in changes.get(self._header_line + reader.line_num, {}).items():
                cells += [""] * (len(self._header) - len(cells))
                cells[self._header.index(name)] = cell
            text += self._csv(cells)
        self._write(text)

    def _read(self) -> None:
        text = read_text(self.path) if self.path.exists() else ""
        if ",".join(COLUMNS).startswith(text.strip()):
            text = ",".join(COLUMNS) + "\n"
        table = self._table(text)
        self._header, self._separator, self._header_line = table.header, table.separator, table.header_line
        self._text = self._without_cut_line(text)
        table = self._table(self._text)
        with table.naming_line():
            records = [(table.line, cells) for cells in table.rows()]
        if missing := [name for name in _OUR_COLUMNS if name not in self._header]:
            lines = self._text.split("\n")
            lines[self._header_line - 1] += "".join(self._separator + name for name in missing)
            self._text, self._header = "\n".join(lines), self._header + missing
        numbers = [cells[0] for _, cells in records]
        self._notation = Notation(self.space, self.minimize, self._separator, numbers)
        self.settings = {}
        found: dict[Any, tuple[Row, int]] = {}
        # The settings come first, since they say best why rows do not fit.
        first_lines = {cells[4]: line for line, cells in reversed(records)}
        for cell, line in sorted(first_lines.items(), key=lambda each: each[1]):
            with self._naming(line):
                self._heed(cell)
        for line, cells in records:
            with self._naming(line):
                row = self._notation.row(*cells[:4])
                # A numbered row that was pasted twice is one call.
                found.setdefault((*row[:2], cells[0]) if row.evaluation else line, (row, line))
        answered = {row[:2] for row, _ in found.values() if row.evaluation and not row.is_pending}
        kept = [(row, line) for row, line in found.values() if not (row.is_pending and row[:2] in answered)]
        ordered = sorted(kept, key=lambda each: each[0].evaluation)
        self.rows, self._lines = [row for row, _ in ordered], [line for _, line in ordered]
        self._stamp = file_stamp(self.path)

    def _table(self, text: str) -> Table:
        return Table(self.path, ["fitness", "genome"], ["evaluation", "check", "settings"], text=text)

    @contextmanager
    def _naming(self, line: int) -> Iterator[None]:
        try:
            yield
        except (InputError, csv.Error) as error:
            raise InputError(f"{self.path}:{line}: {error}") from None

    def _without_cut_line(self, text: str) -> str:
        """A last line without a line end is as a spreadsheet or an editor left it, or as a crash did."""
        whole, _, last = text.rpartition("\n")
        if not last or whole.count("\n") + bool(whole) < self._header_line or "check" not in self._header:
            return text + "\n" * bool(last)  # We never wrote it.
        # The empty line at the end comes as a row of its own, unless a quote is open.
        lines = [line + "\n" for line in text.split("\n")[self._header_line :]]
        with self._naming(text.count("\n") + 1):
            *rows, end = csv.reader([*lines, "\n"], delimiter=self._separator, skipinitialspace=True)
        if "\n" in "".join(end or rows[-1]).removesuffix("\n\n" if end else ""):
            return text + "\n"  # None of our rows spans lines.
        cells = dict(zip(self._header, end or rows[-1], strict=False))
        is_cut = cells.get("settings", "").startswith("{") and not cells["settings"].endswith("}")
        if list(cells)[-1] == "settings" and self._has_genome(cells) and (end or is_cut):
            return f"{whole}\n{self._line(cells | {'settings': self._brief})}"  # The call itself is whole.
        is_open = bool(end) and list(cells)[-1] in COLUMNS  # A user's own column is never ours to cut.
        is_short = not end and len(cells) < len(self._header) and not self._has_genome(cells)
        if is_open or is_short:
            notices.warning("The last line of %s was cut short, and is left out: %.200s", self.path, last)
            return whole + "\n"
        if end or not cells.get("fitness"):
            return text + "\n"
        notation = Notation(self.space, self.minimize, self._separator, [cells["fitness"]])
        try:
            row = notation.row(
                *(cells.get(name, "") for name in ("fitness", "genome", "evaluation", "check"))
            )
        except InputError:  # It is named with the other rows.
            return text + "\n"
        if row.rounding and list(cells)[-1] == "fitness":
            with self._naming(text.count("\n") + 1):
                raise InputError(
                    f"the file ends with the fitness {cells['fitness']!r}. If a crash cut this row short, "
                    "delete it; if the value is whole, add a line end"
                )
        line = self._line(notation.cells(row._replace(rounding=0)) | {"settings": self._brief})
        return f"{whole}\n{line}" if row.evaluation and line.startswith(last) else text + "\n"

    def _has_genome(self, cells: dict[str, str]) -> bool:
        try:
            from_text(cells.get("genome", "").strip(), self.space)
        except InputError:
            return False
        return True

    def _heed(self, cell: str) -> None:
        if not cell:
            return
        try:
            settings = json.loads(cell.replace("\N{NO-BREAK SPACE}", " "))
            kinds = _SETTING_TYPES.items()
            if any(key in settings and not isinstance(settings[key], kind) for key, kind in kinds):
                raise TypeError
            if settings.get("serial", 0) > self.settings.get("serial", 0):
                self.settings = settings
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError("the cell under `settings` has been changed; restore it, or empty it") from None
        for name, value in self._problem.items():
            if settings.get(name, value) != value:
                raise InputError(
                    f"is the log of another problem: its {name} is {settings[name]!r:.200}, "
                    f"and not {value!r:.200}. Give this search a log of its own"
                )

    def _line(self, cells: Mapping[str, str]) -> str:
        return self._csv([cells.get(name, "") for name in self._header])

    def _csv(self, cells: list[str]) -> str:
        # Between spaces, an empty cell shows only in quotes.
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self._separator == " " else csv.QUOTE_MINIMAL
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator="\n", quoting=quoting).writerow(cells)
        return text.getvalue()

    def _write(self, text: str) -> None:
        try:
            # Excel reads UTF-8 as such only after the mark.
            content = _BOM * (not (text + self.space.letters).isascii()) + text
            with self.path.open("a+b") as file:  # If it is read-only, fail before a call is paid for.
                file.seek(0)
                is_same = file.read() == content.encode()
            if not is_same:
                with replacing(self.path) as partial, partial.open("wb") as copy:
                    shutil.copymode(self.path, partial)
                    copy.write(content.encode())
                    copy.flush()
                    os.fsync(copy.fileno())  # or a power cut could leave an empty file in place of the log
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from None
        self._text, self._stamp = text, file_stamp(self.path)

    def _append(self, text: str) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(text.encode())
                file.flush()
                if time.monotonic() > self._synced + _SYNC_SECONDS:
                    os.fsync(file.fileno())
                    self._synced = time.monotonic()
        except OSError as error:
            raise RunError(f"cannot write to {self.path}: {error.strerror}") from None
        self._stamp = file_stamp(self.path)

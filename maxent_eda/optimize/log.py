"""The log of calls is a CSV file that people and spreadsheets may also write. See docs/expensive.md."""

import csv
import json
import math
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.files import Stamp, file_stamp, replacing
from maxent_eda.core.lock import locked
from maxent_eda.optimize.log_columns import Cells, Outside, columns_of
from maxent_eda.optimize.log_repair import mended_last_line
from maxent_eda.optimize.log_rows import Notation, Row
from maxent_eda.tabular.table import Table
from maxent_eda.tabular.text import read_text

# Added to a file that lacks them. `check` is first, where it catches the end of a fitness like 0,5.
_OUR_COLUMNS = ("check", "evaluation", "settings")
_SETTING_TYPES: dict[str, Any] = {"serial": int, "start": int, "epsilon": int | float, "search": dict}
_SYNC_SECONDS = 1
_BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


@contextmanager
def opened(
    path: str | Path, space: Space, minimize: bool, function: str | None, earlier: "Log | None" = None
) -> Iterator["Log"]:
    """Lock the log at `path` and yield it. It is created if there is none.

    The lock lasts for the `with` block. `space` and `minimize` are the problem's, and `function` is its
    function's name, or None to accept any. Raise InputError if the log is locked already, is invalid, or
    records another space, direction or function. An `earlier` result for the same arguments is yielded again
    if nobody else has changed the file, which spares reading its rows.
    """
    file = Path(path).expanduser().resolve()
    with locked(file.parent, file.name):
        yield earlier if earlier and earlier.is_current() else Log(file, space, minimize, function)


class Log:
    """Reads and writes the file. `rows` are in the order of their evaluations, and `settings` the latest."""

    def __init__(self, path: Path, space: Space, minimize: bool, function: str | None) -> None:
        """Read the log, or create it, without locking it. `function` is a name, or None for any."""
        self.path = path
        self.space = space
        self.minimize = minimize
        self._columns = columns_of(space)
        problem = self._columns.problem() | {"direction": "minimize" if minimize else "maximize"}
        if function:
            problem["function"] = function
        self._problem_cell = json.dumps(problem, ensure_ascii=False)
        self._problem: dict[str, Any] = json.loads(self._problem_cell)  # with lists in place of tuples
        self._synced = -math.inf
        self._load()

    def is_current(self) -> bool:
        """Return whether the file can be written, and is byte for byte as this object left it."""
        try:
            with self.path.open("r+b") as file:
                return file.read() == self._content()
        except OSError:
            return False

    def _load(self) -> None:
        """Read the file into `rows` and `settings`, or create it if there is none.

        A last line that was cut is mended, and any missing columns `check`, `evaluation` and `settings` are
        added. The file is saved if that changes it. Raise InputError, and leave it as it is, if it is
        invalid.
        """
        text = read_text(self.path) if self.path.exists() else ""
        header = Notation(self._columns, self.minimize, [], ",", []).joined(self._columns.header)
        if header.startswith(text.strip()):
            text = header
        lines = text.split("\n")
        if lines[-1]:
            table = self._table_of(text)
            with table.naming_line(len(lines)):
                lines[-1:] = mended_last_line(
                    text, table, self._columns, self.minimize, self._problem_cell
                ).split("\n")
        table = self._table_of("\n".join(lines))
        with table.naming_line():
            names = ["fitness", *self._columns.names, *_OUR_COLUMNS]
            records: dict[int, Cells] = {}
            for cells in table.rows():
                records[table.line] = dict(zip(names, cells, strict=True))
        missing = [name for name in _OUR_COLUMNS if name not in table.header]
        self._notation = Notation(
            self._columns, self.minimize, table.header + missing, table.separator, list(records.values())
        )
        self._read_settings(table, records)  # first, since they say best why rows do not fit
        self._read_rows(table, records)
        doubtful = [line for line in self._lines if self._may_have_been_cut(records[line])]
        if doubtful and "settings" not in missing:
            raise InputError(
                f"{self.path}:{doubtful[0]}: the row ends where a longer value could go on. If a crash cut "
                "it short, delete it; if it is whole, empty its `evaluation`"
            )
        lines[table.header_line - 1] += "".join(table.separator + name for name in missing)
        self._texts = _texts_of_rows(lines, table)
        self._write()
        if doubtful:  # We never wrote to this file, so they are whole. This shows that from now on.
            self._change({line: {"settings": self._problem_cell} for line in doubtful})

    def _may_have_been_cut(self, cells: Cells) -> bool:
        """Return whether a row may be one of ours that a crash cut and a spreadsheet has since padded."""
        return bool(cells["evaluation"]) and not cells["settings"] and self._notation.may_be_cut(cells)

    def _read_settings(self, table: Table, records: dict[int, Cells]) -> None:
        """Set `settings` to the JSON object with the highest `serial` in that column, or else to {}.

        `records` has each row's cells by its line number. Raise InputError if a cell is damaged, or names
        another problem.
        """
        self.settings: dict[str, Any] = {}
        first_lines = {
            cells["settings"]: line for line, cells in reversed(records.items()) if cells["settings"]
        }
        for cell, line in sorted(first_lines.items(), key=lambda each: each[1]):
            with table.naming_line(line):
                settings = _parsed_settings(cell, self._problem)
            if settings.get("serial", 0) > self.settings.get("serial", 0):
                self.settings = settings

    def _read_rows(self, table: Table, records: dict[int, Cells]) -> None:
        """Set `rows`, sorted by evaluation, and their line numbers, from each row's cells by line number.

        A numbered row that was pasted twice counts once, and one with an empty fitness is dropped if a copy
        has that filled in. Rows outside the space only set `unused_numbers`, which are their evaluations, and
        `unused_notice`, which is "" without any. Raise InputError for a bad row.
        """
        found: dict[Any, tuple[Row, int]] = {}
        self.unused_numbers: list[int] = []
        self.unused_notice = ""
        for line, cells in records.items():
            with table.naming_line(line):
                try:
                    row = self._notation.row(cells)
                except Outside as outside:
                    self.unused_numbers.append(self._notation.number(cells))
                    self.unused_notice = self.unused_notice or f"{self.path}:{line}: {outside}"
                    continue
            found.setdefault((row.call, cells["fitness"]) if row.evaluation else line, (row, line))
        if self.unused_notice:
            self.unused_notice += (
                f", so the row is outside the space. Such rows, {len(self.unused_numbers):,} in all, "
                "stay in the file and are not used."
            )
        answered = {row.call for row, _ in found.values() if row.evaluation and not row.is_pending}
        kept = [(row, line) for row, line in found.values() if not (row.is_pending and row.call in answered)]
        kept.sort(key=lambda each: each[0].evaluation)
        self.rows: list[Row] = []
        self._lines: list[int] = []
        self.last = max(self.unused_numbers, default=0)  # the highest number of an evaluation
        self.keys: set[bytes] = set()  # of all rows
        self.pending: dict[bytes, list[int]] = {}  # for each key with pending rows, their places in `rows`
        for row, line in kept:
            self._note(row, line)

    def _note(self, row: Row, line: int) -> None:
        """Append to `rows` one that ends on this line of the file."""
        if row.is_pending:
            self.pending.setdefault(row.key, []).append(len(self.rows))
        self.rows.append(row)
        self._lines.append(line)
        self.last = max(self.last, row.evaluation)
        self.keys.add(row.key)

    def _table_of(self, text: str) -> Table:
        required = ["fitness", *self._columns.names]
        try:
            return Table(self.path, required, _OUR_COLUMNS, synonyms=self._columns.synonyms, text=text)
        except InputError as error:
            raise InputError(
                f"{error}. If it is the log of another space, give this search its own"
            ) from None

    def valued_rows(self) -> list[Row]:
        """Return the rows that are neither pending nor failed."""
        return [row for row in self.rows if not math.isnan(row.value)]

    def add(
        self, rows: Sequence[Row], settings: Mapping[str, Any] | None = None, must_sync: bool = False
    ) -> None:
        """Append rows to the file and to `self.rows`.

        Any `settings` replace the log's latest, and are written as JSON in the first of the rows, so there
        must be one. If someone has saved the file meanwhile, it is read again, and any rows that it lost are
        put back. The file is synced to the disk at most once a second, and always with `must_sync`.
        """
        if self._stamp != file_stamp(self.path):
            ours = self.rows
            latest = self.settings
            self._load()
            if settings is None and latest.get("serial", 0) > self.settings.get("serial", 0):
                settings = latest
            present = {row.call for row in self.rows}
            rows = [*(row for row in ours if row.call not in present), *rows]
        lines = [self._notation.cells(row) | {"settings": self._settings_beside(row)} for row in rows]
        if settings is not None:
            lines[0]["settings"] = self._next_settings(settings)
        texts = dict(enumerate(map(self._notation.line, lines), next(reversed(self._texts)) + 1))
        if settings is None:
            self._append("".join(texts.values()), must_sync)
            self._texts |= texts
        else:
            self._texts |= texts
            self._write()  # The file is replaced in one step, so that no crash can cut the settings.
        for row, line in zip(rows, texts, strict=True):
            self._note(row, line)

    def fill(self, values: Sequence[tuple[bytes, float]]) -> list[tuple[bytes, float]]:
        """Write each (packed genome, value) into a pending row of that genome, and return those left over.

        A genome is given as bytes, and a value in the problem's own direction, or NaN for a failure. A
        pending row is one whose fitness is empty, and each value fills the earliest. The file is rewritten at
        once.
        """
        left = []
        changes = {}
        for key, value in values:
            if key in self.pending:
                place = self.pending[key].pop(0)
                if not self.pending[key]:
                    del self.pending[key]
                self.rows[place] = self.rows[place]._replace(value=value, is_pending=False)
                filled = self._notation.cells(self.rows[place])
                changes[self._lines[place]] = {name: filled[name] for name in ("fitness", "check")}
            else:
                left.append((key, value))
        if changes:
            self._change(changes)
        return left

    def amend(self, settings: Mapping[str, Any]) -> None:
        """Change some of the latest settings, and write them in the log's latest row, if it has any rows."""
        self._load()
        if self._lines:
            self._change({self._lines[-1]: {"settings": self._next_settings({**self.settings, **settings})}})

    def _settings_beside(self, row: Row) -> str:
        """Return a row's `settings` cell: the problem, since any row may be deleted, or in a few rows all."""
        has_all = self.settings and row.evaluation.bit_count() == 1  # rows 1, 2, 4, 8, ...
        return json.dumps(self.settings, ensure_ascii=False) if has_all else self._problem_cell

    def _next_settings(self, settings: Mapping[str, Any]) -> str:
        """Make these the latest settings, with the problem and a new serial number, and return their JSON."""
        self.settings = {**self._problem, **settings, "serial": self.settings.get("serial", 0) + 1}
        return json.dumps(self.settings, ensure_ascii=False)

    def _change(self, changes: dict[int, dict[str, str]]) -> None:
        """Rewrite the file with some cells replaced. `changes` is {line number: {column name: new text}}.

        A row's number is that of the line on which it ends, from 1. `rows` is not updated.
        """
        header = self._notation.header
        for line, new in changes.items():
            (cells,) = csv.reader(
                [self._texts[line]], delimiter=self._notation.separator, skipinitialspace=True
            )
            cells += [""] * (len(header) - len(cells))
            for name, cell in new.items():
                cells[header.index(name)] = cell
            self._texts[line] = self._notation.joined(cells)
        self._write()

    def _content(self) -> bytes:
        """Return the bytes that the file is to have."""
        return "".join(self._texts.values()).encode()

    def _write(self) -> None:
        """Replace the file with `_texts` in one step, if it differs. Raise InputError if that fails.

        The step is atomic. A byte order mark is put first if the text, or any string to come, is not ASCII.
        """
        content = self._content()
        if not self._texts[0] and not (content.isascii() and self._columns.is_ascii):
            self._texts[0] = _BOM  # Excel reads UTF-8 as such only after the mark.
            content = self._content()
        try:
            with self.path.open("a+b") as file:  # If it is read-only, fail before a call is paid for.
                is_same = file.tell() == len(content) and self.path.read_bytes() == content
            if not is_same:
                with replacing(self.path) as partial, partial.open("wb") as copy:
                    shutil.copymode(self.path, partial)
                    copy.write(content)
                    copy.flush()
                    os.fsync(copy.fileno())  # or a power cut could leave an empty file in place of the log
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from None
        self._stamp: Stamp = file_stamp(self.path)  # of the file, as we left it

    def _append(self, text: str, must_sync: bool) -> None:
        """Append `text` to the file, or raise RunError."""
        try:
            with self.path.open("ab") as file:
                file.write(text.encode())
                file.flush()
                # After unpickling on another boot, the clock may be behind `_synced`.
                if must_sync or abs(time.monotonic() - self._synced) > _SYNC_SECONDS:
                    os.fsync(file.fileno())
                    self._synced = time.monotonic()
        except OSError as error:
            raise RunError(f"cannot write to {self.path}: {error.strerror}") from None
        self._stamp = file_stamp(self.path)


def _texts_of_rows(lines: list[str], table: Table) -> dict[int, str]:
    """Return the file's text in pieces, by the number of the line on which each ends.

    `lines` is the text of `table`, split at its line ends, so the last is empty. Each row is one piece, even
    if a cell spans lines, and the header with all above it is another. Piece 0 is for a byte order mark.
    """
    whole = [line + "\n" for line in lines[:-1]]
    reader = csv.reader(whole[table.header_line :], delimiter=table.separator, skipinitialspace=True)
    ends = [0, table.header_line, *(table.header_line + reader.line_num for _ in reader)]
    return {0: ""} | {end: "".join(whole[start:end]) for start, end in pairwise(ends)}


def _parsed_settings(cell: str, problem: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON object in a cell. Raise InputError if it is damaged, or contradicts `problem`.

    `cell` is the text under a log's column `settings`. `problem` has this search's own values, such as `n`
    and `direction`. A key that the cell lacks is no contradiction.
    """
    try:
        settings: dict[str, Any] = json.loads(cell.replace("\N{NO-BREAK SPACE}", " "))
        if not all(isinstance(value, _SETTING_TYPES.get(key, object)) for key, value in settings.items()):
            raise ValueError
    except (ValueError, AttributeError, RecursionError):
        raise InputError("the cell under `settings` has been changed; restore it, or empty it") from None
    for name, value in problem.items():
        if settings.get(name, value) != value:
            raise InputError(
                f"is the log of another problem: its {name} is {settings[name]!r:.200}, "
                f"and not {value!r:.200}. Give this search a log of its own"
            )
    return settings

"""The record of a function in memory: what its code and variables are, and what its calls have read.

A study keeps the same facts in the name of a cell and in its segments. A log keeps them as one JSON object.
"""

import ast
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from maxent_eda.usercode.fingerprint import Fingerprint
from maxent_eda.usercode.generators import GLOBAL_GENERATORS, KeptGenerators
from maxent_eda.usercode.inputs import Inputs, Watcher, changed_names, digests_now, in_words
from maxent_eda.usercode.listings import is_output
from maxent_eda.usercode.sources import named_files
from maxent_eda.usercode.spot_check import MOST_STRINGS

_MOST_NAMES = 100  # of each kind, so that a record fits in a spreadsheet's cell
_DIGITS = 12  # of a digest

# (variable, its recorded digest, its digest after calls). Calls change counters and caches, and a later
# search in this process may find them as they were left. That is no edit.
_left_by_calls: set[tuple[str, str | None, str | None]] = set()


class Recorded(BaseModel):
    """Digests by name."""

    variables: dict[str, str]
    inputs: dict[str, str | None]
    mentioned: dict[str, str | None]  # files that the script names, which may explain a changed variable
    unseen: list[str]  # what it uses that cannot be compared


@dataclass
class Watched:
    """Wraps a function, in any thread or process, so that a call also returns what has been read."""

    function: Callable[..., Any]
    home: Path  # of its script
    source: bytes
    started: int
    news_told: int = 0
    calls: int = 0
    seeks_draws: bool = False

    @cached_property
    def watcher(self) -> Watcher:
        return Watcher(str(self.home), self.started)

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets a watcher of its own."""
        return {name: value for name, value in vars(self).items() if name != "watcher"} | {"news_told": 0}

    def __call__(self, argument: Any, **keywords: Any) -> tuple[Any, Inputs | None]:
        """Return the function's result, and the inputs so far if there is anything new among them."""
        self.calls += 1
        # The first call may draw fixed data.
        is_observed = self.seeks_draws and 1 < self.calls <= MOST_STRINGS
        generators = KeptGenerators(self.function, GLOBAL_GENERATORS) if is_observed else None
        returned = self.watcher.call(self.function, argument, keywords)
        draws = generators is not None and generators.note_use()
        news = self.watcher.news
        # A report lists all inputs, so a function that keeps meeting new files reports ever more rarely.
        if not draws and (news == self.news_told or 2 * _MOST_NAMES < news < 2 * self.news_told):
            return returned, None
        inputs = replace(self.watcher.inputs_of(self.home, self.source), draws=draws)
        self.news_told = news
        return returned, inputs


class Record:
    """What a function is now, and how that differs from what was `recorded`. Call it through `watched`."""

    def __init__(self, function: Callable[..., Any], recorded: Recorded | None) -> None:
        fingerprint = Fingerprint(function)
        self.watched = Watched(function, *_home_and_source(fingerprint), time.time_ns())
        self.is_stale = False  # There is more to record than `saved` has given.
        self.changed_meanwhile: set[str] = set()  # inputs that calls have met with two contents
        self._variables = _shortened(fingerprint.variables())
        self.watched.watcher.note_earlier_imports(self.watched.home, self.watched.source)
        self._inputs = Inputs()
        self.add(self.watched.watcher.inputs_of(self.watched.home, self.watched.source))
        self.doubt = self._doubt(recorded) if recorded else "it has no record of the function"
        if recorded and recorded.variables == self._variables:
            self._inputs.unseen.update(recorded.unseen)
        if recorded and not self.doubt:
            self._variables = recorded.variables
            self._mentioned = recorded.mentioned
        else:
            self._inputs.unseen |= fingerprint.opaque
            self._mentioned = self._digests_now(self._named_files())
        # Inputs that few calls read may not be met again.
        earlier = self._digests_now(list(recorded.inputs if recorded else ()))
        self._inputs.digests |= {name: digest for name, digest in earlier.items() if digest}
        self.is_stale = bool(self.doubt)
        self.watched.seeks_draws = bool(self.doubt)

    def draws(self) -> bool:
        """Whether the calls of a spot check have drawn random numbers, other than from `rng`."""
        return self._inputs.draws

    def add(self, read: Inputs) -> None:
        """Take in what a call of `watched` has read."""
        before = self._kept_inputs()
        short = {name: digest[:_DIGITS] for name, digest in read.digests.items()}
        read = replace(read, digests=short)
        self.changed_meanwhile.update(self._inputs.add(read, self._digests_now))
        if len(self._inputs.digests) > _MOST_NAMES:
            self._inputs.unseen.add(f"more than {_MOST_NAMES} files")
        if before != self._kept_inputs():
            self.is_stale = True

    def saved(self) -> dict[str, Any]:
        """Return the record as JSON data."""
        self.is_stale = False
        inputs, unseen = self._kept_inputs()
        recorded = Recorded(
            variables=self._variables, inputs=inputs, mentioned=self._mentioned, unseen=unseen
        )
        return recorded.model_dump()

    def note_end_of_calls(self) -> None:
        """Remember, while this process lasts, what the calls have made of the function's variables."""
        now = _shortened(Fingerprint(self.watched.function).variables())
        _left_by_calls.update(
            (name, self._variables.get(name), now.get(name)) for name in self._variables | now
        )

    def _kept_inputs(self) -> tuple[dict[str, str | None], list[str]]:
        return dict(sorted(self._inputs.digests.items())[:_MOST_NAMES]), sorted(self._inputs.unseen)

    def _doubt(self, recorded: Recorded) -> str:
        """Return why the recorded values may no longer hold, as a clause, or "" if nothing has changed."""
        before, now = recorded.variables, self._variables
        states = [(name, before.get(name), now.get(name)) for name in now | before]
        edited = [name for name, old, new in states if old != new and (name, old, new) not in _left_by_calls]
        changed = changed_names(recorded.inputs, self._digests_now(list(recorded.inputs)))
        if edited or recorded.unseen:
            changed += changed_names(recorded.mentioned, self._digests_now(list(recorded.mentioned)))
        changed += [f"`{name}`" if name else "the function" for name in edited]
        reasons = [f"there is a change in {in_words(changed)}"] if changed else []
        if recorded.unseen:
            reasons.append(f"the function uses {in_words(recorded.unseen)}, in which a change cannot be seen")
        return ", and ".join(reasons)

    def _digests_now(self, names: list[str]) -> dict[str, str | None]:
        found = digests_now(self.watched.home, names)
        return {name: digest and digest[:_DIGITS] for name, digest in found.items()}

    def _named_files(self) -> list[str]:
        folder = self.watched.home.parent
        with suppress(SyntaxError, ValueError):
            paths = map(Path, named_files(ast.parse(self.watched.source), str(folder)))
            names = [path.relative_to(folder) if path.is_relative_to(folder) else path for path in paths]
            return sorted(str(name) for name in names if not is_output(str(folder / name)))[:_MOST_NAMES]
        return []


def _home_and_source(fingerprint: Fingerprint) -> tuple[Path, bytes]:
    """Return the file that a function is written in. One from a notebook gets a source of its imports."""
    with suppress(OSError):
        home = Path(fingerprint.home).absolute()
        return home, home.read_bytes()
    imports = "\n".join(f"import {module}" for module in sorted(fingerprint.imports))
    return Path.cwd() / "function.py", imports.encode()


def _shortened(variables: dict[str, str]) -> dict[str, str]:
    """Return at most about _MOST_NAMES digests, of which the last stands for all the other variables."""
    named, others = list(variables.items())[:_MOST_NAMES], list(variables.items())[_MOST_NAMES:]
    return dict(named) | ({"other variables": Fingerprint(others).digest()[:_DIGITS]} if others else {})

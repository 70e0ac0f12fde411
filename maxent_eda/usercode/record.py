"""Records a function in memory: what its code and variables are, and what its calls have read.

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
from maxent_eda.usercode.inputs import Inputs, changed_names, digests_now, in_words
from maxent_eda.usercode.listings import is_output
from maxent_eda.usercode.sources import named_files
from maxent_eda.usercode.spot_check import MOST_STRINGS
from maxent_eda.usercode.watcher import Watcher

_MOST_NAMES = 100  # the most of each kind, so that a record fits in a spreadsheet's cell
_DIGITS = 12  # the length to which digests are cut

# Each entry is a variable, its recorded digest, and its digest after calls. Calls change counters and caches,
# and a later search in this process may find them as they were left. That is no edit.
_left_by_calls: set[tuple[str, str | None, str | None]] = set()


class Recorded(BaseModel):
    """A record as a log keeps it. Each dict has digests by name."""

    variables: dict[str, str]
    inputs: dict[str, str | None]
    mentioned: dict[str, str | None]  # files that the script names, which may explain a changed variable
    unseen: list[str]  # what it uses that cannot be compared


@dataclass
class Watched:
    """Wraps a function, in any thread or process, so that a call also returns what has been read."""

    function: Callable[..., Any]
    home: Path  # the path of its script
    source: bytes
    started: int  # when the search began, in nanoseconds
    news_told: int = 0  # the watcher's `news` when inputs were last returned
    calls: int = 0
    seeks_draws: bool = False  # whether to notice if its first few calls draw random numbers

    @cached_property
    def watcher(self) -> Watcher:
        return Watcher(str(self.home), self.started)

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, without the watcher, since a copy needs its own."""
        return {name: value for name, value in vars(self).items() if name != "watcher"} | {"news_told": 0}

    def __call__(self, argument: Any, **keywords: Any) -> tuple[Any, Inputs | None]:
        """Call the function. Return its result, and all its inputs so far or None if there is nothing new."""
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
        """Record the function, without calling it, and compare it with an earlier record if there is one.

        `doubt` then says why values from that time may no longer hold, or is "" if nothing has changed.
        """
        fingerprint = Fingerprint(function)
        home, source = _home_and_source(fingerprint)
        self.watched = Watched(function, home, source, time.time_ns())
        self.changed_meanwhile: set[str] = set()  # inputs that calls have met with two contents
        self._variables = _shortened(fingerprint.variables())
        self.watched.watcher.reach(home, source, were_unwatched=True)
        self._inputs = Inputs()
        self.add(self.watched.watcher.inputs_of(home, source))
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
        self.is_stale: bool = bool(self.doubt)  # There is more to record than `saved` has given.
        self.watched.seeks_draws = bool(self.doubt)

    def draws(self) -> bool:
        """Return whether the calls of a spot check have drawn random numbers, other than from `rng`."""
        return self._inputs.draws

    def add(self, read: Inputs) -> None:
        """Add the files that a call of the function has `read`, as `watched` returned them, to the record.

        If that changes the record, `is_stale` is set, which means that it must be saved again. Files whose
        content differs from before are added to `changed_meanwhile`.
        """
        before = self._kept_inputs()
        short = {name: digest[:_DIGITS] for name, digest in read.digests.items()}
        self.changed_meanwhile.update(self._inputs.add(replace(read, digests=short), self._digests_now))
        if len(self._inputs.digests) > _MOST_NAMES:
            self._inputs.unseen.add(f"more than {_MOST_NAMES} files")
        if before != self._kept_inputs():
            self.is_stale = True

    def saved(self) -> dict[str, Any]:
        """Return the record as the JSON data of a `Recorded`, and clear `is_stale`."""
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
        """Return the digests of as many inputs as a record holds, and what is used but cannot be seen."""
        return dict(sorted(self._inputs.digests.items())[:_MOST_NAMES]), sorted(self._inputs.unseen)

    def _doubt(self, recorded: Recorded) -> str:
        """Return a clause that says why values from the function as it was `recorded` may no longer hold.

        The reasons are that its code, variables or files have changed, or that it used something in which a
        change cannot be seen, such as a subprocess. Return "" if there is no such reason.
        """
        before = recorded.variables
        now = self._variables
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
        """Return the existing files that string literals in the function's script name, except our outputs.

        They are sorted, at most _MOST_NAMES, and relative to the script's folder if they lie in it.
        """
        folder = self.watched.home.parent
        with suppress(SyntaxError, ValueError):
            paths = map(Path, named_files(ast.parse(self.watched.source), str(folder)))
            names = [path.relative_to(folder) if path.is_relative_to(folder) else path for path in paths]
            return sorted(str(name) for name in names if not is_output(str(folder / name)))[:_MOST_NAMES]
        return []


def _home_and_source(fingerprint: Fingerprint) -> tuple[Path, bytes]:
    """Return the path and content of the file that the fingerprinted function is written in.

    One without a file, as in a notebook, gets function.py in the working folder, and its imports as content.
    """
    with suppress(IndexError, OSError):
        home = Path(fingerprint.files[0]).absolute()
        return home, home.read_bytes()
    return Path.cwd() / "function.py", "\n".join(fingerprint.import_lines()).encode()


def _shortened(variables: dict[str, str]) -> dict[str, str]:
    """Return the first _MOST_NAMES digests by name, and one more, "other variables", for all the rest."""
    named = list(variables.items())[:_MOST_NAMES]
    others = list(variables.items())[_MOST_NAMES:]
    return dict(named) | ({"other variables": Fingerprint(others).digest()[:_DIGITS]} if others else {})

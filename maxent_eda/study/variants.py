"""The stored cells of one key, and whether the files that a user's code read for them are still the same."""

from dataclasses import dataclass
from functools import cached_property

from maxent_eda.core.errors import RunError, notices
from maxent_eda.engine.trials import Trials
from maxent_eda.store.segments import Segment, decode_inputs
from maxent_eda.study.examination import Witness
from maxent_eda.study.workers import Workers
from maxent_eda.usercode.inputs import Inputs
from maxent_eda.usercode.loading import UserCode


@dataclass(eq=False)
class Variant:
    name: str
    own: list[Segment]  # in the run's folder
    others: list[Segment]  # in folders to reuse, or of an earlier format

    @cached_property
    def intact(self) -> list[Segment]:
        """Its own segments. Damaged ones are deleted, and so count as missing."""
        for segment in [segment for segment in self.own if segment.read() is None]:
            notices.warning("%s is damaged, so its trials will run again.", segment.path)
            segment.path.unlink(missing_ok=True)
            self.own.remove(segment)
        return self.own

    @cached_property
    def inputs(self) -> set[tuple[str, str]]:
        contents = filter(None, (segment.read() for segment in self.own + self.others))
        return {item for content in contents for item in decode_inputs(content).items()}

    @property
    def is_noisy(self) -> bool:
        return any(trials.estimated[0] for trials in self._ends)

    def witnesses(self, seed: int) -> list[Witness]:
        ends = {int(trial.trial[0]): trial for trial in self._ends}
        return [
            Witness(
                seed, number, trial.best_genome[0], float(trial.best_fitness[0]), float(trial.tolerance[0])
            )
            for number, trial in ends.items()
        ]

    @cached_property
    def _ends(self) -> list[Trials]:
        """Its first and last trials."""
        segments = self.own + self.others
        first = next(filter(None, map(Segment.load, segments)), None)
        last = next(filter(None, map(Segment.load, reversed(segments))), None)
        return [first.take(slice(0, 1)), last.take(slice(len(last) - 1, len(last)))] if first and last else []


class KnownInputs:
    """What each input of the users' code holds in this run."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._now: dict[tuple[UserCode, str], str | None] = {}
        self._in_use: dict[tuple[UserCode, str], str] = {}
        self._written: set[tuple[UserCode, str]] = set()

    def are_unchanged(self, variant: Variant, codes: dict[str, UserCode]) -> bool:
        recorded = [
            ((codes[role], name), digest)
            for entry, digest in (variant.inputs if codes else ())
            for role, _, name in [entry.partition(":")]
        ]
        for code in codes.values():
            if unknown := [file[1] for file, _ in recorded if file[0] == code and file not in self._now]:
                self._now |= {(code, name): digest for name, digest in self._digests(code, unknown).items()}
        if any(self._now[file] != digest for file, digest in recorded):
            return False
        self._in_use |= recorded
        return True

    def check(self, code: UserCode, read: Inputs) -> None:
        """Refuse new trials that saw other content than earlier ones did."""
        self._written |= {(code, name) for name in read.written}
        for name in read.digests.keys() | read.changed:
            if name in read.digests:
                self._in_use.setdefault((code, name), read.digests[name])
            known = self._in_use.get((code, name))
            if known is None or (code, name) in self._written:
                continue
            seen = self._digests(code, [name])[name] if name in read.changed else read.digests[name]
            if seen != known or read.digests.get(name, known) != known:
                raise RunError(
                    f"{name.removeprefix('cwd:')}, which {code.location} reads, has changed during the run. "
                    "The finished trials are kept apart from any that are made with its new content"
                )

    def file_hashes(self) -> dict[str, dict[str, str]]:
        by_code: dict[str, dict[str, str]] = {}
        for (code, name), digest in self._in_use.items():
            by_code.setdefault(code.path.name, {})[name] = digest
        return by_code

    def _digests(self, code: UserCode, names: list[str]) -> dict[str, str | None]:
        """A cluster's workers may have files of their own."""
        return (
            self._workers.call(code.digests_now, names)
            if self._workers.is_remote
            else code.digests_now(names)
        )

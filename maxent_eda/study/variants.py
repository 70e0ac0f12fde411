"""A *variant* is one of the stored cells of a key. There are several if a code's inputs have changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from maxent_eda.core.errors import InputError, notices
from maxent_eda.engine.trials import Trials
from maxent_eda.store.cells import key_of
from maxent_eda.store.folder import ResultsFolder, has_store
from maxent_eda.store.segments import Segment, by_cell, decode_inputs, find_segments, gaps, list_segments
from maxent_eda.usercode.inputs import Inputs

# This entry among a segment's inputs says that every kind of listing is recorded, and that each trial's best
# string has been called again. Release 0.2.0 did neither.
_CONFIRMED = "confirmed"


def stored_inputs(inputs: dict[str, Inputs]) -> dict[str, str]:
    """Return what a segment records of the inputs of each role's code: digests by "role:name", and a mark."""
    digests = {
        f"{role}:{name}": digest for role, read in inputs.items() for name, digest in read.digests.items()
    }
    return digests | {_CONFIRMED: "yes"} if inputs else {}


@dataclass(eq=False)
class Variant:
    name: str
    own: list[Segment]  # in the run's folder
    others: list[Segment]  # in folders to reuse
    confirmation: dict[str, str] = field(default_factory=dict)  # inputs to add, once its values have held

    @cached_property
    def intact(self) -> list[Segment]:
        """Return this stored cell's undamaged segments, which are files of trials, in the run's folder.

        Damaged ones are deleted from the disk, with a warning.
        """
        for segment in [segment for segment in self.own if segment.read() is None]:
            notices.warning("%s is damaged, so its trials will run again.", segment.path)
            segment.path.unlink(missing_ok=True)
            self.own.remove(segment)
        return self.own

    def inputs(self, role: str) -> list[tuple[str, str]]:
        """Return the name and digest of all that the code with this role, such as "problem", has read."""
        entries = {entry for inputs in self._inputs.values() for entry in inputs.items()}
        return sorted(
            (name.removeprefix(f"{role}:"), digest) for name, digest in entries if name.startswith(f"{role}:")
        )

    @cached_property
    def unconfirmed(self) -> list[Segment]:
        """Return the segments that release 0.2.0 wrote, and whose values have not been checked since.

        One in another folder is left out if checked segments hold all its trials.
        """
        confirmed = {segment for segment, inputs in self._inputs.items() if _CONFIRMED in inputs}
        return [
            segment
            for segment in self._inputs
            if segment not in confirmed and (segment in self.own or any(gaps(confirmed, segment.trials)))
        ]

    def store_confirmation(self, folder: ResultsFolder) -> None:
        """Rewrite this stored cell's files from release 0.2.0, so that later runs need not check them again.

        Only those in the run's `folder` are rewritten. They get `self.confirmation`, the record of what the
        objective read when it gave their values again, and the old files are deleted. Without a confirmation,
        nothing is rewritten.
        """
        for index, segment in enumerate(self.intact):
            if self.confirmation and segment in self.unconfirmed:
                content = segment.copy(segment.trials, self.confirmation)
                if content:
                    self.intact[index] = folder.add(self.name, segment.trials, content)
                    segment.path.unlink()

    @property
    def is_noisy(self) -> bool:
        return any(part.estimated.any() for part in self.trials)

    @cached_property
    def trials(self) -> list[Trials]:
        """Return the content of each undamaged segment."""
        return list(filter(None, map(Segment.load, self.own + self.others)))

    @cached_property
    def _inputs(self) -> dict[Segment, dict[str, str]]:
        contents = ((segment, segment.read()) for segment in self.own + self.others)
        return {segment: decode_inputs(content) for segment, content in contents if content}


def stored_variants(folder: ResultsFolder, reuse: Sequence[Path]) -> dict[str, list[Variant]]:
    """Return the stored cells in the run's folder and in the folders to `reuse`, as lists by their key.

    A key has several such variants if the files that a user's code reads have changed. The folder's own come
    first, and later ones before earlier ones; they are left out if it is to be overwritten. A folder to reuse
    that has no store raises an `InputError`.
    """
    reuse = [path for path in reuse if not (path.exists() and path.samefile(folder.path))]
    for path in reuse:
        if not has_store(path):
            raise InputError(f"--reuse: {path} holds no stored trials")
    own = {} if folder.starts_afresh else find_segments(folder.path)
    others = by_cell(segment for path in reuse for segment in list_segments(path))
    variants = defaultdict(list)
    for name in sorted(own | others, key=lambda name: (name in own, name), reverse=True):
        variants[key_of(name)].append(Variant(name, own.get(name, []), others.get(name, [])))
    return dict(variants)

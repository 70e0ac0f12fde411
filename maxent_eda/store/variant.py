"""One of the stored cells of a key. A key has several if the user's code, or what it reads, has changed."""

from dataclasses import dataclass
from functools import cached_property

from maxent_eda.core.errors import notices
from maxent_eda.engine.trials import Trials
from maxent_eda.store.segments import Segment, decode_inputs, gaps

# Among a segment's inputs. It says that every kind of listing is recorded, and that each trial's best string
# has been called again. Release 0.2.0 did neither.
CONFIRMED = {"confirmed": "yes"}


@dataclass(eq=False)
class Variant:
    name: str
    own: list[Segment]  # in the run's folder
    others: list[Segment]  # in folders to reuse, or of an earlier format
    confirmation: dict[str, str] | None = None  # inputs to add to its segments, once their values hold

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
        """The name, after the code's role and a colon, and the digest of all that its trials have read."""
        return {item for inputs in self._inputs.values() for item in inputs.items()} - CONFIRMED.items()

    @cached_property
    def unconfirmed(self) -> list[Segment]:
        """Its segments that an earlier release stored, unless their trials have since been confirmed."""
        confirmed = {each for each, inputs in self._inputs.items() if CONFIRMED.items() <= inputs.items()}
        covered = [segment.trials for segment in confirmed]
        return [
            segment
            for segment in self._inputs
            if segment not in confirmed and (segment in self.own or any(gaps(covered, segment.trials)))
        ]

    @property
    def is_from_earlier_release(self) -> bool:
        """Whether it has trials of release 0.2.0 that no later release has checked and kept."""
        return bool(self.unconfirmed)

    @property
    def is_noisy(self) -> bool:
        return any(part.estimated.any() for part in self.trials)

    @cached_property
    def trials(self) -> list[Trials]:
        """The content of each intact segment."""
        return list(filter(None, map(Segment.load, self.own + self.others)))

    @cached_property
    def _inputs(self) -> dict[Segment, dict[str, str]]:
        contents = ((segment, segment.read()) for segment in self.own + self.others)
        return {segment: decode_inputs(content) for segment, content in contents if content}

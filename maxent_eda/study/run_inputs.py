"""Makes sure that all the trials that a run uses have met the same content in the files that code reads."""

from collections import defaultdict
from functools import partial

from maxent_eda.core.errors import RunError, notices
from maxent_eda.study.variants import Variant
from maxent_eda.usercode.inputs import Inputs, in_words
from maxent_eda.usercode.loading import UserCode
from maxent_eda.workers.pool import Pool


class RunInputs:
    """What each code of the user's has read, in the stored and the new trials of one run."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._read: dict[UserCode, Inputs] = defaultdict(Inputs)
        self._now: dict[UserCode, dict[str, str | None]] = defaultdict(dict)  # digests, each found once
        self._told: set[str] = set()  # the inputs that a notice has named

    def admit(self, variant: Variant, codes: dict[str, UserCode]) -> list[str]:
        """Return the names of the files that code read for the stored cell `variant`, and that have changed.

        If none has, their digests are added to the run's. `codes` has the user's code by its role, as in
        `Job.codes`.
        """
        recorded = [(code, variant.inputs(role)) for role, code in codes.items()]
        changed = []
        for code, entries in recorded:
            now = self._now[code]
            now |= self._digests_now(code, [name for name, _ in entries if name not in now])
            changed += [name for name, digest in entries if now[name] != digest]
        if not changed:
            for code, entries in recorded:
                self._read[code].digests.update(entries)
        return changed

    def add(self, code: UserCode, read: Inputs) -> None:
        """Add the files that the code has newly `read` to the run's record of its inputs.

        Raise a `RunError` if earlier trials saw other content in any of them.
        """
        changed = self._read[code].add(read, partial(self._digests_now, code))
        if changed:
            raise RunError(
                f"{in_words(changed)}, which {code.location} reads, has changed during the run. "
                "The finished trials are kept apart from any that are made with its new content"
            )

    def tell_of_change(self, names: list[str]) -> None:
        """Warn that these files have changed, so older trials are not used. Each is named once in a run."""
        untold = [name for name in names if name not in self._told]
        if untold:
            self._told.update(untold)
            notices.warning(
                "There is a change in %s, so trials made before it are not used.", in_words(untold)
            )

    def digests(self) -> dict[str, dict[str, str]]:
        """Return the digests of what has been read, by the name of the code's file and then of the input."""
        return {code.path.name: inputs.digests for code, inputs in self._read.items() if inputs.digests}

    def _digests_now(self, code: UserCode, names: list[str]) -> dict[str, str | None]:
        """Return the digests of these inputs now. A cluster's workers may have files of their own."""
        if names and self._pool.is_remote:
            return self._pool.call(code.digests_now, names)
        return code.digests_now(names)

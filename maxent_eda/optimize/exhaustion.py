"""Without noise, a search ends once it has asked for every allowed string, even within a round."""

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.rounds import Stop
from maxent_eda.problems.blackbox.observations import Observations


class Exhausted(Stop):
    """No allowed string is left, and no noise was seen. A round that has strings already is still made."""


class FinitePortions(Portions):
    """Hands out nothing after the last new string, so that no round is filled up with old ones."""

    def __init__(self, loop: Loop, generation: int, observations: Observations, given: list[bytes]) -> None:
        """Wrap the search of `loop`. The packed genomes in `given` are known, or will be called first."""
        super().__init__(loop.search, generation, loop.repair)
        self._observations = observations
        self._coverage = Coverage(loop.space)
        self._coverage.used.update(given)

    def ask(self, count: int | None = None) -> Words:
        """Return up to `count` genomes, as (words, individuals), or raise `Exhausted`."""
        genomes = super().ask(count)
        # A round may drop part of a generation, so only other searches have all their strings called.
        if self._observations.noisy or not self.takes_any_count:
            return genomes
        for place, key in enumerate(genome_bytes(genomes)):
            if key in self._coverage.used and self._coverage.is_complete:
                if not place:
                    raise Exhausted
                return genomes[:, :place]
            self._coverage.used.add(key)
        return genomes

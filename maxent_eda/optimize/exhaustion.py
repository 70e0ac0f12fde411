"""Without noise, a search ends once it has asked for every allowed string, even within a round."""

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.rounds import Stop
from maxent_eda.problems.blackbox.observations import Observations


class Exhausted(Stop):
    """No allowed string is left, and no noise was seen.

    If it is raised while a round is being filled, the strings that the round has so far are still called.
    """


class FinitePortions(Portions):
    """Hands out nothing after the last new string, so that no round is filled up with old ones.

    It counts a string as used once it is handed out. `NoisySearch` counts it only once it is called, which is
    too late to shorten the round.
    """

    def __init__(self, loop: Loop, generation: int, observations: Observations, given: list[bytes]) -> None:
        """Wrap the search of `loop`. The packed genomes in `given` are known, or will be called first."""
        super().__init__(loop.search, generation, loop.repair)
        self._observations = observations
        self._handed_out = Coverage(loop.space)
        self._handed_out.used.update(given)

    def ask(self, count: int | None = None) -> Words:
        """Return up to `count` genomes, as (words, individuals), or raise `Exhausted`."""
        genomes = super().ask(count)
        # Under noise, repeats are useful. A search with fixed generations may have part of one dropped by a
        # round, so its strings cannot count as used yet.
        if self._observations.noisy or not self.takes_any_count:
            return genomes
        for place, key in enumerate(genome_bytes(genomes)):
            if key in self._handed_out.used and self._handed_out.is_complete:
                if not place:
                    raise Exhausted
                return genomes[:, :place]
            self._handed_out.used.add(key)
        return genomes

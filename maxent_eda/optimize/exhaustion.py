"""Without noise, a search of `maximize` ends once it has used every allowed string.

Two guards end it, and each needs a `Coverage` of its own. `end_if_exhausted` counts the strings that are
called, and so works for every algorithm. `FinitePortions` counts those that are handed out, which is earlier,
so that the last round can be cut short.
"""

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.space import Space
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.rounds import Stop
from maxent_eda.problems.blackbox.observations import Observations

_MOST_COUNTED_STRINGS = 2**20  # of a space, to notice that all have been seen


class Exhausted(Stop):
    """No allowed string is left, and no noise was seen.

    If it is raised while a round is being filled, the strings that the round has so far are still called.
    """


def may_be_exhausted(space: Space, strings: int) -> bool:
    """Return whether so many strings may be all that the space allows. A `feasible` may allow any number."""
    return bool(space.feasible or space.count(min(strings, _MOST_COUNTED_STRINGS)))


def end_if_exhausted(called: Coverage, observations: Observations, keys: list[bytes]) -> None:
    """Add to `called` the packed genomes `keys`, which are about to be called.

    Raise `Exhausted` instead if none of them is new, no new one is left, and `observations` show no noise.
    """
    if called.used.issuperset(keys) and called.is_complete:
        observations.flush()
        if not observations.noisy:
            raise Exhausted
    called.used.update(keys)


class FinitePortions(Portions):
    """Hands out nothing after the last new string, so that no round is filled up with old ones."""

    def __init__(self, loop: Loop, generation: int, observations: Observations, given: list[bytes]) -> None:
        """Wrap the search of `loop`. The packed genomes in `given` are known, or will be called first."""
        super().__init__(loop.search, generation, loop.repair)
        self._observations = observations
        self._handed_out = Coverage(loop.space, given)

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

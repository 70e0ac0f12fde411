"""The tabu search's first sweep of single flips, and what it shows of the function."""

import numpy as np

from maxent_eda.gibbs.model_free.tabu import Tabu

# A quarter or more of the flips usually gain. It is few if at most so many do, and one in so many loci.
_FEW_GAINS = 2
_LOCI_PER_GAIN = 24
_FEW_UNEQUAL = 0.3  # a share of the flips; in a chain of equal couplings, half make a difference
_LOSSES_TO_BE_MISLED = 18  # with one gain at most, which chance gives once in 14,000 starts
# A blind opening ends once it has had no gain for so many evaluations per locus, and for this share of all.
_STALL = 2
_STALL_SHARE = 0.5


class Opening:
    """Where single flips show little, so would probes. The searches then go on until they stall."""

    def __init__(self, tabu: Tabu) -> None:
        self.tabu = tabu
        self.left = tabu.n  # evaluations
        self.ended_at = None if tabu.moves.space.is_plain else 0  # evaluations
        self.is_blind = False  # Most flips make no difference, or next to none has helped.
        self.is_misled = False  # Nearly every flip has lost.

    @property
    def is_over(self) -> bool:
        return self.left <= 0

    def note(self, count: int, improved: bool, evaluations: int) -> None:
        """Count `count` more evaluations against the opening sweep of single flips, and judge the sweep.

        `improved` says that those evaluations found a new best string, and `evaluations` is the total of the
        run so far. It sets `is_misled` if nearly every flip has lost fitness. It sets `is_blind` then too, or
        if by the end few flips have gained or made a difference. A blind opening is prolonged, and again by
        each improvement. At its end `is_blind` is cleared if its ties came only from loci that never matter.
        """
        tabu = self.tabu
        was_blind = self.is_blind
        self.left -= count
        if not was_blind and tabu.evaluations:
            unequal = int(np.count_nonzero(tabu.losses))
            self.is_misled = tabu.gains <= 1 and unequal >= max(_LOSSES_TO_BE_MISLED, tabu.evaluations - 2)
            few_gains = min(_FEW_GAINS, tabu.n // _LOCI_PER_GAIN)
            is_fruitless = unequal < _FEW_UNEQUAL * tabu.n or tabu.gains <= few_gains
            self.is_blind = self.is_misled or (self.is_over and is_fruitless)
        if self.is_blind and (improved or not was_blind):
            self.left = max(_STALL * tabu.n, int(_STALL_SHARE * evaluations))
        elif self.is_over and not (self.is_misled or tabu.has_broken_tie) and tabu.gains > _FEW_GAINS:
            self.is_blind = False  # The ties were no plateau: some loci never matter.
        if self.is_over:
            self.ended_at = evaluations

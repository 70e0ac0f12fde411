"""The list of strategies. To add one, write a subclass of `Strategy` in a new file, and list it here.

It then competes with climbing, P3 and the GA. This one tries the best string with every bit flipped:

    from maxent_eda.compute.arrays import Array
    from maxent_eda.compute.space import Space
    from maxent_eda.gibbs.diagnosis import Diagnosis
    from maxent_eda.gibbs.strategy import Strategy

    class Opposite(Strategy):
        name = "opposite"

        @classmethod
        def suits(cls, space: Space) -> bool:
            return space.is_plain

        def propose(self, count: int, diagnosis: Diagnosis) -> Array:
            return 1 - self.archive.best[None]
"""

from maxent_eda.gibbs.model_free.borrowed import GA, P3
from maxent_eda.gibbs.model_free.climbing import Climbing
from maxent_eda.gibbs.probing.strategy import Probing
from maxent_eda.gibbs.process.strategy import ProcessSearch
from maxent_eda.gibbs.regression.modeller import RegressionModeller
from maxent_eda.gibbs.strategy import Strategy
from maxent_eda.gibbs.windows.letters import LetterWindows
from maxent_eda.gibbs.windows.strategy import WindowLearning

# Each adds to the diagnosis in this order, and so can build on the findings of those above it.
STRATEGIES: list[type[Strategy]] = [
    Climbing,
    GA,
    P3,
    LetterWindows,
    ProcessSearch,
    WindowLearning,
    Probing,
    RegressionModeller,
]

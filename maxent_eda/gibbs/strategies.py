"""The list of strategies. To add one, write a subclass of `Strategy` in a new file, and list it here."""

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

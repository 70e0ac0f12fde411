"""Run experiments with maximum-entropy EDAs and genetic algorithms, or optimise one function.

>>> import maxent_eda as me
>>> results = me.run("figure1", trials=10, workers=1, quiet=True)
>>> me.maximize(lambda x: x.sum(), n=16, evaluations=200).fitness
16.0
"""

import importlib
from typing import TYPE_CHECKING, Any

from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.version import VERSION

if TYPE_CHECKING:
    from maxent_eda.api.instances import problem
    from maxent_eda.api.studies import load, run
    from maxent_eda.models.maxent import MaxEntModel
    from maxent_eda.optimize.best import Best
    from maxent_eda.optimize.maximize import maximize, minimize
    from maxent_eda.optimize.optimizer import Optimizer
    from maxent_eda.report.figures.learned import draw_learned
    from maxent_eda.report.results import Results

__version__ = VERSION
__all__ = [
    "Best",
    "InputError",
    "MaxEntModel",
    "Optimizer",
    "Results",
    "RunError",
    "draw_learned",
    "load",
    "maximize",
    "minimize",
    "problem",
    "run",
]

# Imported on first use, so that `maxent-eda --help` loads none of the heavy libraries.
_HOMES = {
    "Best": "optimize.best",
    "MaxEntModel": "models.maxent",
    "Optimizer": "optimize.optimizer",
    "Results": "report.results",
    "draw_learned": "report.figures.learned",
    "load": "api.studies",
    "maximize": "optimize.maximize",
    "minimize": "optimize.maximize",
    "problem": "api.instances",
    "run": "api.studies",
}


def __getattr__(name: str) -> Any:
    """Import the module that has this public name, and return the name's value."""
    if name == "dynamics":
        return importlib.import_module("maxent_eda.dynamics")
    if name not in _HOMES:
        raise AttributeError(f"module 'maxent_eda' has no attribute {name!r}")
    return getattr(importlib.import_module(f"maxent_eda.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""This module lists every type of algorithm, by the name that configs use."""

from maxent_eda.algorithms.annealing import AnnealingSettings
from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.cga import CGASettings
from maxent_eda.algorithms.ea import EASettings
from maxent_eda.algorithms.ecga import ECGASettings
from maxent_eda.algorithms.ga import GASettings
from maxent_eda.algorithms.gomea import GOMEASettings
from maxent_eda.algorithms.hboa import HBOASettings
from maxent_eda.algorithms.hill_climber import HillClimberSettings
from maxent_eda.algorithms.imported import ImportedSettings
from maxent_eda.algorithms.lambda_lambda import LambdaLambdaSettings
from maxent_eda.algorithms.maxent import MaxEntSettings
from maxent_eda.algorithms.p3 import P3Settings
from maxent_eda.algorithms.pbil import PBILSettings
from maxent_eda.algorithms.python import PythonAlgorithmSettings
from maxent_eda.algorithms.random_search import RandomSearchSettings
from maxent_eda.algorithms.rls import RLSSettings
from maxent_eda.algorithms.umda import UMDASettings
from maxent_eda.core.settings import by_type
from maxent_eda.gibbs.settings import GibbsSettings

SEARCHES: dict[str, type[AlgorithmSettings]] = by_type(
    GASettings,
    MaxEntSettings,
    GibbsSettings,
    HillClimberSettings,
    RandomSearchSettings,
    RLSSettings,
    EASettings,
    LambdaLambdaSettings,
    AnnealingSettings,
    GOMEASettings,
    P3Settings,
    UMDASettings,
    PBILSettings,
    CGASettings,
    ECGASettings,
    HBOASettings,
    PythonAlgorithmSettings,
)
ALGORITHMS = SEARCHES | by_type(ImportedSettings)  # Only a study takes runs that were made elsewhere.

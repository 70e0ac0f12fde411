"""Every kind of problem, by the name that configs use."""

from maxent_eda.core.settings import by_type
from maxent_eda.problems.base import ProblemSettings
from maxent_eda.problems.classics import (
    HiffSettings,
    JumpSettings,
    LeadingOnesSettings,
    OneMaxSettings,
    TrapSettings,
)
from maxent_eda.problems.file import FileSettings
from maxent_eda.problems.ising import IsingSettings
from maxent_eda.problems.labs import LabsSettings
from maxent_eda.problems.maxsat import MaxSatSettings
from maxent_eda.problems.nk import NKSettings
from maxent_eda.problems.pbo import IOHSettings
from maxent_eda.problems.python import PythonProblemSettings

PROBLEMS: dict[str, type[ProblemSettings]] = by_type(
    NKSettings,
    OneMaxSettings,
    TrapSettings,
    LeadingOnesSettings,
    JumpSettings,
    HiffSettings,
    LabsSettings,
    IsingSettings,
    MaxSatSettings,
    FileSettings,
    PythonProblemSettings,
    IOHSettings,
)

"""Every type of problem is listed here, under the name that configs use."""

from maxent_eda.core.settings import by_type
from maxent_eda.problems.base import ProblemSettings
from maxent_eda.problems.benchmarks.classics import (
    HiffSettings,
    JumpSettings,
    LeadingOnesSettings,
    OneMaxSettings,
    TrapSettings,
)
from maxent_eda.problems.benchmarks.ising import IsingSettings
from maxent_eda.problems.benchmarks.labs import LabsSettings
from maxent_eda.problems.benchmarks.maxsat import MaxSatSettings
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.blackbox.pbo import IOHSettings
from maxent_eda.problems.blackbox.python import PythonProblemSettings
from maxent_eda.problems.files.settings import FileSettings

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

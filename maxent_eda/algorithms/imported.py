"""An `imported` algorithm is not run. Its trials are runs that were made elsewhere, and logged in files."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import PrivateAttr

from maxent_eda.algorithms.base import AlgorithmSettings, Prepared
from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.core.errors import InputError
from maxent_eda.core.files import matching_files
from maxent_eda.core.settings import PathPattern
from maxent_eda.engine.search import Search, Start


@dataclass(frozen=True)
class PairedRuns:
    """The imported run of each trial at one point of a study. Values are maximised, and nothing is cut."""

    file_hashes: dict[str, str]  # the SHA-256 of each file that the runs come from, by name
    selection: str  # tells these runs from those that other points take from the same files
    # These have an entry for each trial.
    names: list[str]  # for messages
    strings: list[bytes]  # the letters of its best string, or b"" if the log does not have them
    evaluations: Ints
    converged_at: Ints  # 0 if it did not converge
    starts: Ints  # where its improvements begin in the arrays below. A last entry has their length
    # These have an entry for each improvement.
    improvement_at: Ints
    improvement_to: Floats
    errors: Floats  # how far the file's rounding may have moved the value


class ImportedSettings(AlgorithmSettings):
    type: Literal["imported"] = "imported"
    path: PathPattern
    algorithm: str | None = None

    is_binary: ClassVar[bool] = False

    _runs: PairedRuns | None = PrivateAttr(None)

    @property
    def runs(self) -> PairedRuns | None:
        """The runs at one point, once `with_runs` has supplied them."""
        return self._runs

    def with_runs(self, runs: PairedRuns) -> Self:
        copy = self.model_copy()
        copy._runs = runs
        return copy

    def start(self, start: Start) -> Search:
        raise InputError("imported runs were made elsewhere, so they can only join a study")

    def prepare(self) -> Prepared:
        """Return the hashes of the files that the runs come from, or until then check that files exist."""
        if self.runs is None:
            matching_files(self.path)
        return super().prepare()._replace(file_hashes=self.runs.file_hashes if self.runs else {})

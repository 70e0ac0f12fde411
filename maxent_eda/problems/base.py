"""What the runner needs of a problem."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from maxent_eda.core.arrays import Floats, Ints, Words
from maxent_eda.core.settings import Settings

RELATIVE_TOLERANCE = 1e-12

Scopes = Sequence[tuple[int, ...]]


class Blocks(NamedTuple):
    """A fitness that is a sum of tables. A scope's first locus is the highest bit of its table's index."""

    n: int
    scopes: Scopes
    tables: Sequence[Floats]


class Landscapes(ABC):
    """The fitness functions of a batch of trials. Values are maximised: a minimised problem's are negated."""

    n: int
    optimum: Floats  # per trial; NaN where unknown
    scale: Floats  # per trial: the size of the numbers that are summed; 0 where unknown

    @abstractmethod
    def evaluate(self, genomes: Words, stop_at: Floats) -> Floats:
        """Fitness of shape (trials, individuals). Values after one that reaches `stop_at` go unread."""

    def blocks(self, row: int) -> Blocks | None:
        """The tables of the batch's trial `row`, if the problem is a sum of tables."""
        return None


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    """A problem with its files read, so that it can travel to a worker that has no disk."""

    lengths: tuple[int, ...]  # each n among its instances
    instances: int | None = 1  # trial t gets instance t mod this; None gives each trial its own
    minimize: bool = False
    has_blocks: bool = True
    scopes_vary: bool = False  # the blocks of trials in one batch may read different loci
    runs_python: bool = False  # evaluation holds the GIL, and takes one trial at a time
    trial_bytes: int = 0  # memory for one trial's landscape
    file_hashes: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name

    @abstractmethod
    def open(self, seed: int, trials: Ints) -> Landscapes:
        """The landscapes of trials that `batches` put together."""

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        """n and the blocks' loci, of every instance or of one that stands for the rest."""
        return []

    def batches(self, trials: Ints) -> list[Ints]:
        """Split trials into groups whose landscapes are alike enough to be evaluated together."""
        return [trials]


class ProblemSettings(Settings, ABC):
    """The `problem` section of a config."""

    type: str

    depends_on: ClassVar[tuple[str, ...]] = ()  # libraries whose version may change a trial's numbers

    @abstractmethod
    def prepare(self) -> Problem:
        """Read any files, raising InputError for bad ones. It never imports a user's code."""

"""This module holds logged populations, and the transitions between consecutive generations."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.genotypes import genotype_name, genotype_names, loci_of
from maxent_eda.dynamics.operators import normalised
from maxent_eda.dynamics.passes import row_chunks
from maxent_eda.report.csvfile import write_columns

_CHUNK_CELLS = 2**16  # Dense work on this many numbers stays in the CPU's cache.


@dataclass(frozen=True, eq=False)
class Transitions:
    """A transition is a population and the one that followed it.

    Get them from `Populations.transitions` or `Transitions.from_counts`.

    >>> from maxent_eda.dynamics import Transitions
    >>> data = Transitions.from_counts(parents=[[5, 5], [2, 8]], children=[[2, 8], [1, 9]])
    >>> len(data), data.genotypes
    (2, 2)

    Attributes:
        parents, children: Sparse counts, with a row for each transition and a column for each genotype.
        names: Where each row of children came from, for messages.
    """

    parents: csr_array
    children: csr_array
    names: Sequence[str]

    @classmethod
    def from_counts(cls, parents: ArrayLike, children: ArrayLike) -> "Transitions":
        """Return the transitions in which the population parents[t] is followed by children[t].

        Both count each genotype, and have the shape (transitions, 2^loci). Raise InputError for other shapes,
        a count that is not a whole number from 0 up, or an empty population.
        """
        counts = [np.atleast_2d(np.asarray(side, float)) for side in (parents, children)]
        loci_of(counts[0])
        if counts[0].shape != counts[1].shape or counts[0].ndim != 2 or not counts[0].size:
            raise InputError("parents and children must have the same shape, (transitions, genotypes)")
        for side in counts:
            if not (np.isfinite(side) & (side >= 0) & (side == side.round())).all() or not side.any(1).all():
                raise InputError("counts must be whole numbers, none negative, and no population empty")
        names = [f"transition {row}" for row in range(len(counts[0]))]
        return cls(csr_array(counts[0].astype(np.int64)), csr_array(counts[1].astype(np.int64)), names)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def genotypes(self) -> int:
        return int(self.parents.shape[1])

    @property
    def sizes(self) -> Floats:
        """The number of children in each transition."""
        return np.asarray(self.children.sum(axis=1), float)

    def digest(self) -> str:
        """Return a SHA-256 hash of the counts, in hex. It does not depend on how their file was spelt."""
        parts = [
            part for side in (self.parents, self.children) for part in (side.indptr, side.indices, side.data)
        ]
        return hashlib.sha256(np.concatenate(parts, dtype=np.int64).tobytes()).hexdigest()

    def check_work(self, copies: int, limit: int, job: str) -> None:
        """Raise InputError if transitions × genotypes × `copies` exceeds `limit`.

        `copies` is how many numbers the work needs for each transition and genotype, such as one per expert.
        `job` names the work in the message, as in "a fit".
        """
        if len(self) * self.genotypes * copies > limit:
            raise InputError(
                f"at n = {self.genotypes.bit_length() - 1}, {job} is limited to "
                f"{limit // (self.genotypes * copies):,} transitions, "
                f"not {len(self):,}; use fewer runs or generations"
            )

    def take(self, rows: Ints) -> "Transitions":
        """Return the transitions that have these row numbers."""
        return Transitions(self.parents[rows], self.children[rows], [self.names[row] for row in rows])

    def chunks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Yield a few transitions at a time: their slice, the parents' shares and the children's counts.

        Both arrays are dense, and have the shape (rows, genotypes).
        """
        for rows in row_chunks(len(self), _CHUNK_CELLS // self.genotypes):
            yield rows, normalised(_dense(self.parents, rows)), _dense(self.children, rows)

    def impossible_child(self, predict: Callable[[Floats], Floats]) -> str:
        """Return a phrase that names the first child to which `predict` gives probability 0, or "" if none.

        `predict` takes rows of the parents' shares to rows of the children's probabilities, as a map does.
        """
        for rows, x, counts in self.chunks():
            impossible = np.argwhere((counts > 0) & (predict(x) == 0))
            if len(impossible):
                row, genotype = impossible[0]
                return f"genotype {genotype_name(genotype, loci_of(counts))} in {self.names[rows][row]}"
        return ""


@dataclass(frozen=True, eq=False)
class Populations:
    """These are the logged populations of some runs, in order of run and generation.

    Get them from `read_populations`, `Experiment.simulate` or `Populations.from_runs`.

    >>> import numpy as np
    >>> from maxent_eda.dynamics import Populations
    >>> populations = Populations.from_runs(np.array([[[0, 1, 3], [3, 3, 1]]]), loci=2)
    >>> populations.transitions().children.toarray().tolist()
    [[0, 1, 0, 2]]

    Attributes:
        runs: The name of each population's run.
        generations: The number of each population's generation.
        counts: Sparse counts, with a row for each population and a column for each genotype.
    """

    runs: Sequence[str]
    generations: Ints
    counts: csr_array

    @classmethod
    def from_runs(cls, genotypes: Array, loci: int) -> "Populations":
        """Count the populations in an array of genotype indices, of shape (runs, generations, individuals).

        `loci` is the length of the strings, and an index is a string's value in binary. Runs and generations
        are numbered from 0.
        """
        runs, generations, size = genotypes.shape
        starts = np.arange(runs * generations + 1) * size
        entries = (np.ones(genotypes.size, np.int64), genotypes.flatten(), starts)
        counts = csr_array(entries, shape=(runs * generations, 2**loci))
        counts.sum_duplicates()
        names = [str(run) for run in range(runs) for _ in range(generations)]
        return cls(names, np.tile(np.arange(generations), runs), counts)

    def transitions(self) -> Transitions:
        """Return a transition for every pair of generations g and g + 1 of one run.

        A missing generation leaves a gap. Raise InputError if there is no such pair.
        """
        runs = np.array(self.runs, object)
        rows = np.flatnonzero((runs[:-1] == runs[1:]) & (np.diff(self.generations) == 1))
        if not len(rows):
            raise InputError(
                "the populations hold no transition: no run has two consecutive generations, such as 4 and 5"
            )
        return Transitions(
            self.counts[rows], self.counts[rows + 1], [self.name(row + 1) for row in rows.tolist()]
        )

    def name(self, row: int) -> str:
        """Return the population of this row in words, such as "generation 3 of run 0"."""
        run = f" of run {self.runs[row]}" if self.runs[row] else ""
        return f"generation {self.generations[row]}{run}"

    def write(self, path: Path) -> None:
        """Write a CSV file with the columns `run, generation, genotype, count` to `path`."""
        loci = int(self.counts.shape[1]).bit_length() - 1
        present = np.flatnonzero(self.counts.sum(axis=0))
        names = genotype_names(present, loci)
        entries = starmap(slice, pairwise(self.counts.indptr))
        populations = (
            (
                run or "0",
                generation,
                names[present.searchsorted(self.counts.indices[row])],
                self.counts.data[row],
            )
            for run, generation, row in zip(self.runs, self.generations, entries, strict=True)
        )
        write_columns(Path(path), ("run", "generation", "genotype", "count"), populations)


def _dense(counts: csr_array, rows: slice) -> Floats:
    """Return these rows of the counts as a dense array of floats."""
    # Slicing a sparse array is slow, so it is skipped where the slice has all the rows.
    return (counts if rows.stop - rows.start == counts.shape[0] else counts[rows]).toarray().astype(float)

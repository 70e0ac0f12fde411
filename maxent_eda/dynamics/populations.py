"""Logged populations, and the transitions between consecutive generations."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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

_CHUNK_CELLS = 2**16  # dense work on this many numbers stays in the CPU's cache


@dataclass(frozen=True, eq=False)
class Transitions:
    """Pairs of a population and the next one: sparse counts, a row per pair and a column per genotype."""

    parents: csr_array
    children: csr_array
    names: Sequence[str]  # where each row of children came from, for messages

    @classmethod
    def from_counts(cls, parents: ArrayLike, children: ArrayLike) -> "Transitions":
        """From two arrays of counts, each of shape (transitions, 2^l)."""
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
        """A hash of the counts, however their file was spelt."""
        parts = [
            part for side in (self.parents, self.children) for part in (side.indptr, side.indices, side.data)
        ]
        return hashlib.sha256(np.concatenate(parts, dtype=np.int64).tobytes()).hexdigest()

    def check_genotypes(self, genotypes: int) -> None:
        if self.genotypes != genotypes:
            raise InputError(f"the populations have {self.genotypes} genotypes, but the map has {genotypes}")

    def check_work(self, copies: int, limit: int, job: str) -> None:
        """Refuse a job that needs more than `limit` numbers: `copies` for each transition and genotype."""
        if len(self) * self.genotypes * copies > limit:
            raise InputError(
                f"at n = {self.genotypes.bit_length() - 1}, {job} is limited to "
                f"{limit // (self.genotypes * copies):,} transitions, "
                f"not {len(self):,}; use fewer runs or generations"
            )

    def take(self, rows: Ints) -> "Transitions":
        return Transitions(self.parents[rows], self.children[rows], [self.names[row] for row in rows])

    def chunks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Some rows at a time: which rows, the parents' shares and the children's counts."""
        for rows in row_chunks(len(self), _CHUNK_CELLS // self.genotypes):
            yield rows, normalised(_dense(self.parents, rows)), _dense(self.children, rows)

    def impossible_child(self, rows: slice, counts: Floats, expected: Floats) -> str:
        """Name the first child in a chunk that has probability 0, if there is one."""
        for row, genotype in np.argwhere((counts > 0) & (expected == 0))[:1]:
            return f"genotype {genotype_name(genotype, loci_of(counts))} in {self.names[rows][row]}"
        return ""


@dataclass(frozen=True, eq=False)
class Populations:
    """Sparse counts with a row per population, in order of run and generation, and a column per genotype."""

    runs: Sequence[str]
    generations: Ints
    counts: csr_array

    @classmethod
    def from_runs(cls, genotypes: Array, loci: int) -> "Populations":
        """From each individual's genotype index, in an array of shape (runs, generations, individuals)."""
        runs, generations, size = genotypes.shape
        starts = np.arange(runs * generations + 1) * size
        entries = (np.ones(genotypes.size, np.int64), genotypes.flatten(), starts)
        counts = csr_array(entries, shape=(runs * generations, 2**loci))
        counts.sum_duplicates()
        names = [str(run) for run in range(runs) for _ in range(generations)]
        return cls(names, np.tile(np.arange(generations), runs), counts)

    def transitions(self) -> Transitions:
        """Every pair of generations g and g + 1 of one run. A missing generation leaves a gap."""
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
        run = f" of run {self.runs[row]}" if self.runs[row] else ""
        return f"generation {self.generations[row]}{run}"

    def write(self, path: Path) -> None:
        """Write a populations file."""
        loci = int(self.counts.shape[1]).bit_length() - 1
        genotypes, counts, starts = self.counts.indices, self.counts.data, self.counts.indptr
        present = np.flatnonzero(self.counts.sum(axis=0))
        names = genotype_names(present, loci)
        populations = (
            (run or "0", generation, names[present.searchsorted(genotypes[start:stop])], counts[start:stop])
            for run, generation, start, stop in zip(
                self.runs, self.generations, starts[:-1], starts[1:], strict=True
            )
        )
        write_columns(Path(path), ("run", "generation", "genotype", "count"), populations)


def _dense(counts: csr_array, rows: slice) -> Floats:
    return (counts if rows.stop - rows.start == counts.shape[0] else counts[rows]).toarray().astype(float)

"""The cells of a model's tables that no check has met.

One odd value, such as a penalty on the empty string, can pass for a cell of a table on a few loci. Uniform
strings may meet that cell too seldom to show the mistake.
"""

import numpy as np

from maxent_eda.compute.arrays import Array

_MOST_PLACED = 1000  # cells that are tried for one string


class Untried:
    def __init__(self, scopes: list[tuple[int, ...]], n: int) -> None:
        """Start with every cell untried. `scopes` gives the loci of each table, in strings of n bits."""
        self.scopes = scopes
        widest = max(map(len, scopes))
        self.loci = np.array([scope + (n,) * (widest - len(scope)) for scope in scopes])  # Locus n is 0.
        self.cells = np.arange(2**widest) < 2 ** np.array([[len(scope)] for scope in scopes])
        self.count = int(self.cells.sum())

    def note(self, genomes: Array) -> None:
        """Mark as tried the cell that each row meets in each table."""
        strides = 1 << np.arange(self.loci.shape[1])
        for genome in genomes:
            self.cells[np.arange(len(self.loci)), np.append(genome, 0)[self.loci] @ strides] = False
        self.count = int(self.cells.sum())

    def placed_in(self, genomes: Array, rng: np.random.Generator) -> Array:
        """Change `genomes`, (strings, n) bits, in place to hold untried cells, and return that array.

        A cell is one setting of the loci of one of the model's tables. Each row gets many, in random order
        where they do not conflict, and keeps its other bits. They count as tried only after `note`.
        """
        left = rng.permutation(np.argwhere(self.cells)).tolist()
        for genome in genomes:
            fixed: dict[int, int] = {}
            candidates = left[:_MOST_PLACED]
            del left[:_MOST_PLACED]
            for table, cell in candidates:
                bits = {locus: cell >> place & 1 for place, locus in enumerate(self.scopes[table])}
                if all(fixed.get(locus, bit) == bit for locus, bit in bits.items()):
                    fixed |= bits
                else:
                    left.append([table, cell])
            genome[list(fixed)] = list(fixed.values())
        return genomes

"""Kernels find repeated genomes with this hash table."""

from typing import Any

from maxent_eda.compute.arrays import Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import draw


@subroutine
def register(genomes: Words, row: Any, slots: Ints) -> bool:
    """Enter `genomes[row]` in the hash table `slots` and return True, or return False if it has an equal.

    `genomes` is (individuals, words). `slots` holds row numbers, and -1 where it is empty. Its length is a
    power of two, and it must never fill up.
    """
    code: Any = u64(0)
    for word in range(genomes.shape[1]):
        code = draw(code ^ genomes[row, word], 0)
    while True:
        slot = code & u64(len(slots) - 1)
        other = slots[slot]
        if other < 0:
            slots[slot] = row
            return True
        word = 0
        while word < genomes.shape[1] and genomes[other, word] == genomes[row, word]:
            word += 1
        if word == genomes.shape[1]:
            return False
        code += u64(1)

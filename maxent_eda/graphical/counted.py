"""This module finds the maximum of a sum of binary tables among strings whose number of ones is in a range.

A *term* is a scope's table or a node's message. Its first axis is how many of the loci below it have the
counted letter. Then it has an axis for each locus, and last one for the instances.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from operator import itemgetter

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.graphical.tree import JunctionTree

MAX_STEPS = 2**27  # additions for one instance
_CELLS_AT_ONCE = 2**17  # Instances are solved side by side, as long as their terms fit the cache.


class CountedMaximum:
    def __init__(self, tree: JunctionTree, ones: range) -> None:
        """Prepare to maximise on a binary tree over the strings whose number of ones is in `ones`."""
        n = self.n = tree.n
        # The messages count zeros instead of ones where that takes fewer counts.
        self.letter = 1 if ones[-1] <= n - ones[0] else 0
        self.counts = ones if self.letter == 1 else range(n - ones[-1], n - ones[0] + 1)
        self.loci: list[list[int]] = [part.tolist() for part in np.split(tree.loci, tree.starts[1:-1])]
        self.places: list[int] = (tree.offsets - tree.cells).tolist()
        self.roots, *self.inputs = [part.tolist() for part in np.split(tree.inputs, tree.input_starts[:-1])]
        self.steps, self._node_cells = self._work_and_sizes()

    def maximise(self, tables: Floats, trace: bool = True) -> tuple[Floats, Array]:
        """Return each instance's greatest sum over the allowed strings, and a genome that has that sum.

        A string is allowed if its number of ones is in the range that this object was made with. `tables` has
        a row for each instance, with its scopes' tables end to end, and a string's sum takes one cell of
        each. The results have the shapes (instances,) and (instances, n). Without `trace`, the genomes are
        left as zeros.
        """
        values = np.empty(len(tables))
        genomes = np.zeros((len(tables), self.n), np.uint8)
        cells = sum(self._node_cells) if trace else max(self._node_cells)  # Tracing keeps every message.
        step = max(1, _CELLS_AT_ONCE // cells)
        for first in range(0, len(tables), step):
            terms = self._pass_maxima(np.ascontiguousarray(tables[first : first + step].T), trace)
            best = reduce(self._joined, (terms[root] for root in self.roots))[self.counts.start :]
            values[first : first + step] = best.max(axis=0)
            if trace:
                for instance, place in enumerate(best.argmax(axis=0)):
                    self._trace_back(terms, instance, self.counts[place], genomes[first + instance])
        return values, genomes

    def _work_and_sizes(self) -> tuple[int, list[int]]:
        """Return about how many additions it takes to maximise one instance, and the cells of each node."""
        steps = 0
        node_cells = []
        lengths: list[int] = []
        for node, inputs in enumerate([*self.inputs, self.roots]):
            length, cells = (2, 2 ** len(self.loci[node])) if node < self.n else (1, 1)
            for table in inputs:
                other = lengths[table] if table < self.n else 1
                steps += cells * length * other if table < self.n else cells
                length = min(length + other - 1, self.counts.stop)
            lengths.append(length)
            node_cells.append(cells * length)
        return steps, node_cells

    def _pass_maxima(self, tables: Floats, keep: bool) -> dict[int, Floats]:
        """Compute each node's message, and return the messages and the scopes' tables by table number.

        `tables` has the shape (scope cells, instances). A message holds the best sum below its node, with the
        axes (count, *separator's loci, instance). The count is how many loci of the subtree have
        `self.letter`. A scope's table has the axes (1, *its loci, instance). Without `keep`, only the roots'
        messages are returned.
        """
        terms = {
            table: tables[self.places[table] : self.places[table + 1]].reshape(1, *[2] * len(loci), -1)
            for table, loci in enumerate(self.loci[self.n :], self.n)
        }
        for node, inputs in enumerate(self.inputs):
            clique = self.loci[node]
            sums = np.zeros((1, *[2] * len(clique), tables.shape[1]))
            for table in sorted(inputs, reverse=True):  # The scopes go first, while there is only one count.
                term = terms[table] if keep else terms.pop(table)
                sums = self._joined(sums, self._aligned(term, table, clique))
            message = np.full((len(sums) + 1, *sums.shape[2:]), -np.inf)
            message[1:] = sums[:, self.letter]
            np.maximum(message[:-1], sums[:, 1 - self.letter], out=message[:-1])
            terms[node] = message[: self.counts.stop]
        return terms

    def _trace_back(self, terms: dict[int, Floats], instance: int, count: int, genome: Array) -> None:
        """Fill `genome`, of shape (n,), with a best string of those that have `self.letter` at `count` loci.

        `terms` is what `_pass_maxima` returned with `keep`, and `instance` is an index into the last axis of
        its arrays.
        """

        def by_count(inputs: list[int]) -> dict[int, Floats]:
            """Return each input's best sum for each count, given the letters that `genome` has so far."""
            return {table: terms[table][:, *genome[self._read_by(table)], instance] for table in inputs}

        shares = dict(self._shares(by_count(self.roots), count))
        for node in reversed(range(self.n)):
            options = []
            for letter in (0, 1):
                genome[self.loci[node][0]] = letter
                left = shares[node] - 1 if letter == self.letter else shares[node]
                parts = by_count(self.inputs[node])
                best = reduce(self._joined, parts.values(), np.zeros(1))
                options.append((best[left] if 0 <= left < len(best) else -np.inf, letter, parts, left))
            _, genome[self.loci[node][0]], parts, left = max(options, key=itemgetter(0))
            shares.update(self._shares(parts, left))

    def _shares(self, parts: dict[int, Floats], count: int) -> Iterator[tuple[int, int]]:
        """Divide `count` among the parts so that their sum is greatest, and yield each table with its share.

        `parts` maps a table's number to a vector, whose entry c is its value if its share is c. The shares
        add up to `count`, which must be within their reach. The pairs come in the reverse order of `parts`.
        """
        earlier = list(accumulate(list(parts.values())[:-1], self._joined, initial=np.zeros(1)))
        for (table, part), before in zip(reversed(parts.items()), reversed(earlier), strict=False):
            shares = np.arange(max(0, count - len(before) + 1), min(count + 1, len(part)))
            share = int(shares[np.argmax(part[shares] + before[count - shares])])
            count -= share
            yield table, share

    def _read_by(self, table: int) -> list[int]:
        """Return the loci that a term depends on: a node's separator, or the whole of a scope."""
        return self.loci[table][1:] if table < self.n else self.loci[table]

    def _aligned(self, term: Floats, table: int, clique: list[int]) -> Floats:
        """Return the term of `table` with an axis per locus of the clique, of length 1 if it lacks it."""
        axes = [1 + clique.index(locus) for locus in self._read_by(table)]
        # `argsort` and `expand_dims` would do this, but their calls cost more than a small term's sums.
        ordered = term.transpose(0, *(1 + axes.index(axis) for axis in sorted(axes)), -1)
        index = [slice(None) if axis in axes else np.newaxis for axis in range(1, len(clique) + 1)]
        return ordered[:, *index]

    def _joined(self, first: Floats, second: Floats) -> Floats:
        """Return the array whose entry c is the greatest first[a] + second[b] with a + b = c.

        These indices, on the first axis, are counts of loci that have `self.letter`, and the other axes are
        broadcast. Both arguments must end by the highest count in `self.counts`, and the result is cut off
        there.
        """
        short, long = sorted((first, second), key=len)
        if len(short) == 1:
            return short + long
        length = min(len(short) + len(long) - 1, self.counts.stop)
        sums = np.full((length, *np.broadcast_shapes(short.shape[1:], long.shape[1:])), -np.inf)
        for count, values in enumerate(short):
            part = sums[count : count + len(long)]
            np.maximum(part, values + long[: len(part)], out=part)
        return sums

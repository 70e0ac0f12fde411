"""Landscapes with known answers, and a plain loop that runs `Gibbs` on them."""

from collections import Counter
from itertools import combinations

import numpy as np

from maxent_eda.compute.space import Space
from maxent_eda.gibbs.search import Gibbs
from maxent_eda.models.learned import Learned
from maxent_eda.problems.benchmarks.nk import NKSettings
from tests.support import table_index


def landscape(n, k, shuffle=False):
    """Its fitness on rows of genomes, its optimum, and its interacting pairs."""
    opened = NKSettings(n=n, k=k, shuffle=shuffle).prepare().open(11, np.zeros(1, np.int64))
    blocks = opened.blocks(0)

    def fitness(rows):
        tables = zip(blocks.scopes, blocks.tables, strict=True)
        return sum(table.ravel()[table_index(rows[:, list(scope)])] for scope, table in tables)

    return (
        fitness,
        opened.optimum[0],
        {pair for scope in blocks.scopes for pair in combinations(sorted(scope), 2)},
    )


class GibbsOnRows(Gibbs):
    """It takes and gives rows of letters in place of packed genomes, and `Learned` in place of JSON."""

    def __init__(self, *args):
        super().__init__(*args)
        self.proposed = Counter()  # the strings that were told, by the name of their strategy

    def ask(self):
        return self.space.unpack(super().ask()[0])

    def ask_for(self, count):
        return self.space.unpack(super().ask_for(count)[0])

    def tell(self, rows, fitness):
        proposers = [self.proposers.get(row.astype(np.uint8).tobytes()) for row in rows]
        self.proposed.update(proposer.name for proposer in proposers if proposer)
        super().tell(self.space.pack(rows[None]), fitness[None])

    def learned(self):
        text = super().learned()
        return Learned.from_json(text) if text else None


def search(f, space, evaluations, batch=None, seed=0, until=None, noisy=False, without=None):
    """Return the algorithm afterwards, and all that it evaluated. `space` may be a number of bits."""
    space = Space(space) if isinstance(space, int) else space
    gibbs = GibbsOnRows(space, evaluations, np.random.default_rng(seed), without)
    batches = []
    if noisy:
        gibbs.expect_noise()
    while gibbs.evaluations < (until or evaluations):
        rows = gibbs.ask_for(batch) if batch else gibbs.ask()
        batches.append(rows.astype(np.int64))
        gibbs.tell(batches[-1], np.asarray(f(batches[-1]), float))
    return gibbs, np.vstack(batches)


def flips_from_earlier(visited, first):
    """Return how far each string, from row `first` on, lies from the nearest one before it."""
    return np.array([(visited[:row] != visited[row]).sum(axis=1).min() for row in range(first, len(visited))])

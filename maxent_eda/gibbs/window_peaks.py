"""Where tables on windows of adjacent loci explain the values best, the maxima of posterior draws."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.limits import MAX_TREE_CELLS, MAX_WINDOW_CELLS, MAX_WINDOW_SAMPLE
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.moves import Moves
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan
from maxent_eda.models.process import Process
from maxent_eda.models.window_process import Windows

_NOISES = (1e-6, 1e-3, 3e-2)  # from none to much; the evidence changes little in between
# In nats over the rival, so that the luckiest of many widths and noises does not pass for structure.
_LEAD = 10.0
_WIDEST = 5  # a wider table has more cells than a sample can fill
_GROWTH = 1.08  # of the sample between posteriors, whose cost is cubic
_HEAT = 0.5  # of the posterior's spread: full draws explore more than a budget can use
_WARMING, _MOST_HEAT = 1.2, 2.0  # while most peaks repeat, the draws widen
_NOVELTY_MEMORY = 50  # peaks
_LEAST_NOVELTY = 0.05  # below it the posterior has no doubt left


class WindowPeaks:
    def __init__(self, moves: Moves, seen: Seen) -> None:
        self.rng, self.seen, self.sizes = moves.rng, seen, moves.space.sizes
        # A tree's maximum knows no limit on the ones, and on a short ring every locus is near every other.
        widest = 0 if moves.is_limited else min(_WIDEST, len(self.sizes) // 4)
        self.widths = [
            width
            for width in range(1, 1 + widest)
            if Windows(self.sizes, width, 0).table_sizes.sum() <= MAX_WINDOW_CELLS
        ]
        self.windows: Windows | None = None
        self.process: Process | None = None
        self.fitted_size = 0
        self.novelty = 1.0  # the recent share of peaks that were new
        self.heat = _HEAT
        self.latest: Array | None = None

    @property
    def is_fruitful(self) -> bool:
        return self.windows is not None and self.novelty > _LEAST_NOVELTY

    def contest(self, rival: Process) -> None:
        """Take the windows with the most evidence on the rival's sample, if they clearly beat it."""
        self.windows, self.process, most = None, None, rival.log_evidence + _LEAD
        for width in self.widths:
            for noise in _NOISES:
                windows = Windows(self.sizes, width, noise)
                if (evidence := Process(windows, rival.genomes, rival.values).log_evidence) > most:
                    self.windows, most = windows, evidence

    def ask(self, count: int, genomes: Array, values: Floats) -> Array:
        """The new ones among `count` peaks."""
        assert self.windows is not None
        if self.process is None or len(values) > _GROWTH * self.fitted_size:
            self.process, self.fitted_size = None, len(values)  # frees its memory first
            self.process = Process(self.windows, genomes[-MAX_WINDOW_SAMPLE:], values[-MAX_WINDOW_SAMPLE:])
        tables = self.windows.draw_tables(self.process, count, self.heat, self.rng)
        held = genomes[values.argmax()] if self.latest is None else self.latest
        peaks = ring_maxima(self.windows, tables, held, int(self.rng.integers(len(held))))
        self.latest = peaks[0]
        new = self.seen.are_new(peaks)
        self.novelty += min(count / _NOVELTY_MEMORY, 0.5) * (new.mean() - self.novelty)
        if new.mean() < 0.5:
            self.heat = min(_WARMING * self.heat, _MOST_HEAT)
        return np.asarray(peaks[new])


def ring_maxima(windows: Windows, tables: Floats, held: Array, cut: int) -> Array:
    """For each row of `tables`, the best string that agrees with `held` on the width − 1 loci from `cut`.

    Holding those opens the ring into a chain, whose tree is no larger than the tables.
    """
    n, sizes = len(held), windows.sizes
    is_held = (np.arange(n) - cut) % n < windows.width - 1
    scopes, parts = [], []
    for scope, table in zip(
        windows.scopes, np.hsplit(tables, np.cumsum(windows.table_sizes)[:-1]), strict=True
    ):
        index = [held[locus] if is_held[locus] else slice(None) for locus in scope]
        parts.append(table.reshape(-1, *sizes[scope])[(slice(None), *index)].reshape(len(tables), -1))
        scopes.append(scope[~is_held[scope]].tolist())
    tree = plan(n, scopes, MAX_TREE_CELLS, sizes)
    assert tree is not None
    return np.where(is_held, held, maximise(tree, np.hstack(parts))[1])

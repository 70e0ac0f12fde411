"""The trial loop. Every evaluation of every algorithm passes through here."""

from collections.abc import Callable

import numpy as np

from maxent_eda.algorithms.base import Start, Starter
from maxent_eda.core.arrays import Floats, Ints, Words
from maxent_eda.problems.base import Problem
from maxent_eda.runner.recorder import Recorder
from maxent_eda.store.trials import Trials

Watcher = Callable[[Words, Floats], None]


def run_trials(
    problem: Problem,
    starter: Starter,
    seed: int,
    trials: Ints,
    evaluations: int,
    stop_at_optimum: bool = False,
    told_blocks: bool = False,
    watch: Watcher | None = None,
) -> Trials:
    """Run one of the problem's batches in step. `watch` sees all that is evaluated, as maximised values."""
    if told_blocks and problem.scopes_vary and len(trials) > 1:
        raise ValueError("trials whose blocks differ cannot be told them in one batch")
    landscapes = problem.open(seed, trials)
    blocks = landscapes.blocks(0) if told_blocks else None
    search = starter(Start(landscapes.n, seed, trials, blocks.scopes if blocks else None))
    recorder = Recorder(landscapes, evaluations, stop_at_optimum)
    while not recorder.finished:
        genomes = search.ask()
        if genomes.shape[2] > (left := evaluations - recorder.spent):
            genomes = np.ascontiguousarray(genomes[:, :, :left])
        fitness = landscapes.evaluate(genomes, recorder.stop_at)
        recorder.record(genomes, fitness)
        if watch:
            watch(genomes, fitness)
        if not recorder.finished:
            if stop_at_optimum:  # Trials that have stopped idle on with their batch, and must not fail it.
                fitness = np.where(recorder.reached_at[:, np.newaxis], 1.0, fitness)
            search.tell(genomes, fitness)
    return recorder.result(trials, problem.minimize, [search.learned().encode()] * len(trials))

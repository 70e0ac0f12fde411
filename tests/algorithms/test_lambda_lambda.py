import numpy as np
import pytest
from scipy import stats

import maxent_eda as me
from maxent_eda.algorithms.lambda_lambda import LambdaLambdaSettings
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.problems.benchmarks.classics import OneMaxSettings, TrapSettings
from tests.support import all_genomes, naive_fitness


def naive_strings(f, n, rng):
    """Every string that it evaluates, as an index into the table `f`."""
    while True:
        size, parent = 1.0, int(rng.integers(2**n))
        yield parent
        while size <= n:
            flips, count = 0, int(size + 0.5)
            while not flips:
                flips = rng.binomial(n, size / n)
            mutants = [parent ^ int((1 << rng.permutation(n)[:flips]).sum()) for _ in range(count)]
            yield from mutants
            mutant = max(mutants, key=f.__getitem__)
            masks = (rng.random((count, n)) < 1 / size) @ (1 << np.arange(n))
            children = [parent ^ (mask & (parent ^ mutant)) for mask in masks.tolist()]
            yield from (child for child in children if child not in (parent, mutant))
            best = max([mutant, *children], key=lambda x: (f[x], (x ^ parent).bit_count()))
            size = max(1, size / 1.5) if f[best] > f[parent] else size * 1.5**0.25
            parent = best if f[best] >= f[parent] else parent


@pytest.mark.parametrize(
    "settings", [OneMaxSettings(n=10), TrapSettings(n=4, size=4)], ids=["onemax", "trap"]
)
def test_it_takes_as_long_as_a_naive_twin(settings):
    problem, n, rng = settings.prepare(), settings.n, np.random.default_rng(0)
    f = naive_fitness(problem.open(1, np.arange(1)).blocks(0), all_genomes(n)).tolist()
    naive = [
        next(spent for spent, x in enumerate(naive_strings(f, n, rng), 1) if x == 2**n - 1)
        for _ in range(1000)
    ]
    ours = Loop(Setup(problem, LambdaLambdaSettings().start, 1, 10**5, True), np.arange(3000)).run()
    assert stats.ks_2samp(naive, ours.evaluations_to_optimum).pvalue > 1e-3
    assert stats.ttest_ind(naive, ours.evaluations_to_optimum).pvalue > 1e-3


def test_it_needs_as_many_evaluations_as_its_authors_code():
    """The median of 50 runs of Goldman's FastEfficientP3 is 6,651."""
    setup = Setup(OneMaxSettings(n=1000).prepare(), LambdaLambdaSettings().start, 1, 10**5, True)
    trials = Loop(setup, np.arange(100)).run()
    assert np.median(trials.evaluations_to_optimum) == pytest.approx(6651, rel=0.05)


def test_mutants_are_equally_far_and_children_lie_between():
    """The parent stays the best string, so λ grows at a known pace."""
    n, optimizer = 200, me.Optimizer(200, "lambda-lambda")
    (parent,) = optimizer.ask()
    optimizer.tell(parent, [1])

    def changes():
        (genome,) = optimizer.ask()
        return set(np.flatnonzero(genome != parent).tolist())

    def reject():
        found = changes()
        optimizer.tell(optimizer.ask(), [0])
        return found

    size, children = 1.0, 0
    while size <= n:
        mutants = [reject() for _ in range(int(size + 0.5))]
        assert {len(mutant) for mutant in mutants} == {len(mutants[0])} != {0}
        while set() < changes() < mutants[0]:
            children += bool(reject())
        size *= 1.5**0.25
    assert children > 1000
    assert 70 < len(changes()) < 130  # It has restarted.

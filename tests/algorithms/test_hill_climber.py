import numpy as np

import maxent_eda as me


def test_it_keeps_first_improvements_and_restarts_only_at_local_optima():
    n, table = 7, np.random.default_rng(0).random(2**7)
    climber = me.Optimizer(n, "hill-climber")
    current, tried, starts = None, set(), []
    for _ in range(3000):
        genome = climber.ask()
        x = int(genome[0] @ (1 << np.arange(n)))
        climber.tell(genome, [table[x]])
        if current is None or len(tried) == n:
            current, tried = x, set()
            starts.append(x)
            continue
        assert (x ^ current).bit_count() == 1
        assert x not in tried
        tried.add(x)
        if table[x] > table[current]:
            current, tried = x, {current}
    assert len(set(starts)) > 90

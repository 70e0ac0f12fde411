import numpy as np

import maxent_eda as me
from tests.support import assert_drawn_from, table_index


def test_its_batches_are_uniform_whatever_it_is_told():
    optimizer, seen = me.Optimizer(6, "random"), []
    for _ in range(100):
        seen.append(optimizer.ask())
        optimizer.tell(seen[-1], seen[-1].sum(axis=1))
    assert np.shape(seen) == (100, 100, 6)
    assert_drawn_from(np.bincount(table_index(seen).ravel(), minlength=64), np.full(64, 1 / 64))

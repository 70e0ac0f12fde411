import random
import weakref

import numpy as np
import pytest

from maxent_eda.usercode.generators import KeptGenerators


def spawning(seed):
    parent = np.random.default_rng(seed)
    return lambda: parent.spawn(1)[0].random()


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: random.Random(seed).random,
        lambda seed: np.random.RandomState(seed).normal,
        lambda seed: np.random.default_rng(seed).random,
        spawning,
    ],
)
def test_a_used_generator_is_seeded_for_a_block_and_then_goes_on_as_before(make):
    draw = make(1)
    twin = make(1)
    kept = KeptGenerators(draw)
    assert not kept.note_use()
    assert draw() == twin()
    assert kept.note_use()
    assert not kept.note_use()
    values = []
    for seed in (5, 6, 5):
        with kept.seeded([seed]):
            values.append(draw())
    assert values[0] == values[2] != values[1]
    assert [draw(), draw()] == [twin(), twin()]


def test_a_proxy_whose_object_is_gone_is_passed_over():
    held = [weakref.proxy(set()), random.Random(0)]
    kept = KeptGenerators(held.copy)
    held[1].random()
    assert kept.note_use()

"""What `gibbs` does with a hundred evaluations or fewer, through `maximize`."""

import numpy as np
import pytest

import maxent_eda as me

pytestmark = pytest.mark.filterwarnings("error")

GRID = {name: range(25) for name in "abcd"}
CENTRE = {"a": 3, "b": 20, "c": 11, "d": 15}


def bowl(p):
    return -sum((int(p[name]) - value) ** 2 for name, value in CENTRE.items())


def mean_best(f, seeds=4, **keywords):
    return np.mean([me.maximize(f, seed=seed, noisy=False, **keywords).fitness for seed in range(seeds)])


def test_it_uses_the_order_of_numbers():
    as_text = {name: [str(value) for value in values] for name, values in GRID.items()}
    assert mean_best(bowl, space=GRID, evaluations=40) >= -2
    assert mean_best(bowl, space=as_text, evaluations=40) < -10


def test_an_order_that_misleads_does_little_harm():
    table = np.random.default_rng(0).random((5, 6))

    def f(p):
        return table[range(5), [int(value) for value in p.values()]].sum()

    assert (
        mean_best(f, space={name: range(6) for name in "abcde"}, evaluations=60) > table.max(1).sum() - 0.05
    )


def test_it_tries_every_value_before_it_settles():
    space = {"filter": list("abcdefghijklmnop"), "level": range(9), "fast": [False, True]}
    for seed in range(4):
        best = me.maximize(lambda p: p["level"] + 20 * (p["filter"] == "k"), None, 60, seed, space=space)
        assert set(best.history["filter"][:24]) == set(space["filter"])
        assert best.fitness == 28


def test_it_trades_items_on_the_edge_of_a_constraint():
    worth = np.random.default_rng(0).permutation(24)
    best = mean_best(lambda x: worth @ x, n=24, evaluations=80, feasible=lambda x: x.sum() <= 6)
    assert best == np.sort(worth)[-6:].sum()


def test_it_finds_an_optimum_beside_calls_that_fail():
    def f(p):
        return None if p["a"] + p["b"] > 24 else bowl(p)

    assert mean_best(f, space=GRID, evaluations=60, catch=()) >= -2


def test_importance_is_each_parameters_share_of_the_variance():
    best = me.maximize(lambda p: 2 * p["a"] + p["c"], space=GRID, evaluations=40)
    assert best.importance == pytest.approx({"a": 0.8, "b": 0, "c": 0.2, "d": 0}, abs=0.06)


@pytest.mark.parametrize("budget", [40, 600])
def test_importance_on_bits_comes_from_a_process_or_an_exact_model(budget):
    best = me.maximize(lambda x: 2 * x[1] + x[7], 10, budget)
    assert best.importance == pytest.approx(dict.fromkeys(range(10), 0) | {1: 0.8, 7: 0.2}, abs=0.04)


def test_random_values_give_no_importance():
    rng = np.random.default_rng(0)
    runs = [me.maximize(lambda _: rng.random(), None, 30, seed, space=GRID, noisy=False) for seed in range(5)]
    assert [best.importance for best in runs] == [None] * 5


def test_once_it_has_climbed_it_gives_way_to_exact_learning():
    def traps(x):
        ones = x.reshape(-1, 4).sum(axis=1)
        return np.where(ones == 4, 4, 3 - ones).sum()

    assert mean_best(traps, n=16, evaluations=200) == 16


def test_an_optimizer_with_named_parameters_plans_for_a_small_budget():
    weights = np.random.default_rng(0).normal(size=40)
    optimizer = me.Optimizer(space={f"p{index}": [False, True] for index in range(40)})
    for _ in range(36):
        (p,) = optimizer.ask(1)
        optimizer.tell(p, weights @ list(p.values()))
    assert optimizer.best.fitness > 0.85 * weights.clip(0).sum()

"""No algorithm calls the objective where `feasible` is false, or pays for a rejected string."""

import pickle

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.algorithm_types import SEARCHES

WEIGHTS = np.random.default_rng(0).permutation(24) + 1.0
NEEDLE = np.random.default_rng(1).integers(0, 2, 24)


class Blind:
    def __init__(self, n, rng):
        self.n = n
        self.rng = rng

    def ask(self):
        return self.rng.integers(0, 2, (10, self.n))

    def tell(self, genomes, fitness):
        pass


def settings(name):
    if name == "python":
        return {"type": "python", "class": Blind}
    return {"type": name, "population": 20} if "population" in SEARCHES[name].model_fields else name


def search(feasible, n=24, evaluations=200, **keywords):
    calls = []

    def f(x):
        assert feasible(x)
        calls.append(tuple(x))
        return WEIGHTS[:n] @ x

    best = me.maximize(f, n, evaluations, feasible=feasible, **{"noisy": False, **keywords})
    assert best.evaluations == len(calls)
    return best, calls


@pytest.mark.parametrize("name", SEARCHES)
def test_every_algorithm_makes_progress_under_a_fixed_sum(name):
    best, calls = search(lambda x: x.sum() == 4, algorithm=settings(name))
    assert len(calls) == 200
    assert best.fitness >= 75  # The optimum is 90, and a random feasible string has 50 on average.


@pytest.mark.parametrize("name", SEARCHES)
def test_every_algorithm_ends_once_the_feasible_strings_are_used_up(name):
    best, calls = search(lambda x: x.sum() == 1, n=8, evaluations=1000, algorithm=settings(name))
    assert len(set(calls)) == 8 and len(calls) < 100 and best.fitness == WEIGHTS[:8].max()


@pytest.mark.parametrize("keywords", [{}, {"batch": 6}, {"algorithm": "annealing"}, {"algorithm": "ga"}])
def test_the_search_moves_out_from_the_users_string_and_ends_when_none_is_left(keywords):
    best, calls = search(lambda x: (x != NEEDLE).sum() <= 1, initial=NEEDLE, **keywords)
    assert len(set(calls)) == 25 and len(calls) < 150
    assert best.fitness == WEIGHTS @ NEEDLE + WEIGHTS[NEEDLE == 0].max()


def test_an_optimizer_moves_out_from_what_it_was_told_and_can_be_pickled():
    optimizer = me.Optimizer(24, feasible=lambda x: (x != NEEDLE).sum() <= 1)
    with pytest.raises(me.RunError, match="Give a feasible one"):
        optimizer.ask(2)
    with pytest.raises(me.InputError, match="`feasible` is false for 0b"):
        optimizer.tell(1 - NEEDLE, 1.0)
    optimizer.tell(NEEDLE, 0.0)
    for _ in range(4):
        assert not optimizer.exhausted
        optimizer = pickle.loads(pickle.dumps(optimizer))
        genomes = optimizer.ask(6)
        assert not optimizer.exhausted
        optimizer.tell(genomes, genomes @ WEIGHTS)
    assert optimizer.exhausted and len(set(optimizer.best.history["genome"])) == 25


def test_it_joins_ones_text_noise_and_vectorized_functions():
    search(lambda x: not x[WEIGHTS.argmax()], ones=5, algorithm="ga")

    def f(words, rng):
        assert not any("AA" in word for word in words)
        return [word.count("A") + rng.normal() for word in words]

    keywords = {"alphabet": "ACGT", "vectorized": True, "algorithm": settings("ga")}
    best = me.maximize(f, 9, 300, feasible=lambda word: "AA" not in word, **keywords)
    assert best.error > 0 and best.evaluations == 300


def test_a_test_that_raises_is_named_and_never_caught():
    with pytest.raises(me.RunError, match=r"`feasible` raised KeyError: 'b'.* on \{\"a\": ") as caught:
        me.maximize(lambda p: 1, space={"a": [1, 2]}, feasible=lambda p: p["b"], catch=Exception)
    assert caught.value.best is None


def test_no_feasible_string_costs_no_call():
    with pytest.raises(me.RunError, match="feasible one in `initial`"):
        me.maximize(pytest.fail, 6, feasible=lambda x: False)
    with pytest.raises(me.InputError, match="initial: `feasible` is false for 0b11"):
        me.maximize(pytest.fail, 2, feasible=lambda x: not x.all(), initial=[1, 1])


GRID = {"a": range(4), "b": range(4), "c": ["x", "y", "z"]}


def is_below_the_diagonal(p):
    return p["a"] + p["b"] <= 4


def bowl(p):
    return (p["c"] == "y") - (p["a"] - 1) ** 2 - (p["b"] - 1) ** 2


@pytest.mark.parametrize("batch", [5, 20])
@pytest.mark.parametrize(("feasible", "size"), [(None, 48), (is_below_the_diagonal, 39)])
def test_the_last_round_of_a_small_space_is_not_filled_with_old_strings(feasible, size, batch):
    best = me.maximize(bowl, space=GRID, feasible=feasible, evaluations=100, batch=batch, noisy=False)
    assert best.evaluations == size


@pytest.mark.parametrize("seed", [0, 1])
def test_under_noise_a_used_up_space_is_not_sampled_at_its_border(seed):
    noise = np.random.default_rng(seed)
    calls = []

    def noisy_bowl(p):
        calls.append(tuple(p.values()))
        return bowl(p) + noise.normal()

    me.maximize(
        noisy_bowl, space=GRID, feasible=is_below_the_diagonal, evaluations=300, seed=seed, noisy=True
    )
    assert max(calls, key=calls.count) == (1, 1, "y")

import math

import numpy as np
import pytest
from scipy import stats

import maxent_eda as me
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.search import Start
from maxent_eda.operators.flips import Rates, mutated_copies
from maxent_eda.problems.benchmarks.classics import LeadingOnesSettings, OneMaxSettings
from maxent_eda.problems.benchmarks.nk import NKSettings
from tests.support import all_genomes, assert_drawn_from, table_index


def ea(**settings):
    return load_algorithm({"type": "ea", **settings})


def assert_mean(values, expected):
    assert abs(np.mean(values) - expected) < 3.5 * stats.sem(values)


def test_the_time_on_onemax_is_that_of_the_theory():
    """Hwang, Panholzer, Rolin, Tsai and Chen, Probabilistic Analysis of the (1+1)-Evolutionary Algorithm."""
    n = 100
    trials = Loop(Setup(OneMaxSettings(n=n).prepare(), ea().start, 1, 10**5, True), np.arange(2000)).run()
    expected = 1 + math.e * n * math.log(n) - 1.8925 * n + math.e / 2 * math.log(n) + 0.5978
    assert_mean(trials.evaluations_to_optimum, expected)


@pytest.mark.parametrize(("mutation", "p"), [("1/n", 1 / 50), (0.06, 0.06)])
def test_the_time_on_leading_ones_is_that_of_the_theory(mutation, p):
    """Böttcher, Doerr and Neumann, Optimal Fixed and Adaptive Mutation Rates for the LeadingOnes Problem."""
    setup = Setup(LeadingOnesSettings(n=50).prepare(), ea(mutation=mutation).start, 1, 10**5, True)
    expected = 1 + ((1 - p) ** (1 - 50) - (1 - p)) / (2 * p**2)
    assert_mean(Loop(setup, np.arange(2000)).run().evaluations_to_optimum, expected)


@pytest.mark.parametrize(
    ("rates", "law"),
    [
        *[(Rates.fixed(rate), {rate: 1}) for rate in (0, 5e-324, 0.02, 1 / 6, 0.7, 1)],
        (Rates.heavy_tailed(6, 1.5), {a / 6: a**-1.5 for a in (1, 2, 3)}),
    ],
)
def test_children_flip_loci_independently(rates, law):
    zeros, flips = np.zeros((1, 1, 1), np.uint64), all_genomes(6).sum(axis=1)
    children = table_index(
        unpack(mutated_copies(zeros, Space(6), 200_000, rates, np.ones(1, np.uint64)), 6)[0]
    )
    chances = sum(weight * p**flips * (1 - p) ** (6 - flips) for p, weight in law.items()) / sum(law.values())
    assert_drawn_from(np.bincount(children, minlength=64), chances)
    # A gap runs on from one child into the next, and must not link them.
    pairs = np.bincount(64 * children[::2] + children[1::2], minlength=64**2)
    assert_drawn_from(pairs, np.outer(chances, chances).ravel())


def test_every_word_is_mutated_alike():
    zeros = np.zeros((1, 3, 1), np.uint64)
    children = mutated_copies(zeros, Space(130), 20_000, Rates.fixed(0.01), np.ones(1, np.uint64))
    assert_drawn_from(unpack(children, 192)[0].sum(axis=0), (np.arange(192) < 130) / 130)


@pytest.mark.parametrize(("parents", "children"), [(1, 1), (2, 1), (6, 1), (1, 4), (3, 2), (3, 7)])
def test_children_come_from_the_parents_of_a_naive_twin(parents, children):
    """Strings are so long that a child is nearest to its own parent, or to a copy of it."""
    n, rng = 500, np.random.default_rng(0)
    optimizer = me.Optimizer(n, {"type": "ea", "parents": parents, "children": children, "mutation": "12/n"})
    population, ranks, distances = [], [], []
    for generation in range(800):
        genomes = optimizer.ask()
        values = rng.integers(0, 4, len(genomes)) + generation // 20 if generation > 8 else [-np.inf]
        values = np.resize(values, len(genomes))
        optimizer.tell(genomes, values)
        if len(population) == parents:
            assert len(genomes) == children
            apart = (genomes[:, None] != np.array([genome for _, genome in population])).sum(axis=2)
            ranks += apart.argmin(axis=1).tolist()
            distances += apart.min(axis=1).tolist()
        population = sorted([*zip(values, genomes, strict=True), *population], key=lambda one: -one[0])
        population = population[:parents]
    assert_mean(distances, 12)
    assert_drawn_from(np.bincount(ranks, minlength=parents), np.full(parents, 1 / parents))


@pytest.mark.parametrize("settings", [{"parents": 5}, {"heavy_tail": 1.5}])
def test_a_kernel_steps_as_ask_and_tell_do(settings):
    setup = Setup(NKSettings(n=70, k=2).prepare(), ea(**settings).start, 1, 400)
    asked = Loop(setup, np.arange(2))
    asked.watch = lambda *_: None
    np.testing.assert_equal(Loop(setup, np.arange(2)).run().columns(), asked.run().columns())


@pytest.mark.parametrize("children", [1, 3])
def test_a_better_string_of_the_users_becomes_the_parent(children):
    search = ea(children=children).start(Start(Space(100), 1, np.arange(1)))
    search.tell(search.ask(), np.zeros((1, 1)))
    search.tell(pack(np.ones((1, 1, 100))), np.ones((1, 1)))
    for _ in range(50):
        asked = search.ask()
        assert unpack(asked, 100).sum(axis=2).min() > 90
        search.tell(asked, np.zeros((1, children)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"heavy_tail": 1.5, "mutation": 0.1}, "mutation: has no effect"),
        ({"heavy_tail": 1}, "heavy_tail: must be above 1"),
        ({"mutation": "9/n"}, "mutation: must be at most 1"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(me.InputError, match=cause):
        me.Optimizer(8, {"type": "ea", **settings})

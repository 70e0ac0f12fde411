"""One generation of the GA and the EDAs against its exact distribution."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from maxent_eda.algorithms.ga import GASettings
from maxent_eda.algorithms.maxent import MaxEntSettings
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.core.errors import InputError
from maxent_eda.engine.search import Start
from maxent_eda.models.pairs import PairChain
from maxent_eda.operators.mutation import Mutation
from maxent_eda.operators.selection import Proportional, Tournament, Truncation
from maxent_eda.operators.survival import plus_survivors
from tests.support import all_genomes, assert_drawn_from, table_index, vectors

PARAMETER = {"truncation": "keep", "tournament": "size", "proportional": "power"}
GA_CASES = [
    (data["inputs"][case["input"]], case)
    for data in (vectors("vose_map"), vectors("vose_two_point"))
    for case in data["cases"]
]
fitness_lists = st.lists(
    st.sampled_from([-np.inf, 0.0, 1.0, 2.0, 2.5, 7.0]) | st.floats(0, 9), min_size=1, max_size=60
)


def children(settings, rows, fitness, trials=100):
    search = settings.start(Start(Space(rows.shape[1]), 5, np.arange(trials)))
    search.tell(pack(np.stack([rows] * trials)), np.tile(np.asarray(fitness, float), (trials, 1)))
    return unpack(search.ask(), rows.shape[1])


def assert_next_generation(kind, given, case, **settings):
    name, value = ("truncation", 1) if case["selection"] == "none" else (case["selection"], case["parameter"])
    selection = {"type": name, PARAMETER[name]: value}
    algorithm = kind(population=1000, selection=selection, mutation=case["mutation_rate"], **settings)
    rows, fitness = (
        np.repeat(data, given["counts"], axis=0) for data in (all_genomes(given["l"]), given["fitness"])
    )
    drawn = table_index(children(algorithm, rows, fitness)).ravel()
    assert_drawn_from(np.bincount(drawn, minlength=2 ** given["l"]), case["G"])


@pytest.mark.parametrize(("given", "case"), GA_CASES)
def test_the_ga_follows_voses_map(given, case):
    crossover = {"crossover": case["crossover"].replace("_", "-"), "crossover_rate": case["crossover_rate"]}
    if case["crossover"] == "none":
        crossover = {"crossover_rate": 0}
    assert_next_generation(
        GASettings, given, case, bias=0.5 if case["bias"] is None else case["bias"], **crossover
    )


@pytest.mark.parametrize("case", vectors("eda_map")["cases"])
def test_the_eda_follows_its_map(case):
    assert_next_generation(MaxEntSettings, vectors("eda_map")["input"], case, order=case["order"])


@pytest.mark.parametrize("n", [64, 65, 131])
def test_cuts_are_uniform_across_words(n):
    def changes(crossover):
        settings = GASettings(population=500, mutation=0, crossover=crossover)
        drawn = children(settings, np.array([[0] * n, [1] * n]), [1, 1]).reshape(-1, n)
        return drawn != np.roll(drawn, 1, axis=1)

    one, two = changes("one-point"), changes("two-point")
    assert set(one.sum(axis=1)) == set(two.sum(axis=1)) == {0, 2}
    assert_drawn_from(one.sum(axis=0)[1:], np.full(n - 1, 1 / (n - 1)))
    assert_drawn_from(two.sum(axis=0), np.full(n, 1 / n))


@pytest.mark.parametrize("rate", [0, 1e-4, 0.01, 0.25, 0.3, 0.5, 0.9, 1])
def test_mutation_flips_each_bit_independently(rate):
    genomes = np.zeros((4000, 2, 10), np.uint64)
    Mutation(Space(70), 10, rate).apply(genomes, new_streams(1, Purpose.SEARCH, np.arange(4000)))
    flips = unpack(genomes, 128)
    assert not flips[:, :, 70:].any()
    for totals, bits in ((flips.sum(axis=2), 70), (flips.sum(axis=(1, 2)), 700)):
        assert_drawn_from(
            np.bincount(totals.ravel().astype(int), minlength=bits + 1),
            binom.pmf(range(bits + 1), bits, rate),
        )
    if rate:
        assert_drawn_from(flips[:, :, :70].sum(axis=0).ravel(), np.full(700, 1 / 700))


def weights(selection, fitness):
    pool = selection.select(np.arange(len(fitness), dtype=np.uint64).reshape(1, 1, -1), fitness[None])
    size = pool.sizes[0]
    assert pool.weights[0, :size].all()
    return np.bincount(pool.genomes[0, 0, :size].astype(int), pool.weights[0, :size], len(fitness))


@given(fitness_lists, st.integers(1, 100))
def test_truncation_against_its_formula(values, percent):
    fitness = np.array(values)
    better, tied = ((compare(fitness, fitness[:, None])).sum(axis=1) for compare in (np.greater, np.equal))
    expected = np.clip((percent * len(values) / 100 - better) / tied, 0, 1)
    np.testing.assert_allclose(weights(Truncation(keep=percent / 100), fitness), expected, rtol=1e-12)


@given(fitness_lists, st.sampled_from([1, 2, 2.5, 7]))
def test_tournaments_against_their_formula(values, size):
    fitness = np.array(values)
    worse, tied = ((compare(fitness, fitness[:, None])).mean(axis=1) for compare in (np.less, np.equal))
    expected = ((worse + tied) ** size - worse**size) / (tied * len(values))
    np.testing.assert_allclose(weights(Tournament(size=size), fitness), expected, rtol=1e-9)


@pytest.mark.parametrize("fitness", [[1, -1], [0, 0], [1, -np.inf], [1, np.inf]])
def test_proportional_selection_refuses_what_gives_no_shares(fitness):
    with pytest.raises(InputError, match="proportional selection needs"):
        weights(Proportional(), np.array(fitness, float))


@given(fitness_lists, st.integers(1, 70))
def test_plus_survival_keeps_the_best_and_the_earlier_of_equals(values, size):
    fitness = np.array([values])
    genomes, kept = plus_survivors(
        None, np.arange(len(values), dtype=np.uint64).reshape(1, 1, -1), fitness, size
    )
    expected = np.sort(np.argsort(-fitness[0], kind="stable")[:size])
    assert genomes.ravel().tolist() == expected.tolist()
    assert kept[0].tolist() == fitness[0, expected].tolist()


@pytest.mark.parametrize("n", [12, 70])
def test_unique_children_are_all_new(n):
    rows = np.zeros((40, n), int)
    for drawn in children(
        GASettings(population=40, mutation=1.5 / n, unique=True), rows, [1] * 40, trials=20
    ):
        assert len(np.unique(np.vstack([rows, drawn]), axis=0)) == 41


def test_unique_ends_when_nothing_is_new():
    assert not children(GASettings(mutation=0, unique=True), np.zeros((5, 3), int), [1] * 5).any()


def pair_chain(rows, weights, order, smoothing, trials=1):
    model = PairChain(rows.shape[1], order, smoothing)
    model.fit(
        Pool(pack(np.stack([rows] * trials)), np.tile(weights, (trials, 1)), np.full(trials, len(rows)))
    )
    return model, model.chances[0].transpose(1, 0, 2).reshape(2, -1)


@pytest.mark.parametrize(
    "case", [c for c in vectors("maxent")["cases"] if "chain" in c["name"] and len(c["cliques"][0]) < 3]
)
def test_pair_chain_probabilities(case):
    rows = np.array([list(text) for text in case["population"]], int)
    _, chances = pair_chain(rows, np.ones(len(rows)), len(case["cliques"][0]), case["smoothing"])
    genomes = all_genomes(case["l"])
    of_one = chances[np.pad(genomes[:, :-1], ((0, 0), (1, 0))), np.arange(case["l"])]
    np.testing.assert_allclose(
        np.where(genomes, of_one, 1 - of_one).prod(axis=1), case["distribution"], atol=1e-12
    )


@pytest.mark.parametrize("smoothing", [0, 0.003])
def test_pair_chains_run_on_across_words(smoothing):
    rng = np.random.default_rng(3)
    rows, weights = rng.integers(0, 2, (6, 140)), np.array([5, 1, 1, 0.5, 0.01, 0.002])
    model, _ = pair_chain(rows, weights, 2, smoothing, trials=200)
    drawn = unpack(model.sample(new_streams(1, Purpose.SEARCH, np.arange(200)), 300), 192).reshape(-1, 192)
    assert not drawn[:, 140:].any()
    for start in (0, 30, 61, 62, 63, 126, 136):
        expected, genomes = np.ones(16), all_genomes(4)
        for i in range(3):
            pairs = np.bincount(table_index(rows[:, start + i : start + i + 2]), weights, 4) / weights.sum()
            pairs = ((1 - smoothing) * pairs + smoothing / 4).reshape(2, 2)
            given_first = pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1e-300) if i else pairs
            expected *= given_first[genomes[:, i], genomes[:, i + 1]]
        assert_drawn_from(np.bincount(table_index(drawn[:, start : start + 4]), minlength=16), expected)

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.algorithms.maxent import MaxEntSettings
from maxent_eda.algorithms.umda import UMDASettings
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Start
from maxent_eda.graphical.limited_chain import LimitedChains
from maxent_eda.models.breeders import clique_breeder, learned_breeder
from maxent_eda.models.cliques import windows
from maxent_eda.models.frequencies import Frequencies
from maxent_eda.models.learned_cliques import learn_nodes
from maxent_eda.models.limited import LimitedFamily, LimitedModels
from tests.models.enumeration import brute_force, child_counts, children_of, clique_cells, pool_of
from tests.support import all_genomes, assert_drawn_from, table_index

GENOMES = all_genomes(7)
CLIQUES = {
    "product": [],
    "chain": windows(7, 2, False),
    "triples": windows(7, 3, False),
    "ring": windows(7, 2, True),
    "star": [(3, leaf) for leaf in (0, 1, 2, 4, 5, 6)],
    "forest": [(0, 4, 6), (4, 1), (6, 0, 3), (2, 5)],
}


def case(ones, size, cliques, smoothing):
    """A space, a pool, and by enumeration the distribution of its children."""
    rng, space = np.random.default_rng(size), Space(7, ones=ones)
    allowed = np.flatnonzero((GENOMES.sum(axis=1) >= ones[0]) & (GENOMES.sum(axis=1) <= ones[1]))
    chosen, weights = rng.integers(len(allowed), size=size), rng.uniform(0.1, 1, size)
    pool = pool_of(space, GENOMES[allowed[chosen]], weights)
    empirical, expected = np.bincount(chosen, weights / weights.sum(), len(allowed)), np.zeros(len(GENOMES))
    cells = clique_cells(space, [*cliques(space, pool), *windows(7, 1, False)], GENOMES[allowed])
    expected[allowed] = brute_force(cells, (1 - smoothing) * empirical + smoothing / len(allowed))
    return space, pool, expected


def probabilities(model):
    tree, p = model.tree, np.append(model.weights, np.zeros(7))[GENOMES.sum(axis=1)]
    for node, clique in enumerate(np.split(tree.loci, tree.starts[1:])[:7]):
        p *= model.potentials[tree.offsets[node] + table_index(GENOMES[:, clique])]
    return p / p.sum()


@pytest.mark.parametrize("ones", [(0, 2), (3, 3), (2, 4), (5, 9), (0, 0), (7, 7)])
@pytest.mark.parametrize("shape", CLIQUES)
@pytest.mark.parametrize(("size", "smoothing"), [(1, 0), (200, 0), (6, 0.1)])
def test_the_model_has_the_greatest_entropy_under_the_limit(size, smoothing, shape, ones):
    space, pool, expected = case(ones, size, lambda *_: CLIQUES[shape], smoothing)
    family = LimitedFamily(space, CLIQUES[shape], smoothing)
    fitted = probabilities(family.fit(family.targets(pool)[0]))
    np.testing.assert_allclose(fitted, expected, atol=1e-3)
    drawn = children_of(clique_breeder(space, CLIQUES[shape], smoothing), space, pool, batches=8)
    assert_drawn_from(np.bincount(table_index(drawn), minlength=len(GENOMES)), fitted)


@settings(max_examples=80, deadline=None)
@given(st.integers(1, 140), st.data(), st.integers(1, 5), st.sampled_from([0, 0.01]), st.integers(1, 20))
def test_chains_and_products_draw_the_children_that_any_tree_would(n, data, order, smoothing, count):
    low = data.draw(st.integers(0, n))
    high = data.draw(st.integers(low, n - (low == 0)))
    space, rng = Space(n, ones=(low, high)), np.random.default_rng(n)
    family = LimitedFamily(space, windows(n, order, False), smoothing)
    rows = rng.permuted(np.arange(n) < rng.integers(low, high + 1, (2, 9, 1)), axis=2)
    targets = family.targets(Pool(space.pack(rows), rng.uniform(0.1, 1, (2, 9)), np.array([9, 4])))
    chains, trees = family.models(targets), LimitedModels(list(map(family.fit, targets)))
    assert isinstance(chains, LimitedChains)
    ours, theirs = np.array([[1, 2], [1, 2]], np.uint64)
    np.testing.assert_equal(chains.sample(ours, count), trees.sample(theirs, count))
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize(("n", "order"), [(16, 16), (24, 12)])
def test_wide_windows_take_no_chain_whose_spare_tables_the_limit_does_not_count(n, order):
    family = LimitedFamily(Space(n, ones=(1, 1)), windows(n, order, False), 0)
    assert isinstance(family.models(family.uniform_targets[np.newaxis]), LimitedModels)


def test_learned_cliques_are_fitted_under_the_limit():
    def learned(space, pool):
        nodes = learn_nodes(space, 3, pool)
        return np.split(nodes.loci[0], nodes.starts[0])[1:-1]

    space, pool, expected = case((1, 3), 30, learned, 0.05)
    assert_drawn_from(child_counts(learned_breeder(space, 3, 0.05), space, pool), expected)


@pytest.mark.parametrize("settings", [{"order": 1}, {}, {"order": 3}, {"cliques": "learned"}, None])
@pytest.mark.parametrize(("n", "ones"), [(64, (0, 10)), (64, (10, 64)), (1500, (10, 10))])
def test_parents_with_10_ones_have_children_with_10(settings, n, ones):
    space, start = Space(n, ones=ones), Start(Space(n, ones=ones), 0, np.arange(1))
    rows = np.random.default_rng(1).permuted(np.tile(np.arange(n) < 10, (50, 1)), axis=1)
    breeder = Frequencies(space, 0, 1) if settings is None else MaxEntSettings(**settings).breeder(start)
    children = children_of(breeder, space, pool_of(space, rows), batches=2)
    assert set(children.sum(axis=1)) == {10}
    p = rows.mean(axis=0)
    assert (abs(children.mean(axis=0) - p) <= 5 * np.sqrt(p * (1 - p) / len(children))).all()


@pytest.mark.parametrize("settings", [MaxEntSettings(), MaxEntSettings(cliques="learned"), UMDASettings()])
def test_a_model_too_large_to_count_the_ones_is_refused(settings):
    problem = SimpleNamespace(minimize=False, lengths=[9000], space=lambda n=9000: Space(n, ones=(0, 4500)))
    ((_, cause),) = settings.mistakes(problem)
    assert "from 0 to 4,500; the limit is" in cause

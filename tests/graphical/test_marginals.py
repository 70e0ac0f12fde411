import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.graphical.layout import node_layout, scope_layout
from maxent_eda.graphical.marginals import node_marginals, normalise, scope_moments
from maxent_eda.graphical.network import count_marginals, sample, sum_tables
from maxent_eda.graphical.tree import plan
from tests.support import all_genomes, assert_drawn_from, table_index


def indicators(scopes, genomes, sizes):
    """A row for each genome, with a 1 in each cell that it falls in."""
    return np.hstack(
        [
            table_index(genomes[:, scope], sizes[scope])[:, None] == np.arange(sizes[scope].prod())
            for scope in map(list, scopes)
        ]
    )


def scopes_on(n, longest):
    return st.lists(st.lists(st.integers(0, n - 1), max_size=longest, unique=True), min_size=1, max_size=9)


@given(
    scopes_on(7, 4),
    st.sampled_from([1, 500]),
    st.sampled_from([2, (2, 3, 2, 5, 2, 2, 3), (1, 4, 1, 1, 2, 3, 1)]),
)
def test_sum_product_agrees_with_enumeration(scopes, scale, alphabet):
    sizes = Space(7, alphabet).sizes
    tree, genomes = plan(7, scopes, 2**13, sizes), all_genomes(7, sizes)
    logs, direction = np.random.default_rng(1).normal(size=(2, tree.scope_cells))
    cells = indicators(scopes, genomes, sizes)
    scores = cells @ logs * scale
    p = np.exp(scores - logsumexp(scores))

    conditionals, log_partition = normalise(tree, 0.0, logs * scale)
    assert log_partition == pytest.approx(logsumexp(scores), abs=1e-10)
    marginals = node_marginals(tree, conditionals)
    assert marginals == pytest.approx(
        p @ indicators(np.split(tree.loci, tree.starts[1:])[:7], genomes, sizes)
    )
    assert scope_moments(tree, conditionals, marginals, 0 * logs, 1.0) == pytest.approx(p @ cells)
    f = cells @ direction
    assert scope_moments(tree, conditionals, marginals, direction, 0.0) == pytest.approx(
        p * (f - p @ f) @ cells
    )


def test_a_model_that_allows_nothing_has_no_mass():
    tree = plan(2, [(0, 1), (1,)], 64)
    conditionals, log_partition = normalise(tree, 0.0, np.array([0, -np.inf, 0, -np.inf, -np.inf, 0]))
    assert log_partition == -np.inf
    assert np.isfinite(conditionals).all()


@given(scopes_on(130, 3), st.sampled_from([2, 4, (4, 3) * 65, (2, 3, 5, 4, 16) * 26, (2, 17) * 65]))
def test_packed_genomes_are_read_across_words(scopes, alphabet):
    scopes = [*scopes, (66, 65, 64, 63, 62), (129, 128, 127, 0), (62, 63, 64)]
    rng, space = np.random.default_rng(2), Space(130, alphabet)
    tree = plan(130, scopes, 2**30, space.sizes)
    rows, weights = rng.integers(space.sizes, size=(37, 130)), rng.random(37)
    cells, layout = indicators(scopes, rows, space.sizes), scope_layout(tree, space)
    counts = count_marginals(layout, Pool(space.pack(rows[None]), weights[None], np.array([30])), 0.0)
    np.testing.assert_allclose(counts[0], weights[:30] @ cells[:30] / weights[:30].sum())
    tables = rng.random(tree.scope_cells)
    assert sum_tables(layout, tables, space.pack(rows[None])) == pytest.approx(cells @ tables)


@pytest.mark.parametrize("alphabet", [2, (2, 3, 5, 2, 4, 3), (1, 3, 1, 2, 4, 1)])
@pytest.mark.parametrize("count", [1, 3, 20_000])
def test_samples_follow_a_loopy_model(count, alphabet):
    scopes, space = [(0, 1), (1, 2), (2, 3), (3, 0), (4, 1, 3)], Space(6, alphabet)
    tree = plan(6, scopes, 2**10, space.sizes)
    logs = np.random.default_rng(3).normal(size=tree.scope_cells)
    p = np.exp(indicators(scopes, all_genomes(6, space.sizes), space.sizes) @ logs)
    streams = np.random.default_rng(4).integers(2**64, size=20_000 // count, dtype=np.uint64)
    conditionals = np.tile(normalise(tree, 0.0, logs)[0], (len(streams), 1))
    drawn = space.unpack(sample(node_layout(tree, space), conditionals, streams, count))
    assert_drawn_from(np.bincount(table_index(drawn, space.sizes).ravel(), minlength=len(p)), p / p.sum())

import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan
from tests.support import all_genomes, table_index


def ring(n, size):
    return [tuple((start + step) % n for step in range(size)) for start in range(n)]


def totals(sizes, scopes, tables, genomes):
    sums, offset = np.zeros((len(tables), len(genomes))), 0
    for scope in scopes:
        sums += tables[:, offset + table_index(genomes[:, scope], sizes[scope])]
        offset += sizes[scope].prod()
    return sums


@st.composite
def structures(draw):
    n = draw(st.integers(1, 9))
    letters = st.just(2) if n > 6 else st.sampled_from([1, 2, 3, 5])
    sizes = np.array(draw(st.lists(letters, min_size=n, max_size=n)))
    return n, sizes, draw(st.lists(st.lists(st.integers(0, n - 1), max_size=4), max_size=12))


@given(structures(), st.sampled_from([1, 2, 33]), st.booleans())
def test_the_maximum_is_that_of_enumeration(structure, batch, ties):
    n, sizes, scopes = structure
    tree = pickle.loads(pickle.dumps(plan(n, scopes, 2**16, sizes)))
    tables = np.random.default_rng(n).normal(size=(batch, tree.scope_cells))
    tables = tables.round() if ties else tables
    values, genomes = maximise(tree, tables)
    assert values == pytest.approx(
        totals(sizes, scopes, tables, all_genomes(n, sizes)).max(axis=1), abs=1e-12
    )
    assert values == pytest.approx(totals(sizes, scopes, tables, genomes).diagonal(), abs=1e-12)
    assert maximise(tree, tables[-1:])[0] == values[-1]


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_shuffling_the_loci_costs_a_ring_or_a_chain_nothing(size):
    names = random.Random(size).sample(range(200), 200)
    for scopes, width in [(ring(200, size), 2 * size - 2), (ring(200, size)[: 201 - size], size - 1)]:
        shuffled = [[names[locus] for locus in scope] for scope in scopes]
        assert plan(200, scopes, 2**20).width == plan(200, shuffled, 2**20).width == width


def test_a_star_is_eliminated_from_its_leaves():
    assert plan(500, [(0, leaf) for leaf in range(1, 500)], 2**20).cells == 499 * 4 + 2


@pytest.mark.parametrize("sizes", [2, [2, 3, 5, 4] * 16])
def test_the_limit_on_cells_is_exact(sizes):
    cells = plan(64, ring(64, 4), 2**20, sizes).cells
    assert plan(64, ring(64, 4), cells, sizes).cells == cells
    assert plan(64, ring(64, 4), cells - 1, sizes) is None
    assert plan(5000, [range(5000)], 2**30) is None

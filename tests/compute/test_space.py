from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import users_strings
from maxent_eda.compute.packing import pack_checked
from maxent_eda.compute.space import Space
from tests.support import all_genomes


@given(
    st.sampled_from([2, 3, 4, 5, 16, 20, 256]).flatmap(
        lambda most: st.lists(st.integers(2, most), min_size=1, max_size=70)
    )
)
def test_packing_is_that_of_whole_numbers(sizes):
    space = Space(len(sizes), tuple(sizes))
    assert space.width == min(width for width in (1, 2, 4, 8) if 2**width >= max(sizes))
    rows = np.random.default_rng(0).integers(0, sizes, (2, 3, len(sizes)))
    genomes = space.pack(rows)
    assert genomes.shape == (2, space.words, 3)
    number = sum(int(letter) << locus * space.width for locus, letter in enumerate(rows[1, 2]))
    assert sum(int(word) << 64 * place for place, word in enumerate(genomes[1, :, 2])) == number
    assert (space.unpack(genomes) == rows).all()
    assert (users_strings(genome_bytes(genomes[1]), space) == rows[1]).all()
    packed = np.empty_like(genomes[1:])
    assert pack_checked(rows[1], space.sizes, space.width, packed) and (packed == genomes[1:]).all()
    among_longer_ones = np.pad(genomes, ((0, 0), (0, 2), (0, 0)))
    assert (space.unpack(among_longer_ones) == rows).all()


@given(st.integers(1, 10), st.integers(0, 10), st.integers(0, 12), st.integers(0, 1100))
def test_the_allowed_strings_are_those_of_enumeration(n, low, extra, most):
    low = min(low, n)
    space = Space(n, ones=(low, low + extra))
    rows = all_genomes(n)
    allowed = [low <= sum(row) <= low + extra for row in rows.tolist()]
    assert space.allows(rows).tolist() == list(map(space.allows_one, rows)) == allowed
    odd = replace(space, feasible=lambda row: row[0] == 1)
    assert odd.allows(rows).tolist() == list(map(odd.allows_one, rows)) == list(allowed & (rows[:, 0] == 1))
    assert space.is_limited == (not all(allowed))
    assert space.count(most) == (sum(allowed) if sum(allowed) <= most else None)
    assert space.limit.share_of_ones() == pytest.approx(rows[allowed].mean())

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.space import Space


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
    among_longer_ones = np.pad(genomes, ((0, 0), (0, 2), (0, 0)))
    assert (space.unpack(among_longer_ones) == rows).all()

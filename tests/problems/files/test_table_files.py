import contextlib
import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.core.errors import InputError
from maxent_eda.problems.files.formats.registry import read_instance
from tests.spreadsheets import SPREADSHEETS, VALUES

SAMPLE = "genotype,pos,fitness\n001,0,0.25\n011,0,-2\n110,1,\n"
FITNESS = {"001": 0.25, "011": -2}


def read(text, columns=None, alphabet=None):
    genotypes, fitness, letters, _ = read_instance(text, "table", "x", columns, alphabet).function
    return {
        "".join(letters[place] for place in row): value for row, value in zip(genotypes, fitness, strict=True)
    }


def lettered(letters, *more):
    words = [*map("".join, product(letters, repeat=3)), *more]
    return "sequence,fitness\n" + "".join(f"{word},{value}\n" for value, word in enumerate(words))


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        SAMPLE.replace("genotype", "Sequences").replace("1,\n", "1,NA\n"),
        "Growth, day 1\n\n" + SAMPLE.replace("genotype", "sequence").replace(",", ";").replace(".", ","),
        "fitness\tgenotypes\n0.25\t'001\n−2\t[0, 1, 1]\nNaN\t0b110",
        'sequence,fitness\n="001",2.5e-1\nSequence,Fitness\n011,-2\n',
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == FITNESS


@settings(max_examples=300)
@given(st.lists(VALUES, min_size=1, max_size=4), SPREADSHEETS)
def test_a_spreadsheets_values_are_read_right_unless_they_are_unclear(values, sheet):
    fitness = {f"{row:02b}": value for row, value in enumerate(values)}
    try:
        assert read(sheet.csv([["genotype", "fitness"], *fitness.items()])) == fitness
    except InputError:
        assert sheet.may_be_unclear(values)


def test_the_other_values_show_which_mark_is_decimal():
    assert read("genotype\tfitness\n01\t1,125\n10\t0,5\n") == {"01": 1.125, "10": 0.5}
    with pytest.raises(InputError, match=r"^x:2: 1\.125 is ambiguous"):
        read("genotype\tfitness\n01\t1.125\n10\t0,5\n")


def test_replicates_give_their_mean_with_a_notice(caplog):
    assert read(SAMPLE) == FITNESS and not caplog.text
    assert read(SAMPLE + "'001,0,0.75\n001,0,NA\n110,0,0.1\n110,0,0.1\n110,0,0.1\n") == {
        "001": 0.5,
        "011": -2,
        "110": 0.1,
    }
    assert "their mean is used. That holds for 2 of the 3 genotypes" in caplog.text


@pytest.mark.parametrize("alphabet", [None, "ACDEFGHIKLMNPQRSTVWY"])
@pytest.mark.parametrize("first", ["", "WT,1\n", ",1\n", "wild type,1\n"])
@pytest.mark.parametrize(
    "mutant",
    ["A23G", '"A23G,L45P"', "A23G,L45P", "A23G:L45P", "a23g l45p", "A23*", "p.Ala23Gly", "c.23A>G"],
)
def test_mutations_are_named_as_the_cause(mutant, first, alphabet):
    with pytest.raises(InputError, match=r"^x:2: the genotypes are written as mutations"):
        read(f"genotype,fitness\n{first}{mutant},0.5\n", alphabet=alphabet)


def test_what_only_looks_like_a_mutation_is_not_taken_for_one():
    assert read("genotype,fitness\nA1B,1\nB2A,2\n", alphabet="AB12") == {"A1B": 1, "B2A": 2}
    assert read("name,genotype,fitness\nA1G,GC,1\nC2T,AT,2\n") == {"GC": 1, "AT": 2}
    with pytest.raises(InputError, match="may be a typo"):
        read(lettered("ACGT").replace("AAC", "A4C"))


def test_brackets_may_be_letters():
    assert read("genotype,fitness\n(.).,1\n..(),2\n", alphabet="(.)") == {"(.).": 1, "..()": 2}


def test_a_genotype_may_be_long():
    assert read(f"genotype,fitness\n{'01' * 70_000},1\n") == {"01" * 70_000: 1}


def test_columns_choose_among_several():
    text = "genotype,Sequences,fitness,Growth rate\nAB,01,1,5\nBB,11,2,\n"
    assert read(text, ("sequences", "growth rate")) == {"01": 5}
    with pytest.raises(InputError, match=r"^x:1: two columns are named .* write columns"):
        read(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("011", "11", "3: the genotype '11' has 2 loci, but that on line 2 has 3. A spreadsheet"),
        ("011", "1.1E+2", "3: .* turned into a number"),
        ("001", "0O1", "2: the genotype '0O1' has 'O', which is in 1 of the 2 genotypes and may be a typo"),
        ("001", "０01", "2: the genotype '０01' has '０', .* may be a typo"),
        ("011", "[0 11]", "3: .* one character for each locus"),
        ("001", "", "2: has no genotype"),
        ("pos", "Fitness", "1: two columns are named `fitness`.* columns 2 and 3; rename or delete one"),
        ("pos", "sequence", "1: two columns are named `genotype`.* columns 1 and 2"),
        ("-2", "inf", "3: expected a finite number"),
        ("-2", "-2,5", "3: has 4 cells"),
        ("1,\n", "1", "4: has only 2 of the header's 3 cells"),
        ("0.25\n011,0,-2", "", "3: the file ends here, and no genotype has a fitness"),
        ("fitness", "growth", "1: found no header .* write columns"),
    ],
)
def test_a_malformed_table_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match="^x:" + message):
        read(SAMPLE.replace(old, new))


@pytest.mark.parametrize("letters", ["AFIN", "0123", "12"])
def test_a_table_has_the_letters_of_its_genotypes(letters):
    text = lettered(letters)
    assert read_instance(text, "table", "x").function.letters == letters
    assert list(read(text)) == [line[:3] for line in text.split()[1:]]
    assert read(text.lower()) == read(text.replace("NAN", "[n a N]")) == read(text)


@pytest.mark.parametrize(
    ("letters", "more", "message"),
    [
        ("ACGT", ["ACY"], """66: the genotype 'ACY' has 'Y', .* a typo; .* write alphabet: "ACGT\""""),
        ("01", ["012"], "10: the genotype '012' has '2', .* a typo"),
        (
            "ACGT",
            [f"{letter}A*" for letter in "ACGT"],
            "66: .* in 4 of the 68 genotypes and may be a stop codon",
        ),
    ],
)
def test_a_stray_letter_is_refused_unless_the_alphabet_is_given(letters, more, message, caplog):
    with pytest.raises(InputError, match="^x:" + message):
        read(lettered(letters, *more))
    assert read(lettered(letters, *more), alphabet=letters) == read(lettered(letters))
    assert f"is left out. In all there are {len(more)} such" in caplog.text


def test_letter_case_counts_only_if_the_alphabet_has_both():
    with pytest.raises(InputError, match=r"also on line 2.* lower case count as one letter"):
        read(lettered("Aa"))
    assert len(read(lettered("Aa"), alphabet="Aa")) == 8


@settings(max_examples=150)
@given(st.integers(0, 50), st.integers(0, 5), st.text('012 \n-.,;"e#A²\0', max_size=5))
def test_a_damaged_table_is_refused_or_well_formed(start, length, inserted):
    with contextlib.suppress(InputError):
        fitness = read(SAMPLE[:start] + inserted + SAMPLE[start + length :])
        assert len(set(map(len, fitness))) == 1 and "".join(fitness).isalnum()
        assert all(map(math.isfinite, fitness.values()))

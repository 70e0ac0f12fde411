import contextlib
import hashlib
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.core.errors import InputError
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.formats.gomea import gomea_text
from maxent_eda.problems.files.formats.registry import Format, read_instance
from maxent_eda.problems.files.settings import FileSettings
from tests.spreadsheets import SPREADSHEETS, VALUES
from tests.support import all_genomes, table_index

SAMPLES = {
    "gomea": '3 2\n2 2 0\n"00" 0.5\n"10" 2\n"01" -1\n"11" 4e0\n1 1\n"0" 0\n"1" 10\n',
    "ltga": '3 2 1 1\n"101"\n4.0\n2 0\n"11" 4\n"00" 0.5\n"10" 2\n"01" -1\n',
    "maxcut": "3 3\n1 2 1.5\n2 3 -2\n3 1 0\n",
    "dimacs": "c two clauses\np cnf 3 2\n1 -2 0\n3\n2 0\n",
    "qubo": "3 3\n1 1 -100\n1 2 26\n2 3 -0.5\n",
    "qbsolv": "c 3 2\np qubo 0 3 1 2\n0 0 -100\nc pairs\n0 1 52\n2 1 -1\n",
    "wcnf": "p wcnf 3 3 16\n16 1 -2 0\n8 -1 3 0\n4 2 0\n",
    "ising": "-2.5 110\n2\n0 1 1.5\n2 1 -1\n",
}
WITHOUT_HEADER = "c 2022\nh 1 -2 0\n8 -1 3 0\n4 2 0\n"
TABLE = "sequences,pos,fitness\n10,1,1\n01,0,2\n11,1,0\n"
FITNESS = {
    "gomea": [0.5, 2, 10.5, 12, -1, 4, 9, 14],
    "ltga": [0.5, 2, 0.5, 2, -1, 4, -1, 4],
    "maxcut": [0, -2, -0.5, 1.5, 1.5, -0.5, -2, 0],
    "dimacs": [1, 2, 1, 1, 1, 2, 2, 2],
    "qubo": [0, 0, 0, -1, -100, -100, -48, -49],
    "qbsolv": [0, 0, 0, -1, -100, -100, -48, -49],
    "wcnf": [4, 4, 13, 13, 12, 4, 8, 0],
    "ising": [-0.5, -2.5, 0.5, 2.5, 2.5, 0.5, -2.5, -0.5],
}


def read_blocks(text, format, name):
    return read_instance(text, format, name).function


def fitness(blocks):
    genomes = all_genomes(blocks.n)
    pairs = zip(blocks.scopes, blocks.full_tables(), strict=True)
    return sum(table[table_index(genomes[:, scope])] for scope, table in pairs).tolist()


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").upper().encode("utf-16"),
        lambda text: text.replace(" ", ",").replace('"', "").strip().encode(),
        lambda text: text.replace(" ", ",").replace(",", " , ", 2).encode(),
        lambda text: text.replace(" ", ";").replace(".", ",").encode(),
        lambda text: f"Instance 3 of 10\n{text}# the end".encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, format, saved):
    data = saved(SAMPLES[format])
    (tmp_path / "x").write_bytes(data)
    problem = FileSettings(path=str(tmp_path / "x"), format=format).prepare()
    assert fitness(problem.all_blocks[0]) == FITNESS[format]
    assert problem.file_hashes == {"x": hashlib.sha256(data).hexdigest()}


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("gomea", "2 2 0", "2 3 0", "2: a variable must be a whole number from 0 to 2"),
        ("gomea", "2 2 0", "2 2 2", "2: a block lists a variable twice"),
        ("gomea", "2 2 0", "3 2 0", "2: expected a block's size"),
        ("gomea", '"10"', '"00"', "4: the pattern 00 is given twice"),
        ("gomea", '"10"', '"1"', "4: expected a pattern"),
        ("gomea", ' 2\n"01', ' ,2\n"01', "4: ',2' is ambiguous"),
        ("gomea", "-1", "nan", "5: expected a finite number"),
        ("gomea", "-1", "1e999", "5: .* limit"),
        ("gomea", '"1" 10\n', "", "8: the file ends here"),
        ("gomea", "3 2\n", "3 1\n", "7: found '1 1' after the 1 blocks"),
        ("gomea", "3 2\n", "3 2 1 1\n", "1: expected the header"),
        ("ltga", '"101"', '"10"', "2: expected an optimal string"),
        ("ltga", "-1\n", "-1\n3 2 1 1\n", "9: found .* after"),
        ("maxcut", "1 2 1.5", "0 2 1.5", "2: a vertex must be a whole number from 1 to 3"),
        ("maxcut", "3 1 0", "3 3 7", "4: 3 3 is on the diagonal.*format: qubo"),
        ("maxcut", "3 1 0", "2 1 1.50", "4: the edge 2 1 repeats line 2"),
        ("maxcut", "3 1 0", "2 3 -2", "4: the edge 2 3 repeats line 3"),
        ("maxcut", "1.5", str(-(2**53) - 1), "2: .* would be rounded"),
        ("maxcut", "3 3\n", "p qubo 0 3 0 3\n", "1: .* format: qbsolv"),
        ("maxcut", "3 3\n", "P WCNF 3 3\n", "1: .* format: wcnf"),
        ("maxcut", "3 3\n", "0 3 J\n", "1: the number of variables"),
        ("maxcut", "3 3\n1", "3 3 J\n\n4", "3: a vertex"),
        ("maxcut", "1.5", "1,500", "2: 1,500 is ambiguous"),
        ("maxcut", "1.5\n2 3 -2", "1.500\n2 3 -2,5", "2: 1.500 is ambiguous"),
        ("maxcut", "1.5\n2 3 -2", "1,5\n2 3 -2.000", "3: -2.000 is ambiguous"),
        ("maxcut", "3 3\n1 2", "2000 3\n1 1.23E+03", "2: a vertex"),
        ("maxcut", "1 2 1.5", "1 2.5 1.5", "2: a vertex"),
        ("maxcut", " 1.5", "", "2: expected edge 1 of 3"),
        ("maxcut", "3 3\n", "p cnf 3 3\n", "1: .* format: dimacs"),
        ("maxcut", "3 3\n", "3 99999999999\n", "1: the number of edges"),
        ("dimacs", "p cnf", "p wcnf", "2: expected the header"),
        ("dimacs", "-2", "-4", "3: a literal"),
        ("dimacs", "3 2\n", "3 3\n", "5: the file ends here, after 2 of the 3"),
        ("dimacs", "3 2\n", "3 1\n", "5: there are more clauses"),
        ("dimacs", "3\n2 0", "%\n2 0", "5: there is more after the %"),
        ("qubo", "2 3 -0.5", "2 1 26", "4: the entry 2 1 is also on line 3"),
        ("qubo", "2 3 -0.5", "3 2 1", "4: the entry 3 2 and that on line 3 lie on opposite sides"),
        ("qubo", "1 1 -100", "0 0 -100", "2: a variable must be a whole number from 1 to 3"),
        ("qbsolv", "qubo 0", "qubo chimera", "2: the topology"),
        ("qbsolv", "3 1 2", "3 2 1", "6: there are more entries off the diagonal than the header's 1"),
        ("qbsolv", "3 1 2", "3 0 3", "3: there are more entries on the diagonal"),
        ("qbsolv", "3 1 2", "3 1 3", "6: the file ends here, after 3 of the 4"),
        ("qbsolv", "2 1 -1", "1 0 52", "6: the entry 1 0 is also on line 5"),
        ("qbsolv", "2 1 -1", "3 1 -1", "6: a variable must be a whole number from 0 to 2"),
        ("wcnf", "8 -1", "-8 -1", "3: a clause starts with its weight"),
        ("wcnf", "-2 0", "-2", "3: a literal"),
        ("wcnf", "4 2 0", "4", "4: the last clause has no closing 0"),
        ("wcnf", " 16\n16", f"\n{2**53 - 10}", r"4: with this clause the soft weights reach 2\^53"),
        ("wcnf", "p wcnf 3 3 16", 'c "ncls": 4,', "4: the file ends here, after 3 clauses, but .* 4"),
        ("wcnf", "p wcnf 3 3 16", "h 1 0 2 3 0", "1: expected one clause on the line"),
        ("wcnf", "p wcnf 3 3 16", "h 1 2", "1: expected one clause, as"),
        ("wcnf", "p wcnf", "pwcnf", "1: expected one clause, as"),
        ("wcnf", "p wcnf 3 3 16", "p,wcnf 3,3,16", "1: expected one clause, as"),
        ("wcnf", "p wcnf 3 3 16", "h,1 2,3,0", "1: expected one clause, as"),
        ("ising", "110", "10", r"4: a spin \(the string has 2\)"),
        ("ising", "110", "120", "1: expected an energy and a string"),
        ("ising", "2 1 -1", "2 2 -1", "4: spin 2 is coupled to itself"),
        ("ising", "\n2\n", "\n1\n", "4: found '2 1 -1' after the 1 couplings"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(format, old, new, message):
    with pytest.raises(InputError, match="^x:" + message):
        read_blocks(SAMPLES[format].replace(old, new, 1), format, "x")


def test_whole_numbers_may_be_written_as_floats(tmp_path):
    np.savetxt(tmp_path / "x", [[1, 2, 1.5], [2, 3, -2], [3, 1, 0]], header="3.0 3.0", comments="")
    assert fitness(read_blocks((tmp_path / "x").read_text(), "maxcut", "x")) == FITNESS["maxcut"]
    assert fitness(read_blocks(WITHOUT_HEADER.replace(" 0", " 0.0"), "wcnf", "x")) == FITNESS["wcnf"]


@settings(max_examples=300)
@given(st.lists(st.tuples(VALUES.map(abs), st.integers(1, 3000)), min_size=1, max_size=3), SPREADSHEETS)
def test_no_number_of_a_spreadsheet_is_split_into_a_weight_and_a_literal(clauses, sheet):
    try:
        blocks = read_blocks(sheet.csv([[*clause, 0] for clause in clauses]), "wcnf", "x")
    except InputError:
        assert sheet.may_be_unclear(number for clause in clauses for number in clause)
    else:
        read = [(table[0], *scope) for scope, table in zip(blocks.scopes, blocks.full_tables(), strict=True)]
        assert read == [(weight, literal - 1) for weight, literal in clauses]


LITERALS = st.integers(-4, 4).filter(bool)


@given(st.lists(st.lists(LITERALS, max_size=6)), st.sampled_from(" \n"), st.sampled_from(["", "%\n0\n", "0"]))
def test_dimacs_counts_satisfied_clauses(clauses, separator, tail):
    body = separator.join(str(literal) for clause in clauses for literal in [*clause, 0])
    blocks = read_blocks(f"p cnf 4 {len(clauses)}\nc within\n{body}\n{tail}", "dimacs", "x")
    assert fitness(blocks) == [
        sum(any(x[abs(literal) - 1] == (literal > 0) for literal in clause) for clause in clauses)
        for x in all_genomes(4)
    ]


def test_a_line_break_may_stand_for_the_last_zero():
    assert fitness(read_blocks("p cnf 3 2\n1 -2 0\n3 2\n", "dimacs", "x")) == FITNESS["dimacs"]


@pytest.mark.parametrize("text", ["p cnf 12 2\n1 -2 0\n3 -12 4 0", "p cnf 12 2\n1\n-2\n0\n3\n-12\n0"])
def test_a_formula_cut_short_anywhere_is_refused(text):
    assert len(read_blocks(text, "dimacs", "x").scopes) == 2
    for length in range(len(text)):
        with pytest.raises(InputError):
            read_blocks(text[:length], "dimacs", "x")


@pytest.mark.parametrize("format", ["gomea", "ltga", "maxcut", "qubo", "ising"])
def test_words_may_follow_the_header_and_a_title_may_start_with_numbers(format):
    text = SAMPLES[format]
    for variant in (text.replace("\n", " J\n", 1), f"7 7 by 7\n{text}", f"7 7 7 7 grid\n{text}"):
        assert fitness(read_blocks(variant, format, "x")) == FITNESS[format]


@pytest.mark.parametrize("format", get_args(Format))
def test_any_other_kind_of_file_is_refused_with_its_format(format):
    for right, text in [*SAMPLES.items(), ("wcnf", WITHOUT_HEADER), ("table", TABLE)]:
        if right != format:
            with pytest.raises(InputError, match=rf"^x:\d+: .*write format: {right}"):
                read_blocks(text, format, "x")


def test_a_long_file_is_refused_without_being_read_in_other_formats():
    with pytest.raises(InputError, match=r"^x:1: expected the header 'vertices edges', found '3 2 1 1'$"):
        read_blocks(SAMPLES["ltga"] + "#" * 2**21, "maxcut", "x")


@pytest.mark.parametrize("format", ["maxcut", "qubo"])
def test_a_header_may_have_a_third_number_but_may_not_be_missing(format):
    entries = "1 2 1.5\n2 3 -2\n"
    plain = fitness(read_blocks("3 2\n" + entries, format, "x"))
    assert list(fitness(read_blocks("3 2 0\n" + entries, format, "x"))) == list(plain)
    with pytest.raises(InputError, match=r"^x:2: .*line 1 was read as the header"):
        read_blocks("1 3 1\n" + entries, format, "x")


def test_a_file_holds_one_qubo(caplog):
    one = SAMPLES["qubo"]
    assert list(fitness(read_blocks(" 1\n" + one, "qubo", "x"))) == list(
        fitness(read_blocks(one, "qubo", "x"))
    )
    assert "OR-Library's layout, whose QUBOs are meant for direction: maximize" in caplog.text
    for text in ("2\n" + 2 * one, 2 * one, "1\n" + 2 * one):
        with pytest.raises(InputError, match=r"holds several .* a file of its own"):
            read_blocks(text, "qubo", "x")


def test_a_qubo_that_could_be_a_graph_is_read_with_a_notice(caplog):
    assert fitness(read_blocks("2 1\n2 1 3\n", "qubo", "x")) == [0, 0, 0, 6]
    assert caplog.messages == [
        "x:1: no entry is on the diagonal, which is rare in a QUBO; if it is a graph, write format: maxcut"
    ]


@pytest.mark.parametrize("format", [format for format in SAMPLES if format != "dimacs"])
def test_a_file_that_lost_its_last_lines_is_refused(format):
    lines = SAMPLES[format].splitlines(keepends=True)
    for count in range(len(lines)):
        with pytest.raises(InputError, match=r"^x:\d+: "):
            read_blocks("".join(lines[:count]), format, "x")


WEIGHTED = st.tuples(st.none() | st.integers(0, 9), st.lists(LITERALS, max_size=6))


@settings(max_examples=40)
@given(st.lists(WEIGHTED), st.sampled_from([None, 10, 2**63 - 1]))
def test_wcnf_costs_the_broken_clauses(clauses, top):
    clauses = [*clauses, (1, [-4])]
    text = f"p wcnf 4 {len(clauses)} {top}\n" if top else ""
    for number, (weight, literals) in enumerate(clauses):
        hard = top + number % 2 if top else "h"
        text += " ".join(map(str, [hard if weight is None else weight, *literals, 0])) + "\n"
    penalty = 1 + sum(weight or 0 for weight, _ in clauses)
    assert fitness(read_blocks(text, "wcnf", "x")) == [
        sum(
            penalty if weight is None else weight
            for weight, literals in clauses
            if not any(x[abs(literal) - 1] == (literal > 0) for literal in literals)
        )
        for x in all_genomes(4)
    ]


def test_without_top_no_clause_is_hard():
    assert fitness(read_blocks("p wcnf 1 2\n999 1 0\n0.5\n-1 0\n0\n", "wcnf", "x")) == [999, 0.5]


@settings(max_examples=30)
@given(st.lists(st.integers(-9, 9), min_size=16, max_size=16))
def test_qubo_is_the_quadratic_form_and_qbsolv_counts_each_line_once(numbers):
    upper = np.triu(np.reshape(numbers, (4, 4)))
    places = list(zip(*np.triu_indices(4), strict=True))
    for format, header, first, matrix in [
        ("qubo", "4 10", 1, upper + np.triu(upper, 1).T),
        ("qbsolv", "p qubo unconstrained 4 4 6", 0, upper),
    ]:
        text = "\n".join([header, *(f"{i + first} {j + first} {upper[i, j]}" for i, j in places)])
        assert fitness(read_blocks(text, format, "x")) == [x @ matrix @ x for x in all_genomes(4)]


@pytest.mark.parametrize(
    ("header", "optimum", "notice"),
    [("-2.5 001", -2.5, ""), ("-3 110", None, "its string has -2.5"), ("-0.5 111", None, "flipping spin 2")],
)
def test_a_recorded_energy_counts_only_if_its_string_bears_it_out(caplog, header, optimum, notice):
    instance = read_instance(SAMPLES["ising"].replace("-2.5 110", header), "ising", "x")
    assert instance.recorded == optimum
    assert notice in caplog.text and len(caplog.messages) == bool(notice)


EDGES = st.builds(lambda ends, weight: (*ends[:2], weight), st.permutations(range(1, 5)), st.integers(-9, 9))


@given(st.lists(EDGES, unique_by=lambda edge: (frozenset(edge[:2]), edge[2])))
def test_maxcut_weighs_the_cut(edges):
    text = f"4 {len(edges)}\n" + "".join(f"{i} {j} {weight}\n" for i, j, weight in edges)
    expected = [sum(weight for i, j, weight in edges if x[i - 1] != x[j - 1]) for x in all_genomes(4)]
    assert fitness(read_blocks(text, "maxcut", "x")) == expected


@given(st.permutations(range(5)), st.lists(st.floats(-1e100, 1e100), min_size=10, max_size=10))
def test_gomea_text_round_trips(loci, values):
    blocks = Blocks(5, [tuple(loci[:3]), (loci[2],)], [np.array(values[:8]), np.array(values[8:])])
    again = read_blocks(gomea_text(blocks), "gomea", "x")
    assert (again.n, again.scopes) == (5, blocks.scopes)
    assert np.concatenate(again.tables).tolist() == values


@settings(max_examples=600)
@given(
    st.sampled_from([*SAMPLES.items(), ("wcnf", WITHOUT_HEADER)]),
    st.integers(0, 60),
    st.integers(0, 5),
    st.text('0129 \n-+.,"e%cph²\0', max_size=5),
)
def test_a_damaged_file_is_refused_or_well_formed(sample, start, length, inserted):
    format, text = sample
    with contextlib.suppress(InputError):
        blocks = read_blocks(text[:start] + inserted + text[start + length :], format, "x")
        for scope, table in zip(blocks.scopes, blocks.full_tables(), strict=True):
            assert len({locus for locus in scope if 0 <= locus < blocks.n}) == len(scope)
            assert table.shape == (2 ** len(scope),) and np.isfinite(table).all()


def test_a_glob_gives_files_in_natural_order(tmp_path):
    for name, n in [("a/x-10", 4), ("a/x-2", 3), ("b/x-2", 5)]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{n} 1\n1 2 1")
    problem = FileSettings(path=str(tmp_path / "*" / "x-*"), format="maxcut").prepare()
    assert list(problem.file_hashes) == ["a/x-2", "a/x-10", "b/x-2"]
    assert [blocks.n for blocks in problem.all_blocks] == [3, 4, 5]
    with pytest.raises(InputError, match="is a folder"):
        FileSettings(path=str(tmp_path / "a"), format="maxcut").prepare()

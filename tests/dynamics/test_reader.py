import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from maxent_eda.core.errors import InputError
from maxent_eda.dynamics import read_populations

HEADER = "run,generation,genotype,count\n"
ROWS = "1,0,001,2\n1,0,110,1\n1,1,000,3\n2,0,111,3\n2,1,011,1\n2,1,101,2\n"
CLEAN = HEADER + ROWS
MEANING = [({1: 2, 6: 1}, {0: 3}), ({7: 3}, {3: 1, 5: 2})]
CELLS = [line.split(",") for line in ROWS.splitlines()]

shared_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)


@pytest.fixture
def read(tmp_path):
    def read(content, loci=3):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        data = read_populations(path, loci).transitions()
        return [
            tuple({genotype: count for genotype, count in enumerate(row) if count} for row in pair)
            for pair in zip(data.parents.toarray(), data.children.toarray(), strict=True)
        ]

    return read


def written(pattern, header=HEADER):
    return header + "".join(pattern.format(*cells) + "\n" for cells in CELLS)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "case and plurals": "Run,GENERATION,Genotypes,Counts\n" + ROWS,
    "column order": written("{3},{2},0.5,{1},{0}", "count,genotype,fitness,generation,run\n"),
    "pandas index": written("7,{0}.0,{1}.0,0b{2},{3}.0", "," + HEADER),
    "decimal commas": written("{0};{1},0;0B{2};{3},00", HEADER.replace(",", ";")),
    "empty rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "titles": 'sep=,\nGenotype by generation\n"Log, 3 May\n' + CLEAN,
    "comments": "# " + CLEAN + "# done\n",
    "repeated header": CLEAN.replace("2,0,111", HEADER + "2,0,111"),
    "reversed rows": HEADER + "".join(reversed(ROWS.splitlines(keepends=True))),
    "from 1": HEADER + "".join(f"{r},{int(g) + 1},{bits},{n}\n" for r, g, bits, n in CELLS),
    "natural order of runs": CLEAN.replace("\n1,", "\nrun 9,").replace("\n2,", "\nrun 10,"),
    "a run spelt in two ways": CLEAN.replace("1,0,110", "1.0E+00,0,110").replace("2,1,011", "２,１,011"),
    "quoted": written('"{0}","{1}","{2}","{3}"'),
    "text marks": written("{0},{1},'{2},{3}"),
    "text formulas": written('{0},{1},"=""{2}""",{3}'),
    "lists": written('{0},{1},"[{2[0]}, {2[1]}, {2[2]}]",{3}'),
    "zero counts": CLEAN + "1,0,010,0\n1,0,001,0\n",
    "individuals": "run,generation,genotype\n" + "".join(f"{r},{g},{x}\n" * int(n) for r, g, x, n in CELLS),
    "individuals counted": HEADER + "".join(f"{r},{g},{x},1\n" * int(n) for r, g, x, n in CELLS),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_means_the_same(read, name):
    assert read(SAME[name]) == MEANING


def test_without_run_there_is_one_run_and_a_missing_generation_is_no_transition(read):
    rows = "generation,genotype\n9,001\n10,010\n12,011\n13,100\n"
    assert read(rows) == [({1: 1}, {2: 1}), ({3: 1}, {4: 1})]


def test_a_transition_never_joins_two_runs(read):
    with pytest.raises(InputError, match="no transition"):
        read(HEADER + "a,0,000,1\nb,1,000,1\n")


@pytest.mark.parametrize("count", ["1200", "1 200", "1'200", "1.2e3", "1,2E+03"])
def test_large_counts(read, count):
    assert read(f"generation;genotype;count\n0;000;{count}\n1;000;1")[0][0] == {0: 1200}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("001", "1"), r"log.csv:2: .*spreadsheet dropped its leading zeros"),
        (CLEAN.replace("000", "0"), r":4: .*spreadsheet dropped its leading zeros"),
        (CLEAN.replace("110", "1.1E+02"), r":3: .*spreadsheet"),
        (CLEAN.replace("001", "1.0"), r":2: .*spreadsheet"),
        (CLEAN.replace("001", "0b1"), r"bin\(x\)"),
        (CLEAN.replace("001", "0001"), "4 bits, but the problem has n = 3"),
        (CLEAN.replace("001", "0x1"), "not a string of 0s and 1s"),
        ("title\n\n" + CLEAN.replace("110,1", "110,0.25"), r":5: the count '0.25'.*not a share"),
        (CLEAN.replace("110,1", "110,-1"), "not a whole number"),
        (CLEAN.replace("110,1", "110,1e999"), "not a whole number"),
        (CLEAN.replace("110,1", '110,"1,000"'), "ambiguous"),
        (CLEAN.replace("110,1", "110,1.000"), "ambiguous"),
        (CLEAN.replace("110,1", "110,1,000"), "5 cells"),
        (CLEAN.replace("110,1", "110"), ":3: has no count"),
        (CLEAN.replace("1,0,110", ",0,110"), ":3: has no run"),
        (CLEAN.replace("1,0,110", "#REF!,0,110"), "numbered, but '#REF!'"),
        (CLEAN + ROWS, "two rows of one population"),
        ("generation,genotype\n0,000\ngeneration,genotype\n1,000", "repeats the header"),
        (CLEAN + "count,generation,genotype,run\n", "second table"),
        ("run,gen,genotype\n", "line 1 has no `generation`"),
        ("generation,genotype,count,Count\n", "two columns are named `count`"),
        (ROWS, "no header"),
        ("", "no header"),
        (HEADER, "no individuals"),
        (HEADER + "x" * 9_000_000, ":2: field larger"),
        (b"\x89PNG\r\n\x1a\n\xff", "not Unicode"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_mistakes_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_misnamed_optional_column_and_a_cut_file_are_pointed_out(read, caplog):
    read(CLEAN.replace("count", "number"))
    assert "no column `count`" in caplog.text and "'number'" in caplog.text
    caplog.clear()
    read(CLEAN.removesuffix("2,1,101,2\n"))
    assert "from 1 in generation 1 of run 2 to 3" in caplog.text


def test_what_is_written_reads_back(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    read_populations(tmp_path / "in.csv", 3).write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == written("{0},{1},0b{2},{3}")


@shared_folder
@given(
    st.permutations(CELLS), st.permutations(range(4)), st.sampled_from([",", ";", "\t", ", "]), st.booleans()
)
def test_order_and_separator_never_matter(read, rows, columns, separator, upper):
    lines = [separator.join(row[column] for column in columns) for row in [HEADER.strip().split(","), *rows]]
    text = "\n".join(lines)
    assert read(text.upper() if upper else text) == MEANING


pieces = st.text(max_size=5) | st.text("01,;.\n\"'e-+ \t\x00#²٣", max_size=8)


@shared_folder
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 4), pieces), min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(read, edits):
    text = CLEAN
    for place, removed, inserted in edits:
        text = text[:place] + inserted + text[place + removed :]
    try:
        transitions = read(text)
    except InputError as error:
        assert "log.csv" in str(error) or "no transition" in str(error)
    else:
        assert all(min(population.values()) > 0 for pair in transitions for population in pair)


def test_run_one_thousand_is_not_run_one(tmp_path):
    (tmp_path / "x").write_text("run;generation;genotype\n1;0;000\n1;1;000\n1.000;0;111\n1.000;1;111\n")
    assert len(set(read_populations(tmp_path / "x", 3).runs)) == 2

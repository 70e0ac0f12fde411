import pytest

from maxent_eda.core.errors import InputError
from maxent_eda.tabular.table import Table


def table_of(text, tmp_path):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8-sig")
    return Table(tmp_path / "table.csv", ["genotype", "fitness"], ["round"])


def test_cells_stay_text_in_the_order_asked_for_and_know_their_line(tmp_path):
    text = 'Fitness by genotype\n\nNote;FITNESS;Genotype\n"two\nlines";1,5;NAN\n;;\n# end\nx; ;0010;\ny\n'
    table = table_of(text, tmp_path)
    assert table.columns == ["genotype", "fitness"] and table.header == ["note", "fitness", "genotype"]
    assert [(table.line, row) for row in table.rows()] == [
        (5, ["NAN", "1,5", ""]),
        (8, ["0010", "", ""]),
        (9, ["", "", ""]),
    ]


def test_the_callers_error_gets_the_file_and_line(tmp_path):
    table = table_of("title\ngenotype,fitness\n01,1\n\n10,x\n11,2\n", tmp_path)
    with pytest.raises(InputError, match=r"table.csv:5: not a number$"), table.naming_line():
        for _, fitness, _ in table.rows():
            if not fitness.isdigit():
                raise InputError("not a number")


def test_joined_files_are_one_table_unless_refused(tmp_path):
    text = "genotype,fitness\n01,1\nGenotype,Fitness\n10,2\n"
    assert [row[0] for row in table_of(text, tmp_path).rows()] == ["01", "10"]
    with pytest.raises(InputError, match=r"repeats the header\. Split it"):
        list(table_of(text, tmp_path).rows(refuse_joined="Split it"))


@pytest.mark.parametrize(
    "rows", ['01,1,"odd\n10,2\n', '01,1,"\n10,2,"\n11,3,\n', '01,",x\n10,",y\n', '01,1,"a\n\n10,2,']
)
def test_a_stray_quote_hides_no_row(tmp_path, rows):
    with pytest.raises(InputError, match=r'a quote \("\) on line 3 '):
        list(table_of("genotype,fitness,note\n00,0,\n" + rows, tmp_path).rows())


def test_a_comment_that_a_spreadsheet_has_padded_is_still_one(tmp_path):
    assert list(table_of("genotype,fitness\n# day 1,\n01,1\n", tmp_path).rows()) == [["01", "1", ""]]


@pytest.mark.parametrize("place", range(3))
def test_a_name_in_the_header_may_span_lines(tmp_path, place):
    header = ["genotype", "fitness"]
    header.insert(place, '"notes\n(optional)"')
    row = ["01", "2"]
    row.insert(place, "x")
    table = table_of(f"A title\n{','.join(header)}\n{','.join(row)}\n", tmp_path)
    assert table.header[place] == "notes\n(optional)"
    assert [(table.line, cells) for cells in table.rows()] == [(4, ["01", "2", ""])]


def test_a_stray_quote_in_the_header_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'a quote \("\) on line 1 is still open'):
        table_of('genotype,fitness,"notes\n01,2,x\n10,3,y\n', tmp_path)

import pytest

from maxent_eda.tabular.numerals import decimal_mark


@pytest.mark.parametrize(
    ("cells", "separator", "mark"),
    [
        (["1.500", "2"], ";", ","),
        (["1,500", "2"], ",", "."),
        (["1,500", "2.5"], ";", "."),
        (["1.234,5"], "\t", ","),
        (["1,234.5"], ";", "."),
        (["1,5", "2.5"], ";", ","),
    ],
)
def test_the_decimal_mark_is_the_clear_one_or_else_follows_the_separator(cells, separator, mark):
    assert decimal_mark(cells, separator) == mark

"""Expressions in n."""

import math
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import count_at, is_expression, plain_spelling, value_at


@pytest.mark.parametrize(
    ("written", "spelt", "value"),
    [
        ("1.0 / N", "1/n", 1 / 64),
        ("5e-1/n", "0.5/n", 0.5 / 64),
        ("20 * n * log(n)", "20*n*log(n)", 20 * 64 * math.log(64)),
        ("2*n**2 + 1", "2*n^2+1", 8193),
        ("2·n² − 1", "2*n^2-1", 8191),
        ("2^3^2", "2^3^2", 512),
        ("-n^2", "-n^2", -4096),
        ("Max(1, log2(n), ln(n)) / SQRT(n)", "max(1,log2(n),ln(n))/sqrt(n)", 0.75),
        ("min(n^2,100)", "min(n^2,100)", 100),
        ("1e20/1_000/n", "1e+20/1000/n", 1e17 / 64),
    ],
)
def test_spelling_and_value(written, spelt, value):
    assert is_expression(written)
    assert plain_spelling(written) == spelt == plain_spelling(spelt)
    assert value_at(written, 64) == value


@pytest.mark.parametrize("text", ["5", "-5", "1e-3", "1.000", "1,5", "5%", "bisect", "none"])
def test_numbers_and_words_are_no_expressions(text):
    assert not is_expression(text)


def test_counts_are_rounded_up_as_in_exact_arithmetic():
    for percent in (7, 10, 55, 110):
        for n in [*range(1, 200), 10**6]:
            assert count_at(f"{percent / 100}*n", n) == math.ceil(Fraction(percent, 100) * n)
    assert count_at("n^2-0.5", 10**6) == 10**12
    assert count_at(7, 30) == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2n", "write \\* in each product"),
        ("n log n", "brackets after each function"),
        ("2(n+1)", "write \\* in each product"),
        ("2,5/n", "decimal point"),
        ("max(n, 10,000)", "comma in a number"),
        ("min(n", "in quotes"),
        ("1/L", "unknown name 'l'"),
        ("log(n, 2)", "must be a number, or an expression"),
        ("min(n)", "must be a number, or an expression"),
        ("sqrt+1", "must be a number, or an expression"),
        ("n//2", "must be a number, or an expression"),
        ("n.real", "must be a number, or an expression"),
        ("n # 2", "must be a number, or an expression"),
        ("9^9^9^9", "no finite value where n is 4"),
        ("1/(n-4)", "no finite value"),
        ("(1-n)^0.5", "no finite value"),
        ("n" + "+1" * 100, "limit of 200 characters"),
    ],
)
def test_mistakes(text, cause):
    with pytest.raises(InputError, match=cause):
        value_at(text, 4)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"n29.e+-*/^(), j", "min(", "log(", "...", "1e999"]), max_size=9).map("".join)
)
def test_any_text_has_a_finite_value_or_a_message(text):
    with suppress(InputError):
        assert math.isfinite(value_at(text, 4))

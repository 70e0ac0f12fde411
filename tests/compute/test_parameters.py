"""Named parameters become letters and cells, and come back as they were."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.parameters import Parameter, as_json, parameters_of
from maxent_eda.tabular.cells import cell_of, value_in

VALUES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@settings(max_examples=300)
@given(VALUES | st.text("10.,e-+=@[]'\"\\ aNTRUE", max_size=5), st.sampled_from(".,"))
def test_a_cell_gives_its_value_back_and_is_never_a_formula(value, mark):
    cell = cell_of(value, mark)
    assert repr(value_in(cell)) == repr(value)
    assert cell and cell == cell.strip() and cell.isprintable()
    assert cell[0] not in "=+-@" or math.isfinite(value)


def test_only_text_that_a_spreadsheet_would_alter_gets_brackets():
    plain = ["THF", "2-MeTHF", "1,4-dioxane", "3x3", "none", "Na", "decay1", "May", "CC(N)=O", "größe"]
    altered = ["", "1", "1e5", "TRUE", "None", "NA", "=A1", "-O2", "SEPT2", "1/2", "50%", "3 pm", "[K+]"]
    assert [cell_of(text) for text in plain] == plain
    assert [cell_of(text) for text in altered] == [f"[{text}]" for text in altered]


def test_numbers_are_ranked_and_other_values_keep_their_order():
    space = {"a": np.array([3, 1, 2]), "b": [True, False], "c": [4, None, 2], "d": [np.float32(0.5), -1]}
    parameters = parameters_of(space)
    assert repr([each.values for each in parameters]) == "[(1, 2, 3), (True, False), (4, None, 2), (-1, 0.5)]"
    assert me.Optimizer(space=space)._space.ordered == (0, 3)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((1e-4, 1), r"looks like a range.*\[0.0001, 1\].*grid"),
        ([1, 1.0], "twice"),
        ([0.3, 0.1 + 0.2], "cannot tell apart"),
        ([1, math.nan], "has nan"),
        ([[1, 2], [3]], "a value is a number"),
        ([], "from 1 to 256"),
        (range(10**30), "from 1 to 256"),
        ("abc", "must be a list"),
        ({"a", "b"}, "must be a list"),
        (5, "must be a list"),
        (np.zeros((2, 2)), "must be a list"),
    ],
)
def test_bad_values_are_refused_by_name(values, message):
    with pytest.raises(me.InputError, match=f"space: `rate` .*{message}"):
        me.Optimizer(space={"rate": values})


def test_one_and_its_lookalikes_stay_apart():
    parameter = Parameter.of("a", [1, "1", True, "TRUE", None, "None", ""])
    assert [parameter.letter_of(value) for value in (1.0, "1", np.True_, "TRUE", None)] == [0, 1, 2, 3, 4]
    cells = ["1,0", "[1]", "TRUE", "[TRUE]", "None", "[None]", "[]", "WAHR", "2"]
    assert [parameter.letter_in(cell) for cell in cells] == [0, 1, 2, 3, 4, 5, 6, 2, None]
    with pytest.raises(me.InputError, match="1 is not a value of `dry`"):
        Parameter.of("dry", [False, True]).letter_of(1)


@pytest.mark.parametrize("digits", [".15g", ".14E", ".5E"])
def test_a_resaved_number_is_found(digits):
    parameter = Parameter.of("rate", np.logspace(-7.05, 4.05, 31))
    cells = [format(value, digits) for value in parameter.values]
    assert [parameter.letter_in(cell) for cell in cells] == list(range(31))
    assert [parameter.letter_in(cell.replace(".", ","), ",") for cell in cells] == list(range(31))
    assert parameter.letter_in("0.03") is None


def test_a_mark_of_thousands_is_read_only_where_it_is_clear():
    assert Parameter.of("a", [1000, 2000]).letter_in("2,000", ".") == 1
    assert Parameter.of("a", [2, 2000]).letter_in("2,000", ",") == 0
    with pytest.raises(me.InputError, match="either of two"):
        Parameter.of("a", [2, 2000]).letter_in("2,000", ".")


def test_json_has_no_word_that_a_strict_reader_refuses():
    string = {"a": -math.inf, "b": "Infinity", 'c"': None}
    assert json.loads(as_json(string), parse_constant=pytest.fail) == string

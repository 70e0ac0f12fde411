"""A settings class alone defines its keys, spellings and messages."""

import pickle
from typing import Annotated, Literal

import pytest
from pydantic import Field

import maxent_eda as me
from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.schema import keys_of
from maxent_eda.config.spelling import fold
from maxent_eda.config.writer import config_text
from maxent_eda.core.settings import Probability
from maxent_eda.problems.registry import PROBLEMS

PROBLEM = "problem: {type: onemax, n: 8}\n"


class NovelSettings(AlgorithmSettings):
    type: Literal["novel"] = "novel"
    mutation: Probability | Annotated[str, Field(pattern=r"^\d+/n$")] = "1/n"
    letters: int | tuple[int, ...] | str = 2
    best_known: float | dict[str, float] | None = None
    record: tuple[Literal["entropy", "best-value"], ...] = ()
    sizes: list[Annotated[int, Field(ge=1)]] = Field(default_factory=list)

    def start(self, start):
        raise NotImplementedError


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "novel", NovelSettings)


@pytest.mark.parametrize(
    ("written", "key", "meant"),
    [
        ("mutation: 1e-2", "mutation", 0.01),
        ("mutation: 2/n", "mutation", "2/n"),
        ("letters: 04", "letters", 4),
        ("letters: [2, 3e0]", "letters", (2, 3)),
        ("letters: ACgt", "letters", "ACgt"),
        ("letters: '01'", "letters", "01"),
        ("Best-Known: 1e3", "best_known", 1000.0),
        ("best_known: {G1.txt: 1e3, g1.txt: 2}", "best_known", {"G1.txt": 1000.0, "g1.txt": 2.0}),
        ("record: [Best_Value]", "record", ("best-value",)),
        ("sizes: [1_0]", "sizes", [10]),
    ],
)
def test_spellings_follow_the_annotation(load, tmp_path, written, key, meant):
    study = load(PROBLEM + f"algorithms: {{novel: {{{written}}}}}")
    assert repr(getattr(study.points[0].algorithms["novel"], key)) == repr(meant)
    assert load(config_text(study, tmp_path)).document == study.document


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("leters: 3", "4: algorithms.novel.leters: is not a known key; did you mean 'letters'?"),
        ("mutation: 5", "4: algorithms.novel.mutation: must be at most 1, not 5; for 5% write 0.05"),
        ("letters: [2, 1.000]", "4: algorithms.novel.letters: must be a whole number, not '1.000'; write"),
        ("best_known:\n      a: 1\n      b: 0,5", "6: algorithms.novel.best_known.b: must be a number"),
        ("record: [entrpy]", "4: algorithms.novel.record: 'entrpy' is unknown; did you mean 'entropy'?"),
        ("sizes:\n    - 1\n    - 0", "6: algorithms.novel.sizes: must be at least 1, not 0"),
        ("sizes: 3", "4: algorithms.novel.sizes: needs a list"),
        ("type: [ga, novel]", "4: algorithms.novel.type: takes one value, not a list"),
    ],
)
def test_messages_follow_the_annotation(refusal, written, expected):
    (message,) = refusal(PROBLEM + f"algorithms:\n  novel:\n    {written}")
    assert message.startswith(expected), message


def test_a_key_named_like_a_shared_one_keeps_its_own_default(load):
    (point,) = load(PROBLEM + "mutation: 0.5\nalgorithms: [ga, novel]").points
    assert [settings.mutation for settings in point.algorithms.values()] == [0.5, "1/n"]


def test_no_part_of_the_tree_reaches_the_study(load):
    options = "{type: python, class: 'json:JSONDecoder', options: {a: [b, {c: d}]}}"
    study = load(PROBLEM + f"algorithms: {{ga: ga, a: {options}}}\nsweep: {{selection: [tournament]}}")
    (point,) = study.points
    assert b"maxent_eda.config" not in pickle.dumps((study.document, point.swept, point.algorithms))


def test_no_two_keys_are_spellings_of_each_other():
    names = {name for kind in (*ALGORITHMS.values(), *PROBLEMS.values()) for name in keys_of(kind)}
    assert len({fold(name) for name in names}) == len(names)


def test_none_leaves_an_optional_number_out(load):
    study = load("problem: {type: onemax, n: 8}\nalgorithms: {gomea: {population: None}}")
    assert study.points[0].algorithms["gomea"].population is None


def test_a_key_of_another_algorithm_is_named_as_such_in_python_too():
    with pytest.raises(
        me.InputError, match=r"population: is a key of ga, .*this type has only type, parents"
    ):
        me.Optimizer(8, {"type": "ea", "population": 5})
